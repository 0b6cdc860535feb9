#include "shuffle/write/chain.h"

/* Beyond this, the hardware has seen the pattern and takes over. */
constexpr size_t PREFETCH_BYTES = 2048;

static uint8_t **link_of(const faro_chunk_pool *pool, uint8_t *chunk)
{
    return (uint8_t **)(chunk + faro_chunk_payload_bytes(pool));
}

faro_status faro_chunk_pool_reserve(faro_chunk_pool *pool, size_t bytes, faro_error *err)
{
    size_t payload = faro_chunk_payload_bytes(pool);
    size_t free_bytes = pool->free_count * payload;
    if (bytes <= free_bytes)
        return FARO_OK;
    size_t chunks = (bytes - free_bytes + payload - 1) / payload;
    return faro_region_ensure(&pool->region, pool->carved_bytes + chunks * pool->chunk_bytes, err);
}

void faro_chunk_pool_free(faro_chunk_pool *pool)
{
    faro_region_free(&pool->region);
    *pool = (faro_chunk_pool){.region = pool->region, .chunk_bytes = pool->chunk_bytes};
}

static uint8_t *take_chunk(faro_chunk_pool *pool)
{
    if (pool->free_count == 0) {
        pool->carved_bytes += pool->chunk_bytes;
        return pool->region.base + pool->carved_bytes - pool->chunk_bytes;
    }
    uint8_t *chunk = pool->free_list;
    pool->free_list = *link_of(pool, chunk);
    if (--pool->free_count > 0) {
        __builtin_prefetch(link_of(pool, pool->free_list));
        __builtin_prefetch(pool->free_list, 1);
    }
    return chunk;
}

void faro_chain_append(faro_chain *c, faro_chunk_pool *pool, faro_bytes bytes)
{
    while (bytes.size > 0) {
        if (c->room_bytes == 0) {
            uint8_t *chunk = take_chunk(pool);
            *(c->first ? (uint8_t **)c->end : &c->first) = chunk;
            c->end = chunk;
            c->room_bytes = (uint32_t)faro_chunk_payload_bytes(pool);
        }
        size_t part = faro_min(bytes.size, c->room_bytes);
        memcpy(c->end, bytes.data, part);
        faro_chain_advance(c, part);
        bytes = (faro_bytes){bytes.data + part, bytes.size - part};
    }
}

void faro_chain_prefetch(const faro_chain *c, const faro_chunk_pool *pool)
{
    size_t size = faro_min(c->size_bytes, faro_min(pool->chunk_bytes, PREFETCH_BYTES));
    if (size > 0)
        __builtin_prefetch(link_of(pool, c->first));
    for (size_t at = 0; at < size; at += FARO_CACHE_LINE_BYTES)
        __builtin_prefetch(c->first + at);
}

faro_bytes faro_chain_shift(faro_chain *c, faro_chunk_pool *pool)
{
    uint8_t *chunk = c->first;
    faro_bytes bytes = {chunk, faro_min(c->size_bytes, faro_chunk_payload_bytes(pool))};
    c->size_bytes -= bytes.size;
    if (c->size_bytes > 0) {
        c->first = *link_of(pool, chunk);
        faro_chain_prefetch(c, pool);
    } else {
        *c = (faro_chain){};
    }
    *link_of(pool, chunk) = pool->free_list;
    pool->free_list = chunk;
    pool->free_count++;
    return bytes;
}
