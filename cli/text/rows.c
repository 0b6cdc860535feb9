#include "text/rows.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void text_fault_set(text_fault *fault, bool is_fatal, const char *remedy, const char *format, ...)
{
    fault->is_fatal = is_fatal;
    snprintf(fault->remedy, sizeof fault->remedy, "%s", remedy);
    va_list arguments;
    va_start(arguments);
    vsnprintf(fault->reason, sizeof fault->reason, format, arguments);
    va_end(arguments);
}

text_excerpt text_excerpt_of(faro_bytes cell)
{
    text_excerpt out = {};
    size_t size = cli_min(cell.size, sizeof out.text - sizeof "...");
    while (size > 0 && size < cell.size && (cell.data[size] & 0xc0) == 0x80)
        size--;
    for (size_t i = 0; i < size; i++)
        out.text[i] = cell.data[i] ? (char)cell.data[i] : '?';
    if (size < cell.size)
        memcpy(out.text + size, "...", sizeof "...");
    return out;
}

faro_bytes text_unquote(faro_bytes field, uint8_t *scratch)
{
    const uint8_t *at = field.data + 1, *end = field.data + field.size;
    for (uint8_t *out = scratch;;) {
        const uint8_t *quote = memchr(at, '"', (size_t)(end - at));
        if (!quote)
            return field;
        size_t size = (size_t)(quote - at);
        if (quote + 1 < end && quote[1] == '"') {
            out = cli_put(out, at, size + 1);
            at = quote + 2;
        } else if (quote + 1 < end &&
                   text_trim((faro_bytes){quote + 1, (size_t)(end - quote - 1)}).size > 0) {
            return field;
        } else if (out == scratch) {
            return (faro_bytes){at, size};
        } else {
            return (faro_bytes){scratch, (size_t)(cli_put(out, at, size) - scratch)};
        }
    }
}

bool text_is_null_marker(const text_format *format, faro_bytes cell)
{
    for (size_t i = 0; i < format->null_count; i++) {
        const char *marker = format->nulls[i];
        if ((cell.size == 0 || cell.data[0] == (uint8_t)*marker) &&
            cli_bytes_equal(cell, cli_bytes_of(marker)))
            return true;
    }
    return false;
}

void text_keep_repeats(bool *restrict flags, const text_rows *restrict rows, size_t first,
                       size_t column)
{
    faro_bytes before = {rows->text, 0};
    uint64_t front_before = 0;
    for (size_t row = first; row < rows->count; row++) {
        const uint32_t *ends = rows->ends[row] + column;
        /* With the byte that ends it, so never empty. */
        const faro_bytes field = {rows->text + (uint32_t)(ends[0] + 1), ends[1] - ends[0]};
        uint64_t front;
        cli_take(field.data, &front, sizeof front);
        front <<= 64 - 8 * cli_min(field.size, sizeof front);
        /* Most fields are settled here, without a branch that the data would make unpredictable. */
        const uint64_t difference = (front ^ front_before) | (field.size ^ before.size);
        flags[row] &= difference == 0;
        if ((difference | (field.size <= sizeof front)) == 0)
            flags[row] &= memcmp(field.data, before.data, field.size) == 0;
        before = field;
        front_before = front;
    }
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

faro_bytes text_trim(faro_bytes cell)
{
    while (cell.size > 0 && is_space(cell.data[cell.size - 1]))
        cell.size--;
    while (cell.size > 0 && is_space(cell.data[0]))
        cell = (faro_bytes){cell.data + 1, cell.size - 1};
    return cell;
}

/* A macro, so that one text serves both a byte and a vector of them. */
#define IS_SPECIAL(byte, delimiter)                                                                \
    (((byte) == (delimiter)) | ((byte) == '"') | ((byte) == '\n') | ((byte) == '\r'))

/* Copies a cell, and tells whether it needs quotes. */
static bool copy_and_check(uint8_t *out, faro_bytes cell, uint8_t delimiter)
{
    typedef uint8_t chunk [[gnu::vector_size(16)]];
    typedef uint64_t words [[gnu::vector_size(16)]];
    if (cell.size < sizeof(chunk)) {
        bool any = false;
        for (size_t i = 0; i < cell.size; i++) {
            const uint8_t byte = out[i] = cell.data[i];
            any |= IS_SPECIAL(byte, delimiter);
        }
        return any;
    }
    words found = {};
    for (size_t next = 0; next < cell.size; next += sizeof(chunk)) {
        const size_t at = cli_min(next, cell.size - sizeof(chunk));
        chunk bytes;
        memcpy(&bytes, cell.data + at, sizeof bytes);
        memcpy(out + at, &bytes, sizeof bytes);
        found |= (words)IS_SPECIAL(bytes, delimiter);
    }
    return (found[0] | found[1]) != 0;
}

uint8_t *text_put_field(uint8_t *out, faro_bytes cell, uint8_t delimiter)
{
    if (!copy_and_check(out, cell, delimiter))
        return out + cell.size;
    const uint8_t *at = cell.data, *end = at + cell.size;
    *out++ = '"';
    for (const uint8_t *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 1)
        out = cli_put(cli_put(out, at, (size_t)(quote + 1 - at)), "\"", 1);
    return cli_put(cli_put(out, at, (size_t)(end - at)), "\"", 1);
}

faro_status text_split(text_splitter *s, const text_format *format, faro_bytes row, faro_error *err)
{
    CLI_TRY(cli_buffer_reserve(&s->copy, 2 * row.size, err));
    cli_put(s->copy.data, row.data, row.size);
    CLI_TRY(text_scan(&s->index, format->dialect, (faro_bytes){s->copy.data, row.size}, 1, err));
    assert(s->index.rows == 1 && text_index_fields(&s->index, 0) == format->columns);
    s->rows.format = *format;
    s->rows.count = 1;
    s->rows.text = s->copy.data;
    s->rows.shadow = s->copy.data + row.size;
    s->rows.ends[0] = s->index.ends;
    return FARO_OK;
}

void text_splitter_free(text_splitter *s)
{
    cli_buffer_free(&s->copy);
    text_index_free(&s->index);
}
