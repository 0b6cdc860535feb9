/* Keys are short, since the sorter settles most comparisons by their first seven bytes:
 *
 *   empty    ff
 *   text     00, then the library's form of text
 *   digits   the length, up to fe, then the same
 *   number   sign and magnitude (1 byte, or 3 if extreme), then 4 bytes for every 9 digits
 *   date     day (3 bytes), second (3 bytes), and nanosecond (4 bytes) unless it is 0
 *
 * The lowest bit of a group of digits, and of a second, says that more follows. A negative number
 * has all its bits inverted, and a descending one is negated. */
#include "text/column.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

constexpr uint8_t ZERO_KEY = 0x80;
constexpr int USUAL_MAGNITUDE = 60;
constexpr int MIDDLE_MAGNITUDE = ZERO_KEY + 2 + USUAL_MAGNITUDE;
constexpr uint32_t GROUP = 1'000'000'000;

static bool strip_suffix(faro_bytes *spec, const char *suffix)
{
    size_t size = strlen(suffix);
    if (spec->size <= size ||
        strncasecmp((const char *)spec->data + spec->size - size, suffix, size) != 0)
        return false;
    spec->size -= size;
    return true;
}

text_column text_column_parse(faro_bytes spec, text_role role)
{
    static const char *const types[] = {
        [TEXT_TEXT] = ":text", [TEXT_NUMBER] = ":num", [TEXT_DATE] = ":date"};
    text_column column = {.role = role};
    spec = text_trim(spec);
    bool has_direction = false;
    for (int round = 0; round < 2; round++) {
        if (!has_direction && strip_suffix(&spec, ":desc"))
            column.direction = FARO_DESCENDING;
        has_direction = column.direction == FARO_DESCENDING || strip_suffix(&spec, ":asc");
        for (text_type type = TEXT_TEXT; type <= TEXT_DATE && !column.is_stated; type++) {
            column.is_stated = strip_suffix(&spec, types[type]);
            column.type = column.is_stated ? type : TEXT_UNKNOWN;
        }
    }
    column.name = spec;
    return column;
}

void text_column_fault(text_fault *fault, const text_column *column, faro_bytes cell,
                       text_reading reading)
{
    const text_excerpt value = text_excerpt_of(cell), name = text_excerpt_of(column->name);
    const bool is_number = column->type == TEXT_NUMBER;
    char remedy[sizeof fault->remedy];
    if (column->type == TEXT_UNKNOWN) {
        snprintf(remedy, sizeof remedy, "state it, as in '%s:text' or '%s:num'", name.text,
                 name.text);
        text_fault_set(fault, true, remedy, "column '%s' is empty in the sample, so it has no type",
                       name.text);
    } else if (reading == TEXT_AMBIGUOUS) {
        text_fault_set(fault, true,
                       is_number ? "give --decimal point or --decimal comma"
                                 : "give --date-order day-first or --date-order month-first",
                       "'%s' in column '%s' is ambiguous: %s", value.text, name.text,
                       is_number ? "its mark may be a decimal one or may group thousands"
                                 : "the date reads both day first and month first");
    } else {
        bool is_inferred = !column->is_stated && column->role != TEXT_SUMMED;
        snprintf(remedy, sizeof remedy, "if it marks a missing value give it to --null%s%s%s",
                 is_inferred ? ", or else state the type, as in '" : "",
                 is_inferred ? name.text : "", is_inferred ? ":text'" : "");
        text_fault_set(fault, false, remedy, "'%s' in column '%s' is not a %s%s", value.text,
                       name.text, is_number ? "number" : "date",
                       is_inferred ? ", which is the type inferred from the first rows" : "");
    }
}

static uint8_t *put_big_endian(uint8_t *out, uint32_t value, unsigned bytes)
{
    uint32_t word = __builtin_bswap32(value << (32 - 8 * bytes));
    memcpy(out, &word, sizeof word);
    return out + bytes;
}

