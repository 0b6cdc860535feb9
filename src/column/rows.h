/* The payload of a column frame: Spark's UnsafeRows, by columns. */
#pragma once

#include "column/slots.h"
#include "column/strings.h"

/* What has suited one column of a row: a null word or a field. */
typedef struct faro_column_plan {
    faro_slots_plan slots;
    faro_strings_plan *strings; /* Owned. Null until the column has held strings. */
} faro_column_plan;

/* Zeroed but for `fields`, it knows nothing. */
typedef struct faro_rows_plan {
    uint32_t fields;
    faro_column_plan *columns; /* One for each column, and one for the bytes that none claims. */
    size_t memory_bytes;
} faro_rows_plan;

void faro_rows_plan_free(faro_rows_plan *plan);

/* Writes `count` length-prefixed records. Returns false, and what it wrote is of no use, if they
 * are not rows of the expected shape or do not fit. */
[[nodiscard]] bool faro_put_rows(faro_list_writer *w, faro_rows_plan *plan, faro_bytes input,
                                 size_t count);

/* `out` has FARO_VECTOR_SLACK_BYTES after it. */
[[nodiscard]] bool faro_get_rows(faro_list_reader *r, uint8_t *out, size_t size);
