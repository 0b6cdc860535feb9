/* The fields of Spark's protocol. A faro_wire either reads or writes, and each function here moves
 * one field in that direction, so that a layout is spelled out once for both. A failure is
 * remembered and checked at the end. Reading allocates nothing: it gives views of the input. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

typedef struct faro_wire {
    faro_buffer *out; /* Null when reading. */
    faro_cursor in;   /* Its `failed` serves both directions. */
} faro_wire;

/* An array, with its items still in wire form. Reading has checked that they are all there. */
typedef struct faro_array {
    int32_t count;
    faro_bytes items;
} faro_array;

static inline faro_wire faro_wire_reading(faro_bytes bytes)
{
    return (faro_wire){.in = faro_cursor_over(bytes)};
}

static inline faro_wire faro_wire_writing(faro_buffer *out)
{
    return (faro_wire){.out = out};
}

static inline faro_bytes faro_bytes_of_text(const char *text)
{
    return (faro_bytes){(const uint8_t *)text, strlen(text)};
}

/* Exactly `size` bytes, copied. */
void faro_wire_fixed(faro_wire *w, void *value, size_t size);
void faro_wire_u8(faro_wire *w, uint8_t *value);
void faro_wire_i32(faro_wire *w, int32_t *value);
void faro_wire_i64(faro_wire *w, int64_t *value);

/* An i32 length and the data. Strings are the same, in UTF-8. */
void faro_wire_bytes(faro_wire *w, faro_bytes *value);

/* Everything up to the end. */
void faro_wire_rest(faro_wire *w, faro_bytes *value);

/* An i32 count, then items of `item_bytes` each. */
void faro_wire_array(faro_wire *w, faro_array *value, size_t item_bytes);

/* An i32 count, then that many such arrays. With `item_bytes` of 1 they are strings. */
void faro_wire_arrays(faro_wire *w, faro_array *value, size_t item_bytes);

/* Takes the next string of an array that has been read. */
static inline faro_bytes faro_next_string(faro_cursor *items)
{
    return faro_cursor_take(items, faro_cursor_be32(items));
}

/* Copies a string from the wire. Returns false if it does not fit or holds a NUL. */
[[nodiscard]] bool faro_text_from(char *out, size_t capacity, faro_bytes string);

/* Adds a string to an array that is being built in `storage`. */
[[nodiscard]] faro_status faro_array_add_string(faro_array *array, faro_buffer *storage,
                                                faro_bytes string, faro_error *err);

/* For "%.*s": a string from the wire, cut to a length that suits a message. */
#define FARO_QUOTE(string) (int)faro_min((string).size, 255), (const char *)(string).data
