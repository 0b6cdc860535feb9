/* A tournament over the runs' first records. Node 1 is the root and node n has children 2n and
 * 2n + 1; the leaves are the runs in spill order, padded to a power of two. Each node holds the run
 * that wins below it. The left side wins ties, so equal keys leave in the order that they came.
 *
 * Records are handed out where they were decoded. So a run that has used up its batch cannot read
 * on until the caller is done with ours: it steps out of the tournament, our batch ends, and it
 * comes back at the next call. When combining, the other runs' records with the same key still
 * join the batch first. A run holds a key only once, so none is missed. */
#include "shuffle/sort/merge.h"

#include "shuffle/record_source.h"
#include "shuffle/sort/combiner.h"
#include "shuffle/sort/entry_sort.h"
#include "shuffle/sort/run_writer.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr size_t MAX_FAN_IN = 1024;
constexpr uint64_t OUT_OF_PLAY = UINT64_MAX;

/* What is compared for a run, kept apart from its buffers so that the tournament stays in cache. */
typedef struct contender {
    uint64_t partition; /* Or OUT_OF_PLAY. */
    uint64_t prefix;
    faro_bytes key;
} contender;

typedef struct run_reader {
    faro_record_source source;
    faro_batch batch; /* What is left of it. */
    size_t counted_bytes;
} run_reader;

struct faro_merge {
    faro_task *task;
    const faro_ordering *ordering;
    const faro_file *file;
    size_t run_count;
    size_t leaves;
    run_reader *runs;
    contender contenders[MAX_FAN_IN];
    uint16_t winners[2 * MAX_FAN_IN];
    uint16_t waiting[MAX_FAN_IN]; /* Runs that must read on. */
    size_t waiting_count;

    faro_combiner_heap heap;
    faro_combiner combiners[FARO_SLICE_RECORDS];
    uint16_t combined[FARO_SLICE_RECORDS]; /* For each combiner in use, its place in the batch. */
    size_t combined_count;
    faro_fold_queue queue;
    faro_batch_arrays arrays;
};

size_t faro_merge_fan_in(const faro_task *task, size_t largest_record_bytes)
{
    size_t run_bytes =
        sizeof(run_reader) + 3 * faro_run_piece_bytes(task) + 2 * largest_record_bytes;
    return faro_clamp(faro_budget_room(&task->budget) / run_bytes, 2, MAX_FAN_IN);
}

static inline int compare(const faro_merge *m, const contender *a, const contender *b)
{
    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    if (a->partition == OUT_OF_PLAY || !m->ordering->by_key)
        return 0;
    if (!m->ordering->compare) {
        if (a->prefix != b->prefix)
            return a->prefix < b->prefix ? -1 : 1;
        if (!faro_prefix_is_cut(a->prefix))
            return 0;
    }
    return faro_keys_compare(m->ordering, a->key, b->key);
}

/* Enters a run's first record, or takes the run out, and replays its matches up to the root. */
static void replay(faro_merge *m, size_t run)
{
    const faro_batch *batch = &m->runs[run].batch;
    m->contenders[run] =
        batch->count ? (contender){*batch->partitions, faro_key_prefix(*batch->keys), *batch->keys}
                     : (contender){.partition = OUT_OF_PLAY};
    for (size_t node = (m->leaves + run) / 2; node > 0; node /= 2) {
        uint16_t left = m->winners[2 * node];
        uint16_t right = m->winners[2 * node + 1];
        m->winners[node] =
            compare(m, &m->contenders[right], &m->contenders[left]) < 0 ? right : left;
    }
}

static faro_status read_on(faro_merge *m, size_t index, faro_error *err)
{
    run_reader *run = &m->runs[index];
    faro_status rc = faro_record_source_next(&run->source, &run->batch, err);
    if (rc != FARO_OK)
        return faro_error_prefix(err, rc, "spill %s, before offset %" PRIu64, m->file->path,
                                 run->source.unread.offset);
    size_t bytes = faro_record_source_memory_bytes(&run->source);
    faro_budget_take(&m->task->budget, bytes - run->counted_bytes);
    run->counted_bytes = bytes;
    replay(m, index);
    return FARO_OK;
}

static faro_status open_runs(faro_merge *m, const faro_spill_file *file, size_t first,
                             faro_error *err)
{
    for (size_t i = 0; i < m->run_count; i++) {
        faro_record_source *source = &m->runs[i].source;
        source->layout = FARO_RUN_LAYOUT;
        source->algorithm = FARO_CHECKSUM_NONE;
        source->piece_bytes = faro_run_piece_bytes(m->task);
        FARO_TRY(faro_block_decoder_open_frames(&source->decoder, err));
        faro_run run = faro_spill_file_run(file, first + i);
        faro_record_source_begin(source, &(faro_block_extent){.id = faro_run_id(run.offset),
                                                              .file = m->file,
                                                              .offset = run.offset,
                                                              .size_bytes = run.size_bytes});
        m->waiting[m->waiting_count++] = (uint16_t)i;
    }
    return FARO_OK;
}

