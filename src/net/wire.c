#include "net/wire.h"

static void put(faro_wire *w, const void *data, size_t size)
{
    if (faro_buffer_append(w->out, data, size, nullptr) != FARO_OK)
        w->in.failed = true;
}

void faro_wire_fixed(faro_wire *w, void *value, size_t size)
{
    if (w->out) {
        put(w, value, size);
        return;
    }
    faro_bytes taken = faro_cursor_take(&w->in, size);
    if (taken.size > 0)
        memcpy(value, taken.data, size);
}

void faro_wire_u8(faro_wire *w, uint8_t *value)
{
    faro_wire_fixed(w, value, 1);
}

void faro_wire_i32(faro_wire *w, int32_t *value)
{
    if (w->out)
        put(w, &(uint32_t){__builtin_bswap32((uint32_t)*value)}, sizeof *value);
    else
        *value = (int32_t)faro_cursor_be32(&w->in);
}

void faro_wire_i64(faro_wire *w, int64_t *value)
{
    if (w->out)
        put(w, &(uint64_t){__builtin_bswap64((uint64_t)*value)}, sizeof *value);
    else
        *value = (int64_t)faro_cursor_be64(&w->in);
}

void faro_wire_rest(faro_wire *w, faro_bytes *value)
{
    if (w->out)
        put(w, value->data, value->size);
    else
        *value = faro_cursor_take(&w->in, w->in.left);
}

void faro_wire_array(faro_wire *w, faro_array *value, size_t item_bytes)
{
    faro_wire_i32(w, &value->count);
    w->in.failed |= value->count < 0;
    if (w->out)
        put(w, value->items.data, value->items.size);
    else
        value->items = faro_cursor_take(&w->in, (uint32_t)value->count * item_bytes);
}

void faro_wire_bytes(faro_wire *w, faro_bytes *value)
{
    faro_array array = {(int32_t)faro_min(value->size, (size_t)INT32_MAX + 1), *value};
    faro_wire_array(w, &array, 1);
    *value = array.items;
}

void faro_wire_arrays(faro_wire *w, faro_array *value, size_t item_bytes)
{
    if (w->out) {
        faro_wire_array(w, value, item_bytes);
        return;
    }
    faro_wire_i32(w, &value->count);
    w->in.failed |= value->count < 0;
    faro_cursor start = w->in;
    for (int32_t i = 0; i < value->count && !w->in.failed; i++)
        faro_wire_array(w, &(faro_array){}, item_bytes);
    value->items = (faro_bytes){start.at, start.left - w->in.left};
}

bool faro_text_from(char *out, size_t capacity, faro_bytes string)
{
    *out = '\0';
    if (string.size == 0)
        return true;
    if (string.size >= capacity || memchr(string.data, '\0', string.size))
        return false;
    memcpy(out, string.data, string.size);
    out[string.size] = '\0';
    return true;
}

faro_status faro_array_add_string(faro_array *array, faro_buffer *storage, faro_bytes string,
                                  faro_error *err)
{
    faro_wire w = faro_wire_writing(storage);
    faro_wire_bytes(&w, &string);
    *array = (faro_array){array->count + 1, faro_buffer_bytes(storage)};
    return w.in.failed ? faro_error_no_memory(err, string.size) : FARO_OK;
}
