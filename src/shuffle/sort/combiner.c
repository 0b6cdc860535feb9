#include "shuffle/sort/combiner.h"

#include <stdlib.h>

/* What malloc keeps beside each allocation. */
constexpr size_t MALLOC_OVERHEAD_BYTES = 16;

static bool is_on_heap(const faro_combiner *combiner)
{
    return combiner->state && combiner->state != combiner + 1;
}

static size_t heap_bytes(const faro_combiner *combiner)
{
    return is_on_heap(combiner) ? combiner->capacity_bytes + MALLOC_OVERHEAD_BYTES : 0;
}

static faro_status grow(faro_combiner_heap *heap, faro_combiner *combiner, size_t size_bytes,
                        faro_error *err)
{
    if (size_bytes > FARO_MAX_RECORD_BYTES)
        return faro_error_set(err, FARO_ERR_LIMIT,
                              "a combiner of %zu bytes is over the limit of %zu", size_bytes,
                              FARO_MAX_RECORD_BYTES);
    size_t capacity = faro_max(size_bytes, (size_t)combiner->capacity_bytes * 3 / 2);
    size_t before = heap_bytes(combiner);
    void *state = realloc(before ? combiner->state : nullptr, capacity);
    if (!state)
        return faro_error_no_memory(err, capacity);
    if (!before && combiner->size_bytes)
        memcpy(state, combiner->state, combiner->size_bytes);
    combiner->state = state;
    combiner->capacity_bytes = (uint32_t)capacity;

    size_t added = heap_bytes(combiner) - before;
    heap->bytes += added;
    faro_budget_take(heap->budget, added);
    return FARO_OK;
}

faro_status faro_combiner_resize(const faro_fold *fold, faro_combiner *combiner, size_t size_bytes,
                                 faro_error *err)
{
    if (size_bytes > combiner->capacity_bytes)
        FARO_TRY(grow(fold->heap, combiner, size_bytes, err));
    if (size_bytes > combiner->size_bytes)
        memset((uint8_t *)combiner->state + combiner->size_bytes, 0,
               size_bytes - combiner->size_bytes);
    combiner->size_bytes = (uint32_t)size_bytes;
    return FARO_OK;
}

void faro_combiner_free(faro_combiner_heap *heap, faro_combiner *combiner)
{
    size_t bytes = heap_bytes(combiner);
    if (bytes)
        free(combiner->state);
    heap->bytes -= bytes;
    faro_budget_give_back(heap->budget, bytes);
    *combiner = (faro_combiner){};
}

faro_status faro_fold_queue_run(faro_fold_queue *q, faro_fold_fn *fold, void *context,
                                faro_combiner_heap *heap, faro_error *err)
{
    const faro_fold work = {q->count, q->combiners, q->inputs, heap};
    q->count = 0;
    return work.count ? fold(context, &work, err) : FARO_OK;
}
