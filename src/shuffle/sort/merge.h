/* Merges sorted runs of a spill file, combining again if there is an aggregator. */
#pragma once

#include "shuffle/spill_file.h"

typedef struct faro_merge faro_merge;

/* How many runs the budget lets one merge read, given the largest record in any. At least 2. */
size_t faro_merge_fan_in(const faro_task *task, size_t largest_record_bytes);

/* Merges `count` runs, starting at `first`. The file and the ordering must outlive the merge. */
[[nodiscard]] faro_status faro_merge_open(faro_merge **out, const faro_spill_file *file,
                                          size_t first, size_t count, const faro_ordering *ordering,
                                          faro_error *err);

/* Gives the next records, of one partition and valid until the next call, or none at the end. */
[[nodiscard]] faro_status faro_merge_next(faro_merge *m, faro_batch *out, faro_error *err);

void faro_merge_close(faro_merge *m);
