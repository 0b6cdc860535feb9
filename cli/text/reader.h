/* Reads one input as batches of rows, passing over blank ones and singling out broken ones. */
#pragma once

#include "text/layout.h"
#include "text/source.h"

typedef struct text_options {
    text_hints hints;
    const char *const *nulls;
    size_t null_count;
    size_t max_row_bytes;
} text_options;

/* A row that cannot be used. */
typedef struct text_bad_row {
    uint64_t line;
    faro_bytes text;
    text_fault fault;
} text_bad_row;

typedef struct text_reader {
    text_layout layout;
    text_source *source;

    /* What text_reader_next gives, valid until the next call. A bad row comes after the rows. */
    text_rows rows;
    bool has_bad_row;
    text_bad_row bad_row;

    uint64_t line;      /* Lines that have been passed, since the start or the last seek. */
    uint64_t bare_rows; /* Blank rows that had delimiters. */

    /* The caller may set these. */
    uint64_t stop_offset; /* A row that starts here or later is not read. */
    size_t read_bytes;    /* How much to read at once. */
    size_t hold_bytes;    /* If not 0, keep all that is read, and end early on holding this much. */

    bool ended; /* The buffer reaches the end of the input. */

    const text_file *file;
    size_t max_row_bytes;
    cli_buffer buffer;
    cli_buffer shadow;
    uint64_t buffer_offset; /* In the input. */
    size_t indexed_at;      /* In the buffer. */
    size_t next_row;        /* In the index. */
    text_index index;
} text_reader;

/* Reads `head_bytes` or more, and finds the layout. The caller closes *out, even after a failure.
 * `file` and the null markers must outlive it. */
[[nodiscard]] faro_status text_reader_open(text_reader **out, const text_file *file,
                                           const text_options *options, size_t head_bytes,
                                           faro_error *err);

/* At the end there are neither rows nor a bad row. After a fatal fault, only seeking is valid. */
[[nodiscard]] faro_status text_reader_next(text_reader *r, faro_error *err);

static inline bool text_reader_gave_nothing(const text_reader *r)
{
    return r->rows.count == 0 && !r->has_bad_row;
}

/* Where the next row starts. */
uint64_t text_reader_offset(const text_reader *r);

/* Goes to the start of a row. Unless the file is seekable, the buffer must still hold it. */
void text_reader_seek(text_reader *r, uint64_t offset);

/* Goes back to the first row of data. */
void text_reader_rewind(text_reader *r);

/* Goes to what seems to be the first start of a row after `offset`, in a seekable file. Only
 * reading up to there can prove it, as a quoted field may hold what looks like rows. */
[[nodiscard]] faro_status text_reader_guess_row(text_reader *r, uint64_t offset, faro_error *err);

void text_reader_close(text_reader *r);
