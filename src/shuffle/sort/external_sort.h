/* The one sorter, behind faro/sorter.h, the sort writer and the ordered reader: Spark's
 * ExternalSorter. Records gather in a sort buffer. If they all fit, they are read straight from it.
 * Otherwise each bufferful becomes a run in the spill file, and the runs are merged. */
#pragma once

#include "shuffle/sort/merge.h"
#include "shuffle/sort/run_writer.h"
#include "shuffle/sort/sort_buffer.h"

typedef struct faro_external_sort {
    faro_task *task;
    faro_ordering ordering;
    faro_aggregator aggregator;
    uint64_t spill_records;
    uint64_t records_since_spill;
    faro_sort_buffer buffer;
    faro_run_writer run_writer;
    faro_spill_file spills;
    faro_merge *merge;
    size_t counted_bytes;
} faro_external_sort;

/* `s` is zeroed, and must not move afterwards. The task's budget replaces the options' memory. */
[[nodiscard]] faro_status faro_external_sort_init(faro_external_sort *s, faro_task *task,
                                                  const faro_sorter_options *options,
                                                  faro_error *err);

[[nodiscard]] faro_status faro_external_sort_add(faro_external_sort *s, faro_batch batch,
                                                 faro_error *err);

/* Writes the buffer as a run and frees it. */
[[nodiscard]] faro_status faro_external_sort_spill(faro_external_sort *s, faro_error *err);

/* As faro_sorter_next. */
[[nodiscard]] faro_status faro_external_sort_next(faro_external_sort *s, faro_batch *out,
                                                  faro_error *err);

/* Drops all records, memory and files. Safe on a zeroed value; any other can be refilled. */
void faro_external_sort_reset(faro_external_sort *s);
