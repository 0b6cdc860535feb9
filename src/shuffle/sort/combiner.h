/* The memory of combiners, and calls to an aggregator gathered into batches.
 *
 * A combiner starts with its state right behind it, in its owner's memory. One that outgrows that
 * moves to the C heap, and its owner must then free it. */
#pragma once

#include "base/budget.h"
#include "shuffle/batch.h"

#include <faro/sorter.h>

typedef struct faro_combiner_heap {
    faro_budget *budget;
    size_t bytes;
} faro_combiner_heap;

/* Growth cannot be refused in the middle of a fold, so its owner keeps this much of the budget
 * free: what one more growth of every combiner on the heap would take. */
static inline size_t faro_combiner_heap_margin(const faro_combiner_heap *heap)
{
    return heap->bytes / 2;
}

/* Leaves the combiner zeroed, which is an empty one. */
void faro_combiner_free(faro_combiner_heap *heap, faro_combiner *combiner);

/* Inputs that are waiting to be folded into their combiners. */
typedef struct faro_fold_queue {
    size_t count;
    faro_combiner *combiners[FARO_SLICE_RECORDS];
    faro_bytes inputs[FARO_SLICE_RECORDS];
} faro_fold_queue;

static inline void faro_fold_queue_push(faro_fold_queue *q, faro_combiner *combiner,
                                        faro_bytes input)
{
    q->combiners[q->count] = combiner;
    q->inputs[q->count++] = input;
}

/* Empties the queue through one of the aggregator's functions. */
[[nodiscard]] faro_status faro_fold_queue_run(faro_fold_queue *q, faro_fold_fn *fold, void *context,
                                              faro_combiner_heap *heap, faro_error *err);
