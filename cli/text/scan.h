/* Finds where the fields and rows of delimited text end, 64 bytes at a time. */
#pragma once

#include "frame/buffer.h"

typedef struct text_dialect {
    uint8_t delimiter;
    uint8_t newline; /* The byte that ends a line: LF, after a CR or not, or a lone CR. */
    bool spaced;     /* A space after a delimiter belongs to it. */
} text_dialect;

constexpr size_t TEXT_BATCH_ROWS = 512;
constexpr size_t TEXT_MAX_FIELDS = 1 << 20;

/* `ends` holds the offset of each delimiter and line end that is outside quotes, after a first
 * entry of -1. Row r lies between ends[row_ends[r]] and ends[row_ends[r + 1]]:
 *
 *     a,b\ncd,e\n      ends      -1 1 3 6 8
 *                      row_ends   0   2   4
 *
 * Start from a zeroed index. */
typedef struct text_index {
    size_t rows;
    bool has_quoted_lines; /* Some row may span lines. */
    bool too_many_fields;  /* The first row has over TEXT_MAX_FIELDS, so there are no rows. */
    uint32_t *ends;
    size_t end_capacity;
    uint32_t row_ends[1 + TEXT_BATCH_ROWS + 64];
} text_index;

/* Indexes the first whole rows of `text`, `max_rows` at most. The text begins at the start of a
 * row, is under 4 GiB, and is followed by CLI_SLACK_BYTES that may be read. */
[[nodiscard]] faro_status text_scan(text_index *index, text_dialect dialect, faro_bytes text,
                                    size_t max_rows, faro_error *err);

void text_index_free(text_index *index);

static inline size_t text_index_fields(const text_index *index, size_t row)
{
    return index->row_ends[row + 1] - index->row_ends[row];
}

/* The offset of a row's first byte. `row` may be `index->rows`. */
static inline uint32_t text_index_row_start(const text_index *index, size_t row)
{
    return index->ends[index->row_ends[row]] + 1;
}
