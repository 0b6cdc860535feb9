/* Reads the stretches in parallel.
 *
 * A stretch that begins inside a file begins at a guess, which is proved when the stretch before it
 * ends exactly there. If that one ends elsewhere, the guess was inside a quoted field: what was
 * made from it is thrown away, errors included, and it is read again from the true place. So the
 * result, and the first error, are always those of reading the input from start to end. */
#include "job/progress.h"
#include "job/rejects.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct map_stage {
    job *job;
    stretch *stretches;
    size_t count;
    _Atomic size_t next;
    _Atomic size_t first_failed; /* Later stretches give up, as their work is likely wasted. */
} map_stage;

typedef struct map_task {
    map_stage *stage;
    stretch *stretch;
    size_t file;
    job_records records;
} map_task;

faro_status job_records_reset(job_records *records, const job_plan *plan, const text_rows *rows,
                              faro_error *err)
{
    faro_bytes last = text_row(rows, rows->count - 1);
    size_t text_bytes = (size_t)(last.data + last.size - text_row(rows, 0).data);
    size_t bytes = plan->copies * (2 * text_bytes + rows->count * (TEXT_KEY_BOUND(0) + 32));
    CLI_TRY(cli_buffer_reserve(&records->arena, bytes, err));
    records->free = records->arena.data;
    records->count = 0;
    return FARO_OK;
}

size_t job_convert_rows(const void *restrict context, const text_rows *restrict rows, size_t first,
                        job_records *out)
{
    size_t row = first;
    for (; row < rows->count && job_put_key(context, rows, row, out); row++)
        out->values[out->count++] = text_row(rows, row);
    return row;
}

static faro_status refuse_row(map_task *t, const text_bad_row *row, faro_error *err)
{
    const text_fault *fault = &row->fault;
    if (t->stage->job->settings->rejects && !fault->is_fatal)
        return rejects_add(t->stretch, t->file, row, err);
    t->stretch->error_line = row->line;
    return faro_error_set(err, FARO_ERR_CORRUPT, "%s; %s%s", fault->reason, fault->remedy,
                          fault->is_fatal ? "" : ", or set such rows aside with --rejects FILE");
}

static faro_status emit(map_task *t, faro_error *err)
{
    job *j = t->stage->job;
    job_records *records = &t->records;
    faro_batch batch = {records->count, records->partitions, records->keys, records->values};
    if (j->ranges && !job_places_late(j))
        job_place(j, records->partitions, records->keys, records->count);
    else if (j->plan.placement != JOB_GIVEN)
        batch.partitions = nullptr;
    if (!j->sorter)
        return spool_add(&t->stretch->records, batch, err);
    if (j->plan.placement != JOB_SORTED)
        batch.keys = nullptr;
    return faro_sorter_add(j->sorter, &batch, err);
}

static faro_status map_rows(map_task *t, const text_rows *rows, faro_error *err)
{
    const job_plan *plan = &t->stage->job->plan;
    CLI_TRY(job_records_reset(&t->records, plan, rows, err));
    t->stretch->rows += rows->count;
    for (size_t row = 0; (row = plan->convert(plan->context, rows, row, &t->records)) < rows->count;
         row++) {
        const text_bad_row bad = {rows->lines[row], text_row(rows, row), t->records.fault};
        CLI_TRY(refuse_row(t, &bad, err));
        t->stretch->rows--;
    }
    return emit(t, err);
}

static faro_status map_reader(map_task *t, text_reader *r, faro_error *err)
{
    map_stage *stage = t->stage;
    const bool is_seekable = text_file_is_seekable(r->file);
    uint64_t shown = is_seekable ? text_reader_offset(r) : 0;
    do {
        if (stage->first_failed < (size_t)(t->stretch - stage->stretches))
            return faro_error_set(err, FARO_ERR_CANCELLED, "cancelled");
        CLI_TRY(text_reader_next(r, err));
        if (r->rows.count > 0)
            CLI_TRY(map_rows(t, &r->rows, err));
        if (r->has_bad_row)
            CLI_TRY(refuse_row(t, &r->bad_row, err));
        uint64_t offset = is_seekable ? text_reader_offset(r) : text_source_offset(r->source);
        progress_add(offset - shown);
        shown = offset;
    } while (!text_reader_gave_nothing(r));
    return FARO_OK;
}

static faro_status map_file(map_task *t, text_reader *r, faro_error *err)
{
    stretch *s = t->stretch;
    job *j = t->stage->job;
    const uint64_t start = t->file == s->start.file ? s->start.offset : 0;
    if (start > 0) {
        text_reader_seek(r, start);
    } else {
        j->input.files[t->file].title_lines = r->layout.title_lines;
        j->input.files[t->file].title = r->layout.title;
    }
    if (t->file == s->stop.file)
        r->stop_offset = s->stop.offset;
    if (j->threads > t->stage->count && !r->ended)
        text_source_read_ahead(r->source);
    CLI_TRY(map_reader(t, r, err));
    s->bare_rows += r->bare_rows;
    s->bytes += text_reader_offset(r) - start;
    if (t->file == s->stop.file) {
        s->end.offset = text_reader_offset(r);
        s->lines = r->line;
    }
    return FARO_OK;
}

