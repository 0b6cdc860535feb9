#include "text/reader.h"

#include "frame/message.h"

#include <inttypes.h>
#include <stdlib.h>

/* With its index, this stays in the second-level cache from the read to the last use. */
constexpr size_t READ_BYTES = 256 << 10;

constexpr size_t HEAD_LINES = 4;
constexpr size_t GUESSES = 64;
constexpr size_t CONVINCING_ROWS = 4;

static faro_bytes unread(const text_reader *r)
{
    return (faro_bytes){r->buffer.data + r->indexed_at, r->buffer.size - r->indexed_at};
}

static faro_status read_more(text_reader *r, size_t size, faro_error *err)
{
    cli_buffer *buffer = &r->buffer;
    CLI_TRY(cli_buffer_reserve(buffer, size + sizeof "\r\n", err));
    CLI_TRY(cli_buffer_reserve(&r->shadow, buffer->capacity, err));
    size_t got;
    CLI_TRY(text_source_read(r->source, buffer->data + buffer->size, size, &got, err));
    buffer->size += got;
    r->ended = got < size;
    return FARO_OK;
}

/* Gives the last row the line end that it may lack. read_more leaves room for it. */
static void end_last_line(text_reader *r, const char *line_end)
{
    cli_buffer *buffer = &r->buffer;
    faro_bytes missing = cli_bytes_of(line_end);
    if (!r->ended || buffer->size == 0)
        return;
    uint8_t last = buffer->data[buffer->size - 1];
    if (last == missing.data[missing.size - 1])
        return;
    if (last == '\r')
        missing = cli_bytes_of("\n");
    cli_put(buffer->data + buffer->size, missing.data, missing.size);
    buffer->size += missing.size;
}

static bool has_enough_lines(faro_bytes head)
{
    size_t lines = 0;
    for (size_t i = 1; i < head.size && lines < HEAD_LINES; i++)
        lines += (head.data[i] == '\n' || head.data[i] == '\r') && head.data[i - 1] >= ' ';
    return lines == HEAD_LINES;
}

static void describe_endless_row(text_fault *fault, const text_reader *r)
{
    cli_size_text limit = cli_format_size(r->max_row_bytes);
    if (r->index.too_many_fields)
        text_fault_set(fault, true, "check the file's line ends",
                       "the row has more than the limit of %zu fields", TEXT_MAX_FIELDS);
    else if (r->ended && unread(r).size <= r->max_row_bytes)
        text_fault_set(fault, true, "close it, or double it and put the field in quotes",
                       "unclosed quote: it is still open at the end of the input");
    else if (r->index.has_quoted_lines)
        text_fault_set(fault, true, "close it, or raise --max-row-size if the row is so long",
                       "unclosed quote: it is still open after the row limit of %s", limit.text);
    else
        text_fault_set(fault, true, "raise --max-row-size",
                       "the row is longer than the limit of %s", limit.text);
}

static faro_status read_head(text_reader *r, const text_options *options, size_t head_bytes,
                             faro_error *err)
{
    for (;;) {
        CLI_TRY(read_more(r, cli_max(head_bytes, r->buffer.size), err));
        CLI_TRY(text_check_encoding(unread(r), r->file->name, err));
        bool is_last_try = r->ended || r->buffer.size > r->max_row_bytes;
        if (!is_last_try && !has_enough_lines(unread(r)))
            continue;
        const char *line_end = text_find_line_end(unread(r));
        end_last_line(r, line_end);
        CLI_TRY(text_layout_find(&r->layout, unread(r), line_end, &options->hints, &r->index, err));
        if (r->layout.columns > 0 || is_last_try)
            return FARO_OK;
    }
}

/* Without a first row, all that is left must be blank. */
static faro_status check_empty(text_reader *r, faro_error *err)
{
    r->indexed_at = r->layout.data_offset;
    if (r->ended && text_row_is_blank(unread(r), r->layout.dialect.delimiter))
        return FARO_OK;
    text_fault fault;
    describe_endless_row(&fault, r);
    return faro_error_set(err, FARO_ERR_CORRUPT, "%s, line %" PRIu64 ": %s; %s", r->file->name,
                          r->layout.header_line, fault.reason, fault.remedy);
}

