#include "storage/store/content.h"

#include "base/cpu.h"
#include "storage/store/digest.h"

#include <stdlib.h>

constexpr size_t PIECE_BYTES = 128 << 10;

void faro_hasher_start(faro_hasher *h)
{
    XXH3_INITSTATE(&h->state);
    XXH3_128bits_reset(&h->state);
}

static void update_baseline(void *state, faro_bytes bytes)
{
    XXH3_128bits_update(state, bytes.data, bytes.size);
}

void faro_hasher_add(faro_hasher *h, faro_bytes bytes)
{
    static void (*const updates[FARO_ISA_COUNT])(void *, faro_bytes) = {
        [FARO_ISA_BASELINE] = update_baseline,
#ifdef __x86_64__
        [FARO_ISA_AVX2] = faro_digest_update_avx2,
        [FARO_ISA_AVX512] = faro_digest_update_avx512,
#endif
    };
    updates[faro_cpu_isa()](&h->state, bytes);
}

faro_content faro_hasher_content(const faro_hasher *h)
{
    XXH128_hash_t hash = XXH3_128bits_digest(&h->state);
    faro_content content = {.size_bytes = h->state.totalLen};
    faro_store_be64(content.digest, hash.high64);
    faro_store_be64(content.digest + 8, hash.low64);
    return content;
}

faro_content faro_content_of(faro_bytes bytes)
{
    faro_hasher hasher;
    faro_hasher_start(&hasher);
    faro_hasher_add(&hasher, bytes);
    return faro_hasher_content(&hasher);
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
