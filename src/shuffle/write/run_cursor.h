/* Reads one run of a spill file from front to back, through a buffer that the caller lends. */
#pragma once

#include "shuffle/spill_file.h"

typedef struct faro_run_cursor {
    const faro_file *file;
    faro_run unread; /* What is not yet in the buffer. */
    uint8_t *buffer;
    size_t buffer_bytes;
    faro_bytes buffered;
} faro_run_cursor;

static inline bool faro_run_cursor_at_end(const faro_run_cursor *c)
{
    return c->buffered.size == 0 && c->unread.size_bytes == 0;
}

/* In the file, of the next byte. */
static inline uint64_t faro_run_cursor_offset(const faro_run_cursor *c)
{
    return c->unread.offset - c->buffered.size;
}

/* Gives from 1 to `most` bytes, valid until the next call. */
[[nodiscard]] faro_status faro_run_cursor_take(faro_run_cursor *c, uint64_t most, faro_bytes *out,
                                               faro_error *err);

[[nodiscard]] faro_status faro_run_cursor_read(faro_run_cursor *c, void *out, size_t size,
                                               faro_error *err);

/* Passes the next bytes to `to` inside the kernel. The buffer must be empty. */
[[nodiscard]] faro_status faro_run_cursor_transfer(faro_run_cursor *c, faro_appender *to,
                                                   uint64_t size, faro_error *err);