faro_status text_reader_open(text_reader **out, const text_file *file, const text_options *options,
                             size_t head_bytes, faro_error *err)
{
    text_reader *r = *out = calloc(1, sizeof *r);
    if (!r)
        return cli_no_memory(err);
    r->file = file;
    r->max_row_bytes = options->max_row_bytes;
    r->stop_offset = UINT64_MAX;
    r->read_bytes = READ_BYTES;
    CLI_TRY(text_source_open(&r->source, file, err));
    if (text_file_is_seekable(file))
        head_bytes = cli_min(head_bytes, file->size_bytes + 1);
    /* Room that is never touched is free, while growing later would copy both buffers. */
    if (head_bytes <= file->size_bytes)
        CLI_TRY(cli_buffer_reserve(&r->buffer, 2 * READ_BYTES, err));
    CLI_TRY(read_head(r, options, head_bytes, err));
    if (r->layout.columns == 0)
        CLI_TRY(check_empty(r, err));
    r->rows.format =
        (text_format){r->layout.dialect, r->layout.columns, options->nulls, options->null_count};
    text_reader_rewind(r);
    return FARO_OK;
}

/* Reads at least as much again as there is, so that a long row is scanned only a few times. */
static faro_status refill(text_reader *r, faro_error *err)
{
    faro_bytes rest = unread(r);
    if (!r->hold_bytes) {
        memmove(r->buffer.data, rest.data, rest.size);
        r->buffer_offset += r->indexed_at;
        r->buffer.size = rest.size;
        r->indexed_at = 0;
    }
    size_t until_limit = r->max_row_bytes + 1 - rest.size;
    CLI_TRY(read_more(r, cli_max(r->read_bytes, cli_min(rest.size, until_limit)), err));
    end_last_line(r, r->layout.line_end);
    return FARO_OK;
}

static void forget_index(text_reader *r, size_t indexed_at)
{
    r->indexed_at = indexed_at;
    r->index.rows = r->next_row = 0;
}

static bool may_read_more(const text_reader *r)
{
    return !r->ended && (!r->hold_bytes || r->buffer.size < r->hold_bytes);
}

/* Indexes more rows, or finds the end or a row that has none. */
static faro_status scan_more(text_reader *r, faro_error *err)
{
    text_index *index = &r->index;
    forget_index(r, r->indexed_at + text_index_row_start(index, r->next_row));
    if (text_reader_offset(r) >= r->stop_offset)
        return FARO_OK;
    for (;;) {
        CLI_TRY(text_scan(index, r->layout.dialect, unread(r), TEXT_BATCH_ROWS, err));
        if (index->rows > 0)
            break;
        r->has_bad_row = index->too_many_fields || unread(r).size > r->max_row_bytes ||
                         (r->ended && unread(r).size > 0);
        if (r->has_bad_row) {
            r->bad_row = (text_bad_row){.line = r->line + 1};
            describe_endless_row(&r->bad_row.fault, r);
        }
        if (r->has_bad_row || !may_read_more(r))
            return FARO_OK;
        CLI_TRY(refill(r, err));
    }
    while (text_reader_offset(r) + text_index_row_start(index, index->rows - 1) >= r->stop_offset)
        index->rows--;
    return FARO_OK;
}

/* A quote that was never closed pairs up with the next field's opening one, and swallows the rows
 * between. That shows as a field of several lines with text after its closing quote. Gives the
 * offset of such a field, or else SIZE_MAX. */
static size_t find_unclosed_quote(const text_reader *r, const uint32_t *ends, size_t fields)
{
    const text_rows *rows = &r->rows;
    for (size_t i = 0; i < fields; i++) {
        uint32_t start = ends[i] + 1;
        faro_bytes field = {rows->text + start, ends[i + 1] - start};
        if (!memchr(field.data, rows->format.dialect.newline, field.size))
            continue;
        field.size -= field.data[field.size - 1] == '\r';
        field = text_trim(field);
        if (text_unquote(field, rows->shadow + start).data == field.data)
            return start;
    }
    return SIZE_MAX;
}

/* Looks closely at a row that may be blank, broken or of several lines, and passes its lines.
 * Returns whether it is a row of data. */
[[gnu::noinline]] static bool examine_row(text_reader *r, const uint32_t *ends, size_t fields)
{
    const text_format *format = &r->rows.format;
    const uint32_t start = ends[0] + 1;
    const faro_bytes row = {r->rows.text + start, ends[fields] - ends[0]};
    const uint8_t newline = format->dialect.newline;
    const size_t lines = r->index.has_quoted_lines ? text_count_byte(row, newline) : 1;
    text_bad_row *bad = &r->bad_row;
    bad->line = r->line + 1;
    bad->text = row;
    r->line += lines;
    if (text_row_is_blank(row, format->dialect.delimiter)) {
        r->bare_rows += fields > 1;
        return false;
    }
    size_t unclosed = lines > 1 ? find_unclosed_quote(r, ends, fields) : SIZE_MAX;
    if (unclosed != SIZE_MAX) {
        bad->line += text_count_byte((faro_bytes){row.data, unclosed - start}, newline);
        text_fault_set(&bad->fault, true, "close it, or double it and put the field in quotes",
                       "unclosed quote: it runs on into a later row");
    } else if (row.size > r->max_row_bytes) {
        text_fault_set(&bad->fault, true, "raise --max-row-size",
                       "the row is longer than the limit of %s",
                       cli_format_size(r->max_row_bytes).text);
    } else if (fields != format->columns) {
        text_fault_set(&bad->fault, false,
                       lines > 1 ? "look for an unclosed quote" : "correct the row or --delimiter",
                       "the row has %zu field%s, but the table has %zu", fields,
                       fields == 1 ? "" : "s", format->columns);
    } else {
        return true;
    }
    r->has_bad_row = true;
    return false;
}

