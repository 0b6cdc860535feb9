/* One temp file that holds all the runs of a writer or sorter, one after another. Runs are read
 * back by offset, so however many there are they need one descriptor. */
#pragma once

#include "shuffle/appender.h"

typedef struct faro_run {
    uint64_t offset;
    uint64_t size_bytes;
} faro_run;

/* Zeroed but for `out.task`, it is empty and has no file yet. */
typedef struct faro_spill_file {
    faro_appender out;
    faro_buffer run_list; /* Of faro_run. */
    size_t counted_bytes;
} faro_spill_file;

static inline size_t faro_spill_file_run_count(const faro_spill_file *f)
{
    return f->run_list.size / sizeof(faro_run);
}

static inline faro_run faro_spill_file_run(const faro_spill_file *f, size_t index)
{
    faro_run run;
    memcpy(&run, f->run_list.data + index * sizeof run, sizeof run);
    return run;
}

/* What is put to `out` between these two calls is a run. */
[[nodiscard]] faro_status faro_spill_file_begin_run(faro_spill_file *f, faro_error *err);
[[nodiscard]] faro_status faro_spill_file_end_run(faro_spill_file *f, faro_error *err);

/* Merges `count` runs of `from`, starting at `first`, and puts the result to `to->out`. */
typedef faro_status faro_run_merger(void *context, const faro_spill_file *from, size_t first,
                                    size_t count, faro_spill_file *to, faro_error *err);

/* Readies the file for reading, with no more than `fan_in` runs. While there are more, neighbours
 * are merged into a new file, which keeps their order, and the old file is deleted. */
[[nodiscard]] faro_status faro_spill_file_reduce(faro_spill_file *f, size_t fan_in,
                                                 faro_run_merger *merge, void *context,
                                                 faro_error *err);

/* Deletes the file and leaves `f` empty. */
void faro_spill_file_close(faro_spill_file *f);
