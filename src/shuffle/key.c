#include <faro/key.h>

#include "base/bytes.h"

#include <math.h>

constexpr uint64_t SIGN_BIT = (uint64_t)1 << 63;

static uint8_t *put_word(uint8_t *out, uint64_t word, faro_key_order order)
{
    faro_store_be64(out, order == FARO_DESCENDING ? ~word : word);
    return out + sizeof word;
}

uint8_t *faro_key_put_int64(uint8_t *out, int64_t value, faro_key_order order)
{
    return put_word(out, (uint64_t)value ^ SIGN_BIT, order);
}

/* The bits of a double order as sign and magnitude, so those of a negative one are inverted. */
uint8_t *faro_key_put_double(uint8_t *out, double value, faro_key_order order)
{
    if (isnan(value))
        return put_word(out, UINT64_MAX, order);
    uint64_t bits = value == 0 ? 0 : faro_load_le64(&value);
    return put_word(out, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT, order);
}

static bool has_zero_byte(uint64_t word)
{
    return (word - 0x0101010101010101) & ~word & 0x8080808080808080;
}

/* A zero byte becomes 00 ff and the text ends with 00 00, which is below any continuation. */
uint8_t *faro_key_put_text(uint8_t *out, faro_bytes text, faro_key_order order)
{
    uint64_t flip = order == FARO_DESCENDING ? UINT64_MAX : 0;
    size_t at = 0;
    if (text.size >= sizeof flip) {
        /* Until the first zero, bytes keep their offsets, so the last word may overlap. */
        while (at < text.size) {
            size_t from = faro_min(at, text.size - sizeof flip);
            uint64_t word = faro_load_le64(text.data + from);
            if (has_zero_byte(word))
                break;
            faro_store_le64(out + from, word ^ flip);
            at = from + sizeof flip;
        }
    } else if (text.size >= 4) {
        uint32_t front = faro_load_le32(text.data),
                 back = faro_load_le32(text.data + text.size - 4);
        faro_store_le32(out, front ^ (uint32_t)flip);
        faro_store_le32(out + text.size - 4, back ^ (uint32_t)flip);
        at = has_zero_byte((uint64_t)front << 32 | back) ? 0 : text.size;
    }
    out += at;
    for (; at < text.size; at++) {
        uint8_t byte = text.data[at];
        *out++ = (uint8_t)(byte ^ flip);
        if (byte == 0)
            *out++ = (uint8_t)~flip;
    }
    faro_store_le16(out, (uint16_t)flip);
    return out + 2;
}

const uint8_t *faro_key_get_text(const uint8_t *in, faro_key_order order, uint8_t *out,
                                 size_t *size)
{
    uint8_t flip = order == FARO_DESCENDING ? UINT8_MAX : 0;
    uint8_t *end = out;
    for (;;) {
        const uint8_t *zero = rawmemchr(in, flip);
        end = mempcpy(end, in, (size_t)(zero - in));
        in = zero + 2;
        if (zero[1] == flip)
            break;
        *end++ = flip;
    }
    *size = (size_t)(end - out);
    for (; flip && out < end; out++)
        *out ^= flip;
    return in;
}

uint8_t *faro_key_put_null_mark(uint8_t *out, bool is_null, bool nulls_first)
{
    *out = is_null != nulls_first;
    return out + 1;
}
