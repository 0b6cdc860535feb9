#include "storage/store/content.h"

#include <stdlib.h>

constexpr size_t PIECE_BYTES = 128 << 10;

static faro_content content_from(uint64_t size_bytes, XXH128_hash_t hash)
{
    faro_content content = {.size_bytes = size_bytes};
    faro_store_be64(content.digest, hash.high64);
    faro_store_be64(content.digest + 8, hash.low64);
    return content;
}

void faro_hasher_start(faro_hasher *h)
{
    XXH3_INITSTATE(&h->state);
    XXH3_128bits_reset(&h->state);
}

void faro_hasher_add(faro_hasher *h, faro_bytes bytes)
{
    XXH3_128bits_update(&h->state, bytes.data, bytes.size);
}

faro_content faro_hasher_content(const faro_hasher *h)
{
    return content_from(h->state.totalLen, XXH3_128bits_digest(&h->state));
}

faro_content faro_content_of(faro_bytes bytes)
{
    return content_from(bytes.size, XXH3_128bits(bytes.data, bytes.size));
}

faro_status faro_content_of_file(faro_content *out, const faro_file *file, uint64_t size_bytes,
                                 faro_error *err)
{
    size_t capacity = faro_clamp(size_bytes, 1, PIECE_BYTES);
    uint8_t *piece = malloc(capacity);
    if (!piece)
        return faro_error_no_memory(err, capacity);
    faro_hasher hasher;
    faro_hasher_start(&hasher);
    faro_status rc = FARO_OK;
    for (uint64_t at = 0; rc == FARO_OK && at < size_bytes; at += capacity) {
        size_t size = faro_min(capacity, size_bytes - at);
        rc = faro_file_read(file, at, piece, size, err);
        if (rc == FARO_OK)
            faro_hasher_add(&hasher, (faro_bytes){piece, size});
    }
    free(piece);
    *out = faro_hasher_content(&hasher);
    return rc;
}
