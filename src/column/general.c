#include "column/general.h"

#include "base/bytes.h"

#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The window bounds the size of zstd's blocks, and so its memory, to about 300 KB. */
constexpr int ZSTD_WINDOW_BITS = 16;
constexpr size_t ZSTD_CONTEXT_BYTES = 300'000;

size_t faro_lz4_compress(uint8_t *out, size_t room, faro_bytes input)
{
    return (size_t)LZ4_compress_default((const char *)input.data, (char *)out, (int)input.size,
                                        (int)room);
}

bool faro_lz4_decompress(uint8_t *out, size_t size, faro_bytes input)
{
    return LZ4_decompress_safe((const char *)input.data, (char *)out, (int)input.size, (int)size) ==
           (int)size;
}

faro_status faro_zstd_compress(faro_compressor *c, size_t *size, uint8_t *out, size_t room,
                               faro_bytes input, faro_error *err)
{
    if (!c->zstd) {
        c->zstd = ZSTD_createCCtx();
        if (!c->zstd)
            return faro_error_no_memory(err, ZSTD_CONTEXT_BYTES);
        ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_windowLog, ZSTD_WINDOW_BITS);
    }
    size_t result = ZSTD_compress2(c->zstd, out, room, input.data, input.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return faro_error_no_memory(err, ZSTD_CONTEXT_BYTES);
    *size = ZSTD_isError(result) ? 0 : result;
    return FARO_OK;
}

faro_status faro_zstd_decompress(faro_decompressor *d, bool *sound, uint8_t *out, size_t size,
                                 faro_bytes input, faro_error *err)
{
    /* Just one frame, of today's format: the library would also take those from before 1.0. */
    *sound = input.size >= 4 && faro_load_le32(input.data) == ZSTD_MAGICNUMBER &&
             ZSTD_findFrameCompressedSize(input.data, input.size) == input.size;
    if (!*sound)
        return FARO_OK;
    if (!d->zstd)
        d->zstd = ZSTD_createDCtx();
    if (!d->zstd)
        return faro_error_no_memory(err, ZSTD_CONTEXT_BYTES);
    *sound = ZSTD_decompressDCtx(d->zstd, out, size, input.data, input.size) == size;
    return FARO_OK;
}

size_t faro_compressor_memory_bytes(const faro_compressor *c)
{
    return ZSTD_sizeof_CCtx(c->zstd);
}

void faro_compressor_free(faro_compressor *c)
{
    ZSTD_freeCCtx(c->zstd);
    c->zstd = nullptr;
}

void faro_decompressor_free(faro_decompressor *d)
{
    ZSTD_freeDCtx(d->zstd);
    d->zstd = nullptr;
}
