/* Delimited text. The rows are the same on every kernel and however much is read at once, a row
 * splits the same on its own, and any cell can be read as text, a number or a date.
 *
 *   input: options, read size, text */
#include "base/cpu.h"
#include "fuzz/harness.h"
#include "text/infer.h"
#include "text/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t HEAD_BYTES = 512;
constexpr size_t TYPED_CELLS = 64;

static const char *file_holding(faro_bytes text)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("text", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    REQUIRE(fd >= 0);
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, text.data, text.size, 0) == (ssize_t)text.size);
    return path;
}

static void check_key(const text_column *column, faro_bytes cell)
{
    uint8_t *key = malloc(TEXT_KEY_BOUND(cell.size));
    uint8_t *back = malloc(TEXT_KEY_BOUND(cell.size));
    REQUIRE(key && back);
    text_fault fault;
    const uint8_t *end = text_put_key(key, column, cell, &fault);
    if (end && column->type == TEXT_TEXT) {
        size_t size = 0;
        REQUIRE(text_get_key(key, column, back, &size) == end);
        REQUIRE(fuzz_equal((faro_bytes){back, size}, cell));
    }
    free(key);
    free(back);
}

static void read_as_every_type(faro_bytes cell, size_t variety, uint8_t delimiter)
{
    static const char *const specs[] = {"c:text", "c:num", "c:date:desc", "c", "c:desc"};
    for (size_t i = 0; i < FARO_COUNT_OF(specs); i++) {
        text_column column = text_column_parse(cli_bytes_of(specs[i]), (text_role)(variety % 3));
        text_evidence evidence = {};
        if (variety % 2 || column.type == TEXT_UNKNOWN) {
            text_evidence_add(&evidence, &column, cell);
            text_evidence_decide(&evidence, &evidence, &column, delimiter);
        }
        check_key(&column, cell);
    }
}

/* All that a reader gave, in order. */
typedef struct transcript {
    faro_buffer bytes;
    size_t cells;
    bool examine_cells;
    text_splitter splitter;
} transcript;

static void note(transcript *t, uint64_t line, faro_bytes bytes)
{
    fuzz_append(&t->bytes, (uint64_t[]){line, bytes.size}, 2 * sizeof line);
    fuzz_append(&t->bytes, bytes.data, bytes.size);
}

static void examine_row(transcript *t, const text_rows *rows, size_t row)
{
    REQUIRE(text_split(&t->splitter, &rows->format, text_row(rows, row), nullptr) == FARO_OK);
    for (size_t column = 0; column < rows->format.columns; column++) {
        faro_bytes cell = text_cell(rows, row, column);
        REQUIRE(fuzz_equal(cell, text_cell(&t->splitter.rows, 0, column)));
        if (t->cells++ < TYPED_CELLS)
            read_as_every_type(cell, t->cells, rows->format.dialect.delimiter);
    }
}

static faro_status transcribe(transcript *t, const text_file *file, const text_options *options,
                              size_t read_bytes)
{
    text_reader *r = nullptr;
    faro_error err;
    faro_status rc = text_reader_open(&r, file, options, HEAD_BYTES, &err);
    if (rc == FARO_OK)
        r->read_bytes = read_bytes;
    while (rc == FARO_OK && (rc = text_reader_next(r, &err)) == FARO_OK &&
           !text_reader_gave_nothing(r)) {
        for (size_t row = 0; row < r->rows.count; row++) {
            note(t, r->rows.lines[row], text_row(&r->rows, row));
            if (t->examine_cells)
                examine_row(t, &r->rows, row);
        }
        if (r->has_bad_row && r->bad_row.fault.is_fatal)
            rc = FARO_ERR_CORRUPT;
        else if (r->has_bad_row)
            note(t, ~r->bad_row.line, r->bad_row.text);
    }
    text_reader_close(r);
    text_splitter_free(&t->splitter);
    return rc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    unsigned choices = faro_cursor_u8(&in);
    size_t read_bytes = 16 + faro_cursor_u8(&in) * 4U;
    const faro_bytes name = cli_bytes_of("key");
    const text_options options = {
        .hints = {.delimiter = (uint8_t)"\0,;\t"[choices & 3],
                  .no_header = choices & 4,
                  .names = &name,
                  .name_count = choices >> 3 & 1},
        .nulls = (const char *[]){"NA"},
        .null_count = choices >> 4 & 1,
        .max_row_bytes = 1 << 20,
    };
    text_file file;
    REQUIRE(text_file_describe(&file, file_holding(fuzz_rest(&in)), nullptr) == FARO_OK);

    transcript whole = {.examine_cells = true};
    transcript pieces = {};
    faro_cpu_force(FARO_ISA_BASELINE);
    faro_status rc = transcribe(&whole, &file, &options, 64 << 10);
    faro_cpu_force((choices >> 5) % FARO_ISA_COUNT);
    REQUIRE(transcribe(&pieces, &file, &options, read_bytes) == rc);
    REQUIRE(fuzz_equal(faro_buffer_bytes(&whole.bytes), faro_buffer_bytes(&pieces.bytes)));
    faro_buffer_free(&whole.bytes);
    faro_buffer_free(&pieces.bytes);
    return 0;
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    static const char *const cells[] = {
        "key",
        "a \"b\"",
        "two\nlines",
        "",
        "NA",
        "007",
        "-1.5e3",
        "1.234,56",
        "1,234,567.891",
        "31/01/2024",
        "año",
        "1/2/24",
        "Jan 31, 2024 2:05 PM",
        "2024-01-31T14:05:09.25+01:00",
        "123456789012345678901234567890",
    };
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    static const char *const starts[] = {"", "\xef\xbb\xbf", "A title\n\n", "", "5\" disk"};
    for (size_t i = 0; i < 60; i++) {
        uint8_t delimiter = (uint8_t)",;\t|"[i % 4];
        faro_buffer seed = {};
        fuzz_append(&seed, (uint8_t[]){(uint8_t)(i * 4), (uint8_t)i}, 2);
        fuzz_append(&seed, starts[i % 5], strlen(starts[i % 5]));
        for (size_t at = 0; at < 6 + 3 * i; at++) {
            uint8_t field[128];
            faro_bytes cell = cli_bytes_of(cells[at % FARO_COUNT_OF(cells)]);
            fuzz_append(&seed, field, (size_t)(text_put_field(field, cell, delimiter) - field));
            if (at % 3 == 2)
                fuzz_append(&seed, line_ends[i % 3], strlen(line_ends[i % 3]));
            else
                fuzz_append(&seed, &delimiter, 1);
        }
        add(faro_buffer_bytes(&seed));
        faro_buffer_free(&seed);
    }
}
