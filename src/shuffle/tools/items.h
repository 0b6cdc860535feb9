/* A faro_buffer that is used as an array. */
#pragma once

#include "base/buffer.h"

#include <stdlib.h>

#define FARO_ITEMS(buffer, type) ((type *)(buffer).data)
#define FARO_ITEM_COUNT(buffer, type) ((buffer).size / sizeof(type))
#define FARO_SORT_ITEMS(buffer, type, compare)                                                     \
    ((buffer).size ? qsort((buffer).data, FARO_ITEM_COUNT(buffer, type), sizeof(type), compare)    \
                   : (void)0)

/* What a comparison function returns for two numbers. */
#define FARO_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
