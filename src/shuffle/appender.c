#include "shuffle/appender.h"

static faro_status write_out(faro_appender *a, const void *data, size_t size, faro_error *err)
{
    FARO_TRY(faro_task_check(a->task, err));
    return size ? faro_temp_file_append(&a->temp, data, size, err) : FARO_OK;
}

static faro_status flush(faro_appender *a, faro_error *err)
{
    size_t size = a->pending.size;
    a->pending.size = 0;
    return write_out(a, a->pending.data, size, err);
}

/* Writes are of whole buffers wherever they can be: the page cache takes aligned ones as large
 * folios, which costs it far less than page by page. */
faro_status faro_appender_put(faro_appender *a, const void *data, size_t size, faro_error *err)
{
    const size_t capacity = a->task->file_buffer_bytes;
    const uint8_t *at = data;
    while (size > 0) {
        size_t part = faro_min(size, capacity - faro_appender_size(a) % capacity);
        if (part == capacity) {
            FARO_TRY(write_out(a, at, part, err));
        } else {
            if (!a->pending.data)
                FARO_TRY(faro_buffer_reserve(&a->pending, capacity, err));
            FARO_TRY(faro_buffer_append(&a->pending, at, part, err));
            if (faro_appender_size(a) % capacity == 0)
                FARO_TRY(flush(a, err));
        }
        at += part;
        size -= part;
    }
    return FARO_OK;
}

faro_status faro_appender_transfer(faro_appender *a, const faro_file *from, uint64_t offset,
                                   uint64_t size, faro_error *err)
{
    FARO_TRY(flush(a, err));
    return faro_temp_file_append_range(&a->temp, from, offset, size, err);
}

faro_status faro_appender_finish(faro_appender *a, faro_error *err)
{
    FARO_TRY(flush(a, err));
    faro_buffer_free(&a->pending);
    return FARO_OK;
}

void faro_appender_close(faro_appender *a)
{
    faro_temp_file_close(&a->temp);
    faro_buffer_free(&a->pending);
}
