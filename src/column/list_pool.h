/* Lends lists of numbers until the end of a scope, as the stack would. They are not on the stack
 * itself because a JVM promises native code only 80 KB of it. */
#pragma once

#include "base/buffer.h"
#include "column/layout.h"

/* Zeroed, it has no memory yet. */
typedef struct faro_list_pool {
    faro_buffer memory;
    uint64_t *next;
    uint64_t *end;
} faro_list_pool;

/* The first place in a buffer that is aligned for any vector. It is under 64 bytes in. */
static inline void *faro_aligned_start(const faro_buffer *b)
{
    return b->data + (-(uintptr_t)b->data & 63);
}

/* Call while nothing is lent. `lists` is the most that will be at once. */
[[nodiscard]] static inline faro_status faro_list_pool_fill(faro_list_pool *pool, size_t lists,
                                                            faro_error *err)
{
    FARO_TRY(
        faro_buffer_reserve(&pool->memory, lists * FARO_LIST_ROOM * sizeof(uint64_t) + 64, err));
    pool->next = faro_aligned_start(&pool->memory);
    pool->end = pool->next + lists * FARO_LIST_ROOM;
    return FARO_OK;
}

static inline uint64_t *faro_list_pool_lend(faro_list_pool *pool)
{
    if (pool->next == pool->end) /* No input can cause this: calls nest to a fixed depth. */
        __builtin_trap();
    pool->next += FARO_LIST_ROOM;
    return pool->next - FARO_LIST_ROOM;
}

static inline void faro_list_pool_take_back(faro_list_pool *const *pool)
{
    (*pool)->next -= FARO_LIST_ROOM;
}

/* Declares `name`, a list of FARO_LIST_ROOM numbers from the pool of a writer or reader. */
#define FARO_LIST(name, owner)                                                                     \
    [[gnu::cleanup(faro_list_pool_take_back)]] faro_list_pool *const name##_pool =                 \
        &(owner)->lists;                                                                           \
    uint64_t *const name = faro_list_pool_lend(name##_pool)
