/* Reads bytes that came from outside. A short read marks the cursor and yields zero or an empty
 * slice, so a decoder mirrors its layout and checks `failed` once. */
#pragma once

#include "base/bytes.h"

typedef struct faro_cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
} faro_cursor;

static inline faro_cursor faro_cursor_over(faro_bytes bytes)
{
    return (faro_cursor){.at = bytes.data, .left = bytes.size};
}

static inline faro_bytes faro_cursor_take(faro_cursor *c, size_t size)
{
    if (size > c->left) {
        c->failed = true;
        c->left = 0;
        return (faro_bytes){c->at, 0};
    }
    faro_bytes taken = {c->at, size};
    c->at += size;
    c->left -= size;
    return taken;
}

static inline uint8_t faro_cursor_u8(faro_cursor *c)
{
    faro_bytes taken = faro_cursor_take(c, 1);
    return taken.size ? taken.data[0] : 0;
}

#define FARO_DEFINE_CURSOR_READ(order, bits)                                                       \
    static inline uint##bits##_t faro_cursor_##order##bits(faro_cursor *c)                         \
    {                                                                                              \
        faro_bytes taken = faro_cursor_take(c, (bits) / 8);                                        \
        return taken.size ? faro_load_##order##bits(taken.data) : 0;                               \
    }
FARO_DEFINE_CURSOR_READ(be, 16)
FARO_DEFINE_CURSOR_READ(be, 32)
FARO_DEFINE_CURSOR_READ(be, 64)
FARO_DEFINE_CURSOR_READ(le, 32)
FARO_DEFINE_CURSOR_READ(le, 64)

/* Unsigned LEB128. */
static inline uint64_t faro_cursor_varint(faro_cursor *c)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = faro_cursor_u8(c);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    c->failed = true;
    return 0;
}
