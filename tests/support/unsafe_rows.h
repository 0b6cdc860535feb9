/* Makes rows as Spark's UnsafeRowWriter lays them out, oddities included. */
#pragma once

#include "base/buffer.h"

typedef enum field_type {
    FIELD_CONSTANT,
    FIELD_SMALL_INT, /* Of both signs, so zero-extended. */
    FIELD_SMALL_LONG,
    FIELD_SORTED,
    FIELD_RUNS,
    FIELD_OUTLIERS,
    FIELD_TIMESTAMP, /* Whole seconds, in microseconds. */
    FIELD_FEW_LONGS,
    FIELD_RANDOM_LONG,
    FIELD_NEAR_OTHERS, /* Random, but close to any other field of this type. */
    FIELD_PRICE,       /* A double with two decimals, or now and then NaN, infinity or -0. */
    FIELD_DOUBLE,
    FIELD_LIKE_A_SLOT, /* A long that looks like an offset and a length. */
    FIELD_EMPTY_STRING,
    FIELD_FLAG,
    FIELD_CATEGORY,
    FIELD_HEX,
    FIELD_PROSE,
    FIELD_ADDRESS, /* With a long prefix. */
    FIELD_BASE64,
    FIELD_DOCUMENT, /* Long, and nearly the same in every row. */
    FIELD_BINARY,
    FIELD_DIRTY_STRING, /* Set in place, over a longer one. */
    FIELD_WIDE_DECIMAL, /* Reserves 16 bytes, and keeps its offset when null. */
    FIELD_INTERVAL,     /* When null, keeps its slot and whatever its 16 bytes held. */
    FIELD_ARRAY,
    FIELD_TYPES
} field_type;

constexpr size_t ROW_SHAPE_MAX_FIELDS = 140;

typedef struct row_shape {
    uint32_t fields;
    field_type types[ROW_SHAPE_MAX_FIELDS];
    uint8_t null_percent[ROW_SHAPE_MAX_FIELDS];
    bool dirty_nulls; /* Null slots keep a value. */
} row_shape;

row_shape random_row_shape(uint64_t *seed);

/* Appends up to `count` length-prefixed rows, within `most_bytes`, and returns how many. */
size_t append_rows(faro_buffer *out, const row_shape *shape, size_t count, size_t most_bytes,
                   uint64_t *seed);
