/* The sort writer. With an ordering, the external sorter does all the work, and its output is
 * encoded once, into the data file. Without one, a bufferful needs sorting by partition only and is
 * never merged with another, so it is encoded when it spills and later spliced as it is: what
 * Spark's UnsafeShuffleWriter does. */
#include "shuffle/sort/external_sort.h"
#include "shuffle/write/strategy.h"

#include <stdlib.h>

typedef struct sort_writer {
    faro_write_context *context;
    faro_external_sort sort;
    faro_packer packer;
    faro_batch next; /* Sorted, but not yet in the data file. */
    bool draining;
    bool exhausted;
    size_t counted_bytes;
} sort_writer;

static faro_status put_piece(void *self, const faro_piece *piece, faro_error *err)
{
    sort_writer *w = self;
    return w->draining ? faro_data_file_put_piece(&w->context->data, piece, err)
                       : faro_write_context_spill_piece(w->context, piece, err);
}

static faro_status sort_spill(void *self, faro_error *err)
{
    sort_writer *w = self;
    faro_sort_buffer *buffer = &w->sort.buffer;
    if (w->sort.ordering.by_key)
        return faro_external_sort_spill(&w->sort, err);
    if (buffer->count > 0)
        faro_task_count_spill(&w->context->task, buffer->budget->record_bytes);
    for (faro_batch batch; (batch = faro_sort_buffer_next(buffer)).count > 0;)
        FARO_TRY(faro_packer_add(&w->packer, &batch, err));
    faro_sort_buffer_free(buffer);
    return faro_packer_flush(&w->packer, err);
}

/* A slice ends with its first large record. One that would take much of the budget is not worth
 * copying: after a spill, which keeps the order, it streams straight to a segment. */
static faro_status add_unordered(sort_writer *w, faro_batch slice, faro_error *err)
{
    faro_batch last = slice;
    faro_batch_advance(&last, slice.count - 1);
    size_t allowance = faro_budget_allowance(&w->context->task.budget);
    bool streams = last.keys->size + last.values->size > allowance / 2;
    for (slice.count -= streams; slice.count > 0;) {
        faro_status rc = faro_sort_buffer_add(&w->sort.buffer, &slice, err);
        FARO_TRY(rc == FARO_NEED_MEMORY ? sort_spill(w, err) : rc);
    }
    if (!streams)
        return FARO_OK;
    FARO_TRY(sort_spill(w, err));
    FARO_TRY(faro_packer_add(&w->packer, &last, err));
    return faro_packer_flush(&w->packer, err);
}

static faro_status sort_add(void *self, const faro_batch *slice, faro_error *err)
{
    sort_writer *w = self;
    return w->sort.ordering.by_key ? faro_external_sort_add(&w->sort, *slice, err)
                                   : add_unordered(w, *slice, err);
}

static faro_status sort_drain(void *self, faro_error *err)
{
    sort_writer *w = self;
    faro_write_context *c = w->context;
    if (!w->draining && faro_segments_need_room(&c->segments))
        FARO_TRY(sort_spill(w, err));
    w->draining = true;
    for (;;) {
        if (w->next.count == 0 && !w->exhausted) {
            FARO_TRY(faro_external_sort_next(&w->sort, &w->next, err));
            w->exhausted = w->next.count == 0;
        }
        /* A block's spilled segments are older than its records in memory, so they go first. */
        uint32_t partition = w->exhausted ? FARO_MAX_PARTITIONS : w->next.partitions[0];
        if (partition != w->packer.partition)
            FARO_TRY(faro_packer_flush(&w->packer, err));
        FARO_TRY(faro_segments_splice(&c->segments, partition, &c->data, err));
        if (w->exhausted)
            return FARO_OK;
        FARO_TRY(faro_packer_add(&w->packer, &w->next, err));
        w->next.count = 0;
        FARO_TRY(faro_data_file_pace(&c->data));
    }
}

static faro_status sort_open(void **out, faro_write_context *context, faro_error *err)
{
    faro_task *task = &context->task;
    sort_writer *w = *out = calloc(1, sizeof *w);
    if (!w)
        return faro_error_no_memory(err, sizeof *w);
    w->context = context;
    w->packer = (faro_packer){.layout = context->layout,
                              .piece_bytes = task->piece_bytes,
                              .sink = put_piece,
                              .context = w};
    faro_budget_set_overhead(&task->budget, &w->counted_bytes, task->piece_bytes);
    const faro_sorter_options options = {.ordering = context->options.ordering,
                                         .spill_kind = context->options.record_kind};
    return faro_external_sort_init(&w->sort, task, &options, err);
}

static void sort_close(void *self)
{
    sort_writer *w = self;
    faro_external_sort_reset(&w->sort);
    faro_packer_free(&w->packer);
    free(w);
}

const faro_write_strategy faro_sort_strategy = {sort_open, sort_add, sort_spill, sort_drain,
                                                sort_close};
