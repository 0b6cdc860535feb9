/* The pipeline of partition, sort and aggregate. A command says how a row becomes a record, and how
 * records become output. The rest is here:
 *
 *   input -> stretches -> convert -> writers -> map outputs -> readers -> reduce -> output
 *
 * Each map task reads one stretch of the input, so the order of the map outputs is that of the
 * input. Each reduce task takes a range of partitions. An input small enough goes through one
 * sorter instead, on one thread and without a file. */
#pragma once

#include "job/output.h"
#include "job/sink.h"

#include <faro/partitioner.h>
#include <faro/reader.h>

/* The records made from one batch of rows. */
typedef struct job_records {
    size_t count;
    uint32_t partitions[TEXT_BATCH_ROWS];
    faro_bytes keys[TEXT_BATCH_ROWS];
    faro_bytes values[TEXT_BATCH_ROWS];
    uint8_t *free; /* Room for keys and values: see job_plan.copies. */
    text_fault fault;
    cli_buffer arena;
} job_records;

/* Appends records for the rows from `first` on, at most one for each. Returns the number of rows,
 * or else the row at which it stopped, having described the fault. */
typedef size_t job_convert_fn(const void *context, const text_rows *rows, size_t first,
                              job_records *out);

/* One reduce task. */
typedef struct job_task {
    uint32_t first_partition;
    uint32_t end_partition;
    sink *sink;     /* For a file, it is ready. For a directory, the task points it at each part. */
    bool continues; /* An earlier task has had the start of these partitions, which are unsorted. */
    uint64_t rows;  /* For the task to count what it writes, */
    uint64_t files; /* where it can. */

    faro_reader *reader;
    faro_sorter *sorter;
} job_task;

/* As faro_reader_next. */
[[nodiscard]] faro_status job_task_next(job_task *task, faro_batch *out, faro_error *err);

typedef faro_status job_reduce_fn(const void *context, job_task *task, faro_error *err);

typedef enum job_placement {
    JOB_GIVEN,  /* Records come with their partitions, and have no keys. */
    JOB_RANGED, /* Keys choose among the partitions by range. */
    JOB_SORTED  /* All records come in order of key, in partitions that the job chooses. */
} job_placement;

/* Unless they are sorted, values may reach `reduce` joined or cut at any byte. */
typedef struct job_plan {
    job_placement placement;
    uint32_t partitions;
    const faro_aggregator *aggregator;
    bool values_are_combiners;
    job_convert_fn *convert;
    size_t copies; /* How many times a row may need TEXT_KEY_BOUND of a cell, and 32 bytes more. */
    job_reduce_fn *reduce;
    const void *context;
} job_plan;

typedef struct job_totals {
    _Atomic uint64_t rows, bare_rows, rejected_rows, input_bytes;
    _Atomic uint64_t maps, record_bytes, stored_bytes, spills;
    _Atomic uint64_t output_rows, output_files;
} job_totals;

typedef struct job {
    /* For commands to read. */
    const job_settings *settings;
    input input;
    output output;
    text_column *columns; /* The keys, and then the command's others. */
    size_t key_count;
    size_t column_count;

    /* For the pipeline. */
    job_plan plan;
    output rejects;
    faro_disk *disk;
    size_t threads;
    size_t task_memory_bytes;
    uint64_t text_bytes;        /* A guess at the input's size. */
    uint64_t plain_spill_bytes; /* Spills beyond this much are compressed. */
    uint32_t partitions;
    faro_range_partitioner *ranges;
    faro_bytes *bounds; /* If set, keys equal to a range's bound have the partition after it. */
    faro_sorter *sorter;
    faro_workspace *workspaces; /* For the writers: one for each thread. */
    cli_buffer maps;            /* faro_map_output, in input order. */
    _Atomic uint64_t *partition_bytes;
    _Atomic int64_t next_map_id;
    _Atomic bool combining_is_futile;
    job_totals totals;
} job;

/* Gives the bytes that were written from `free` up to `end`, and moves `free` past them. */
static inline faro_bytes job_records_keep(job_records *records, uint8_t *end)
{
    faro_bytes kept = {records->free, (size_t)(end - records->free)};
    records->free = end;
    return kept;
}

/* Makes the next record's key from a row, or describes the row's fault. */
[[gnu::always_inline]] static inline bool job_put_key(const job *j, const text_rows *rows,
                                                      size_t row, job_records *out)
{
    uint8_t *end = out->free;
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++) {
        end = text_put_key(end, key, text_cell(rows, row, key->index), &out->fault);
        if (!end)
            return false;
    }
    out->keys[out->count] = job_records_keep(out, end);
    return true;
}

/* Makes records whose values are the rows. Its context is the job. */
job_convert_fn job_convert_rows;

/* A command's part: opens, plans and runs the job. FARO_ERR_INVALID is a usage error. */
typedef faro_status job_main_fn(job *j, cli_list paths, faro_error *err);

/* Calls `run`, cleans up and reports. */
cli_exit job_command(const job_settings *settings, cli_list paths, job_main_fn *run);

/* Opens the input, and finds the keys and the `others` in it. */
[[nodiscard]] faro_status job_open(job *j, cli_list paths, text_role key_role,
                                   const text_column *others, size_t other_count, faro_error *err);

/* Runs the job into the output, which the command has opened, and publishes that. `header` is
 * written first if the output is a file. */
[[nodiscard]] faro_status job_run(job *j, const job_plan *plan, faro_bytes header, faro_error *err);
