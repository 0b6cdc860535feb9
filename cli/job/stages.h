/* The stages of the pipeline, as they call each other. */
#pragma once

#include "job/job.h"

typedef enum job_shuffle_id {
    JOB_MAIN_SHUFFLE,
    JOB_REJECTS_SHUFFLE,
    JOB_UNPLACED_SHUFFLE /* Records that wait, in one partition, until their ranges are known. */
} job_shuffle_id;

/* Runs `work` on up to `threads` threads, the caller's among them, and waits for all. */
void job_parallel(size_t threads, void (*work)(void *context, size_t thread), void *context);

/* Empties `records`, and makes room for what `rows` may become. */
[[nodiscard]] faro_status job_records_reset(job_records *records, const job_plan *plan,
                                            const text_rows *rows, faro_error *err);

/* Samples the input's keys, and sets the ranges and the number of partitions. */
[[nodiscard]] faro_status job_choose_ranges(job *j, faro_error *err);

/* Gives each key its partition by those ranges. */
void job_place(const job *j, uint32_t *partitions, const faro_bytes *keys, size_t count);

/* Whether the ranges must wait until all the input has been read. */
bool job_places_late(const job *j);

/* Chooses the ranges from the unplaced map outputs, and replaces those with placed ones. */
[[nodiscard]] faro_status job_place_late(job *j, faro_error *err);

/* Reads all the input into the sorter or into map outputs, and writes the rejects. */
[[nodiscard]] faro_status job_map(job *j, faro_error *err);

[[nodiscard]] faro_status job_reduce(job *j, faro_error *err);

/* Tells on standard error what was skipped or rejected, and gives the figures of --stats. */
void job_summarise(const job *j, bool succeeded);

faro_ordering job_ordering(const job *j);
faro_record_kind job_record_kind(const job *j);

typedef struct map_list {
    const faro_map_output *items;
    size_t count;
} map_list;

static inline map_list map_list_of(const cli_buffer *maps)
{
    return (map_list){(const faro_map_output *)maps->data, maps->size / sizeof(faro_map_output)};
}

/* The options with which to read the first partition of `maps`. */
faro_reader_options job_reader_options(job_shuffle_id shuffle, map_list maps);

/* Frees the space of a map output that is no longer needed. */
void job_remove_map(const job *j, job_shuffle_id shuffle, int64_t map_id);
