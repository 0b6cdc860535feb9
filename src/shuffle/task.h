/* What all the parts of one writer, sorter or reader share. */
#pragma once

#include "base/budget.h"
#include "base/status.h"

#include <faro/sorter.h>

#include <stdatomic.h>

constexpr size_t FARO_DEFAULT_MEMORY_BYTES = 64 << 20;

/* Beyond this, more memory saves nothing, and references to records would outgrow 32 bits. */
constexpr size_t FARO_MAX_MEMORY_BYTES = (size_t)16 << 30;

typedef struct faro_task {
    faro_disk *disk;
    faro_budget budget;
    faro_workspace own_workspace; /* Used if the host lends none. */
    faro_spill_metrics metrics;
    size_t file_buffer_bytes;
    size_t piece_bytes;    /* How much of a block's stream is encoded at a time. */
    atomic_bool cancelled; /* Set by any thread. */
} faro_task;

/* Buffers are sized to stay in the L2 cache, and smaller where the budget is. */
static inline void faro_task_init(faro_task *t, faro_disk *disk, size_t memory_bytes,
                                  faro_workspace *workspace)
{
    size_t bytes = faro_clamp(memory_bytes ? memory_bytes : FARO_DEFAULT_MEMORY_BYTES,
                              FARO_MIN_MEMORY_BYTES, FARO_MAX_MEMORY_BYTES);
    t->disk = disk;
    t->budget = faro_budget_of(bytes, workspace ? workspace : &t->own_workspace);
    t->budget.workspace_is_lent = workspace != nullptr;
    t->file_buffer_bytes = faro_min(bytes / 16, 256 << 10);
    t->piece_bytes = faro_min(bytes / 32, 128 << 10);
}

/* Call last, when the task's regions have been freed. */
static inline void faro_task_free(faro_task *t)
{
    faro_workspace_free(&t->own_workspace);
}

[[nodiscard]] static inline faro_status faro_task_check(const faro_task *t, faro_error *err)
{
    if (atomic_load_explicit(&t->cancelled, memory_order_relaxed))
        return faro_error_set(err, FARO_ERR_CANCELLED, "cancelled");
    return FARO_OK;
}

static inline bool faro_ordering_uses_keys(const faro_ordering *ordering)
{
    return ordering->by_key || ordering->compare || ordering->aggregator;
}

static inline void faro_task_count_spill(faro_task *t, size_t memory_bytes)
{
    t->metrics.spills++;
    t->metrics.spilled_memory_bytes += memory_bytes;
}

static inline faro_spill_metrics faro_task_metrics(const faro_task *t)
{
    faro_spill_metrics metrics = t->metrics;
    metrics.peak_memory_bytes = t->budget.peak_bytes;
    return metrics;
}
