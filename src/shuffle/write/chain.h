/* Byte buffers that grow by linking chunks from a shared pool. Thousands of them can grow at
 * unknown rates with no copying, and waste at most a chunk each.
 *
 * The last word of a chunk points to the next. Free chunks are linked in the same way and reused
 * last in, first out, while they are still in cache. */
#pragma once

#include "base/region.h"

constexpr size_t FARO_CACHE_LINE_BYTES = 64;

/* Zeroed but for `region.budget` and `chunk_bytes`, it is empty. */
typedef struct faro_chunk_pool {
    faro_region region;
    size_t chunk_bytes;
    size_t carved_bytes; /* Of the region. */
    uint8_t *free_list;
    size_t free_count;
} faro_chunk_pool;

/* Zeroed, it is empty. Up to `room_bytes` may be written at `end`, and then passed to advance. */
typedef struct faro_chain {
    uint8_t *end;
    uint32_t room_bytes;
    uint32_t records; /* For the owner. */
    size_t size_bytes;
    uint8_t *first;
} faro_chain;

static inline void faro_chain_advance(faro_chain *c, size_t bytes)
{
    c->end += bytes;
    c->room_bytes -= (uint32_t)bytes;
    c->size_bytes += bytes;
}

static inline size_t faro_chunk_payload_bytes(const faro_chunk_pool *pool)
{
    return pool->chunk_bytes - sizeof(uint8_t *);
}

static inline size_t faro_chunk_pool_used_bytes(const faro_chunk_pool *pool)
{
    return pool->carved_bytes - pool->free_count * pool->chunk_bytes;
}

/* Makes sure that any one chain can grow by `bytes`, or gives FARO_NEED_MEMORY. */
[[nodiscard]] faro_status faro_chunk_pool_reserve(faro_chunk_pool *pool, size_t bytes,
                                                  faro_error *err);

/* Frees the memory. No chain may hold any of it. */
void faro_chunk_pool_free(faro_chunk_pool *pool);

/* The bytes must have been reserved. */
void faro_chain_append(faro_chain *c, faro_chunk_pool *pool, faro_bytes bytes);

/* Starts loading the first chunk. Chunks lie anywhere, so the hardware cannot guess the next. */
void faro_chain_prefetch(const faro_chain *c, const faro_chunk_pool *pool);

/* Takes the first chunk off a chain that is not empty, and gives its bytes. They are valid until
 * the next append to any chain. Nothing may be appended to this chain until it is empty. */
faro_bytes faro_chain_shift(faro_chain *c, faro_chunk_pool *pool);
