#include "shuffle/write/run_cursor.h"

#include <inttypes.h>

/* Claims the next `size` unread bytes and gives their offset. */
static faro_status claim(faro_run_cursor *c, uint64_t size, uint64_t *offset, faro_error *err)
{
    *offset = c->unread.offset;
    if (size == 0 || size > c->unread.size_bytes)
        return faro_error_set(err, FARO_ERR_CORRUPT,
                              "spill %s is damaged: a run ends early at offset %" PRIu64,
                              c->file->path, *offset + c->unread.size_bytes);
    c->unread = (faro_run){*offset + size, c->unread.size_bytes - size};
    return FARO_OK;
}

faro_status faro_run_cursor_take(faro_run_cursor *c, uint64_t most, faro_bytes *out,
                                 faro_error *err)
{
    if (c->buffered.size == 0) {
        size_t size = faro_min(c->buffer_bytes, c->unread.size_bytes);
        uint64_t offset;
        FARO_TRY(claim(c, size, &offset, err));
        FARO_TRY(faro_file_read(c->file, offset, c->buffer, size, err));
        c->buffered = (faro_bytes){c->buffer, size};
    }
    *out = (faro_bytes){c->buffered.data, faro_min(most, c->buffered.size)};
    c->buffered = (faro_bytes){out->data + out->size, c->buffered.size - out->size};
    return FARO_OK;
}

faro_status faro_run_cursor_read(faro_run_cursor *c, void *out, size_t size, faro_error *err)
{
    for (size_t done = 0; done < size;) {
        faro_bytes part;
        FARO_TRY(faro_run_cursor_take(c, size - done, &part, err));
        memcpy((uint8_t *)out + done, part.data, part.size);
        done += part.size;
    }
    return FARO_OK;
}

faro_status faro_run_cursor_transfer(faro_run_cursor *c, faro_appender *to, uint64_t size,
                                     faro_error *err)
{
    uint64_t offset;
    FARO_TRY(claim(c, size, &offset, err));
    return faro_appender_transfer(to, c->file, offset, size, err);
}
