/* A growable run of bytes. Zeroed, it is empty. */
#pragma once

#include "base/status.h"

typedef struct faro_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
} faro_buffer;

[[nodiscard]] faro_status faro_buffer_grow(faro_buffer *b, size_t more, faro_error *err);

/* Makes room for `more` bytes after `size`. May move the data. */
[[nodiscard]] static inline faro_status faro_buffer_reserve(faro_buffer *b, size_t more,
                                                            faro_error *err)
{
    return more <= b->capacity - b->size ? FARO_OK : faro_buffer_grow(b, more, err);
}

[[nodiscard]] faro_status faro_buffer_append(faro_buffer *b, const void *data, size_t size,
                                             faro_error *err);

static inline faro_bytes faro_buffer_bytes(const faro_buffer *b)
{
    return (faro_bytes){b->data, b->size};
}

/* Leaves the buffer zeroed. */
void faro_buffer_free(faro_buffer *b);
