#include "frame/buffer.h"

#include <stdlib.h>

faro_status cli_buffer_reserve(cli_buffer *b, size_t more, faro_error *err)
{
    if (b->data && more <= b->capacity - b->size)
        return FARO_OK;
    size_t capacity = cli_max(b->size + more, b->capacity + b->capacity / 2);
    uint8_t *data = realloc(b->data, capacity + CLI_SLACK_BYTES);
    if (!data)
        return cli_no_memory(err);
    b->data = data;
    b->capacity = capacity;
    return FARO_OK;
}

faro_status cli_buffer_append(cli_buffer *b, const void *data, size_t size, faro_error *err)
{
    CLI_TRY(cli_buffer_reserve(b, size, err));
    cli_put(b->data + b->size, data, size);
    b->size += size;
    return FARO_OK;
}

void cli_buffer_free(cli_buffer *b)
{
    free(b->data);
    *b = (cli_buffer){};
}