static uint8_t *put_magnitude(uint8_t *out, int magnitude, uint32_t flip)
{
    if (magnitude >= -USUAL_MAGNITUDE && magnitude <= USUAL_MAGNITUDE)
        return put_big_endian(out, (uint32_t)(MIDDLE_MAGNITUDE + magnitude) ^ flip, 1);
    int extreme = MIDDLE_MAGNITUDE + (magnitude < 0 ? -USUAL_MAGNITUDE - 1 : USUAL_MAGNITUDE + 1);
    return put_big_endian(out, (uint32_t)((extreme << 16) + 0x8000 + magnitude) ^ flip, 3);
}

static uint8_t *put_number(uint8_t *out, text_number *n, faro_key_order direction)
{
    if (n->digits == 0)
        return put_big_endian(out, ZERO_KEY, 1);
    const uint32_t flip = n->negative != (direction == FARO_DESCENDING) ? UINT32_MAX : 0;
    out = put_magnitude(out, (int)n->digits - n->scale, flip);
    assert(n->digits <= TEXT_MAX_DIGITS);
    unsigned words = text_number_words(n);
    n->words[words - 1] *= text_powers_of_ten[words * TEXT_WORD_DIGITS - n->digits];
    while (words > 1 && n->words[words - 1] == 0)
        words--;
    for (unsigned i = 0; i < words; i++) {
        uint32_t high = (uint32_t)(n->words[i] / GROUP), low = (uint32_t)(n->words[i] % GROUP);
        bool has_more_words = i + 1 < words, has_low = has_more_words || low != 0;
        out = put_big_endian(out, (high << 1 | has_low) ^ flip, 4);
        if (has_low)
            out = put_big_endian(out, (low << 1 | has_more_words) ^ flip, 4);
    }
    return out;
}

/* The day's first byte is never 0, so inverting it never gives TEXT_EMPTY_KEY. */
static uint8_t *put_date(uint8_t *out, text_date date, faro_key_order direction)
{
    const uint32_t flip = direction == FARO_DESCENDING ? UINT32_MAX : 0;
    out = put_big_endian(out, date.day ^ flip, 3);
    out = put_big_endian(out, (date.second << 1 | (date.nanosecond != 0)) ^ flip, 3);
    return date.nanosecond ? put_big_endian(out, date.nanosecond ^ flip, 4) : out;
}

uint8_t *text_put_typed_key(uint8_t *out, const text_column *column, faro_bytes cell,
                            text_fault *fault)
{
    if (cell.size == 0)
        return put_big_endian(out, TEXT_EMPTY_KEY, 1);
    text_reading reading = TEXT_INVALID;
    if (column->type == TEXT_NUMBER) {
        text_number number;
        reading = text_number_read(&number, cell, column->mark);
        if (reading == TEXT_VALID)
            return put_number(out, &number, column->direction);
    } else if (column->type == TEXT_DATE) {
        text_date date;
        reading = text_date_read(&date, cell, column->date_order);
        if (reading == TEXT_VALID)
            return put_date(out, date, column->direction);
    }
    if (text_trim(cell).size == 0)
        return put_big_endian(out, TEXT_EMPTY_KEY, 1);
    text_column_fault(fault, column, cell, reading);
    return nullptr;
}

static const uint8_t *skip_number(const uint8_t *key)
{
    if (*key == ZERO_KEY)
        return key + 1;
    const uint8_t flip = *key < ZERO_KEY ? 0xff : 0;
    key += abs((*key ^ flip) - MIDDLE_MAGNITUDE) > USUAL_MAGNITUDE ? 3 : 1;
    do
        key += 4;
    while ((key[-1] ^ flip) & 1);
    return key;
}

const uint8_t *text_get_key(const uint8_t *key, const text_column *column, uint8_t *cell,
                            size_t *size)
{
    *size = 0;
    if (*key == TEXT_EMPTY_KEY)
        return key + 1;
    if (column->type == TEXT_NUMBER)
        return skip_number(key);
    if (column->type == TEXT_DATE)
        return key + ((key[5] & 1) != (column->direction == FARO_DESCENDING) ? 10 : 6);
    return faro_key_get_text(key + 1, column->direction, cell, size);
}
