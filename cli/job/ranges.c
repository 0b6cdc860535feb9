/* Chooses the key ranges of the partitions from a sample, and places records by them.
 *
 * A file is probed at even steps. A stream shows only its start, and if that misleads, a partition
 * comes out large and its reader sorts it on disk. */
#include "job/census.h"
#include "job/spool.h"

#include <math.h>
#include <stdlib.h>

/* Sorting a partition of this size stays within the CPU's own caches. */
constexpr uint64_t PARTITION_BYTES = 1 << 20;

/* Beyond this many, scattering misses the caches instead, so both number and size grow. */
constexpr uint64_t CHEAP_PARTITIONS = 256;

/* What a pipe is taken to hold. */
constexpr uint64_t PIPE_TEXT_BYTES = CHEAP_PARTITIONS * PARTITION_BYTES;

constexpr size_t SAMPLE_MEMORY_BYTES = 8 << 20;
constexpr uint64_t ROWS_PER_PROBE = 8;
constexpr uint64_t SORTED_PROBES_PER_RANGE = 3;
constexpr uint64_t RANGED_PROBES_PER_RANGE = 50;
constexpr uint64_t MAX_PROBES = 20'000;

typedef struct sampler {
    job *job;
    uint64_t rows_left;
    job_records records;
    census *census;
} sampler;

static faro_status sample_rows(void *context, const text_rows *rows, bool *more, faro_error *err)
{
    sampler *s = context;
    const job_plan *plan = &s->job->plan;
    CLI_TRY(job_records_reset(&s->records, plan, rows, err));
    for (size_t row = 0; row < rows->count; row++)
        row = plan->convert(plan->context, rows, row, &s->records);
    size_t count = cli_min(s->records.count, s->rows_left);
    s->rows_left -= cli_min(rows->count, s->rows_left);
    *more = s->rows_left > 0;
    if (plan->aggregator)
        census_add(s->census, s->records.keys, s->records.count, rows->count);
    return faro_range_partitioner_sample(s->job->ranges, s->records.keys, count, err);
}

/* Probes at `*offset` and every `step` after it, and leaves it counting from the file's end. */
static faro_status probe_file(sampler *s, text_reader *r, uint64_t *offset, uint64_t step,
                              faro_error *err)
{
    CLI_TRY(text_reader_next(r, err));
    uint64_t row_bytes = (text_reader_offset(r) - r->layout.data_offset) / (r->rows.count + 1);
    r->read_bytes = (ROWS_PER_PROBE + 2) * (row_bytes + 1);
    for (bool more; *offset < r->file->size_bytes; *offset += step) {
        r->stop_offset = *offset + r->read_bytes + r->layout.data_offset;
        CLI_TRY(text_reader_guess_row(r, cli_max(*offset, r->layout.data_offset), err));
        r->hold_bytes = r->buffer.size + r->read_bytes;
        CLI_TRY(text_reader_next(r, err));
        s->rows_left = ROWS_PER_PROBE;
        if (r->rows.count > 0)
            CLI_TRY(sample_rows(s, &r->rows, &more, err));
    }
    return FARO_OK;
}

static faro_status probe_files(sampler *s, uint64_t step, faro_error *err)
{
    input *in = &s->job->input;
    uint64_t offset = step / 2;
    for (size_t i = 0; i < in->count; offset -= in->files[i++].file.size_bytes) {
        if (offset >= in->files[i].file.size_bytes)
            continue;
        text_reader *r;
        faro_status rc = input_take_reader(in, i, &r, err);
        if (rc == FARO_OK)
            rc = probe_file(s, r, &offset, step, err);
        text_reader_close(r);
        CLI_TRY(rc);
    }
    return FARO_OK;
}

static uint64_t likely_text_bytes(const job *j)
{
    return j->input.has_pipe ? PIPE_TEXT_BYTES : j->text_bytes;
}