faro_status faro_merge_open(faro_merge **out, const faro_spill_file *file, size_t first,
                            size_t count, const faro_ordering *ordering, faro_error *err)
{
    faro_merge *m = calloc(1, sizeof *m);
    run_reader *runs = calloc(count, sizeof *runs);
    if (!m || !runs) {
        free(m);
        free(runs);
        return faro_error_no_memory(err, sizeof *m + count * sizeof *runs);
    }
    m->task = file->out.task;
    m->ordering = ordering;
    m->file = &file->out.temp.file;
    m->runs = runs;
    m->run_count = count;
    m->heap.budget = &m->task->budget;
    for (m->leaves = 1; m->leaves < count;)
        m->leaves *= 2;
    for (size_t leaf = 0; leaf < m->leaves; leaf++) {
        m->contenders[leaf].partition = OUT_OF_PLAY;
        m->winners[m->leaves + leaf] = (uint16_t)leaf;
    }
    for (size_t node = m->leaves - 1; node > 0; node--)
        m->winners[node] = m->winners[2 * node];

    faro_status rc = open_runs(m, file, first, err);
    if (rc != FARO_OK)
        faro_merge_close(m);
    else
        *out = m;
    return rc;
}

/* Takes the winner's record out of the tournament and returns its value. */
static faro_bytes pop(faro_merge *m)
{
    uint16_t run = m->winners[1];
    faro_batch *batch = &m->runs[run].batch;
    faro_bytes value = *batch->values;
    faro_batch_advance(batch, 1);
    if (batch->count == 0)
        m->waiting[m->waiting_count++] = run;
    replay(m, run);
    return value;
}

static faro_status run_queue(faro_merge *m, faro_error *err)
{
    const faro_aggregator *a = m->ordering->aggregator;
    return faro_fold_queue_run(&m->queue, a->merge_combiners, a->context, &m->heap, err);
}

/* Queues the other runs' states for the key at `place`, to be folded into a copy of its first. */
static faro_status combine_equals(faro_merge *m, const contender *first, size_t place,
                                  faro_error *err)
{
    if (compare(m, first, &m->contenders[m->winners[1]]) != 0)
        return FARO_OK;
    faro_combiner *combiner = &m->combiners[m->combined_count];
    m->combined[m->combined_count++] = (uint16_t)place;
    faro_bytes state = m->arrays.values[place];
    /* At least a word, so that the state is never a null pointer. */
    FARO_TRY(faro_combiner_resize(&(faro_fold){.heap = &m->heap}, combiner, faro_max(state.size, 8),
                                  err));
    combiner->size_bytes = (uint32_t)state.size;
    faro_put_bytes(combiner->state, state);
    do {
        if (m->queue.count == FARO_SLICE_RECORDS)
            FARO_TRY(run_queue(m, err));
        faro_fold_queue_push(&m->queue, combiner, pop(m));
    } while (compare(m, first, &m->contenders[m->winners[1]]) == 0);
    return FARO_OK;
}

static void free_combiners(faro_merge *m)
{
    for (size_t i = 0; i < FARO_SLICE_RECORDS; i++)
        faro_combiner_free(&m->heap, &m->combiners[i]);
}

faro_status faro_merge_next(faro_merge *m, faro_batch *out, faro_error *err)
{
    while (m->waiting_count > 0)
        FARO_TRY(read_on(m, m->waiting[--m->waiting_count], err));
    if (m->heap.bytes > m->task->piece_bytes)
        free_combiners(m);
    m->combined_count = 0;

    const uint64_t partition = m->contenders[m->winners[1]].partition;
    size_t count = 0;
    for (; partition != OUT_OF_PLAY && count < FARO_SLICE_RECORDS && m->waiting_count == 0;
         count++) {
        const contender winner = m->contenders[m->winners[1]];
        if (winner.partition != partition)
            break;
        m->arrays.partitions[count] = (uint32_t)partition;
        m->arrays.keys[count] = winner.key;
        m->arrays.values[count] = pop(m);
        if (m->ordering->aggregator)
            FARO_TRY(combine_equals(m, &winner, count, err));
    }
    if (m->combined_count > 0)
        FARO_TRY(run_queue(m, err));
    for (size_t i = 0; i < m->combined_count; i++)
        m->arrays.values[m->combined[i]] =
            (faro_bytes){m->combiners[i].state, m->combiners[i].size_bytes};
    *out = faro_batch_over(&m->arrays, count);
    return FARO_OK;
}

void faro_merge_close(faro_merge *m)
{
    if (!m)
        return;
    free_combiners(m);
    for (size_t i = 0; i < m->run_count; i++) {
        faro_record_source_close(&m->runs[i].source);
        faro_budget_give_back(&m->task->budget, m->runs[i].counted_bytes);
    }
    free(m->runs);
    free(m);
}
