/* Each codec has a step, which either moves one unit from input to output or says what it lacks.
 * A length is held against what the codec could have written before anything is asked for it. */
#include "codec/stream_decoder.h"

#include "base/cursor.h"
#include "base/status.h"
#include "codec/lz4_block.h"

#include <liblzf/lzf.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* snappy-java's magic, then its version and the oldest version that can read it. */
constexpr uint8_t SNAPPY_HEADER[] = {0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1};
constexpr size_t SNAPPY_MAGIC_BYTES = 8;
constexpr uint8_t LZF_MAGIC[] = {'Z', 'V'};
constexpr uint8_t ZSTD_MAGIC[] = {0x28, 0xb5, 0x2f, 0xfd};

/* The most that one stored byte can decode to. */
constexpr size_t LZ4_MAX_RATIO = 255;
constexpr size_t SNAPPY_MAX_RATIO = 22;

struct faro_stream_decoder {
    faro_format format;
    bool in_stream; /* A stream has begun, and its end mark, if it has one, has not come. */
    ZSTD_DCtx *zstd;
};

static faro_status damaged(const faro_stream_decoder *d, const char *cause, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_CORRUPT, "damaged %s stream: %s",
                          faro_format_name(d->format), cause);
}

static bool starts_with(faro_bytes bytes, const void *prefix, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

static bool lacks_input(faro_decode_io *io, size_t bytes)
{
    io->input_needed_bytes = io->input.size < bytes ? bytes : 0;
    return io->input_needed_bytes != 0;
}

static bool lacks_output(faro_decode_io *io, size_t bytes)
{
    io->output_needed_bytes = io->output_bytes < bytes ? bytes : 0;
    return io->output_needed_bytes != 0;
}

static void advance(faro_decode_io *io, size_t consumed, size_t produced)
{
    if (consumed) {
        io->input.data += consumed;
        io->input.size -= consumed;
    }
    if (produced) {
        io->output += produced;
        io->output_bytes -= produced;
    }
}

static void step_none(faro_decode_io *io)
{
    if (lacks_input(io, 1) || lacks_output(io, 1))
        return;
    size_t size = faro_min(io->input.size, io->output_bytes);
    memcpy(io->output, io->input.data, size);
    advance(io, size, size);
}

static bool lz4_lengths_fit(uint8_t token, size_t stored_bytes, size_t raw_bytes)
{
    if (raw_bytes > faro_lz4_block_limit_bytes(token))
        return false;
    if ((token & 0xf0) == FARO_LZ4_METHOD_RAW)
        return stored_bytes == raw_bytes;
    return (token & 0xf0) == FARO_LZ4_METHOD_LZ4 && raw_bytes > 0 &&
           raw_bytes <= stored_bytes * LZ4_MAX_RATIO &&
           stored_bytes <= (size_t)LZ4_compressBound((int)raw_bytes);
}

static faro_status step_lz4(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    if (lacks_input(io, FARO_LZ4_HEADER_BYTES))
        return FARO_OK;
    if (!starts_with(io->input, FARO_LZ4_MAGIC, sizeof FARO_LZ4_MAGIC))
        return damaged(d, "a block does not begin with \"LZ4Block\"", err);
    faro_cursor in = faro_cursor_over(io->input);
    faro_cursor_take(&in, sizeof FARO_LZ4_MAGIC);
    uint8_t token = faro_cursor_u8(&in);
    size_t stored_bytes = faro_cursor_le32(&in);
    size_t raw_bytes = faro_cursor_le32(&in);
    uint32_t check = faro_cursor_le32(&in);
    if (!lz4_lengths_fit(token, stored_bytes, raw_bytes))
        return damaged(d, "a block's method or lengths are impossible", err);
    if (lacks_input(io, FARO_LZ4_HEADER_BYTES + stored_bytes) || lacks_output(io, raw_bytes))
        return FARO_OK;

    if ((token & 0xf0) == FARO_LZ4_METHOD_LZ4) {
        if (LZ4_decompress_safe((const char *)in.at, (char *)io->output, (int)stored_bytes,
                                (int)raw_bytes) != (int)raw_bytes)
            return damaged(d, "a block does not decompress", err);
    } else if (raw_bytes) {
        memcpy(io->output, in.at, raw_bytes);
    }
    if (check != (raw_bytes ? faro_lz4_check(io->output, raw_bytes) : 0))
        return damaged(d, "a block fails its check", err);
    d->in_stream = raw_bytes != 0;
    advance(io, FARO_LZ4_HEADER_BYTES + stored_bytes, raw_bytes);
    return FARO_OK;
}

static faro_status step_zstd(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    /* Within a frame, zstd may hold output back although it has taken all the input. */
    if ((!d->in_stream && lacks_input(io, 1)) || lacks_output(io, 1))
        return FARO_OK;
    ZSTD_inBuffer in = {.src = io->input.data, .size = io->input.size};
    ZSTD_outBuffer out = {.dst = io->output, .size = io->output_bytes};
    size_t result = ZSTD_decompressStream(d->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory for a zstd window");
    if (ZSTD_isError(result))
        return damaged(d, ZSTD_getErrorName(result), err);
    d->in_stream = result != 0;
    advance(io, in.pos, out.pos);
    if (out.pos < out.size)
        lacks_input(io, 1);
    return FARO_OK;
}

static faro_status step_snappy_header(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    if (lacks_input(io, sizeof SNAPPY_HEADER))
        return FARO_OK;
    if (!starts_with(io->input, SNAPPY_HEADER, sizeof SNAPPY_HEADER))
        return damaged(d, "its header is wrong", err);
    d->in_stream = true;
    advance(io, sizeof SNAPPY_HEADER, 0);
    return FARO_OK;
}

static faro_status step_snappy(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    constexpr size_t length_bytes = 4;
    if (lacks_input(io, length_bytes))
        return FARO_OK;
    if (!d->in_stream || io->input.data[0] == SNAPPY_HEADER[0])
        return step_snappy_header(d, io, err);
    size_t stored_bytes = faro_load_be32(io->input.data);
    if (stored_bytes > snappy_max_compressed_length(FARO_STREAM_MAX_BLOCK_BYTES))
        return damaged(d, "a block's length is past the limit of 32 MiB", err);
    if (lacks_input(io, length_bytes + stored_bytes))
        return FARO_OK;

    const char *payload = (const char *)io->input.data + length_bytes;
    size_t raw_bytes = 0;
    if (snappy_uncompressed_length(payload, stored_bytes, &raw_bytes) != SNAPPY_OK ||
        raw_bytes > faro_min(stored_bytes * SNAPPY_MAX_RATIO, FARO_STREAM_MAX_BLOCK_BYTES))
        return damaged(d, "a block's lengths are impossible", err);
    if (lacks_output(io, raw_bytes))
        return FARO_OK;
    if (snappy_uncompress(payload, stored_bytes, (char *)io->output, &raw_bytes) != SNAPPY_OK)
        return damaged(d, "a block does not decompress", err);
    advance(io, length_bytes + stored_bytes, raw_bytes);
    return FARO_OK;
}

static faro_status step_lzf(const faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    constexpr size_t raw_header_bytes = 5;
    if (lacks_input(io, raw_header_bytes))
        return FARO_OK;
    const uint8_t *header = io->input.data;
    if (!starts_with(io->input, LZF_MAGIC, sizeof LZF_MAGIC) || header[2] > 1)
        return damaged(d, "a chunk does not begin with \"ZV\" and a known type", err);
    bool compressed = header[2] == 1;
    size_t header_bytes = raw_header_bytes + (compressed ? 2 : 0);
    unsigned stored_bytes = faro_load_be16(header + 3);
    if (lacks_input(io, header_bytes + stored_bytes))
        return FARO_OK;
    unsigned raw_bytes = compressed ? faro_load_be16(header + 5) : stored_bytes;
    if (lacks_output(io, raw_bytes))
        return FARO_OK;

    const uint8_t *payload = header + header_bytes;
    if (compressed) {
        /* liblzf reads a byte before it looks at the length, and reports failure as 0. */
        if (stored_bytes == 0 || raw_bytes == 0 ||
            lzf_decompress(payload, stored_bytes, io->output, raw_bytes) != raw_bytes)
            return damaged(d, "a chunk does not decompress", err);
    } else if (raw_bytes) {
        memcpy(io->output, payload, raw_bytes);
    }
    advance(io, header_bytes + stored_bytes, raw_bytes);
    return FARO_OK;
}

static faro_status step(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    switch (d->format) {
    case FARO_FORMAT_LZ4:
        return step_lz4(d, io, err);
    case FARO_FORMAT_ZSTD:
        return step_zstd(d, io, err);
    case FARO_FORMAT_SNAPPY:
        return step_snappy(d, io, err);
    case FARO_FORMAT_LZF:
        return step_lzf(d, io, err);
    default:
        step_none(io);
        return FARO_OK;
    }
}

faro_status faro_stream_decoder_open(faro_stream_decoder **out, faro_format format, faro_error *err)
{
    *out = nullptr;
    if (format == FARO_FORMAT_FRAMES || format > FARO_FORMAT_LZF)
        return faro_error_set(err, FARO_ERR_INVALID, "%s is not one of Spark's codecs",
                              faro_format_name(format));
    faro_stream_decoder *d = calloc(1, sizeof *d);
    if (!d)
        return faro_error_no_memory(err, sizeof *d);
    d->format = format;
    if (format == FARO_FORMAT_ZSTD) {
        d->zstd = ZSTD_createDCtx();
        if (!d->zstd) {
            free(d);
            return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory for a zstd decoder");
        }
    }
    *out = d;
    return FARO_OK;
}

void faro_stream_decoder_begin(faro_stream_decoder *d)
{
    d->in_stream = false;
    if (d->zstd)
        ZSTD_DCtx_reset(d->zstd, ZSTD_reset_session_only);
}

faro_status faro_stream_decoder_run(faro_stream_decoder *d, faro_decode_io *io, faro_error *err)
{
    io->input_needed_bytes = io->output_needed_bytes = 0;
    while (!io->input_needed_bytes && !io->output_needed_bytes)
        FARO_TRY(step(d, io, err));
    return FARO_OK;
}

/* Spark accepts an lz4 stream without its end mark, but never writes one: it has lost its tail. */
faro_status faro_stream_decoder_finish(faro_stream_decoder *d, size_t leftover_bytes,
                                       faro_error *err)
{
    if (leftover_bytes || (d->in_stream && d->format != FARO_FORMAT_SNAPPY))
        return damaged(d, "it is cut short", err);
    return FARO_OK;
}

void faro_stream_decoder_close(faro_stream_decoder *d)
{
    if (d)
        ZSTD_freeDCtx(d->zstd);
    free(d);
}

faro_format faro_stream_recognize(faro_bytes start)
{
    if (starts_with(start, FARO_LZ4_MAGIC, sizeof FARO_LZ4_MAGIC))
        return FARO_FORMAT_LZ4;
    if (starts_with(start, ZSTD_MAGIC, sizeof ZSTD_MAGIC))
        return FARO_FORMAT_ZSTD;
    if (starts_with(start, SNAPPY_HEADER, SNAPPY_MAGIC_BYTES))
        return FARO_FORMAT_SNAPPY;
    if (starts_with(start, LZF_MAGIC, sizeof LZF_MAGIC) && start.size > 2 && start.data[2] <= 1)
        return FARO_FORMAT_LZF;
    return FARO_FORMAT_NONE;
}
