/* The records that a sorter holds in memory: filled, sorted, drained and cleared, in a cycle.
 *
 * Records lie in one region in the order of their arrival, and never move:
 *
 *     head | key | value                                   without an aggregator
 *     head | key | padding | faro_combiner | its state     with one: a record for each key
 *
 * A second region has an entry for each, and as many again for the sort to work in. */
#pragma once

#include "shuffle/sort/combiner.h"
#include "shuffle/sort/entry_sort.h"
#include "shuffle/sort/key_table.h"

typedef struct faro_sort_buffer {
    const faro_ordering *ordering;
    faro_budget *budget;
    faro_region records;
    size_t records_bytes;
    faro_region entries;
    size_t count;

    faro_key_table table;
    uint64_t hash_seed;
    faro_combiner_heap heap;
    faro_fold_queue first_values;
    faro_fold_queue later_values;

    const faro_entry *sorted; /* Not null while draining. */
    size_t drained;
    faro_batch_arrays arrays;
} faro_sort_buffer;

/* `b` is zeroed. The ordering and the budget must outlive it. */
void faro_sort_buffer_init(faro_sort_buffer *b, const faro_ordering *ordering, faro_budget *budget);

/* Takes records from a slice and advances it. If they do not all fit, gives FARO_NEED_MEMORY: drain
 * and free the buffer, and call again. An empty buffer takes one record of any size. */
[[nodiscard]] faro_status faro_sort_buffer_add(faro_sort_buffer *b, faro_batch *slice,
                                               faro_error *err);

/* Gives the next records in order, of one partition, or none at the end. The first call sorts. */
faro_batch faro_sort_buffer_next(faro_sort_buffer *b);

/* Forgets the records but keeps the memory, which is warm, for the next ones. */
void faro_sort_buffer_clear(faro_sort_buffer *b);

/* Forgets the records and frees the memory. The buffer can be filled again. */
void faro_sort_buffer_free(faro_sort_buffer *b);
