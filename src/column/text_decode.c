#include "column/text.h"

static bool get_levels(faro_list_reader *r, uint8_t form, uint8_t *out, size_t size,
                       unsigned level);

/* The escapes are decoded to just past the end of the text, and expanded from there: the text
 * that is written never catches up with those still to be read. */
static bool get_level(faro_list_reader *r, uint8_t *out, size_t size, unsigned level)
{
    faro_bytes symbols = faro_cursor_take(&r->in, FARO_NIBBLE_SYMBOLS);
    faro_bytes nibbles = faro_cursor_take(&r->in, (size + 1) / 2);
    size_t count;
    if (level == FARO_NIBBLE_MAX_LEVELS || !faro_get_count(r, &count, size))
        return false;
    uint8_t *escapes = out + size - count + 64;
    if (count > 0 && !get_levels(r, faro_cursor_u8(&r->in), escapes, count, level + 1))
        return false;
    /* The form's byte stands in for symbol 0, which is not used. */
    return r->kernels->from_nibbles(out, size, nibbles.data, symbols.data - 1, escapes, count);
}

static bool get_levels(faro_list_reader *r, uint8_t form, uint8_t *out, size_t size, unsigned level)
{
    switch (form) {
    case FARO_TEXT_RAW: {
        faro_bytes raw = faro_cursor_take(&r->in, size);
        memcpy(out, raw.data, raw.size);
        return !r->in.failed;
    }
    case FARO_TEXT_FILL:
        memset(out, faro_cursor_u8(&r->in), size);
        return !r->in.failed;
    case FARO_TEXT_NIBBLES:
        return get_level(r, out, size, level);
    default:
        return false;
    }
}

bool faro_get_nibbles(faro_list_reader *r, uint8_t *out, size_t size)
{
    return size == 0 || get_levels(r, faro_cursor_u8(&r->in), out, size, 0);
}

static bool get_compressed(faro_list_reader *r, uint8_t form, uint8_t *out, size_t size)
{
    faro_bytes input = faro_get_sized(r);
    if (r->in.failed)
        return false;
    if (form == FARO_TEXT_LZ4)
        return faro_lz4_decompress(out, size, input);
    bool sound;
    r->status = faro_zstd_decompress(&r->general, &sound, out, size, input, r->err);
    return r->status == FARO_OK && sound;
}

bool faro_get_text(faro_list_reader *r, uint8_t *out, size_t size)
{
    if (size == 0)
        return true;
    uint8_t form = faro_cursor_u8(&r->in);
    if (form == FARO_TEXT_TOKENS)
        return faro_get_tokens(r, out, size);
    if (form == FARO_TEXT_LZ4 || form == FARO_TEXT_ZSTD)
        return get_compressed(r, form, out, size);
    return get_levels(r, form, out, size, 0);
}
