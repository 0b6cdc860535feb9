#include "shuffle/tools/arena.h"

#include "shuffle/tools/items.h"

#include <string.h>

void *faro_arena_allocate(faro_arena *arena, size_t bytes, faro_error *err)
{
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory) {
        faro_error_no_memory(err, bytes);
    } else if (faro_buffer_append(&arena->allocations, &memory, sizeof memory, err) != FARO_OK) {
        free(memory);
        memory = nullptr;
    }
    return memory;
}

faro_status faro_arena_copy(faro_arena *arena, const char **out, const char *text, faro_error *err)
{
    size_t bytes = strlen(text) + 1;
    char *copy = faro_arena_allocate(arena, bytes, err);
    if (!copy)
        return FARO_ERR_NO_MEMORY;
    *out = memcpy(copy, text, bytes);
    return FARO_OK;
}

void faro_arena_free(faro_arena *arena)
{
    for (size_t i = 0; i < FARO_ITEM_COUNT(arena->allocations, void *); i++)
        free(FARO_ITEMS(arena->allocations, void *)[i]);
    faro_buffer_free(&arena->allocations);
}
