/* What every level of the column decoder shares. Each returns false if its input is malformed or
 * memory runs out, and `status` tells which. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "column/general.h"
#include "column/kernels.h"
#include "column/list_pool.h"

/* Zeroed, it is ready to begin. */
typedef struct faro_list_reader {
    const faro_kernels *kernels;
    faro_cursor in; /* FARO_VECTOR_SLACK_BYTES after it can be read. */

    faro_status status;
    faro_error *err;

    faro_decompressor general;
    faro_list_pool lists;
    faro_buffer payload; /* A copy of one that has too little after it. */
    faro_buffer columns;
    faro_buffer heap;     /* The strings of the group at hand. */
    size_t heap_limit;    /* They cannot outgrow what is left of the frame. */
    faro_buffer rests;    /* Strings that lack their shared prefix. */
    faro_buffer literals; /* The distinct tokens of a text, end to end. */
    faro_buffer tokens;   /* Where each is. */
} faro_list_reader;

/* `slack_bytes` after the payload can be read. */
[[nodiscard]] bool faro_list_reader_begin(faro_list_reader *r, faro_bytes payload,
                                          size_t slack_bytes, faro_error *err);

void faro_list_reader_free(faro_list_reader *r);

/* Makes room for `size` more bytes, and slack. */
static inline bool faro_make_room(faro_list_reader *r, faro_buffer *b, size_t size)
{
    r->status = faro_buffer_reserve(b, size + FARO_TEXT_SLACK_BYTES, r->err);
    return r->status == FARO_OK;
}

/* Reads a count that must not exceed `most`. */
static inline bool faro_get_count(faro_list_reader *r, size_t *out, size_t most)
{
    *out = faro_cursor_varint(&r->in);
    return !r->in.failed && *out <= most;
}

/* Takes a 24-bit size and that many bytes. */
static inline faro_bytes faro_get_sized(faro_list_reader *r)
{
    faro_bytes size = faro_cursor_take(&r->in, 3);
    return faro_cursor_take(&r->in, size.size ? faro_load_le32(size.data) & 0xffffff : 0);
}
