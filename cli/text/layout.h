/* Works out, from the start of a file, how it was saved and where its table begins. */
#pragma once

#include "text/rows.h"

/* What the user has said of the input. */
typedef struct text_hints {
    uint8_t delimiter;        /* 0 if it is to be found. */
    uint8_t likely_delimiter; /* That of the other files, for one that shows none. */
    bool no_header;
    const faro_bytes *names; /* Names that the header is expected to hold. */
    size_t name_count;
} text_hints;

typedef struct text_layout {
    text_dialect dialect;
    const char *line_end;
    size_t columns; /* 0 if there is no whole row that is not blank. */

    size_t title_lines; /* Above the header, not counting blank ones. */
    text_excerpt title;
    uint64_t header_line;
    uint64_t data_line; /* The number of lines before the data, */
    size_t data_offset; /* and of bytes. */

    faro_bytes header; /* Its bytes, with the line end. Empty if there is none. */
    faro_bytes *names; /* Unquoted and trimmed. This allocation also holds the header. */
} text_layout;

/* Fails, naming the remedy, if `head` is the start of something other than delimited text. */
[[nodiscard]] faro_status text_check_encoding(faro_bytes head, const char *file_name,
                                              faro_error *err);

/* "\n", "\r\n" or "\r". */
const char *text_find_line_end(faro_bytes head);

/* `head` is followed by slack. `index` is for scratch. Free `out` whatever the result. */
[[nodiscard]] faro_status text_layout_find(text_layout *out, faro_bytes head, const char *line_end,
                                           const text_hints *hints, text_index *index,
                                           faro_error *err);
void text_layout_free(text_layout *layout);

/* Whether a row holds nothing but spaces and delimiters. */
bool text_row_is_blank(faro_bytes row, uint8_t delimiter);

size_t text_count_byte(faro_bytes text, uint8_t byte);
