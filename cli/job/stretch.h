/* A stretch of the input is what one map task reads: from a place in one file to a place in the
 * same or a later one. */
#pragma once

#include "job/spool.h"

/* An offset of 0 stands before the file's titles and header. */
typedef struct stretch_place {
    size_t file;
    uint64_t offset;
} stretch_place;

typedef struct stretch {
    stretch_place start;
    stretch_place stop; /* Rows that start before this belong to the stretch. */

    /* Set by reading it. */
    bool is_done;
    stretch_place end; /* Where its last row ended. */
    uint64_t lines;    /* Of the file that it ended in, since the stretch's start there. */
    uint64_t rows, bare_rows, rejected_rows, bytes;
    spool records;
    spool rejects;
    faro_error error;
    uint64_t error_line; /* If not 0, the error is a bad row's, and lacks its file and line. */

    uint64_t lines_before; /* In the file that it starts in. Known once those before are done. */
} stretch;

/* Cuts the input into stretches, guessing where rows start. The caller frees *out. */
[[nodiscard]] faro_status stretch_plan(stretch **out, size_t *count, job *j, faro_error *err);

/* Turns a line that was counted from the stretch's start into one of the file. */
static inline uint64_t stretch_line(const stretch *s, size_t file, uint64_t line)
{
    return line + (file == s->start.file ? s->lines_before : 0);
}
