/* The sort writer. With an ordering, the external sorter does all the work, and its output is
 * encoded once, into the data file. Without one, a bufferful needs sorting by partition only, so it
 * is encoded when it spills and later spliced as it is: what Spark's UnsafeShuffleWriter does.
 *
 * Columns of a few rows hardly shrink, though. So a bufferful with too few for each partition is
 * set aside as a plain run, and several are merged and encoded together. */
#include "shuffle/sort/external_sort.h"
#include "shuffle/write/strategy.h"

#include <stdlib.h>

/* Runs are gathered until the mean partition has this many rows or bytes. */
constexpr uint64_t AMPLE_ROWS = 32;
constexpr uint64_t AMPLE_BYTES = 16 << 10;

/* This bounds the disk that plain runs take, as a multiple of the budget. */
constexpr size_t MAX_PLAIN_RUNS = 8;

typedef struct sort_writer {
    faro_write_context *context;
    faro_external_sort sort;
    faro_packer packer;
    faro_batch next;        /* Sorted, but not yet in the data file. */
    uint64_t gathered_rows; /* In plain runs. */
    uint64_t gathered_bytes;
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

/* Moves the plain runs and the buffer to segments. */
static faro_status spill_encoded(sort_writer *w, faro_error *err)
{
    faro_sort_buffer *buffer = &w->sort.buffer;
    if (buffer->count > 0 && w->gathered_rows == 0) /* A merge counts its own spill. */
        faro_task_count_spill(&w->context->task, buffer->budget->record_bytes);
    w->gathered_rows = w->gathered_bytes = 0;
    for (faro_batch batch;;) {
        FARO_TRY(faro_external_sort_next(&w->sort, &batch, err));
        if (batch.count == 0)
            break;
        FARO_TRY(faro_packer_add(&w->packer, &batch, err));
    }
    faro_sort_buffer_free(buffer);
    return faro_packer_flush(&w->packer, err);
}

static bool should_gather(const sort_writer *w)
{
    const faro_writer_options *o = &w->context->options;
    const faro_sort_buffer *buffer = &w->sort.buffer;
    return o->format == FARO_FORMAT_FRAMES && o->record_kind == FARO_RECORDS_ROWS &&
           w->gathered_rows + buffer->count < AMPLE_ROWS * o->partitions &&
           w->gathered_bytes + buffer->records_bytes < AMPLE_BYTES * o->partitions &&
           faro_spill_file_run_count(&w->sort.spills) + 1 < MAX_PLAIN_RUNS;
}

static faro_status sort_spill(void *self, faro_error *err)
{
    sort_writer *w = self;
    if (!w->sort.ordering.by_key && !should_gather(w))
        return spill_encoded(w, err);
    w->gathered_rows += w->sort.buffer.count;
    w->gathered_bytes += w->sort.buffer.records_bytes;
    return faro_external_sort_spill(&w->sort, err);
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
    FARO_TRY(spill_encoded(w, err));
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
        FARO_TRY(spill_encoded(w, err));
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
    const faro_writer_options *o = &context->options;
    const faro_sorter_options options = {
        .ordering = o->ordering,
        .spill_kind = faro_ordering_uses_keys(&o->ordering) ? o->record_kind : FARO_RECORDS_STORED};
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