static faro_status map_stretch(map_task *t, faro_error *err)
{
    stretch *s = t->stretch;
    const size_t end_file = s->stop.file + (s->stop.offset > 0);
    for (t->file = s->start.file; t->file < end_file; t->file++) {
        text_reader *r;
        s->end.file = t->file;
        faro_status rc = input_take_reader(&t->stage->job->input, t->file, &r, err);
        if (rc == FARO_OK)
            rc = map_file(t, r, err);
        text_reader_close(r);
        CLI_TRY(rc);
    }
    s->end.file = s->stop.file;
    CLI_TRY(spool_flush(&s->rejects, err));
    return spool_flush(&s->records, err);
}

static void reset_stretch(stretch *s, job *j, stretch_place start)
{
    spool_discard(&s->records);
    spool_discard(&s->rejects);
    *s = (stretch){.start = start,
                   .stop = s->stop,
                   .records = {j, job_places_late(j) ? JOB_UNPLACED_SHUFFLE : JOB_MAIN_SHUFFLE},
                   .rejects = {j, JOB_REJECTS_SHUFFLE}};
}

static void map_stretches(void *context, size_t thread)
{
    map_stage *stage = context;
    map_task t;
    t.stage = stage;
    t.records.arena = (cli_buffer){};
    for (size_t i; (i = stage->next++) < stage->count && i < stage->first_failed;) {
        stretch *s = t.stretch = &stage->stretches[i];
        if (s->is_done)
            continue;
        reset_stretch(s, stage->job, s->start);
        s->records.workspace = &stage->job->workspaces[thread];
        faro_status rc = map_stretch(&t, &s->error);
        s->error.status = rc;
        s->is_done = rc != FARO_ERR_CANCELLED;
        if (rc != FARO_OK) {
            spool_discard(&s->records);
            spool_discard(&s->rejects);
        }
        for (size_t seen = stage->first_failed; rc != FARO_OK && i < seen;)
            atomic_compare_exchange_weak(&stage->first_failed, &seen, i);
    }
    cli_buffer_free(&t.records.arena);
}

static faro_status report(const job *j, const stretch *s, faro_error *err)
{
    if (s->error_line == 0) {
        *err = s->error;
        return err->status;
    }
    return faro_error_set(err, s->error.status, "%s, line %" PRIu64 ": %s",
                          j->input.files[s->end.file].file.name,
                          stretch_line(s, s->end.file, s->error_line), s->error.message);
}

/* Moves `proved` past the stretches that are done and began where they should. */
static faro_status prove(map_stage *stage, size_t *proved, faro_error *err)
{
    for (; *proved < stage->count; ++*proved) {
        stretch *s = &stage->stretches[*proved];
        const stretch *before = *proved > 0 ? s - 1 : nullptr;
        if (before && before->end.offset != s->start.offset)
            reset_stretch(s, stage->job, before->end);
        if (!s->is_done)
            break;
        if (before && s->start.offset > 0)
            s->lines_before = stretch_line(before, s->start.file, before->lines);
        if (s->error.status != FARO_OK)
            return report(stage->job, s, err);
    }
    return FARO_OK;
}

static faro_status collect(map_stage *stage, faro_error *err)
{
    job *j = stage->job;
    for (size_t i = 0; i < stage->count; i++) {
        stretch *s = &stage->stretches[i];
        j->totals.rows += s->rows;
        j->totals.bare_rows += s->bare_rows;
        j->totals.rejected_rows += s->rejected_rows;
        j->totals.input_bytes += s->bytes;
        CLI_TRY(spool_hand_over(&s->records, &j->maps, err));
    }
    return j->settings->rejects ? rejects_write(j, stage->stretches, stage->count, err) : FARO_OK;
}

faro_status job_map(job *j, faro_error *err)
{
    map_stage stage = {.job = j};
    faro_status rc = stretch_plan(&stage.stretches, &stage.count, j, err);
    progress_begin("reading", j->input.has_pipe ? 0 : j->input.file_bytes);
    for (size_t proved = 0; rc == FARO_OK && proved < stage.count;) {
        stage.next = proved;
        stage.first_failed = SIZE_MAX;
        job_parallel(cli_min(j->threads, stage.count - proved), map_stretches, &stage);
        rc = prove(&stage, &proved, err);
    }
    if (rc == FARO_OK)
        rc = collect(&stage, err);
    for (size_t i = 0; i < stage.count; i++)
        reset_stretch(&stage.stretches[i], j, (stretch_place){});
    free(stage.stretches);
    return rc;
}
