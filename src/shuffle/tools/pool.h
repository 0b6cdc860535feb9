/* Owns the many small allocations of a report, and frees them together. Zeroed, it is empty. */
#pragma once

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

typedef struct faro_pool {
    faro_buffer allocations;
} faro_pool;

/* A faro_buffer that is used as an array. */
#define FARO_ITEMS(buffer, type) ((type *)(buffer).data)
#define FARO_ITEM_COUNT(buffer, type) ((buffer).size / sizeof(type))
#define FARO_SORT_ITEMS(buffer, type, compare)                                                     \
    ((buffer).size ? qsort((buffer).data, FARO_ITEM_COUNT(buffer, type), sizeof(type), compare)    \
                   : (void)0)

#define FARO_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Zeroed memory, or NULL with `err` set to FARO_ERR_NO_MEMORY. */
void *faro_pool_allocate(faro_pool *pool, size_t bytes, faro_error *err);

[[nodiscard]] faro_status faro_pool_copy(faro_pool *pool, const char **out, const char *text,
                                         faro_error *err);

void faro_pool_free(faro_pool *pool);
