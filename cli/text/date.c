#include "text/date.h"

#include "text/rows.h"

#include <ctype.h>

constexpr int SECONDS_PER_DAY = 24 * 60 * 60;

/* As POSIX has it, 69 is 1969 and 68 is 2068. */
constexpr int FIRST_SHORT_YEAR = 69;

typedef struct cursor {
    const uint8_t *at;
    const uint8_t *end;
} cursor;

/* A number, or a month's name, which has no digits. */
typedef struct date_part {
    int value;
    int digits;
} date_part;

static bool set_day(text_date *out, int year, int month, int day)
{
    static const uint8_t lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month < 1 || month > 12 || day < 1 || day > lengths[month - 1])
        return false;
    if (month == 2 && day == 29 && (year % 4 != 0 || (year % 100 == 0 && year % 400 != 0)))
        return false;
    /* Years that begin in March have their leap day last. */
    unsigned years = (unsigned)year + 400 - (month < 3);
    unsigned months = (unsigned)(month + 9 - 12 * (month >= 3));
    *out = (text_date){.day = years * 365 + years / 4 - years / 100 + years / 400 +
                              (153 * months + 2) / 5 + (unsigned)day};
    return true;
}

static bool skip(cursor *c, const char *text)
{
    size_t size = strlen(text);
    if ((size_t)(c->end - c->at) < size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (tolower(c->at[i]) != text[i])
            return false;
    c->at += size;
    return true;
}

static bool at_digit(const cursor *c)
{
    return c->at < c->end && (uint8_t)(*c->at - '0') <= 9;
}

static date_part take_number(cursor *c, int most_digits)
{
    date_part part = {};
    for (; part.digits < most_digits && at_digit(c); part.digits++)
        part.value = part.value * 10 + (*c->at++ - '0');
    return part;
}

static bool take_part(cursor *c, date_part *out)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    *out = take_number(c, 4);
    for (int i = 0; out->digits == 0 && i < 12; i++) {
        char short_name[] = {months[i][0], months[i][1], months[i][2], '\0'};
        if (skip(c, months[i]) || (i == 8 && skip(c, "sept")) || skip(c, short_name)) {
            out->value = i + 1;
            return true;
        }
    }
    return out->digits > 0 && out->digits != 3;
}

/* Gives the separator, or 0. */
static uint8_t take_separator(cursor *c)
{
    if (c->at == c->end || !strchr("-/., ", *c->at))
        return 0;
    uint8_t separator = *c->at++;
    if (separator == '.' || separator == ',')
        skip(c, " ");
    return separator;
}

static text_reading set_either(text_date *out, int year, int first, int second,
                               text_date_order order)
{
    text_date month_first;
    bool by_day = order != TEXT_MONTH_FIRST && set_day(out, year, second, first);
    bool by_month = order != TEXT_DAY_FIRST && set_day(&month_first, year, first, second);
    if (by_day && by_month && first != second)
        return TEXT_AMBIGUOUS;
    if (by_month)
        *out = month_first;
    return by_day || by_month ? TEXT_VALID : TEXT_INVALID;
}

static text_reading take_day(text_date *out, cursor *c, text_date_order order)
{
    date_part a, b, last;
    uint8_t separator = take_part(c, &a) ? take_separator(c) : 0;
    uint8_t second_separator = separator && take_part(c, &b) ? take_separator(c) : 0;
    if (!second_separator || !take_part(c, &last) || last.digits == 0 || b.digits == 4)
        return TEXT_INVALID;
    bool has_name = a.digits == 0 || b.digits == 0;
    if (!has_name && (separator != second_separator || !strchr("-/.", separator)))
        return TEXT_INVALID;
    if (a.digits == 4)
        return last.digits < 4 && set_day(out, a.value, b.value, last.value) ? TEXT_VALID
                                                                             : TEXT_INVALID;
    /* 1.2.10 is a version, and 24-01-31 may start with its year. */
    bool is_short_date =
        has_name || separator == '/' || (separator == '.' && a.digits + b.digits == 4);
    if (last.digits == 1 || (last.digits == 2 && !is_short_date) || a.digits + b.digits == 0)
        return TEXT_INVALID;
    if (last.digits == 2)
        last.value += last.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    if (has_name)
        order = a.digits == 0 ? TEXT_MONTH_FIRST : TEXT_DAY_FIRST;
    return set_either(out, last.value, a.value, b.value, order);
}

