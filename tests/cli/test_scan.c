/* The vector scanner against a byte-by-byte one. FARO_KERNELS chooses the variant. */
#include "text/scan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

constexpr size_t TEXT_BYTES = 700;

typedef enum place {
    AT_FIELD,
    AFTER_DELIMITER,
    IN_PLAIN_FIELD,
    IN_QUOTES
} place;

/* Checks every end up to the last row's, and gives the number of rows. */
static size_t check_ends(const text_index *index, text_dialect dialect, faro_bytes text)
{
    size_t rows = 0, count = 0;
    place at = AT_FIELD;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (at == IN_QUOTES) {
            at = byte == '"' ? AT_FIELD : IN_QUOTES;
        } else if (byte == dialect.delimiter || byte == dialect.newline) {
            at = byte == dialect.delimiter && dialect.spaced ? AFTER_DELIMITER : AT_FIELD;
            count++;
            if (rows < index->rows)
                assert_int_equal(index->ends[count], i);
            if (byte == dialect.newline && ++rows <= index->rows)
                assert_int_equal(index->row_ends[rows], count);
        } else if (byte == '"' && at != IN_PLAIN_FIELD) {
            at = IN_QUOTES;
        } else {
            at = byte == ' ' && at == AFTER_DELIMITER ? AT_FIELD : IN_PLAIN_FIELD;
        }
    }
    return rows;
}

static void finds_what_a_plain_loop_finds(void **)
{
    static const char *const alphabets[] = {"aaaaaaaaaaaa,,,\n\" ", "a,\n\" \r", ",", "\n",
                                            "\"\",\n"};
    unsigned seed = 1;
    text_index index = {};
    uint8_t text[TEXT_BYTES + CLI_SLACK_BYTES];
    for (size_t round = 0; round < 5000; round++) {
        const char *alphabet = alphabets[round % 5];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t)alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];
        const faro_bytes some = {text, (size_t)rand_r(&seed) % TEXT_BYTES};
        const text_dialect dialect = {',', round % 7 ? '\n' : '\r', round % 2};
        const size_t max_rows = round % 3 ? TEXT_BATCH_ROWS : 5;
        assert_int_equal(text_scan(&index, dialect, some, max_rows, nullptr), FARO_OK);
        assert_int_equal(index.rows, cli_min(check_ends(&index, dialect, some), max_rows));
    }
    text_index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_what_a_plain_loop_finds)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
