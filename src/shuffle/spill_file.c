#include "shuffle/spill_file.h"

faro_status faro_spill_file_begin_run(faro_spill_file *f, faro_error *err)
{
    if (faro_appender_is_open(&f->out))
        return FARO_OK;
    return faro_temp_file_create(&f->out.temp, f->out.task->disk, FARO_TEMP_SHUFFLE, err);
}

faro_status faro_spill_file_end_run(faro_spill_file *f, faro_error *err)
{
    size_t count = faro_spill_file_run_count(f);
    faro_run last = count ? faro_spill_file_run(f, count - 1) : (faro_run){};
    faro_run run = {.offset = last.offset + last.size_bytes};
    run.size_bytes = faro_appender_size(&f->out) - run.offset;
    FARO_TRY(faro_buffer_append(&f->run_list, &run, sizeof run, err));

    faro_budget_set_overhead(&f->out.task->budget, &f->counted_bytes, f->run_list.capacity);
    return FARO_OK;
}

static faro_status merge_pass(const faro_spill_file *from, faro_spill_file *to, size_t fan_in,
                              faro_run_merger *merge, void *context, faro_error *err)
{
    size_t runs = faro_spill_file_run_count(from);
    for (size_t first = 0; first < runs; first += fan_in) {
        FARO_TRY(faro_spill_file_begin_run(to, err));
        FARO_TRY(merge(context, from, first, faro_min(fan_in, runs - first), to, err));
        FARO_TRY(faro_spill_file_end_run(to, err));
    }
    return faro_appender_finish(&to->out, err);
}

faro_status faro_spill_file_reduce(faro_spill_file *f, size_t fan_in, faro_run_merger *merge,
                                   void *context, faro_error *err)
{
    faro_status rc = faro_appender_finish(&f->out, err);
    while (rc == FARO_OK && faro_spill_file_run_count(f) > fan_in) {
        faro_spill_file merged = {.out.task = f->out.task};
        rc = merge_pass(f, &merged, fan_in, merge, context, err);
        faro_spill_file_close(f);
        *f = merged;
    }
    return rc;
}

void faro_spill_file_close(faro_spill_file *f)
{
    faro_appender_close(&f->out);
    faro_buffer_free(&f->run_list);
    if (f->counted_bytes)
        faro_budget_set_overhead(&f->out.task->budget, &f->counted_bytes, 0);
}
