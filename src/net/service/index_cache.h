/* The most recently used index files. Thread-safe.
 *
 * An entry is good only for the very data file that it was read beside, so a map output that is
 * written again is never served by its old offsets, as it would be by Spark's cache. */
#pragma once

#include "base/status.h"

#include <sys/stat.h>

typedef struct faro_index_cache faro_index_cache;

/* It has no padding, so it can be hashed and compared as bytes. */
typedef struct faro_map_key {
    uint64_t executor_serial;
    int64_t shuffle_id;
    int64_t map_id;
} faro_map_key;

typedef struct faro_byte_range {
    uint64_t start;
    uint64_t end;
} faro_byte_range;

[[nodiscard]] faro_status faro_index_cache_open(faro_index_cache **out, uint64_t limit_bytes,
                                                faro_error *err);
void faro_index_cache_close(faro_index_cache *cache);

/* Gives the offsets of partitions `first` and `end`, if they are cached. */
bool faro_index_cache_find(faro_index_cache *cache, faro_map_key key, const struct stat *data,
                           uint32_t first, uint32_t end, faro_byte_range *out);

/* Whether an index of this size is small enough to be worth its room. */
bool faro_index_cache_admits(const faro_index_cache *cache, uint64_t index_bytes);

/* Takes `index`, which came from malloc. */
void faro_index_cache_add(faro_index_cache *cache, faro_map_key key, const struct stat *data,
                          uint8_t *index, size_t index_bytes);

void faro_index_cache_forget(faro_index_cache *cache, faro_map_key key);

uint64_t faro_index_cache_used_bytes(faro_index_cache *cache);
