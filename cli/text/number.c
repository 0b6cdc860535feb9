#include "text/number.h"

#include "text/rows.h"

const uint64_t text_powers_of_ten[] = {1,
                                       10,
                                       100,
                                       1'000,
                                       10'000,
                                       100'000,
                                       1'000'000,
                                       10'000'000,
                                       100'000'000,
                                       1'000'000'000,
                                       10'000'000'000,
                                       100'000'000'000,
                                       1'000'000'000'000,
                                       10'000'000'000'000,
                                       100'000'000'000'000,
                                       1'000'000'000'000'000,
                                       10'000'000'000'000'000,
                                       100'000'000'000'000'000,
                                       1'000'000'000'000'000'000,
                                       10'000'000'000'000'000'000U};

text_plain_number text_read_longer(const uint8_t *text, size_t size, uint8_t mark)
{
    const text_plain_number invalid = {.value = UINT64_MAX};
    if (size == 0 || size > TEXT_WORD_DIGITS + 1)
        return invalid;
    text_plain_number n = {.scale = -1};
    for (size_t at = 0, part = (size - 1) % 8 + 1; at < size; at += part, part = 8) {
        uint64_t digits;
        int scale;
        if (!text_read_eight(text + at, part, mark, &digits, &scale) ||
            (scale >= 0 && n.scale >= 0))
            return invalid;
        if (scale >= 0)
            n.scale = scale + (int)(size - at - part);
        n.value = n.value * text_powers_of_ten[part - (scale >= 0)] + digits;
    }
    return n;
}

static bool skip(faro_bytes *rest, const char *prefix)
{
    size_t size = strlen(prefix);
    if (rest->size < size || memcmp(rest->data, prefix, size) != 0)
        return false;
    *rest = (faro_bytes){rest->data + size, rest->size - size};
    return true;
}

/* Returns whether it is a minus. */
static bool skip_sign(faro_bytes *rest)
{
    return !skip(rest, "+") && (skip(rest, "-") || skip(rest, "\u2212"));
}

/* Appends the digits at the front of `rest` and counts them. Stops at the limit, which leaves
 * some behind and so makes the number invalid. */
static size_t take_digits(text_number *n, faro_bytes *rest)
{
    size_t count = 0;
    for (; count < rest->size && (uint8_t)(rest->data[count] - '0') <= 9; count++) {
        unsigned digit = rest->data[count] - (unsigned)'0';
        if (n->digits == TEXT_MAX_DIGITS)
            break;
        if (digit == 0 && n->digits == 0)
            continue;
        uint64_t *word = &n->words[n->digits / TEXT_WORD_DIGITS];
        *word = (n->digits++ % TEXT_WORD_DIGITS ? *word * 10 : 0) + digit;
    }
    *rest = (faro_bytes){rest->data + count, rest->size - count};
    return count;
}

static bool take_thousands(text_number *n, faro_bytes *rest, const char *other_mark)
{
    const char *separators[] = {other_mark, " ", "\u00a0", "\u202f", "'", "\u2019"};
    for (size_t i = 0; rest->size > 0 && i < sizeof separators / sizeof *separators; i++) {
        if (!skip(rest, separators[i]))
            continue;
        do {
            if (take_digits(n, rest) != 3)
                return false;
        } while (skip(rest, separators[i]));
        break;
    }
    return true;
}

static bool take_exponent(faro_bytes *rest, int64_t *scale)
{
    if (!skip(rest, "e") && !skip(rest, "E"))
        return true;
    bool negative = skip_sign(rest);
    text_number exponent;
    exponent.digits = 0;
    exponent.words[0] = 0;
    if (take_digits(&exponent, rest) == 0 || exponent.digits > 9)
        return false;
    *scale += negative ? (int64_t)exponent.words[0] : -(int64_t)exponent.words[0];
    return true;
}

static bool read_with(text_number *n, faro_bytes rest, const char *mark, const char *other_mark)
{
    n->negative = skip_sign(&rest);
    n->digits = 0;
    n->words[0] = 0;
    size_t whole = take_digits(n, &rest);
    if (whole >= 1 && whole <= 3 && n->digits == whole && !take_thousands(n, &rest, other_mark))
        return false;
    int64_t scale = skip(&rest, mark) ? (int64_t)take_digits(n, &rest) : 0;
    if ((whole == 0 && scale == 0) || !take_exponent(&rest, &scale))
        return false;
    n->scale = (int)scale;
    return rest.size == 0 && scale >= -TEXT_MAX_SCALE && scale <= TEXT_MAX_SCALE;
}

text_reading text_number_read_any(text_number *out, faro_bytes cell, text_mark mark)
{
    cell = text_trim(cell);
    if (cell.size == 0)
        return TEXT_INVALID;
    if (mark == TEXT_MARK_COMMA || !read_with(out, cell, ".", ","))
        return mark != TEXT_MARK_POINT && read_with(out, cell, ",", ".") ? TEXT_VALID
                                                                         : TEXT_INVALID;
    if (mark == TEXT_MARK_POINT ||
        (mark == TEXT_MARK_LIKELY_POINT && memchr(cell.data, '.', cell.size)))
        return TEXT_VALID;
    text_number other;
    return read_with(&other, cell, ",", ".") && other.scale != out->scale ? TEXT_AMBIGUOUS
                                                                          : TEXT_VALID;
}
