#include "aggregate/report.h"

#include <assert.h>
#include <stdlib.h>

static const char *const kind_names[] = {"count", "sum", "mean", "min", "max"};

measure_kind measure_kind_of(const char *name)
{
    measure_kind kind = MEASURE_COUNT;
    while (strcmp(kind_names[kind], name) != 0)
        kind++;
    return kind;
}

/* A typed key has lost its spelling, so that of its first row is kept. */
static bool is_spelled_by_pick(const text_column *key)
{
    return key->type == TEXT_NUMBER || key->type == TEXT_DATE;
}

/* The sum and the mean of a column share their work. */
static size_t find_or_add_sum(group_shape *shape, const text_column *column)
{
    for (size_t i = 0; i < shape->sum_count; i++) {
        assert(shape->sums[i]);
        if (shape->sums[i]->index == column->index)
            return i;
    }
    shape->sums[shape->sum_count] = column;
    return shape->sum_count++;
}

static faro_status add_heading(report *r, const char *kind, const text_column *column,
                               faro_error *err)
{
    const faro_bytes name = column ? column->name : (faro_bytes){};
    const size_t size = strlen(kind) + 1 + name.size;
    cli_buffer *header = &r->header;
    CLI_TRY(cli_buffer_reserve(header, 3 * size + 3, err));
    uint8_t *out = header->data + header->size, *joined = out + 2 * size + 3;
    uint8_t *end = cli_put(cli_put(joined, kind, strlen(kind)), "_", *kind && column);
    end = cli_put(end, name.data, name.size);
    const uint8_t delimiter = r->shape.job->input.layout.dialect.delimiter;
    out = cli_put(out, &delimiter, header->size > 0);
    out = text_put_field(out, (faro_bytes){joined, (size_t)(end - joined)}, delimiter);
    header->size = (size_t)(out - header->data);
    return FARO_OK;
}

static faro_status make_header(report *r, const job *j, faro_error *err)
{
    for (size_t i = 0; i < j->key_count; i++)
        CLI_TRY(add_heading(r, "", &j->columns[i], err));
    for (size_t i = 0; i < r->count; i++)
        CLI_TRY(add_heading(r, kind_names[r->measures[i].kind], r->measures[i].column, err));
    const char *line_end = j->input.layout.line_end;
    return cli_buffer_append(&r->header, line_end, strlen(line_end), err);
}

faro_status report_plan(report *r, const job *j, cli_list asked, faro_error *err)
{
    group_shape *shape = &r->shape;
    shape->job = j;
    shape->sums = calloc(j->column_count, sizeof(const text_column *));
    shape->picks = calloc(j->column_count, sizeof *shape->picks);
    r->measures = calloc(asked.count + 1, sizeof *r->measures);
    if (!shape->sums || !shape->picks || !r->measures)
        return cli_no_memory(err);
    const text_column *column = j->columns;
    for (; column < j->columns + j->key_count; column++)
        if (is_spelled_by_pick(column))
            shape->picks[shape->pick_count++] = (group_pick){column, GROUP_FIRST};
    for (; r->count < asked.count; r->count++) {
        measure *m = &r->measures[r->count];
        m->kind = measure_kind_of(asked.option_names[r->count]);
        if (m->kind == MEASURE_COUNT)
            continue;
        m->column = column++;
        if (m->kind == MEASURE_SUM || m->kind == MEASURE_MEAN) {
            m->index = find_or_add_sum(shape, m->column);
        } else {
            m->index = shape->pick_count++;
            shape->picks[m->index] =
                (group_pick){m->column, m->kind == MEASURE_MIN ? GROUP_LEAST : GROUP_GREATEST};
        }
    }
    return j->settings->no_header ? FARO_OK : make_header(r, j, err);
}

static uint8_t *put_keys(uint8_t *out, const group_shape *shape, faro_bytes key, faro_bytes state,
                         uint8_t *scratch)
{
    const job *j = shape->job;
    const uint8_t delimiter = j->input.layout.dialect.delimiter;
    size_t picks = 0;
    for (const text_column *column = j->columns; column < j->columns + j->key_count; column++) {
        faro_bytes cell = {.data = scratch};
        key.data = text_get_key(key.data, column, scratch, &cell.size);
        if (is_spelled_by_pick(column))
            cell = group_picked(shape, state, picks++);
        out = text_put_field(out, cell, delimiter);
        *out++ = delimiter;
    }
    return out;
}

static uint8_t *put_measure(uint8_t *out, const group_shape *shape, const measure *m,
                            faro_bytes state)
{
    const uint8_t delimiter = shape->job->input.layout.dialect.delimiter;
    if (m->kind == MEASURE_COUNT)
        return sum_put_count(out, group_rows(state));
    if (m->kind == MEASURE_MIN || m->kind == MEASURE_MAX)
        return text_put_field(out, group_picked(shape, state, m->index), delimiter);
    const sum s = group_sum(state, m->index);
    if (s.count == 0)
        return out;
    sum_digits digits;
    sum_to_digits(&digits, &s, group_limbs(shape, state), (uint32_t)m->index);
    if (m->kind == MEASURE_MEAN)
        sum_digits_divide(&digits, s.count);
    const uint8_t mark = m->column->mark == TEXT_MARK_COMMA ? ',' : '.';
    const bool is_quoted = mark == delimiter && digits.decimals > 0;
    return cli_put(sum_digits_put(cli_put(out, "\"", is_quoted), &digits, mark), "\"", is_quoted);
}

static faro_status write_group(const report *r, faro_bytes key, faro_bytes state, sink *to,
                               faro_error *err)
{
    const job *j = r->shape.job;
    const size_t bound = 2 * (key.size + state.size) + 3 * j->key_count +
                         r->count * (SUM_TEXT_BYTES + 4) + sizeof "\"\"\r\n";
    uint8_t *start;
    CLI_TRY(sink_reserve(to, bound + key.size, &start, err));
    uint8_t *out = put_keys(start, &r->shape, key, state, start + bound);
    for (size_t i = 0; i < r->count; i++) {
        out = put_measure(out, &r->shape, &r->measures[i], state);
        *out++ = j->input.layout.dialect.delimiter;
    }
    /* A row with nothing in it would be taken for a blank line. */
    if (out - start == (ptrdiff_t)(j->key_count + r->count)) {
        memmove(start + 2, start, j->key_count + r->count);
        start[0] = start[1] = '"';
        out += 2;
    }
    const char *line_end = j->input.layout.line_end;
    sink_advance(to, cli_put(out - 1, line_end, line_end[1] ? 2 : 1));
    return FARO_OK;
}

faro_status report_write(const void *context, job_task *task, faro_error *err)
{
    for (faro_batch batch;; task->rows += batch.count) {
        CLI_TRY(job_task_next(task, &batch, err));
        if (batch.count == 0)
            return FARO_OK;
        for (size_t i = 0; i < batch.count; i++)
            CLI_TRY(write_group(context, batch.keys[i], batch.values[i], task->sink, err));
    }
}

void report_free(report *r)
{
    free((void *)r->shape.sums);
    free(r->shape.picks);
    free(r->measures);
    cli_buffer_free(&r->header);
}
