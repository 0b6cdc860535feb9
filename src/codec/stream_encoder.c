#include "codec/stream_encoder.h"

#include "base/bytes.h"
#include "codec/lz4_block.h"

#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Spark's defaults: spark.io.compression.lz4.blockSize of 32 KiB, and zstd.level. */
constexpr uint8_t LZ4_SIZE_CODE = 5;
constexpr int ZSTD_LEVEL = 1;

struct faro_stream_encoder {
    faro_format format;
    ZSTD_CCtx *zstd;
};

faro_status faro_stream_encoder_open(faro_stream_encoder **out, faro_format format, faro_error *err)
{
    *out = nullptr;
    if (format != FARO_FORMAT_LZ4 && format != FARO_FORMAT_ZSTD && format != FARO_FORMAT_NONE)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "cannot write %s streams: choose lz4, zstd or none",
                              faro_format_name(format));
    faro_stream_encoder *e = calloc(1, sizeof *e);
    if (!e)
        return faro_error_no_memory(err, sizeof *e);
    e->format = format;
    if (format == FARO_FORMAT_ZSTD) {
        e->zstd = ZSTD_createCCtx();
        if (!e->zstd) {
            free(e);
            return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory for a zstd encoder");
        }
    }
    *out = e;
    return FARO_OK;
}

static void put_lz4_header(uint8_t *out, uint8_t method, size_t stored_bytes, size_t raw_bytes,
                           uint32_t check)
{
    memcpy(out, FARO_LZ4_MAGIC, sizeof FARO_LZ4_MAGIC);
    out[8] = method | LZ4_SIZE_CODE;
    faro_store_le32(out + 9, (uint32_t)stored_bytes);
    faro_store_le32(out + 13, (uint32_t)raw_bytes);
    faro_store_le32(out + 17, check);
}

/* `out` has room for a header and LZ4's bound, which spares LZ4 its checks for overflow. */
static size_t put_lz4_block(uint8_t *out, faro_bytes raw)
{
    uint8_t *payload = out + FARO_LZ4_HEADER_BYTES;
    uint8_t method = FARO_LZ4_METHOD_LZ4;
    size_t stored_bytes = (size_t)LZ4_compress_default(
        (const char *)raw.data, (char *)payload, (int)raw.size, LZ4_compressBound((int)raw.size));
    if (stored_bytes >= raw.size) {
        method = FARO_LZ4_METHOD_RAW;
        stored_bytes = raw.size;
        memcpy(payload, raw.data, raw.size);
    }
    put_lz4_header(out, method, stored_bytes, raw.size, faro_lz4_check(raw.data, raw.size));
    return FARO_LZ4_HEADER_BYTES + stored_bytes;
}

static faro_status encode_lz4(faro_bytes input, faro_buffer *out, faro_error *err)
{
    size_t block_bytes = faro_lz4_block_limit_bytes(LZ4_SIZE_CODE);
    size_t headers = input.size / block_bytes + 2;
    size_t last_block_excess = (size_t)LZ4_compressBound((int)block_bytes) - block_bytes;
    FARO_TRY(faro_buffer_reserve(
        out, input.size + headers * FARO_LZ4_HEADER_BYTES + last_block_excess, err));
    for (size_t at = 0; at < input.size; at += block_bytes) {
        faro_bytes raw = {input.data + at, faro_min(block_bytes, input.size - at)};
        out->size += put_lz4_block(out->data + out->size, raw);
    }
    put_lz4_header(out->data + out->size, FARO_LZ4_METHOD_RAW, 0, 0, 0);
    out->size += FARO_LZ4_HEADER_BYTES;
    return FARO_OK;
}

static faro_status encode_zstd(ZSTD_CCtx *zstd, faro_bytes input, faro_buffer *out, faro_error *err)
{
    size_t bound = ZSTD_compressBound(input.size);
    FARO_TRY(faro_buffer_reserve(out, bound, err));
    size_t result =
        ZSTD_compressCCtx(zstd, out->data + out->size, bound, input.data, input.size, ZSTD_LEVEL);
    if (ZSTD_isError(result)) {
        bool no_memory = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
        return faro_error_set(err, no_memory ? FARO_ERR_NO_MEMORY : FARO_ERR_INVALID,
                              "cannot compress with zstd: %s", ZSTD_getErrorName(result));
    }
    out->size += result;
    return FARO_OK;
}

faro_status faro_stream_encode(faro_stream_encoder *e, faro_bytes input, faro_buffer *out,
                               faro_error *err)
{
    switch (e->format) {
    case FARO_FORMAT_LZ4:
        return encode_lz4(input, out, err);
    case FARO_FORMAT_ZSTD:
        return encode_zstd(e->zstd, input, out, err);
    default:
        return faro_buffer_append(out, input.data, input.size, err);
    }
}

size_t faro_stream_encoder_memory_bytes(const faro_stream_encoder *e)
{
    return sizeof *e + ZSTD_sizeof_CCtx(e->zstd);
}

void faro_stream_encoder_close(faro_stream_encoder *e)
{
    if (e)
        ZSTD_freeCCtx(e->zstd);
    free(e);
}
