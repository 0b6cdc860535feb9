/* Walking callers' batches, and building our own. */
#pragma once

#include "base/status.h"

/* The most records that the layer handles at once: enough to hide a call and to prefetch ahead,
 * few enough that their arrays stay in the L1 cache. */
constexpr size_t FARO_SLICE_RECORDS = 256;

/* The front of a caller's batch, checked, with no array left out. */
typedef struct faro_slice {
    faro_batch records;
    size_t bytes; /* Of keys and values. */
} faro_slice;

/* Takes at least one record and at most `max_records` from a batch that is not empty, and few if
 * they are large. Does not advance the batch. */
[[nodiscard]] faro_status faro_slice_of(faro_slice *out, const faro_batch *batch,
                                        uint64_t max_records, uint32_t partitions, faro_error *err);

static inline void faro_batch_advance(faro_batch *batch, size_t count)
{
    batch->count -= count;
    batch->values += count;
    if (batch->keys)
        batch->keys += count;
    if (batch->partitions)
        batch->partitions += count;
}

/* The arrays behind a batch that we hand out. */
typedef struct faro_batch_arrays {
    uint32_t partitions[FARO_SLICE_RECORDS];
    faro_bytes keys[FARO_SLICE_RECORDS];
    faro_bytes values[FARO_SLICE_RECORDS];
} faro_batch_arrays;

static inline faro_batch faro_batch_over(const faro_batch_arrays *arrays, size_t count)
{
    return (faro_batch){count, arrays->partitions, arrays->keys, arrays->values};
}
