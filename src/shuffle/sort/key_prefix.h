/* The start of a key as an integer, which settles most comparisons without touching the key. */
#pragma once

#include "base/bytes.h"

/* The first 8 bytes, padded with zeros. No byte past the key is read. */
static inline uint64_t faro_key_front(const uint8_t *key, size_t size)
{
    if (size >= 8)
        return faro_load_be64(key);
    if (size >= 4)
        return (uint64_t)faro_load_be32(key) << 32 | (uint64_t)faro_load_be32(key + size - 4)
                                                         << (64 - 8 * size);
    if (size == 0)
        return 0;
    return (uint64_t)key[0] << 56 | (uint64_t)key[size / 2] << (56 - 8 * (size / 2)) |
           (uint64_t)key[size - 1] << (64 - 8 * size);
}

/* A key's first 7 bytes and then its size, counted up to 8. Prefixes order as their keys do, and
 * equal ones mean equal keys unless faro_prefix_is_cut. */
static inline uint64_t faro_key_prefix(faro_bytes key)
{
    const uint64_t front = faro_key_front(key.data, key.size);
    return key.size >= 8 ? (front & ~(uint64_t)0xff) | 8 : front | key.size;
}

static inline bool faro_prefix_is_cut(uint64_t prefix)
{
    return (prefix & 0xff) == 8;
}
