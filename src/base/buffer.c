#include "base/buffer.h"

#include "base/bytes.h"

#include <stdckdint.h>
#include <stdlib.h>

faro_status faro_buffer_grow(faro_buffer *b, size_t more, faro_error *err)
{
    size_t needed;
    if (ckd_add(&needed, b->size, more))
        return faro_error_no_memory(err, more);
    size_t capacity = faro_max(needed, b->capacity + b->capacity / 2);
    uint8_t *data = realloc(b->data, capacity);
    if (!data)
        return faro_error_no_memory(err, capacity);
    b->data = data;
    b->capacity = capacity;
    return FARO_OK;
}

faro_status faro_buffer_append(faro_buffer *b, const void *data, size_t size, faro_error *err)
{
    if (size == 0)
        return FARO_OK;
    FARO_TRY(faro_buffer_reserve(b, size, err));
    memcpy(b->data + b->size, data, size);
    b->size += size;
    return FARO_OK;
}

void faro_buffer_free(faro_buffer *b)
{
    free(b->data);
    *b = (faro_buffer){};
}
