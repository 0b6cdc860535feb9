/* Owns the many small allocations of a report, and frees them together. Zeroed, it is empty. */
#pragma once

#include "base/buffer.h"

typedef struct faro_arena {
    faro_buffer allocations;
} faro_arena;

/* Zeroed memory, or NULL with `err` set to FARO_ERR_NO_MEMORY. */
void *faro_arena_allocate(faro_arena *arena, size_t bytes, faro_error *err);

[[nodiscard]] faro_status faro_arena_copy(faro_arena *arena, const char **out, const char *text,
                                          faro_error *err);

void faro_arena_free(faro_arena *arena);
