/* The first rows are scanned under each delimiter that occurs in them. For each, the header is
 * found, and the delimiter wins whose header has the user's names and as many fields as its rows.
 *
 * Skipping a title must never skip data. So the header is the first row that is not blank, unless
 * that row is thinner than the table or a blank line parts it from the table, and a later row is a
 * better header. */
#include "text/layout.h"

#include "text/header.h"
#include "text/number.h"

#include <ctype.h>
#include <stdlib.h>

constexpr size_t SNIFFED_ROWS = 128;
constexpr size_t SNIFFED_BYTES = 64 << 10;
constexpr size_t NO_ROW = SIZE_MAX;

/* The first rows under one dialect. */
typedef struct trial {
    text_dialect dialect;
    faro_bytes text;
    const text_hints *hints;
    text_index *index;
    uint8_t *scratch;

    size_t header;  /* Or, without a header, the first row. */
    size_t columns; /* 0 if there are no rows. */
    bool has_names;
    size_t misfits; /* Rows below the header with another number of fields. */
} trial;

faro_status text_check_encoding(faro_bytes head, const char *file_name, faro_error *err)
{
#define UTF16 "is UTF-16 or UTF-32: save it as UTF-8, or convert it with iconv"
    static const struct {
        const char *magic;
        const char *verdict;
    } kinds[] = {
        {"\xff\xfe", UTF16},
        {"\xfe\xff", UTF16},
        {"\x1f\x8b", "is compressed with gzip: give it a name that ends in .gz, or use zcat"},
        {"\x28\xb5\x2f\xfd",
         "is compressed with Zstandard: give it a name that ends in .zst, or use zstdcat"},
        {"PK\x03\x04", "is a zip archive or a workbook: save it as CSV"},
        {"PAR1\x15", "is a Parquet file: export it as CSV"},
    };
    const char *verdict = nullptr;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (head.size >= strlen(kinds[i].magic) &&
            memcmp(head.data, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            verdict = kinds[i].verdict;
    faro_bytes start = {head.data, cli_min(head.size, 64)};
    if (!verdict && start.size >= 4 && (!start.data[0] || !start.data[1]) &&
        text_count_byte(start, 0) * 3 > start.size)
        verdict = UTF16;
    if (verdict)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s, line 1: the input %s", file_name,
                              verdict);
    return FARO_OK;
}

size_t text_count_byte(faro_bytes text, uint8_t byte)
{
    size_t count = 0;
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

/* The first line end that is outside quotes. A lone CR counts only where it outnumbers LF. */
const char *text_find_line_end(faro_bytes head)
{
    bool quoted = false;
    for (size_t i = 0; i < head.size; i++) {
        uint8_t byte = head.data[i];
        if (byte == '"' && (quoted || i == 0 || !isalnum(head.data[i - 1])))
            quoted = !quoted;
        if (byte == '\n' && !quoted)
            return i > 0 && head.data[i - 1] == '\r' ? "\r\n" : "\n";
        if (byte != '\r' || quoted || (i + 1 < head.size && head.data[i + 1] == '\n'))
            continue;
        faro_bytes near = {head.data + i, cli_min(head.size - i, SNIFFED_BYTES)};
        bool is_doubled = near.size > 2 && memcmp(near.data, "\r\r\n", 3) == 0;
        if (!is_doubled && text_count_byte(near, '\r') > text_count_byte(near, '\n'))
            return "\r";
    }
    return memmem(head.data, head.size, "\r\n", 2) && quoted ? "\r\n" : "\n";
}

bool text_row_is_blank(faro_bytes row, uint8_t delimiter)
{
    for (size_t i = 0; i < row.size; i++)
        if (row.data[i] != delimiter && !isspace(row.data[i]))
            return false;
    return true;
}

static faro_bytes row_of(const trial *t, size_t row)
{
    uint32_t start = text_index_row_start(t->index, row);
    return (faro_bytes){t->text.data + start, text_index_row_start(t->index, row + 1) - start};
}

static bool is_blank(const trial *t, size_t row)
{
    return text_row_is_blank(row_of(t, row), t->dialect.delimiter);
}

static faro_bytes cell_of(const trial *t, size_t row, size_t column)
{
    const uint32_t *ends = t->index->ends + t->index->row_ends[row] + column;
    uint32_t start = ends[0] + 1;
    faro_bytes cell = {t->text.data + start, ends[1] - start};
    while (cell.size > 0 && cell.data[cell.size - 1] == '\r')
        cell.size--;
    cell = text_trim(cell);
    if (cell.size > 0 && cell.data[0] == '"')
        cell = text_trim(text_unquote(cell, t->scratch + start));
    return cell;
}

static bool has_names(const trial *t, size_t row)
{
    size_t fields = text_index_fields(t->index, row);
    for (size_t i = 0; i < t->hints->name_count; i++) {
        /* Another file's names come in order, so each search starts at the name's own place. */
        size_t tried = 0;
        while (tried < fields &&
               !text_names_alike(cell_of(t, row, (i + tried) % fields), t->hints->names[i]))
            tried++;
        if (tried == fields)
            return false;
    }
    return t->hints->name_count > 0;
}

static bool has_numbers(const trial *t, size_t row)
{
    text_number number;
    for (size_t i = 0; i < text_index_fields(t->index, row); i++)
        if (text_number_read_any(&number, cell_of(t, row, i), TEXT_MARK_EITHER) != TEXT_INVALID)
            return true;
    return false;
}

/* A spreadsheet pads a title with delimiters, so only fields up to the last filled one count. */
static size_t filled_fields(const trial *t, size_t row)
{
    size_t fields = text_index_fields(t->index, row);
    while (fields > 0 && cell_of(t, row, fields - 1).size == 0)
        fields--;
    return fields;
}

/* The most common number of fields. In a tie, that of the later row, or without a header of the
 * earlier. */
static size_t usual_fields(const trial *t)
{
    size_t counts[SNIFFED_ROWS], rows = 0;
    for (size_t row = 0; row < t->index->rows; row++)
        if (!is_blank(t, row))
            counts[rows++] = text_index_fields(t->index, row);
    size_t best = 0, best_votes = 0;
    for (size_t i = 0; i < rows && 2 * best_votes <= rows; i++) {
        size_t fields = counts[t->hints->no_header ? i : rows - 1 - i], votes = 0;
        for (size_t j = 0; j < rows; j++)
            votes += counts[j] == fields;
        if (votes > best_votes) {
            best = fields;
            best_votes = votes;
        }
    }
    return best;
}

static size_t find_named_header(const trial *t, size_t first, size_t usual)
{
    size_t fallback = NO_ROW, full_rows = 0;
    for (size_t row = first; row < t->index->rows; row++) {
        if (is_blank(t, row))
            continue;
        bool may_be_header = full_rows == 0 || is_blank(t, row - 1);
        if (may_be_header && has_names(t, row)) {
            if (text_index_fields(t->index, row) == usual)
                return row;
            fallback = cli_min(fallback, row);
        }
        full_rows += text_index_fields(t->index, row) == usual && filled_fields(t, row) == usual;
    }
    return fallback;
}

static size_t find_unnamed_header(const trial *t, size_t first, size_t usual)
{
    for (size_t row = first; row < t->index->rows; row++) {
        size_t filled = filled_fields(t, row);
        bool is_thin = filled < usual && 2 * filled <= usual + 1;
        if (text_index_fields(t->index, row) != usual || is_thin)
            continue;
        /* A row of numbers is data, so what was passed over was its header after all. */
        return row == first || is_blank(t, row - 1) || !has_numbers(t, row) ? row : first;
    }
    return first;
}

/* Whether a space follows each delimiter of the row, as in "id, name, city". */
static bool is_spaced(const trial *t, size_t row)
{
    size_t fields = text_index_fields(t->index, row);
    const uint32_t *ends = t->index->ends + t->index->row_ends[row];
    for (size_t i = 1; i < fields; i++)
        if (t->text.data[ends[i] + 1] != ' ')
            return false;
    return fields > 1 && t->dialect.delimiter != ' ';
}

static faro_status run_trial(trial *t, faro_error *err)
{
    CLI_TRY(text_scan(t->index, t->dialect, t->text, SNIFFED_ROWS, err));
    size_t first = 0;
    while (first < t->index->rows && is_blank(t, first))
        first++;
    t->columns = t->misfits = 0;
    t->header = first;
    if (first == t->index->rows)
        return FARO_OK;

    t->columns = usual_fields(t);
    if (!t->hints->no_header) {
        t->header = find_named_header(t, first, t->columns);
        t->has_names = t->header != NO_ROW;
        if (!t->has_names)
            t->header = find_unnamed_header(t, first, t->columns);
        t->columns = text_index_fields(t->index, t->header);
    }
    if (!t->dialect.spaced && !t->hints->no_header && is_spaced(t, t->header)) {
        t->dialect.spaced = true;
        return run_trial(t, err);
    }
    for (size_t row = t->header; row < t->index->rows; row++)
        t->misfits += text_index_fields(t->index, row) != t->columns && !is_blank(t, row);
    return FARO_OK;
}

static bool commas_are_all_decimal(faro_bytes row)
{
    for (size_t i = 1; i + 1 < row.size; i++)
        if (row.data[i] == ',' && !(isdigit(row.data[i - 1]) && isdigit(row.data[i + 1])))
            return false;
    return true;
}

/* Call while the index holds the challenger's rows. */
static bool beats(const trial *challenger, const trial *best)
{
    if (challenger->columns < 2 || best->columns < 2)
        return challenger->columns >= 2;
    if (challenger->has_names != best->has_names)
        return challenger->has_names;
    if (challenger->misfits != best->misfits)
        return challenger->misfits < best->misfits;
    if (challenger->dialect.delimiter == '\t')
        return true;
    return challenger->columns > best->columns ||
           (best->dialect.delimiter == ',' &&
            commas_are_all_decimal(row_of(challenger, challenger->header)));
}

/* Leaves `t` as the winner, with its rows in the index. */
static faro_status choose_delimiter(trial *t, faro_error *err)
{
    trial best = *t;
    uint8_t absent = 0, last_tried = 0;
    for (const char *candidate = ",;|\t"; *candidate; candidate++) {
        trial next = *t;
        next.dialect.delimiter = (uint8_t)*candidate;
        if (!memchr(t->text.data, *candidate, t->text.size)) {
            absent = absent ? absent : next.dialect.delimiter;
            continue;
        }
        CLI_TRY(run_trial(&next, err));
        last_tried = next.dialect.delimiter;
        if (beats(&next, &best))
            best = next;
    }
    *t = best;
    if (t->columns < 2) /* There is one column, which no delimiter should split. */
        t->dialect.delimiter = t->hints->likely_delimiter ?: absent ?: ',';
    return t->columns >= 2 && t->dialect.delimiter == last_tried ? FARO_OK : run_trial(t, err);
}

static faro_status keep_header(text_layout *out, const trial *t, faro_error *err)
{
    faro_bytes row = row_of(t, t->header);
    out->names = malloc(t->columns * sizeof *out->names + 2 * row.size);
    if (!out->names)
        return cli_no_memory(err);
    uint8_t *at = (uint8_t *)(out->names + t->columns);
    out->header = (faro_bytes){at, row.size};
    at = cli_put(at, row.data, row.size);
    for (size_t i = 0; i < t->columns; i++) {
        faro_bytes name = cell_of(t, t->header, i);
        out->names[i] = (faro_bytes){at, name.size};
        at = cli_put(at, name.data, name.size);
    }
    for (size_t i = 0; i < t->header; i++) {
        if (is_blank(t, i) || out->title_lines++ > 0)
            continue;
        faro_bytes title = row_of(t, i);
        while (isspace(title.data[title.size - 1]) ||
               title.data[title.size - 1] == t->dialect.delimiter)
            title.size--;
        out->title = text_excerpt_of(title);
    }
    return FARO_OK;
}

static faro_status describe(text_layout *out, const trial *t, faro_error *err)
{
    bool has_header = t->columns > 0 && !t->hints->no_header;
    faro_bytes above = {t->text.data, text_index_row_start(t->index, t->header)};
    out->dialect = t->dialect;
    out->columns = t->columns;
    out->header_line = text_count_byte(above, t->dialect.newline) + 1;
    above.size = text_index_row_start(t->index, t->header + has_header);
    out->data_line = text_count_byte(above, t->dialect.newline);
    out->data_offset += above.size;
    return has_header ? keep_header(out, t, err) : FARO_OK;
}

faro_status text_layout_find(text_layout *out, faro_bytes head, const char *line_end,
                             const text_hints *hints, text_index *index, faro_error *err)
{
    *out = (text_layout){.line_end = line_end};
    if (head.size >= 3 && memcmp(head.data, "\xef\xbb\xbf", 3) == 0)
        out->data_offset = 3;
    trial t = {.dialect = {hints->delimiter, (uint8_t)line_end[strlen(line_end) - 1]},
               .text = {head.data + out->data_offset, head.size - out->data_offset},
               .hints = hints,
               .index = index,
               .scratch = malloc(head.size + 1)};
    if (!t.scratch)
        return cli_no_memory(err);
    /* However many blank lines come first, they do not use up the rows that are looked at. */
    size_t blank_bytes = 0;
    for (size_t i = 0; i < t.text.size && isspace(t.text.data[i]); i++)
        if (t.text.data[i] == t.dialect.newline)
            blank_bytes = i + 1;
    size_t blank_lines = text_count_byte((faro_bytes){t.text.data, blank_bytes}, t.dialect.newline);
    t.text = (faro_bytes){t.text.data + blank_bytes, t.text.size - blank_bytes};
    out->data_offset += blank_bytes;

    faro_status rc = hints->delimiter ? run_trial(&t, err) : choose_delimiter(&t, err);
    if (rc == FARO_OK)
        rc = describe(out, &t, err);
    out->header_line += blank_lines;
    out->data_line += blank_lines;
    free(t.scratch);
    return rc;
}

void text_layout_free(text_layout *layout)
{
    free(layout->names);
    layout->names = nullptr;
}
