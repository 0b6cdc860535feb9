#include "shuffle/tools/pool.h"

void *faro_pool_allocate(faro_pool *pool, size_t bytes, faro_error *err)
{
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory) {
        faro_error_no_memory(err, bytes);
    } else if (faro_buffer_append(&pool->allocations, &memory, sizeof memory, err) != FARO_OK) {
        free(memory);
        memory = nullptr;
    }
    return memory;
}

faro_status faro_pool_copy(faro_pool *pool, const char **out, const char *text, faro_error *err)
{
    size_t bytes = strlen(text) + 1;
    char *copy = faro_pool_allocate(pool, bytes, err);
    if (!copy)
        return FARO_ERR_NO_MEMORY;
    *out = memcpy(copy, text, bytes);
    return FARO_OK;
}

void faro_pool_free(faro_pool *pool)
{
    for (size_t i = 0; i < FARO_ITEM_COUNT(pool->allocations, void *); i++)
        free(FARO_ITEMS(pool->allocations, void *)[i]);
    faro_buffer_free(&pool->allocations);
}
