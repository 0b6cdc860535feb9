/* A batch of well-formed rows, and the cells in them. */
#pragma once

#include "text/scan.h"

/* What it takes to read a cell. */
typedef struct text_format {
    text_dialect dialect;
    size_t columns;
    const char *const *nulls; /* Cells that count as empty. */
    size_t null_count;
} text_format;

typedef struct text_rows {
    text_format format;
    size_t count;
    const uint8_t *text;
    uint8_t *shadow; /* As long as the text. A cell that must be rewritten goes at its offset. */
    const uint32_t *ends[TEXT_BATCH_ROWS]; /* For each row, its part of text_index.ends. */
    uint64_t lines[TEXT_BATCH_ROWS];       /* The line that each row starts on. */
} text_rows;

/* Why a row cannot be used. */
typedef struct text_fault {
    bool is_fatal; /* It casts doubt on other rows too, so setting it aside would not do. */
    char reason[400];
    char remedy[200];
} text_fault;

[[gnu::format(printf, 4, 5), gnu::cold]] void text_fault_set(text_fault *fault, bool is_fatal,
                                                             const char *remedy, const char *format,
                                                             ...);

/* The start of a cell, short enough for a message. */
typedef struct text_excerpt {
    char text[64];
} text_excerpt;

text_excerpt text_excerpt_of(faro_bytes cell);

/* A row's bytes, with its line end. */
static inline faro_bytes text_row(const text_rows *rows, size_t row)
{
    const uint32_t *ends = rows->ends[row];
    return (faro_bytes){rows->text + (uint32_t)(ends[0] + 1), ends[rows->format.columns] - ends[0]};
}

/* Removes the quotes of a field that starts with one. If text follows the closing quote, the field
 * was never a quoted one, and stays as it is. `scratch` has room for the field. */
faro_bytes text_unquote(faro_bytes field, uint8_t *scratch);

bool text_is_null_marker(const text_format *format, faro_bytes cell);

/* A cell's unquoted bytes, followed by CLI_SLACK_BYTES that may be read. An empty cell or a null
 * marker has no `data`. As in Spark, "" differs from those only if there are markers, and even then
 * only by having `data`. */
[[gnu::always_inline]] static inline faro_bytes text_cell(const text_rows *rows, size_t row,
                                                          size_t column)
{
    const text_format *format = &rows->format;
    const uint32_t *ends = rows->ends[row] + column;
    uint32_t start = ends[0] + 1, end = ends[1];
    if (column + 1 == format->columns && end > start && rows->text[end - 1] == '\r')
        end--;
    if (format->dialect.spaced && column > 0 && end > start && rows->text[start] == ' ')
        start++;
    faro_bytes cell = {rows->text + start, end - start};
    if (cell.size == 0)
        return (faro_bytes){};
    if (cell.data[0] == '"')
        cell = text_unquote(cell, rows->shadow + start);
    if (format->null_count ? text_is_null_marker(format, cell) : cell.size == 0)
        return (faro_bytes){};
    return cell;
}

/* Clears the flag of row `first`, and of each later row whose field in `column` differs from that
 * of the row before in any byte, quotes included. */
void text_keep_repeats(bool *flags, const text_rows *rows, size_t first, size_t column);

/* Without the spaces and tabs at either end. */
faro_bytes text_trim(faro_bytes cell);

/* Writes a cell as a field, in quotes if it needs them: 2 * cell.size + 2 bytes at most. */
uint8_t *text_put_field(uint8_t *out, faro_bytes cell, uint8_t delimiter);

/* Finds the cells of single rows again, after they have been through a shuffle. Start zeroed. */
typedef struct text_splitter {
    cli_buffer copy;
    text_index index;
    text_rows rows; /* The last row that was split. */
} text_splitter;

[[nodiscard]] faro_status text_split(text_splitter *s, const text_format *format, faro_bytes row,
                                     faro_error *err);
void text_splitter_free(text_splitter *s);