static uint32_t count_ranges(const job *j)
{
    if (j->plan.placement == JOB_RANGED)
        return j->plan.partitions;
    uint64_t wanted = likely_text_bytes(j) / PARTITION_BYTES;
    if (j->plan.aggregator)
        wanted = cli_clamp(wanted / JOB_TEXT_PER_GROUP_BYTE, CHEAP_PARTITIONS, wanted);
    if (wanted > CHEAP_PARTITIONS)
        wanted = (uint64_t)sqrt((double)(wanted * CHEAP_PARTITIONS));
    /* A range may become two partitions. */
    uint64_t most = faro_bypass_threshold_for(j->task_memory_bytes) / 2;
    return (uint32_t)cli_clamp(wanted, 4 * j->threads, most);
}

static faro_status sample_input(job *j, uint32_t ranges, census *keys, faro_error *err)
{
    const bool is_output = j->plan.placement == JOB_RANGED;
    const uint64_t per_range = is_output ? RANGED_PROBES_PER_RANGE : SORTED_PROBES_PER_RANGE;
    const uint64_t probes = cli_min(ranges * per_range, MAX_PROBES);
    sampler s = {j, is_output ? UINT64_MAX : 4 * probes * ROWS_PER_PROBE, .census = keys};
    /* Probes pay only where they leave most of the input unread. */
    const uint64_t step = j->input.file_bytes / probes;
    faro_status rc = j->input.is_seekable && step >= 4096
                         ? probe_files(&s, step, err)
                         : input_peek(&j->input, sample_rows, &s, err);
    cli_buffer_free(&s.records.arena);
    return rc;
}

/* The rows of a frequent key then need no sorting, however many they are. */
static faro_status set_bounds_apart(job *j, uint32_t ranges, faro_error *err)
{
    uint32_t count = 0;
    while (count + 1 < ranges && faro_range_partitioner_bound(j->ranges, count).data)
        count++;
    j->bounds = calloc(count + 1, sizeof *j->bounds);
    if (!j->bounds)
        return cli_no_memory(err);
    for (uint32_t i = 0; i < count; i++)
        j->bounds[i] = faro_range_partitioner_bound(j->ranges, i);
    j->partitions = 2 * count + 1;
    return FARO_OK;
}

static void plan_combining(job *j, census *keys)
{
    const census_verdict verdict = census_judge(keys, likely_text_bytes(j));
    j->combining_is_futile = verdict == CENSUS_TOO_MANY_KEYS;
    if (verdict == CENSUS_FEW_KEYS) { /* They are not worth placing. */
        faro_range_partitioner_close(j->ranges);
        j->ranges = nullptr;
        j->partitions = 1;
    }
}

faro_status job_choose_ranges(job *j, faro_error *err)
{
    const uint32_t ranges = j->partitions = count_ranges(j);
    /* A sample that depended on the budget would make the output depend on it. */
    CLI_TRY(faro_range_partitioner_open(&j->ranges, ranges, SAMPLE_MEMORY_BYTES, err));
    if (job_places_late(j))
        return FARO_OK;
    census keys = {};
    CLI_TRY(sample_input(j, ranges, &keys, err));
    CLI_TRY(faro_range_partitioner_seal(j->ranges, err));
    if (j->plan.aggregator)
        plan_combining(j, &keys);
    else if (j->plan.placement == JOB_SORTED)
        CLI_TRY(set_bounds_apart(j, ranges, err));
    return FARO_OK;
}

/* Keys and bounds are never empty, and one byte tells most of them apart. */
static inline bool is_bound(faro_bytes key, faro_bytes bound)
{
    return key.size == bound.size && key.data[key.size / 2] == bound.data[key.size / 2] &&
           memcmp(key.data, bound.data, key.size) == 0;
}

void job_place(const job *j, uint32_t *partitions, const faro_bytes *keys, size_t count)
{
    faro_range_partitioner_assign(j->ranges, partitions, keys, count);
    for (size_t i = 0; j->bounds && i < count; i++)
        partitions[i] = 2 * partitions[i] + is_bound(keys[i], j->bounds[partitions[i]]);
}
