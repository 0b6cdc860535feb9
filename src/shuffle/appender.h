/* A temp file behind a write buffer. */
#pragma once

#include "base/buffer.h"
#include "shuffle/task.h"
#include "storage/temp_file.h"

/* Zeroed but for `task`, it is closed. Its owner creates `temp`. */
typedef struct faro_appender {
    faro_task *task;
    faro_temp_file temp;
    faro_buffer pending;
} faro_appender;

static inline bool faro_appender_is_open(const faro_appender *a)
{
    return a->temp.file.path != nullptr;
}

static inline uint64_t faro_appender_size(const faro_appender *a)
{
    return a->temp.size_bytes + a->pending.size;
}

[[nodiscard]] faro_status faro_appender_put(faro_appender *a, const void *data, size_t size,
                                            faro_error *err);

/* Appends part of another file, without its bytes passing through this process. */
[[nodiscard]] faro_status faro_appender_transfer(faro_appender *a, const faro_file *from,
                                                 uint64_t offset, uint64_t size, faro_error *err);

/* Writes out and frees the buffer, so that `temp` holds everything. More may still be put. */
[[nodiscard]] faro_status faro_appender_finish(faro_appender *a, faro_error *err);

/* Deletes the file unless it was published. */
void faro_appender_close(faro_appender *a);
