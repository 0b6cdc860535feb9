#include "job/input.h"

#include "text/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

constexpr size_t HEAD_BYTES = 64 << 10;
constexpr size_t HOLD_BYTES = 4 << 20;
constexpr uint64_t USUAL_COMPRESSION = 4;

static faro_status parse_delimiter(uint8_t *out, const char *text, faro_error *err)
{
    if (!text)
        return FARO_OK;
    if (strcasecmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        text = "\t";
    if (strlen(text) != 1 || strchr("\"\r\n", *text))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "--delimiter needs one byte other than a quote or a line end, or "
                              "'tab', not '%s'",
                              text);
    *out = (uint8_t)*text;
    return FARO_OK;
}

static faro_status describe_files(input *in, cli_list paths, faro_error *err)
{
    in->files = calloc(cli_max(paths.count, 1), sizeof *in->files);
    if (!in->files)
        return cli_no_memory(err);
    in->count = cli_max(paths.count, 1);
    in->is_seekable = true;
    size_t standard_inputs = 0;
    for (size_t i = 0; i < in->count; i++) {
        const char *path = paths.count ? paths.items[i] : "-";
        standard_inputs += strcmp(path, "-") == 0;
        if (standard_inputs > 1)
            return faro_error_set(err, FARO_ERR_INVALID, "standard input is given twice");
        text_file *file = &in->files[i].file;
        CLI_TRY(text_file_describe(file, path, err));
        in->has_pipe |= file->is_pipe;
        in->is_seekable &= text_file_is_seekable(file);
        in->file_bytes += file->size_bytes;
    }
    return FARO_OK;
}

/* Takes the layout of the first file that has one. The hints for the others then come from it. */
static faro_status find_layout(input *in, faro_error *err)
{
    for (size_t i = 0; i < in->count && in->layout.columns == 0; i++) {
        input_file *f = &in->files[i];
        CLI_TRY(text_reader_open(&f->held, &f->file, &in->options, HEAD_BYTES, err));
        in->layout = f->held->layout;
        in->layout_name = f->file.name;
        in->format = f->held->rows.format;
        f->held->layout.names = nullptr; /* They are now the input's. */
        f->title_lines = in->layout.title_lines;
        f->title = in->layout.title;
        if (in->layout.columns == 0 && !f->file.is_pipe) {
            text_reader_close(f->held);
            f->held = nullptr;
        }
    }
    return FARO_OK;
}

static faro_status find_layout_by_names(input *in, const text_column *columns, size_t count,
                                        faro_error *err)
{
    text_hints *hints = &in->options.hints;
    faro_bytes *names = calloc(count + 1, sizeof *names);
    if (!names)
        return cli_no_memory(err);
    hints->names = names;
    for (size_t i = 0; i < count; i++)
        if (!text_name_as_number(columns[i].name))
            names[hints->name_count++] = columns[i].name;
    faro_status rc = find_layout(in, err);
    free(names);
    hints->names = in->layout.names;
    hints->name_count = in->layout.names ? in->layout.columns : 0;
    hints->likely_delimiter = in->layout.dialect.delimiter;
    return rc;
}

faro_status input_open(input *in, cli_list paths, const job_settings *settings,
                       text_column *columns, size_t column_count, faro_error *err)
{
    in->options = (text_options){.hints.no_header = settings->no_header,
                                 .nulls = settings->nulls.items,
                                 .null_count = settings->nulls.count,
                                 .max_row_bytes = settings->max_row_bytes};
    CLI_TRY(parse_delimiter(&in->options.hints.delimiter, settings->delimiter, err));
    CLI_TRY(describe_files(in, paths, err));
    CLI_TRY(find_layout_by_names(in, columns, column_count, err));
    const text_layout *layout = &in->layout;
    if (layout->columns == 0 && !settings->no_header)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s is empty: it has no header",
                              in->layout_name);
    for (size_t i = 0; layout->columns > 0 && i < column_count; i++) {
        text_column *column = &columns[i];
        CLI_TRY(text_find_column(&column->index, layout->names, layout->columns, column->name,
                                 in->layout_name, err));
        if (layout->names && layout->names[column->index].size > 0)
            column->name = layout->names[column->index];
    }
    return FARO_OK;
}

