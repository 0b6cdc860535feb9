/* Tells which rows of a group are not null in each field of one null word. */
#pragma once

#include "column/kernels.h"

/* Bitmaps are made for eight fields at a time, so ask for neighbours together. */
typedef struct faro_nulls {
    const faro_kernels *kernels;
    const uint64_t *words;
    size_t rows;
    uint64_t any; /* The fields that are null in some row. */
    size_t byte;  /* Of the words, that `bitmaps` are for. */
    uint8_t bitmaps[8][FARO_BITMAP_ROOM];
} faro_nulls;

static inline void faro_nulls_init(faro_nulls *n, const faro_kernels *kernels,
                                   const uint64_t *words, size_t rows)
{
    n->kernels = kernels;
    n->words = words;
    n->rows = rows;
    n->any = kernels->any_bits(words, rows);
    n->byte = SIZE_MAX;
}

/* The rows in which a field is not null. */
typedef struct faro_presence {
    const uint8_t *bitmap; /* Null if they are all the rows. Valid until the next call. */
    size_t count;
} faro_presence;

static inline faro_presence faro_presence_of(faro_nulls *n, size_t field)
{
    size_t bit = field % 64;
    if (!(n->any >> bit & 1))
        return (faro_presence){nullptr, n->rows};
    if (n->byte != bit / 8) {
        n->byte = bit / 8;
        n->kernels->mark_clear_bits(n->bitmaps, n->words, n->rows, n->byte);
    }
    const uint8_t *bitmap = n->bitmaps[bit % 8];
    return (faro_presence){bitmap, n->kernels->count_marks(bitmap, n->rows)};
}
