/* Gathers from the input's first rows the evidence by which text/infer.h decides types. */
#include "job/input.h"

#include "text/infer.h"

#include <stdlib.h>

/* Types are inferred from this many rows, and from more only while they leave a question open. */
constexpr uint64_t SAMPLE_ROWS = 1000;

typedef struct survey {
    const text_column *columns;
    size_t count;
    uint64_t rows;
    text_evidence table;
    text_evidence *evidence; /* For each column. */
} survey;

/* Only a file whose delimiter is not a comma may have decimal commas all over it. */
static void survey_table(survey *s, const text_rows *rows, size_t row)
{
    const text_column any = {.role = TEXT_SUMMED};
    for (size_t i = 0; rows->format.dialect.delimiter != ',' && i < rows->format.columns; i++)
        text_evidence_add(&s->table, &any, text_cell(rows, row, i));
}

static bool is_lacking(const survey *s, size_t column, uint8_t delimiter)
{
    return text_evidence_is_lacking(&s->evidence[column], &s->table, &s->columns[column],
                                    delimiter);
}

/* Each column sees the same cells however the rows are batched, so a pipe reads as a file does. */
static faro_status survey_rows(void *context, const text_rows *rows, bool *more, faro_error *)
{
    survey *s = context;
    const uint8_t delimiter = rows->format.dialect.delimiter;
    for (size_t row = 0; row < rows->count && *more; row++) {
        bool in_sample = s->rows++ < SAMPLE_ROWS;
        if (s->rows <= SAMPLE_ROWS / 10)
            survey_table(s, rows, row);
        *more = in_sample;
        for (size_t i = 0; i < s->count; i++) {
            if (!in_sample && !is_lacking(s, i, delimiter))
                continue;
            text_evidence_add(&s->evidence[i], &s->columns[i],
                              text_cell(rows, row, s->columns[i].index));
            *more = true;
        }
    }
    return FARO_OK;
}

faro_status input_infer(input *in, text_column *columns, size_t column_count, faro_error *err)
{
    survey s = {columns, column_count, .evidence = calloc(column_count, sizeof *s.evidence)};
    if (!s.evidence)
        return cli_no_memory(err);
    faro_status rc = input_peek(in, survey_rows, &s, err);
    for (size_t i = 0; i < column_count; i++)
        text_evidence_decide(&s.evidence[i], &s.table, &columns[i], in->layout.dialect.delimiter);
    free(s.evidence);
    return rc;
}
