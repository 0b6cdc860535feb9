#include "shuffle/sort/external_sort.h"

static faro_status check_ordering(const faro_ordering *ordering, faro_error *err)
{
    const faro_aggregator *a = ordering->aggregator;
    if (!a)
        return FARO_OK;
    if (!a->merge_combiners || (!a->merge_value && !ordering->values_are_combiners))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "an aggregator needs merge_value and merge_combiners");
    if (a->initial_bytes > FARO_MAX_RECORD_BYTES)
        return faro_error_set(err, FARO_ERR_LIMIT, "initial_bytes is over the limit of %zu",
                              FARO_MAX_RECORD_BYTES);
    return FARO_OK;
}

faro_status faro_external_sort_init(faro_external_sort *s, faro_task *task,
                                    const faro_sorter_options *options, faro_error *err)
{
    FARO_TRY(check_ordering(&options->ordering, err));
    s->task = s->run_writer.task = s->spills.out.task = task;
    s->ordering = options->ordering;
    s->ordering.by_key = faro_ordering_uses_keys(&options->ordering);
    if (s->ordering.aggregator) {
        s->aggregator = *s->ordering.aggregator;
        s->ordering.aggregator = &s->aggregator;
    }
    s->spill_records = options->spill_records ? options->spill_records : UINT64_MAX;
    s->run_writer.kind = options->spill_kind;
    faro_sort_buffer_init(&s->buffer, &s->ordering, &task->budget);
    /* A spill starts when there is no room, so what it needs is set aside from the start. */
    faro_budget_set_overhead(&task->budget, &s->counted_bytes,
                             sizeof *s + task->file_buffer_bytes + 2 * faro_run_piece_bytes(task));
    return FARO_OK;
}

static faro_status next_from_buffer(void *buffer, faro_batch *out, faro_error *)
{
    *out = faro_sort_buffer_next(buffer);
    return FARO_OK;
}

static faro_status next_from_merge(void *merge, faro_batch *out, faro_error *err)
{
    return faro_merge_next(merge, out, err);
}

faro_status faro_external_sort_spill(faro_external_sort *s, faro_error *err)
{
    if (s->buffer.count > 0) {
        faro_task_count_spill(s->task, s->task->budget.record_bytes);
        FARO_TRY(faro_spill_file_begin_run(&s->spills, err));
        FARO_TRY(faro_run_writer_write(&s->run_writer, &s->spills.out, next_from_buffer, &s->buffer,
                                       err));
        FARO_TRY(faro_spill_file_end_run(&s->spills, err));
        size_t last = faro_spill_file_run_count(&s->spills) - 1;
        s->task->metrics.spilled_disk_bytes += faro_spill_file_run(&s->spills, last).size_bytes;
    }
    faro_sort_buffer_free(&s->buffer);
    s->records_since_spill = 0;
    return FARO_OK;
}

faro_status faro_external_sort_add(faro_external_sort *s, faro_batch batch, faro_error *err)
{
    if (s->merge || s->buffer.sorted)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "records were added to a sorter that is being read");
    while (batch.count > 0) {
        FARO_TRY(faro_task_check(s->task, err));
        faro_slice slice;
        FARO_TRY(faro_slice_of(&slice, &batch, s->spill_records - s->records_since_spill,
                               FARO_MAX_PARTITIONS, err));
        size_t offered = slice.records.count;
        faro_status rc = faro_sort_buffer_add(&s->buffer, &slice.records, err);
        size_t added = offered - slice.records.count;
        faro_batch_advance(&batch, added);
        s->records_since_spill += added;
        if (rc == FARO_NEED_MEMORY || (rc == FARO_OK && s->records_since_spill == s->spill_records))
            rc = faro_external_sort_spill(s, err);
        FARO_TRY(rc);
    }
    return FARO_OK;
}

static faro_status merge_runs(void *context, const faro_spill_file *from, size_t first,
                              size_t count, faro_spill_file *to, faro_error *err)
{
    faro_external_sort *s = context;
    faro_merge *merge;
    FARO_TRY(faro_merge_open(&merge, from, first, count, &s->ordering, err));
    faro_status rc = faro_run_writer_write(&s->run_writer, &to->out, next_from_merge, merge, err);
    faro_merge_close(merge);
    return rc;
}

static faro_status start_merge(faro_external_sort *s, faro_error *err)
{
    FARO_TRY(faro_external_sort_spill(s, err));
    size_t fan_in = faro_merge_fan_in(s->task, s->run_writer.largest_record_bytes);
    FARO_TRY(faro_spill_file_reduce(&s->spills, fan_in, merge_runs, s, err));
    faro_run_writer_free(&s->run_writer);
    return faro_merge_open(&s->merge, &s->spills, 0, faro_spill_file_run_count(&s->spills),
                           &s->ordering, err);
}

faro_status faro_external_sort_next(faro_external_sort *s, faro_batch *out, faro_error *err)
{
    FARO_TRY(faro_task_check(s->task, err));
    if (faro_spill_file_run_count(&s->spills) == 0) {
        *out = faro_sort_buffer_next(&s->buffer);
        if (out->count == 0) {
            faro_sort_buffer_clear(&s->buffer);
            s->records_since_spill = 0;
        }
        return FARO_OK;
    }
    if (!s->merge)
        FARO_TRY(start_merge(s, err));
    FARO_TRY(faro_merge_next(s->merge, out, err));
    if (out->count == 0) {
        faro_external_sort_reset(s);
        *out = (faro_batch){};
    }
    return FARO_OK;
}

void faro_external_sort_reset(faro_external_sort *s)
{
    if (!s->task)
        return;
    faro_merge_close(s->merge);
    s->merge = nullptr;
    faro_spill_file_close(&s->spills);
    faro_run_writer_free(&s->run_writer);
    s->run_writer.largest_record_bytes = 0;
    faro_sort_buffer_free(&s->buffer);
    s->records_since_spill = 0;
}
