/* The payload of a column frame: Spark's UnsafeRows, by columns. */
#pragma once

#include "column/slots.h"
#include "column/strings.h"

/* What has suited one column of a row: a null word or a field. */
typedef struct faro_column_plan {
    faro_slots_plan slots;
    faro_strings_plan *strings; /* Owned. Null until the column has held strings. */
} faro_column_plan;

/* Zeroed but for `fields`, it is ready for use. */
typedef struct faro_rows_encoder {
    uint32_t fields;
    faro_list_writer writer;
    faro_buffer columns;
    faro_column_plan *plans; /* One for each column, and one for the bytes that none claims. */
    size_t plan_bytes;
} faro_rows_encoder;

/* The room that encoding may use beyond the size of its input. */
static inline size_t faro_rows_margin_bytes(size_t input_bytes)
{
    return 1024 + FARO_NUMBER_MAX_BYTES * faro_min(input_bytes, FARO_LIST_MAX);
}

/* Encodes `count` length-prefixed records. Sets *size to 0 if they are not rows of the expected
 * shape, or if the payload does not fit. */
[[nodiscard]] faro_status faro_encode_rows(faro_rows_encoder *e, faro_bytes input, size_t count,
                                           uint8_t *out, size_t *size, faro_error *err);

size_t faro_rows_encoder_memory_bytes(const faro_rows_encoder *e);

void faro_rows_encoder_free(faro_rows_encoder *e);

/* Both `payload` and `out` have FARO_VECTOR_SLACK_BYTES after them. Sets *sound if the payload is
 * well formed and gives exactly `size` bytes. Zeroed, a reader is ready for use. */
[[nodiscard]] faro_status faro_decode_rows(faro_list_reader *r, bool *sound, uint8_t *out,
                                           size_t size, faro_bytes payload, faro_error *err);

void faro_list_reader_free(faro_list_reader *r);