static void take_rows(text_reader *r)
{
    text_rows *rows = &r->rows;
    const text_index *index = &r->index;
    const uint8_t *text = rows->text = r->buffer.data + r->indexed_at;
    rows->shadow = r->shadow.data;
    const uint8_t delimiter = rows->format.dialect.delimiter;
    const size_t columns = rows->format.columns;
    const bool examine_all =
        index->has_quoted_lines || text_index_row_start(index, index->rows) > r->max_row_bytes;
    size_t count = 0, row = r->next_row;
    uint64_t line = r->line;
    while (row < index->rows) {
        const uint32_t *ends = index->ends + index->row_ends[row];
        const size_t fields = text_index_fields(index, row++);
        const uint8_t first = text[(uint32_t)(ends[0] + 1)];
        rows->ends[count] = ends;
        rows->lines[count] = ++line;
        if (fields == columns && first > ' ' && first != delimiter && !examine_all) {
            count++;
            continue;
        }
        r->line = line - 1;
        count += examine_row(r, ends, fields);
        line = r->line;
        if (r->has_bad_row)
            break;
    }
    r->line = line;
    r->next_row = row;
    rows->count = count;
}

faro_status text_reader_next(text_reader *r, faro_error *err)
{
    r->rows.count = 0;
    r->has_bad_row = false;
    while (text_reader_gave_nothing(r)) {
        if (r->next_row == r->index.rows)
            CLI_TRY(scan_more(r, err));
        if (r->index.rows == 0)
            break;
        take_rows(r);
    }
    return FARO_OK;
}

uint64_t text_reader_offset(const text_reader *r)
{
    return r->buffer_offset + r->indexed_at + text_index_row_start(&r->index, r->next_row);
}

void text_reader_seek(text_reader *r, uint64_t offset)
{
    if (offset < r->buffer_offset || offset > r->buffer_offset + r->buffer.size) {
        text_source_seek(r->source, offset);
        r->buffer_offset = offset;
        r->buffer.size = 0;
        r->ended = false;
    }
    forget_index(r, offset - r->buffer_offset);
    r->line = r->bare_rows = 0;
}

void text_reader_rewind(text_reader *r)
{
    text_reader_seek(r, r->layout.data_offset);
    r->line = r->layout.data_line;
}

/* Moves `offset` past the next line end, if one is near. */
static faro_status find_line(text_reader *r, uint64_t *offset, bool *found, faro_error *err)
{
    text_reader_seek(r, *offset);
    for (;;) {
        const uint8_t *end = memchr(unread(r).data, r->layout.dialect.newline, unread(r).size);
        *found = end != nullptr;
        if (end)
            *offset = r->buffer_offset + (size_t)(end + 1 - r->buffer.data);
        if (end || !may_read_more(r) || unread(r).size > r->max_row_bytes)
            return FARO_OK;
        CLI_TRY(refill(r, err));
    }
}

static faro_status try_lines(text_reader *r, uint64_t *offset, faro_error *err)
{
    uint64_t candidate = *offset;
    for (size_t guess = 0; guess < GUESSES; guess++) {
        bool found;
        CLI_TRY(find_line(r, &candidate, &found, err));
        if (!found)
            break;
        text_reader_seek(r, candidate);
        CLI_TRY(text_reader_next(r, err));
        bool convinces = r->rows.count >= (r->has_bad_row ? CONVINCING_ROWS : 1);
        if (guess == 0 || convinces)
            *offset = candidate;
        if (convinces)
            break;
    }
    return FARO_OK;
}

faro_status text_reader_guess_row(text_reader *r, uint64_t offset, faro_error *err)
{
    /* A wrong guess may see a quote that never closes, which is not worth following far. */
    text_reader_seek(r, offset);
    r->hold_bytes = r->buffer.size + 8 * r->read_bytes;
    faro_status rc = try_lines(r, &offset, err);
    r->hold_bytes = 0;
    text_reader_seek(r, offset);
    return rc;
}

void text_reader_close(text_reader *r)
{
    if (!r)
        return;
    text_source_close(r->source);
    text_layout_free(&r->layout);
    text_index_free(&r->index);
    cli_buffer_free(&r->buffer);
    cli_buffer_free(&r->shadow);
    free(r);
}
