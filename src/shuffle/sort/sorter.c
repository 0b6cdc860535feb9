/* The external sorter on its own, with a budget to itself. */
#include <faro/sorter.h>

#include "shuffle/sort/external_sort.h"

#include <stdlib.h>

struct faro_sorter {
    faro_task task;
    faro_external_sort sort;
};

faro_status faro_sorter_open(faro_sorter **out, faro_disk *disk, const faro_sorter_options *options,
                             faro_error *err)
{
    *out = nullptr;
    if (!disk)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "a sorter needs a disk block manager to spill to");
    faro_sorter *s = calloc(1, sizeof *s);
    if (!s)
        return faro_error_no_memory(err, sizeof *s);
    faro_task_init(&s->task, disk, options->memory_bytes, options->workspace);
    faro_status rc = faro_external_sort_init(&s->sort, &s->task, options, err);
    if (rc != FARO_OK)
        faro_sorter_close(s);
    else
        *out = s;
    return rc;
}

faro_status faro_sorter_add(faro_sorter *s, const faro_batch *batch, faro_error *err)
{
    return faro_external_sort_add(&s->sort, *batch, err);
}

faro_status faro_sorter_next(faro_sorter *s, faro_batch *out, faro_error *err)
{
    return faro_external_sort_next(&s->sort, out, err);
}

void faro_sorter_cancel(faro_sorter *s)
{
    s->task.cancelled = true;
}

faro_spill_metrics faro_sorter_metrics(const faro_sorter *s)
{
    return faro_task_metrics(&s->task);
}

void faro_sorter_close(faro_sorter *s)
{
    if (!s)
        return;
    faro_external_sort_reset(&s->sort);
    faro_task_free(&s->task);
    free(s);
}
