/* What the encoder and the decoder agree on about the payloads of column and text frames.
 * docs/frames.md specifies it.
 *
 * Four kinds of list nest, and each starts with a byte that names its form:
 *
 *   rows     are cut into groups, and each group into columns of numbers or of strings
 *   strings  are a dictionary, or lengths and then either text or 8-byte words as numbers
 *   text     is raw, four bits a byte, tokens that repeat, or a general codec's output
 *   numbers  are bit-packed, after any of several reversible steps
 *
 * A list never stores how long it is: whatever contains it already knows. */
#pragma once

#include "base/bytes.h"

/* The most rows in a group, and so the most items in a list of numbers or strings. */
constexpr size_t FARO_LIST_MAX = 1024;

/* Lists are held with room after them, so that kernels work in whole vectors. */
constexpr size_t FARO_LIST_ROOM = FARO_LIST_MAX + 16;
constexpr size_t FARO_BITMAP_ROOM = FARO_LIST_MAX / 8 + 8;

/* Any run of bytes that a kernel reads or writes has this much room after it. */
constexpr size_t FARO_VECTOR_SLACK_BYTES = 128;

/* The room after decoded text. Each level of nibbles is expanded in place, a vector further on. */
constexpr size_t FARO_TEXT_SLACK_BYTES = 512;

constexpr size_t FARO_ROW_PREFIX_BYTES = 4;
constexpr uint32_t FARO_COLUMNS_MAX_FIELDS = 8192;

/* Two bits for each field of a group. */
typedef enum faro_column_kind {
    FARO_COLUMN_NUMBERS,     /* The slots of rows that are not null. The others are zero. */
    FARO_COLUMN_ALL_NUMBERS, /* The slots of all rows. */
    FARO_COLUMN_STRINGS,     /* The values of rows that are not null, as UnsafeWriter lays them. */
    FARO_COLUMN_EXTENTS      /* Values with more room than they use, or with dirty padding. */
} faro_column_kind;

/* A wide decimal or an interval reserves 16 bytes, however few it uses. */
constexpr uint64_t FARO_EXTENT_MAX_UNUSED_BYTES = 16;

/* Forms from 0 to 64 are packed at that width. */
typedef enum faro_numbers_form : uint8_t {
    FARO_NUMBERS_INT32 = 65,
    FARO_NUMBERS_DECIMAL = 66,
    FARO_NUMBERS_SCALED = 67,
    FARO_NUMBERS_DELTA = 68,
    FARO_NUMBERS_SPARSE = 69,
    FARO_NUMBERS_SPLIT = 70,
    FARO_NUMBERS_DICTIONARY = 71,
    FARO_NUMBERS_RELATED = 128 /* Only first in a field. The distance to another is added. */
} faro_numbers_form;

constexpr size_t FARO_RELATED_MAX_DISTANCE = 16;

constexpr unsigned FARO_NUMBERS_MAX_DEPTH = 10;
constexpr unsigned FARO_DECIMAL_MAX_DIGITS = 15;

typedef enum faro_strings_form : uint8_t {
    FARO_STRINGS_TEXT,
    FARO_STRINGS_WORDS,
    FARO_STRINGS_PREFIXED_TEXT,
    FARO_STRINGS_DICTIONARY
} faro_strings_form;

constexpr size_t FARO_PREFIX_MAX_BYTES = 64;

/* In the words form, each of a string's first words is in a list of its own. */
constexpr size_t FARO_WORD_LISTS = 16;

typedef enum faro_text_form : uint8_t {
    FARO_TEXT_RAW,
    FARO_TEXT_FILL,
    FARO_TEXT_NIBBLES,
    FARO_TEXT_TOKENS,
    FARO_TEXT_LZ4,
    FARO_TEXT_ZSTD
} faro_text_form;

constexpr size_t FARO_NIBBLE_SYMBOLS = 15;
constexpr unsigned FARO_NIBBLE_MAX_LEVELS = 3;
constexpr size_t FARO_TOKEN_MAX_BYTES = 16;

/* A string is held as its offset in some buffer and its length, like a slot of an UnsafeRow. */
static inline uint64_t faro_ref(uint64_t offset, uint64_t length)
{
    return offset << 32 | length;
}

static inline size_t faro_ref_offset(uint64_t ref)
{
    return ref >> 32;
}

static inline size_t faro_ref_length(uint64_t ref)
{
    return (uint32_t)ref;
}

static inline size_t faro_total_length(const uint64_t *refs, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += faro_ref_length(refs[i]);
    return total;
}

/* The room that a string takes in a row. */
static inline size_t faro_padded(size_t length)
{
    return (length + 7) & ~(size_t)7;
}

/* `width` is from 0 to 64. */
static inline uint64_t faro_low_bits(unsigned width)
{
    return width ? UINT64_MAX >> (64 - width) : 0;
}

static inline uint64_t faro_zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static inline uint64_t faro_unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

static inline double faro_power_of_ten(unsigned digits)
{
    static const double powers[FARO_DECIMAL_MAX_DIGITS + 1] = {
        1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return powers[digits];
}

/* The columns of a group, each `stride` numbers after the last. */
typedef struct faro_columns {
    uint64_t *values;
    size_t count; /* The null words, then a slot for each field. */
    size_t rows;
    size_t stride;
} faro_columns;

static inline size_t faro_null_words(size_t fields)
{
    return (fields + 63) / 64;
}

static inline faro_columns faro_columns_shape(size_t fields, size_t rows)
{
    size_t stride = faro_padded(rows);
    if (stride % 64 == 0) /* Or a row's slots would all compete for the same few cache sets. */
        stride += 8;
    return (faro_columns){
        .count = faro_null_words(fields) + fields, .rows = rows, .stride = stride};
}

static inline uint64_t *faro_column(const faro_columns *columns, size_t index)
{
    return columns->values + index * columns->stride;
}
