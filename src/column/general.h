/* LZ4 and zstd, for bytes whose structure is unknown. Zeroed, both structs are ready for use. */
#pragma once

#include "base/status.h"

typedef struct faro_compressor {
    struct ZSTD_CCtx_s *zstd;
} faro_compressor;

typedef struct faro_decompressor {
    struct ZSTD_DCtx_s *zstd;
} faro_decompressor;

/* Both give the compressed size, or 0 if it would exceed `room`. */
size_t faro_lz4_compress(uint8_t *out, size_t room, faro_bytes input);
[[nodiscard]] faro_status faro_zstd_compress(faro_compressor *c, size_t *size, uint8_t *out,
                                             size_t room, faro_bytes input, faro_error *err);

/* Both say whether `input` is well formed and gives exactly `size` bytes. */
bool faro_lz4_decompress(uint8_t *out, size_t size, faro_bytes input);
[[nodiscard]] faro_status faro_zstd_decompress(faro_decompressor *d, bool *sound, uint8_t *out,
                                               size_t size, faro_bytes input, faro_error *err);

size_t faro_compressor_memory_bytes(const faro_compressor *c);

/* Both leave their argument zeroed. */
void faro_compressor_free(faro_compressor *c);
void faro_decompressor_free(faro_decompressor *d);
