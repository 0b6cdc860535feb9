/* XXH64 of many records, which Spark asks for every row of an exchange.
 *
 * On a short row the library spends its time on the serial ending and on mispredicted lengths.
 * AVX-512 can multiply 64-bit lanes, so there each lane hashes a row of its own, as the algorithm's
 * specification says. Narrower vectors would be no quicker than the library. */
#pragma once

#include "column/kernels/rows.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#if VECTOR_BYTES == 64
constexpr size_t STRIPE_BYTES = 32;

INLINE u64v rotated(u64v v, unsigned bits)
{
    return v << bits | v >> (64 - bits);
}

INLINE u64v hash_round(u64v state, u64v word)
{
    return rotated(state + word * XXH_PRIME64_2, 31) * XXH_PRIME64_1;
}

typedef struct lane_hashes {
    u64v sizes;
    u64v states[4];
    u64v tail[3]; /* The words after the last whole stripe. */
} lane_hashes;

/* Takes the four words at `offset` of each row. */
INLINE void hash_stripe(lane_hashes *h, const u64v words[4], size_t offset)
{
    i64v is_whole = h->sizes >= offset + STRIPE_BYTES;
    i64v is_begun = h->sizes >= offset;
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        h->states[i] = blend(is_whole, hash_round(h->states[i], words[i]), h->states[i]);
        if (i < 3)
            h->tail[i] = blend(is_begun, words[i], h->tail[i]);
    }
}

INLINE u64v finish_hashes(const lane_hashes *h)
{
    const u64v *s = h->states;
    u64v hash = rotated(s[0], 1) + rotated(s[1], 7) + rotated(s[2], 12) + rotated(s[3], 18);
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        hash = (hash ^ hash_round((u64v){}, s[i])) * XXH_PRIME64_1 + XXH_PRIME64_4;
    hash = blend(h->sizes >= STRIPE_BYTES, hash, splat(XXH_PRIME64_5)) + h->sizes;
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        u64v mixed = rotated(hash ^ hash_round((u64v){}, h->tail[i]), 27);
        hash = blend(h->sizes % STRIPE_BYTES > 8 * i, mixed * XXH_PRIME64_1 + XXH_PRIME64_4, hash);
    }
    hash = (hash ^ hash >> 33) * XXH_PRIME64_2;
    hash = (hash ^ hash >> 29) * XXH_PRIME64_3;
    return hash ^ hash >> 32;
}

/* Returns false unless the records are of whole words, as rows are, and of similar sizes. */
INLINE bool hash_in_lanes(uint64_t *hashes, const faro_bytes *records)
{
    lane_hashes h = {
        .sizes = __builtin_shufflevector(load(records), load(records + LANES / 2), 1, 3, 5, 7, 9,
                                         11, 13, 15),
        .states = {splat(XXH_PRIME64_1 + XXH_PRIME64_2), splat(XXH_PRIME64_2), splat(0),
                   splat(-XXH_PRIME64_1)},
    };
    size_t longest = _mm512_reduce_max_epu64((__m512i)h.sizes);
    size_t total = (size_t)_mm512_reduce_add_epi64((__m512i)h.sizes);
    if (nonzero_lanes((u64v)(h.sizes == 0) | h.sizes % 8) || longest > total / 3 + VECTOR_BYTES)
        return false;

    for (size_t offset = 0; offset < longest; offset += VECTOR_BYTES) {
        const i64v offsets = (i64v){EACH_LANE(LANE_TIMES, 8)} + (int64_t)offset;
        u64v tile[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES; i++) {
            __mmask8 in_record =
                _mm512_cmplt_epu64_mask((__m512i)offsets, (__m512i)splat(records[i].size));
            tile[i] = (u64v)_mm512_maskz_loadu_epi64(in_record, records[i].data + offset);
        }
        transpose(tile);
        hash_stripe(&h, tile, offset);
        hash_stripe(&h, tile + 4, offset + STRIPE_BYTES);
    }
    store(hashes, finish_hashes(&h));
    return true;
}
#endif

KERNEL void hash_records(uint64_t *hashes, const faro_bytes *records, size_t count)
{
    for (size_t first = 0; first < count; first += LANES) {
#if VECTOR_BYTES == 64
        if (count - first >= LANES && hash_in_lanes(hashes + first, records + first))
            continue;
#endif
        for (size_t i = first; i < faro_min(first + LANES, count); i++)
            hashes[i] = XXH64(records[i].data, records[i].size, 0);
    }
}