static faro_status check_layout(const input *in, const text_reader *r, faro_error *err)
{
    const text_layout *first = &in->layout, *other = &r->layout;
    if (other->columns == 0)
        return FARO_OK;
    char difference[256] = "";
    if (other->dialect.delimiter != first->dialect.delimiter)
        snprintf(difference, sizeof difference, "it has another delimiter");
    else if (other->dialect.newline != first->dialect.newline)
        snprintf(difference, sizeof difference, "it has other line ends");
    else if (other->columns != first->columns)
        snprintf(difference, sizeof difference, "it has %zu columns, not %zu", other->columns,
                 first->columns);
    else if (other->dialect.spaced != first->dialect.spaced)
        snprintf(difference, sizeof difference, "only one has spaces after its delimiters");
    for (size_t i = 0; other->names && !*difference && i < other->columns; i++)
        if (!text_names_alike(other->names[i], first->names[i]))
            snprintf(difference, sizeof difference, "column %zu is '%s', not '%s'", i + 1,
                     text_excerpt_of(other->names[i]).text, text_excerpt_of(first->names[i]).text);
    if (!*difference)
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "%s, line %" PRIu64 ": the %s differs from that of %s: %s; make the "
                          "files alike, or run them separately",
                          r->file->name, other->header_line, first->names ? "header" : "table",
                          in->layout_name, difference);
}

faro_status input_take_reader(input *in, size_t file, text_reader **out, faro_error *err)
{
    input_file *f = &in->files[file];
    if (!f->held) {
        CLI_TRY(text_reader_open(out, &f->file, &in->options, HEAD_BYTES, err));
        return check_layout(in, *out, err);
    }
    *out = f->held;
    f->held = nullptr;
    text_reader_rewind(*out);
    return FARO_OK;
}

uint64_t input_text_bytes(const input_file *f)
{
    if (f->held && f->held->ended)
        return f->held->buffer.size;
    return f->file.size_bytes * (f->file.packing == TEXT_PLAIN ? 1 : USUAL_COMPRESSION);
}

static faro_status peek_file(text_reader *r, input_visitor *visit, void *context, bool *more,
                             faro_error *err)
{
    r->hold_bytes = HOLD_BYTES;
    while (*more) {
        CLI_TRY(text_reader_next(r, err));
        if (text_reader_gave_nothing(r) && (r->ended || r->file->is_pipe)) {
            *more = r->ended;
            break;
        }
        if (text_reader_gave_nothing(r))
            r->hold_bytes = 0;
        if (r->rows.count > 0)
            CLI_TRY(visit(context, &r->rows, more, err));
        if (r->has_bad_row && r->bad_row.fault.is_fatal)
            *more = false;
    }
    r->hold_bytes = 0;
    return FARO_OK;
}

faro_status input_peek(input *in, input_visitor *visit, void *context, faro_error *err)
{
    bool more = true;
    for (size_t i = 0; more && i < in->count; i++) {
        input_file *f = &in->files[i];
        bool was_held = f->held != nullptr;
        text_reader *r;
        faro_status rc = input_take_reader(in, i, &r, err);
        if (rc == FARO_OK)
            rc = peek_file(r, visit, context, &more, err);
        if (rc == FARO_OK && r->buffer_offset == 0 && (was_held || f->file.is_pipe))
            f->held = r;
        else
            text_reader_close(r);
        CLI_TRY(rc);
    }
    return FARO_OK;
}

bool input_is_all_known(const input *in)
{
    for (size_t i = 0; i < in->count; i++)
        if (in->files[i].file.is_pipe && !(in->files[i].held && in->files[i].held->ended))
            return false;
    return true;
}

bool input_has(const input *in, dev_t device, ino_t inode)
{
    for (size_t i = 0; i < in->count; i++)
        if (in->files[i].file.device == device && in->files[i].file.inode == inode)
            return true;
    return false;
}

void input_close(input *in)
{
    for (size_t i = 0; i < in->count; i++)
        text_reader_close(in->files[i].held);
    free(in->files);
    text_layout_free(&in->layout);
}
