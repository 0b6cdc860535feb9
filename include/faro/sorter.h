/* The external sorter: orders records by partition and key within a memory budget, and combines
 * those with equal keys if asked. It is stable, so its output does not depend on the budget. */
#ifndef FARO_SORTER_H
#define FARO_SORTER_H

#include <faro/disk.h>
#include <faro/format.h>
#include <faro/workspace.h>

/* The running result for one key. Read and write `state`; change its size only by resize. */
typedef struct faro_combiner {
    void *state; /* Aligned to 8 bytes. It is spilled as bytes, so it must hold no pointers. */
    uint32_t size_bytes;
    uint32_t capacity_bytes;
} faro_combiner;

/* One call's work for an aggregator: fold inputs[i] into combiners[i], for each i in order.
 * A combiner can occur many times. Inputs are not aligned. */
typedef struct faro_fold {
    size_t count;
    faro_combiner *const *combiners;
    const faro_bytes *inputs;
    struct faro_combiner_heap *heap; /* For faro_combiner_resize. */
} faro_fold;

typedef faro_status faro_fold_fn(void *context, const faro_fold *fold, faro_error *err);

/* Spark's Aggregator, a batch at a time. A failure that it returns ends the sort. */
typedef struct faro_aggregator {
    size_t initial_bytes;          /* A new combiner has this many bytes, all zero. */
    faro_fold_fn *create;          /* Inputs are keys' first values. NULL means merge_value. */
    faro_fold_fn *merge_value;     /* Inputs are later values. */
    faro_fold_fn *merge_combiners; /* Inputs are the states of combiners made from later values. */
    void *context;
} faro_aggregator;

/* Grows or shrinks a combiner of `fold`, keeping its bytes and zeroing new ones. May move it. */
FARO_API FARO_NODISCARD faro_status faro_combiner_resize(const faro_fold *fold,
                                                         faro_combiner *combiner, size_t size_bytes,
                                                         faro_error *err);

/* What to do with keys. Zeroed, it does nothing: records keep their order within a partition. */
typedef struct faro_ordering {
    /* Sort each partition by key: as unsigned bytes (see key.h), a prefix first. */
    bool by_key;
    /* Replaces the order of bytes. It is called for each comparison, so it is much slower. */
    int (*compare)(void *context, faro_bytes a, faro_bytes b);
    void *compare_context;
    /* Combine the records of a partition whose keys have equal bytes. Implies `by_key`. Each key
     * comes out once, with its combiner's state as the value. Copied at open. */
    const faro_aggregator *aggregator;
    /* Values are already combiners' states, as they are when the map side has combined. */
    bool values_are_combiners;
} faro_ordering;

/* Every budget is raised to this. Buffers of fixed size count against the budget. */
#define FARO_MIN_MEMORY_BYTES ((size_t)1 << 20)

typedef struct faro_sorter_options {
    faro_ordering ordering;
    size_t memory_bytes;         /* 0 means 64 MiB. A larger record passes, at its own cost. */
    uint64_t spill_records;      /* Also spill after this many records. 0 means never. */
    faro_record_kind spill_kind; /* Opaque compresses spills; stored does not. */
    faro_workspace *workspace;   /* Optional. Borrowed until close. */
} faro_sorter_options;

typedef struct faro_spill_metrics {
    uint64_t spills;
    uint64_t spilled_memory_bytes; /* What the spilled records took in memory. */
    uint64_t spilled_disk_bytes;
    uint64_t peak_memory_bytes;
} faro_spill_metrics;

/* Use a sorter from one thread at a time. It holds two descriptors at most. After a failure, only
 * close is valid. */
typedef struct faro_sorter faro_sorter;

/* On success the caller owns *out. `options` is copied; `disk` must outlive the sorter. */
FARO_API FARO_NODISCARD faro_status faro_sorter_open(faro_sorter **out, faro_disk *disk,
                                                     const faro_sorter_options *options,
                                                     faro_error *err);

/* Copies the records of `batch`. */
FARO_API FARO_NODISCARD faro_status faro_sorter_add(faro_sorter *s, const faro_batch *batch,
                                                    faro_error *err);

/* Gives the next sorted records, valid until the next call. They all belong to one partition. A
 * count of 0 is the end, after which the sorter is empty and can be filled again. */
FARO_API FARO_NODISCARD faro_status faro_sorter_next(faro_sorter *s, faro_batch *out,
                                                     faro_error *err);

/* Makes the running and all later calls fail with FARO_ERR_CANCELLED. Safe from any thread. */
FARO_API void faro_sorter_cancel(faro_sorter *s);

FARO_API faro_spill_metrics faro_sorter_metrics(const faro_sorter *s);

/* Frees the sorter and deletes its spills. */
FARO_API void faro_sorter_close(faro_sorter *s);

#endif
