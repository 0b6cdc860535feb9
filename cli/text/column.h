/* A column that a command works on: how the user named it, and how its cells are read. */
#pragma once

#include "text/date.h"
#include "text/rows.h"

#include <faro/key.h>

typedef enum text_type {
    TEXT_UNKNOWN, /* Not stated, and no value has been seen. */
    TEXT_TEXT,
    TEXT_NUMBER,
    TEXT_DATE,
    TEXT_DIGITS /* Text that is ordered by length first, which suits whole numbers. */
} text_type;

/* What a column is for, which decides what is inferred when no type is stated. */
typedef enum text_role {
    TEXT_ORDERED, /* Any type. */
    TEXT_GROUPED, /* Keys are equal only if their bytes are, so text or digits. */
    TEXT_SUMMED
} text_role;

typedef struct text_column {
    faro_bytes name; /* As the user gave it, and once the column is found as the header has it. */
    size_t index;
    text_role role;
    text_type type;
    bool is_stated;
    faro_key_order direction;
    text_mark mark;
    text_date_order date_order;
} text_column;

/* Reads NAME[:text|num|date][:asc|desc]. The name is borrowed. */
text_column text_column_parse(faro_bytes spec, text_role role);

/* Says why a cell could not be read as its column's type. */
[[gnu::cold]] void text_column_fault(text_fault *fault, const text_column *column, faro_bytes cell,
                                     text_reading reading);

/* The first byte of an empty cell's key, and all of it. */
constexpr uint8_t TEXT_EMPTY_KEY = 0xff;

#define TEXT_KEY_BOUND(size) (FARO_KEY_TEXT_BOUND(size) + 16)

/* As text_put_key, for a cell that is empty or whose column is neither text nor digits. */
uint8_t *text_put_typed_key(uint8_t *out, const text_column *column, faro_bytes cell,
                            text_fault *fault);

/* Appends a cell's part of a key. Keys order as their cells do, with empty cells last, and are
 * equal if the cells are equal as their type. Gives nullptr, with the fault, for a cell that does
 * not fit. It may write TEXT_KEY_BOUND(cell.size) bytes. */
static inline uint8_t *text_put_key(uint8_t *out, const text_column *column, faro_bytes cell,
                                    text_fault *fault)
{
    if (cell.size == 0 || (column->type != TEXT_TEXT && column->type != TEXT_DIGITS))
        return text_put_typed_key(out, column, cell, fault);
    size_t length = column->type == TEXT_DIGITS ? cli_min(cell.size, TEXT_EMPTY_KEY - 1) : 0;
    *out = (uint8_t)(column->direction == FARO_DESCENDING ? TEXT_EMPTY_KEY - 1 - length : length);
    return faro_key_put_text(out + 1, cell, column->direction);
}

/* Returns the rest of the key after one column, and gives back the cell if it is text or digits. */
const uint8_t *text_get_key(const uint8_t *key, const text_column *column, uint8_t *cell,
                            size_t *size);
