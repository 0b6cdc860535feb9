/* Decimal numbers as people write them, read exactly. */
#pragma once

#include "frame/buffer.h"

typedef enum text_reading {
    TEXT_VALID,
    TEXT_INVALID,
    TEXT_AMBIGUOUS /* It has two meanings, and nothing has said which is meant. */
} text_reading;

typedef enum text_mark {
    TEXT_MARK_POINT,
    TEXT_MARK_COMMA,
    /* These take a number that reads one way only, such as 1,5. The last also takes 1.234. */
    TEXT_MARK_EITHER,
    TEXT_MARK_LIKELY_POINT
} text_mark;

constexpr unsigned TEXT_WORD_DIGITS = 18;
constexpr unsigned TEXT_MAX_DIGITS = 1000; /* Not counting zeros at the front. */
constexpr int TEXT_MAX_SCALE = 1000;

/* The digits, as a whole number, divided by 10 to the power of `scale`. They are cut into words
 * from the left, so only the last word can be short. Zero has no digits, and one word. */
typedef struct text_number {
    bool negative;
    int scale;
    unsigned digits;
    uint64_t words[TEXT_MAX_DIGITS / TEXT_WORD_DIGITS + 1];
} text_number;

extern const uint64_t text_powers_of_ten[TEXT_WORD_DIGITS + 2];

static inline unsigned text_count_digits(uint64_t value)
{
    unsigned guess = (64 - (unsigned)__builtin_clzg(value, 64)) * 1233 >> 12;
    return guess + (value >= text_powers_of_ten[guess]);
}

static inline unsigned text_number_words(const text_number *n)
{
    return n->digits <= TEXT_WORD_DIGITS ? 1 : (n->digits - 1) / TEXT_WORD_DIGITS + 1;
}

/* Takes a sign, digits that may be grouped in thousands, a decimal mark and an exponent. */
text_reading text_number_read_any(text_number *out, faro_bytes cell, text_mark mark);

/* Reads 1 to 8 digits, one of which may be `mark` instead, all at once. */
[[gnu::always_inline]] static inline bool text_read_eight(const uint8_t *text, size_t size,
                                                          uint8_t mark, uint64_t *value, int *scale)
{
    constexpr uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = (word ^ ones * '0') << (64 - 8 * size);
    uint64_t others = word ^ ones * (uint8_t)(mark ^ '0');
    uint64_t marks = (others - ones) & ~others & ones << 7;
    *scale = -1;
    if (marks) {
        unsigned bit = (unsigned)__builtin_ctzg(marks) - 7;
        *scale = 7 - (int)bit / 8;
        word = (word & UINT64_MAX << 8 << bit) | (word & ~(UINT64_MAX << bit)) << 8;
    }
    if (((word + ones * (0x80 - 10)) | word) & ones << 7)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = (word * 10000 + (word >> 32)) & 0xffffffff;
    return true;
}

/* A number of one word, with no grouping or exponent, as nearly all are. */
typedef struct text_plain_number {
    uint64_t value;
    int scale;
    bool negative;
} text_plain_number;

/* Reads up to 19 bytes as text_read_eight does. Anything else gives a value of UINT64_MAX. */
text_plain_number text_read_longer(const uint8_t *text, size_t size, uint8_t mark);

/* The cell is not empty, and has slack. */
[[gnu::always_inline]] static inline bool text_number_read_plain(text_plain_number *out,
                                                                 faro_bytes cell, text_mark mark)
{
    out->negative = cell.data[0] == '-';
    const uint8_t *text = cell.data + out->negative;
    const size_t size = cell.size - out->negative;
    const uint8_t byte = mark == TEXT_MARK_COMMA ? ',' : '.';
    int scale;
    if (size - 1 < 8) {
        if (!text_read_eight(text, size, byte, &out->value, &scale))
            return false;
    } else {
        const text_plain_number longer = text_read_longer(text, size, byte);
        if (longer.value >= text_powers_of_ten[TEXT_WORD_DIGITS])
            return false;
        out->value = longer.value;
        scale = longer.scale;
    }
    out->scale = scale < 0 ? 0 : scale;
    return !(size == 1 && scale == 0) && !(mark == TEXT_MARK_EITHER && scale == 3);
}

/* As text_number_read_any, but quick for plain numbers. The cell is not empty, and has slack. */
[[gnu::always_inline]] static inline text_reading text_number_read(text_number *out,
                                                                   faro_bytes cell, text_mark mark)
{
    text_plain_number plain;
    if (!text_number_read_plain(&plain, cell, mark))
        return text_number_read_any(out, cell, mark);
    out->negative = plain.negative;
    out->scale = plain.scale;
    out->digits = text_count_digits(plain.value);
    out->words[0] = plain.value;
    return TEXT_VALID;
}
