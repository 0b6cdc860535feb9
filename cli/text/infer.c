#include "text/infer.h"

#include "text/header.h"

#include <ctype.h>

static bool is_marker(faro_bytes cell)
{
    static const char *const markers[] = {"na",   "n/a", "nan", "null", "none", "nil", "nat",
                                          "-inf", "inf", "\\n", "-",    "--",   "?",   "."};
    if (cell.data[0] == '#' && cell.size > 1 && isupper(cell.data[1]) &&
        strchr("!?A", cell.data[cell.size - 1]))
        return true;
    for (size_t i = 0; cell.size <= 4 && i < sizeof markers / sizeof *markers; i++)
        if (text_names_alike(cell, cli_bytes_of(markers[i])))
            return true;
    return false;
}

static bool is_digit_string(faro_bytes cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if (!isdigit(cell.data[i]))
            return false;
    return true;
}

static bool add_number(text_evidence *e, faro_bytes cell)
{
    text_number by_point, by_comma;
    bool point = text_number_read(&by_point, cell, TEXT_MARK_POINT) == TEXT_VALID;
    bool comma = text_number_read(&by_comma, cell, TEXT_MARK_COMMA) == TEXT_VALID;
    e->numbers += point || comma;
    e->by_point += point && !comma;
    e->by_comma += comma && !point;
    e->by_either_mark += point && comma && by_point.scale != by_comma.scale;
    return point || comma;
}

/* Such as $12, 12%, 12 kg, (12) or 12-. These are not read, but nor are they text. */
static bool is_dressed_number(faro_bytes cell)
{
    static const char *const signs[] = {"$", "\u20ac", "\u00a3", "\u00a5", "%"};
    const char *text = (const char *)cell.data;
    size_t start = 0, end = cell.size;
    while (end > 0 && cell.size - end < 3 && isalpha(cell.data[end - 1]))
        end--;
    if (end < cell.size && (end == 0 || text[end - 1] != ' '))
        return false;
    if (text[0] == '(' && text[end - 1] == ')')
        start = 1;
    end -= start || text[end - 1] == '-';
    start += start < end && text[start] == '-';
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        size_t size = strlen(signs[i]);
        if (end > start + size && memcmp(text + start, signs[i], size) == 0)
            start += size;
        else if (end > start + size && memcmp(text + end - size, signs[i], size) == 0)
            end -= size;
    }
    text_number number;
    return text_number_read_any(&number, (faro_bytes){cell.data + start, end - start},
                                TEXT_MARK_EITHER) != TEXT_INVALID;
}

static bool add_date(text_evidence *e, faro_bytes cell)
{
    text_date day_first, month_first;
    bool day = text_date_read(&day_first, cell, TEXT_DAY_FIRST) == TEXT_VALID;
    bool month = text_date_read(&month_first, cell, TEXT_MONTH_FIRST) == TEXT_VALID;
    e->dates += day || month;
    e->by_day += day && !month;
    e->by_month += month && !day;
    e->by_either_order += day && month && day_first.day != month_first.day;
    return day || month;
}

void text_evidence_add(text_evidence *e, const text_column *column, faro_bytes cell)
{
    cell = text_trim(cell);
    if (cell.size == 0)
        return;
    e->values++;
    if (is_digit_string(cell)) {
        e->digit_strings++;
        e->numbers++;
    } else if (column->role != TEXT_GROUPED || column->is_stated) {
        if (add_number(e, cell) || column->role == TEXT_SUMMED || add_date(e, cell))
            return;
        e->markers += is_marker(cell);
        e->numbers += is_dressed_number(cell);
    }
}

/* A few odd cells among numbers are more likely slips than text, and sorting them all as text would
 * hide that. So the majority sets the type, and the odd cells are reported when they are read. */
static text_type infer_type(const text_evidence *e, const text_column *column)
{
    if (column->is_stated)
        return column->type;
    if (column->role == TEXT_SUMMED)
        return TEXT_NUMBER;
    if (column->role == TEXT_GROUPED)
        return 2 * e->digit_strings > e->values ? TEXT_DIGITS : TEXT_TEXT;
    uint64_t telling = e->values - e->markers;
    if (3 * e->numbers > 2 * telling)
        return TEXT_NUMBER;
    if (3 * e->dates > 2 * telling)
        return TEXT_DATE;
    return e->values > 0 ? TEXT_TEXT : TEXT_UNKNOWN;
}

static text_mark infer_mark(const text_evidence *e, const text_evidence *table, uint8_t delimiter)
{
    if (e->by_point != e->by_comma)
        return e->by_point > e->by_comma ? TEXT_MARK_POINT : TEXT_MARK_COMMA;
    /* Other columns settle 1,234 where they agree and the delimiter does not speak against them. */
    if (e->by_either_mark > 0 && table->by_point > 0 && table->by_comma == 0)
        return TEXT_MARK_POINT;
    if (e->by_either_mark > 0 && table->by_comma > 0 && table->by_point == 0 && delimiter == ';')
        return TEXT_MARK_COMMA;
    /* Semicolons are the delimiter of those for whom 1.234 is a thousand. */
    bool commas_may_be_decimal = table->by_comma > 0 || delimiter == ';';
    return commas_may_be_decimal && delimiter != ',' ? TEXT_MARK_EITHER : TEXT_MARK_LIKELY_POINT;
}

void text_evidence_decide(const text_evidence *e, const text_evidence *table, text_column *column,
                          uint8_t delimiter)
{
    column->type = infer_type(e, column);
    if (column->mark == TEXT_MARK_EITHER)
        column->mark = infer_mark(e, table, delimiter);
    if (column->date_order == TEXT_EITHER_FIRST && e->by_day != e->by_month)
        column->date_order = e->by_day > e->by_month ? TEXT_DAY_FIRST : TEXT_MONTH_FIRST;
}

bool text_evidence_is_lacking(const text_evidence *e, const text_evidence *table,
                              const text_column *column, uint8_t delimiter)
{
    text_column decided = *column;
    text_evidence_decide(e, table, &decided, delimiter);
    if (decided.type == TEXT_NUMBER)
        return decided.mark >= TEXT_MARK_EITHER && e->by_either_mark > 0 && delimiter != ',';
    if (decided.type == TEXT_DATE)
        return decided.date_order == TEXT_EITHER_FIRST && (e->by_either_order > 0 || !e->dates);
    return column->role == TEXT_ORDERED && !column->is_stated && e->values == e->markers;
}
