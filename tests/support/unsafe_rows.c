#include "support/unsafe_rows.h"

#include "base/bytes.h"
#include "support/check.h"

#include <math.h>
#include <stdio.h>

constexpr size_t VALUE_MAX_BYTES = 512;

static const char *const words[] = {"the",
                                    "shuffle",
                                    "of",
                                    "rows,",
                                    "blocks.",
                                    "a",
                                    "",
                                    "größe",
                                    "x",
                                    "partitions",
                                    "incomprehensibilities",
                                    "(2024)",
                                    "spills",
                                    "--",
                                    "to",
                                    "数据"};

static uint64_t below(uint64_t *seed, uint64_t bound)
{
    return random_next(seed) % bound;
}

static uint64_t mixed(uint64_t value)
{
    return random_next(&value);
}

static uint64_t bits_of(double value)
{
    return faro_load_le64(&value);
}

static uint64_t make_price(uint64_t *seed)
{
    static const double odd[] = {NAN, -INFINITY, -0.0, 1e300, 0x1p-1070};
    uint64_t cents = below(seed, 100'000);
    return bits_of(cents < 500 ? odd[cents % FARO_COUNT_OF(odd)] : ((double)cents - 9000) / 100);
}

static uint64_t make_number(field_type type, size_t row, size_t tail_offset, uint64_t *seed)
{
    switch (type) {
    case FIELD_CONSTANT:
        return UINT64_C(1) << 63;
    case FIELD_SMALL_INT:
        return (uint32_t)(below(seed, 200) - 100);
    case FIELD_SMALL_LONG:
        return below(seed, 200) - 100;
    case FIELD_SORTED:
        return 1'000'000'000'000 + 8 * row + below(seed, 8);
    case FIELD_RUNS:
        return mixed(row / 10);
    case FIELD_OUTLIERS:
        return (uint32_t)(below(seed, below(seed, 30) ? 16 : 1 << 30) - 3);
    case FIELD_TIMESTAMP:
        return (below(seed, 86'400) - 40'000) * 1'000'000;
    case FIELD_FEW_LONGS:
        return mixed(below(seed, 12));
    case FIELD_NEAR_OTHERS:
        return (mixed(row) >> 24) + below(seed, 8);
    case FIELD_PRICE:
        return make_price(seed);
    case FIELD_DOUBLE:
        return bits_of((double)(int64_t)random_next(seed) / 0x1p63);
    case FIELD_LIKE_A_SLOT:
        return tail_offset << 32 | (row % 50 == 49 ? below(seed, 24) : 0);
    default:
        return random_next(seed);
    }
}

static size_t make_words(uint8_t *out, size_t count, uint64_t *seed)
{
    size_t length = 0;
    while (count--)
        length += (size_t)sprintf((char *)out + length, "%s ", words[below(seed, 16)]);
    return length;
}

static size_t make_bytes(uint8_t *out, size_t length, const char *alphabet, uint64_t *seed)
{
    for (size_t i = 0; i < length; i++)
        out[i] = (uint8_t)(alphabet ? (uint8_t)alphabet[below(seed, strlen(alphabet))]
                                    : random_next(seed));
    return length;
}

static size_t make_array(uint8_t *out, uint64_t *seed)
{
    size_t count = below(seed, 40);
    faro_store_le64(out, count);
    for (size_t i = 0; i < count; i++)
        faro_store_le64(out + 16 + 8 * i, below(seed, 1000));
    return count ? 16 + 8 * count : 8;
}

/* Writes a value over zeros, and returns its length. */
static size_t make_value(uint8_t *out, field_type type, uint64_t *seed)
{
    switch (type) {
    case FIELD_FLAG:
        return make_bytes(out, 1, "ANR", seed);
    case FIELD_CATEGORY: {
        uint64_t category = below(seed, 8);
        return make_words(out, category % 4, &category);
    }
    case FIELD_HEX:
        return make_bytes(out, 40, "0123456789abcdef", seed);
    case FIELD_PROSE:
        return make_words(out, below(seed, 20), seed);
    case FIELD_ADDRESS: {
        size_t length = (size_t)sprintf((char *)out, "https://www.example.com/");
        return length + make_words(out + length, below(seed, 4), seed);
    }
    case FIELD_BASE64:
        return make_bytes(out, 300,
                          "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", seed);
    case FIELD_DOCUMENT:
        make_bytes(out, 400, nullptr, &(uint64_t){1});
        make_bytes(out + below(seed, 390), 4, nullptr, seed);
        return 400;
    case FIELD_BINARY:
        return make_bytes(out, below(seed, 40), nullptr, seed);
    case FIELD_DIRTY_STRING:
        return make_bytes(out, 8, "ab", seed) - below(seed, 8);
    case FIELD_WIDE_DECIMAL:
        return make_bytes(out, 1 + below(seed, 4), nullptr, seed);
    case FIELD_INTERVAL:
        faro_store_le64(out, below(seed, 12) | below(seed, 30) << 32);
        faro_store_le64(out + 8, below(seed, 86'400) * 1'000'000);
        return 16;
    case FIELD_ARRAY:
        return make_array(out, seed);
    default:
        return 0;
    }
}

/* Returns the field's slot, and advances `*size` past its value. */
static uint64_t make_tail_field(uint8_t *row, size_t *size, field_type type, bool is_null,
                                uint64_t *seed)
{
    bool reserves = type == FIELD_WIDE_DECIMAL || type == FIELD_INTERVAL;
    if (is_null && !reserves)
        return 0;
    size_t offset = *size;
    memset(row + offset, 0, VALUE_MAX_BYTES);
    size_t length =
        is_null && type == FIELD_WIDE_DECIMAL ? 0 : make_value(row + offset, type, seed);
    *size += reserves ? 16 : faro_round_up(length, 8);
    return offset << 32 | length;
}

static size_t make_row(uint8_t *row, const row_shape *shape, size_t number, uint64_t *seed)
{
    size_t null_bytes = faro_round_up(shape->fields, 64) / 8;
    size_t size = null_bytes + 8 * shape->fields;
    memset(row, 0, null_bytes);
    for (size_t field = 0; field < shape->fields; field++) {
        field_type type = shape->types[field];
        bool is_null = below(seed, 100) < shape->null_percent[field];
        row[field / 8] |= (uint8_t)(is_null << field % 8);
        uint64_t slot = 0;
        if (type >= FIELD_EMPTY_STRING)
            slot = make_tail_field(row, &size, type, is_null && !shape->dirty_nulls, seed);
        else if (!is_null || shape->dirty_nulls)
            slot = make_number(type, number, size, seed);
        faro_store_le64(row + null_bytes + 8 * field, slot);
    }
    return size;
}

row_shape random_row_shape(uint64_t *seed)
{
    static const uint8_t null_percents[] = {0, 0, 0, 3, 50, 95, 100};
    row_shape shape = {};
    shape.fields = (uint32_t)below(seed, below(seed, 8) ? 18 : ROW_SHAPE_MAX_FIELDS + 1);
    shape.dirty_nulls = below(seed, 8) == 0;
    for (size_t field = 0; field < shape.fields; field++) {
        shape.types[field] = (field_type)below(seed, FIELD_TYPES);
        shape.null_percent[field] = null_percents[below(seed, FARO_COUNT_OF(null_percents))];
    }
    return shape;
}

size_t append_rows(faro_buffer *out, const row_shape *shape, size_t count, size_t most_bytes,
                   uint64_t *seed)
{
    size_t row_max_bytes = 4 + shape->fields * (16 + VALUE_MAX_BYTES);
    size_t start = out->size;
    size_t rows = 0;
    for (; rows < count && out->size - start + row_max_bytes <= most_bytes; rows++) {
        assert_ok(faro_buffer_reserve(out, row_max_bytes, &err));
        size_t size = make_row(out->data + out->size + 4, shape, rows, seed);
        faro_store_be32(out->data + out->size, (uint32_t)size);
        out->size += 4 + size;
    }
    return rows;
}