static bool take_sixtieths(cursor *c, int *out)
{
    date_part part = take_number(c, 2);
    *out = part.value;
    return part.digits == 2 && part.value <= 60;
}

static bool take_clock(cursor *c, int *seconds, uint32_t *nanosecond)
{
    date_part hour = take_number(c, 2);
    int minute, second = 0;
    if (hour.digits == 0 || hour.value > 24 || !skip(c, ":") || !take_sixtieths(c, &minute))
        return false;
    if (skip(c, ":") && !take_sixtieths(c, &second))
        return false;
    if (skip(c, ".") || skip(c, ",")) {
        date_part fraction = take_number(c, 9);
        *nanosecond = (uint32_t)fraction.value * (uint32_t)text_powers_of_ten[9 - fraction.digits];
    }
    if (c->at < c->end && !skip(c, " "))
        skip(c, "\u202f");
    bool is_afternoon = c->at < c->end && skip(c, "pm");
    if (is_afternoon || (c->at < c->end && skip(c, "am"))) {
        if (hour.value > 12)
            return false;
        hour.value = hour.value % 12 + 12 * is_afternoon;
    }
    *seconds = (hour.value * 60 + minute) * 60 + second;
    return true;
}

static bool take_zone(cursor *c, int *east_seconds)
{
    skip(c, " ");
    if (skip(c, "z"))
        return true;
    if (!skip(c, "utc"))
        skip(c, "gmt");
    int sign = skip(c, "+") ? 1 : skip(c, "-") ? -1 : 0;
    if (sign == 0)
        return true;
    date_part hours = take_number(c, 2);
    int minutes = 0;
    if ((skip(c, ":") || at_digit(c)) && !take_sixtieths(c, &minutes))
        return false;
    *east_seconds = sign * (hours.value * 60 + minutes) * 60;
    return hours.digits > 0 && hours.value < 24;
}

static bool take_time(text_date *date, cursor *c)
{
    int seconds = 0, east_seconds = 0;
    if (!(skip(c, "t") || skip(c, " ") || skip(c, ", ")) ||
        !take_clock(c, &seconds, &date->nanosecond) ||
        (c->at < c->end && !take_zone(c, &east_seconds)))
        return false;
    uint32_t from_yesterday = (uint32_t)(SECONDS_PER_DAY + seconds - east_seconds);
    date->day += from_yesterday / SECONDS_PER_DAY - 1;
    date->second = from_yesterday % SECONDS_PER_DAY;
    return true;
}

/* Most dates are ISO 8601's, whose digits have fixed places. */
static bool take_iso_day(text_date *out, cursor *c)
{
    const uint8_t *s = c->at;
    if (c->end - s < 10 || s[4] != '-' || s[7] != '-')
        return false;
    static const uint8_t places[] = {0, 1, 2, 3, 5, 6, 8, 9};
    int d[8];
    bool all_digits = true;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        d[i] = s[places[i]] - '0';
        all_digits &= (unsigned)d[i] <= 9;
    }
    if (!all_digits || !set_day(out, d[0] * 1000 + d[1] * 100 + d[2] * 10 + d[3], d[4] * 10 + d[5],
                                d[6] * 10 + d[7]))
        return false;
    c->at += 10;
    return true;
}

text_reading text_date_read(text_date *out, faro_bytes cell, text_date_order order)
{
    if (cell.data[0] <= ' ' || cell.data[cell.size - 1] <= ' ')
        cell = text_trim(cell);
    cursor c = {cell.data, cell.data + cell.size};
    text_reading reading = take_iso_day(out, &c) ? TEXT_VALID : take_day(out, &c, order);
    if (reading == TEXT_INVALID || (c.at < c.end && !take_time(out, &c)) || c.at < c.end)
        return TEXT_INVALID;
    return reading;
}
