#include "job/stages.h"

#include "frame/message.h"
#include "job/machine.h"
#include "job/progress.h"

#include <stdlib.h>

/* Up to here, one thread and one sorter finish before threads and files pay for themselves. */
constexpr uint64_t SMALL_INPUT_BYTES = 3 << 20;
constexpr uint64_t SMALL_MEMORY_BYTES = 32 << 20;
constexpr uint32_t SMALL_PARTITIONS = 32;

constexpr uint64_t DEFAULT_MEMORY_BYTES = 256 << 20;
constexpr uint64_t DEFAULT_THREAD_MEMORY_BYTES = 64 << 20;

/* What a thread needs beside its writer or readers: its stack, and its text and records. */
constexpr uint64_t THREAD_OVERHEAD_BYTES = 1 << 20;
constexpr uint64_t MIN_THREAD_MEMORY_BYTES = THREAD_OVERHEAD_BYTES + FARO_MIN_MEMORY_BYTES;
constexpr uint64_t PARTITION_OVERHEAD_BYTES = 128;
constexpr uint64_t THREAD_DESCRIPTORS = 8;
constexpr uint64_t OTHER_DESCRIPTORS = 12;

static faro_status parse_keys(cli_buffer *columns, cli_list keys, text_role role, faro_error *err)
{
    for (size_t i = 0; i < keys.count; i++) {
        for (const char *at = keys.items[i];; at++) {
            faro_bytes spec = {(const uint8_t *)at, strcspn(at, ",")};
            if (text_trim(spec).size == 0)
                return faro_error_set(err, FARO_ERR_INVALID, "--key '%s' lacks a column's name",
                                      keys.items[i]);
            const text_column key = text_column_parse(spec, role);
            CLI_TRY(cli_buffer_append(columns, &key, sizeof key, err));
            at += spec.size;
            if (!*at)
                break;
        }
    }
    return FARO_OK;
}

static faro_status open_disk(job *j, faro_error *err)
{
    const job_settings *settings = j->settings;
    const char *fallback = settings->temp_dirs.count ? nullptr : machine_temp_dir();
    const faro_disk_options options = {.mode = FARO_DISK_SCRATCH,
                                       .roots = fallback ? &fallback : settings->temp_dirs.items,
                                       .root_count = fallback ? 1 : settings->temp_dirs.count,
                                       .subdirectories = 1,
                                       .limit_bytes = settings->disk_limit_bytes,
                                       .shutdown_hook = true};
    return faro_disk_open(&j->disk, &options, err);
}

faro_status job_open(job *j, cli_list paths, text_role key_role, const text_column *others,
                     size_t other_count, faro_error *err)
{
    cli_buffer columns = {};
    faro_status rc = parse_keys(&columns, j->settings->keys, key_role, err);
    j->key_count = columns.size / sizeof *j->columns;
    if (rc == FARO_OK)
        rc = cli_buffer_append(&columns, others, other_count * sizeof *others, err);
    j->columns = (text_column *)columns.data;
    j->column_count = columns.size / sizeof *j->columns;
    CLI_TRY(rc);
    for (size_t i = 0; i < j->column_count; i++) {
        j->columns[i].mark = (text_mark)j->settings->decimal;
        j->columns[i].date_order = (text_date_order)j->settings->date_order;
    }
    CLI_TRY(open_disk(j, err));
    CLI_TRY(input_open(&j->input, paths, j->settings, j->columns, j->column_count, err));
    return input_infer(&j->input, j->columns, j->column_count, err);
}

static faro_status open_rejects(job *j, faro_error *err)
{
    const char *path = j->settings->rejects;
    if (!path)
        return FARO_OK;
    CLI_TRY(output_open_file(&j->rejects, path, &j->input, err));
    if (j->rejects.is_input || output_clashes(&j->rejects, &j->output))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "--rejects needs a file of its own, but %s is an input or the output",
                              path);
    /* Once the output has replaced an input, this is the only copy of its rows. */
    j->rejects.must_sync = j->output.must_sync || j->output.overwrite;
    return FARO_OK;
}

static faro_status keep_peeking(void *, const text_rows *, bool *, faro_error *)
{
    return FARO_OK;
}

static faro_status measure_input(job *j, bool *is_small, faro_error *err)
{
    if (j->input.has_pipe && j->input.file_bytes <= SMALL_INPUT_BYTES)
        CLI_TRY(input_peek(&j->input, keep_peeking, nullptr, err));
    for (size_t i = 0; i < j->input.count; i++)
        j->text_bytes += input_text_bytes(&j->input.files[i]);
    *is_small = j->text_bytes <= SMALL_INPUT_BYTES && input_is_all_known(&j->input) &&
                j->plan.partitions <= SMALL_PARTITIONS && !j->settings->stretch_bytes;
    return FARO_OK;
}

static void share_machine(job *j)
{
    const job_settings *settings = j->settings;
    uint64_t threads = settings->threads ? settings->threads : machine_cpus();
    uint64_t memory = settings->memory_bytes;
    if (!memory)
        memory = cli_clamp(threads * DEFAULT_THREAD_MEMORY_BYTES, DEFAULT_MEMORY_BYTES,
                           machine_memory_bytes() / 4);
    const size_t roots = faro_disk_directory_count(j->disk);
    uint64_t descriptors = machine_descriptors();
    descriptors -= cli_min(descriptors, OTHER_DESCRIPTORS + roots);
    threads = cli_min(threads, descriptors / THREAD_DESCRIPTORS);
    threads = cli_min(threads, memory / (MIN_THREAD_MEMORY_BYTES +
                                         j->plan.partitions * PARTITION_OVERHEAD_BYTES));
    j->threads = cli_max(threads, 1);
    j->task_memory_bytes =
        cli_max(memory / j->threads, MIN_THREAD_MEMORY_BYTES) - THREAD_OVERHEAD_BYTES;

    if (settings->compression == JOB_COMPRESS_AUTO && !settings->disk_limit_bytes) {
        faro_path root;
        snprintf(root.text, sizeof root.text, "%s", faro_disk_directory(j->disk, 0));
        strrchr(root.text, '/')[1] = '\0';
        j->plain_spill_bytes = machine_plain_spill_bytes(root.text);
    }
}

faro_ordering job_ordering(const job *j)
{
    return (faro_ordering){.by_key = j->plan.placement == JOB_SORTED,
                           .aggregator = j->plan.aggregator,
                           .values_are_combiners = j->plan.values_are_combiners};
}

faro_record_kind job_record_kind(const job *j)
{
    bool is_plain = j->settings->compression == JOB_COMPRESS_NEVER ||
                    j->totals.stored_bytes < j->plain_spill_bytes;
    return is_plain ? FARO_RECORDS_STORED : FARO_RECORDS_OPAQUE;
}

static faro_status open_sorter(job *j, faro_error *err)
{
    const faro_sorter_options options = {
        .ordering = job_ordering(j),
        .memory_bytes = j->settings->memory_bytes ? j->settings->memory_bytes : SMALL_MEMORY_BYTES,
        .spill_records = j->settings->spill_rows,
        .spill_kind = job_record_kind(j)};
    j->threads = 1;
    j->task_memory_bytes = options.memory_bytes;
    return faro_sorter_open(&j->sorter, j->disk, &options, err);
}

static faro_status prepare(job *j, faro_error *err)
{
    bool is_small;
    CLI_TRY(measure_input(j, &is_small, err));
    if (is_small)
        CLI_TRY(open_sorter(j, err));
    else
        share_machine(j);
    j->partitions = (uint32_t)cli_max(j->plan.partitions, 1);
    if (j->plan.placement == JOB_RANGED || (j->plan.placement == JOB_SORTED && !is_small))
        CLI_TRY(job_choose_ranges(j, err));
    j->workspaces = calloc(j->threads, sizeof *j->workspaces);
    j->partition_bytes = calloc(j->partitions, sizeof *j->partition_bytes);
    return j->workspaces && j->partition_bytes ? FARO_OK : cli_no_memory(err);
}

static faro_status write_header(const job *j, faro_bytes header, faro_error *err)
{
    sink out = {.fd = j->output.fd, .name = j->output.name};
    return j->output.is_directory ? FARO_OK : sink_write(&out, header, err);
}

static void free_workspaces(job *j)
{
    for (size_t i = 0; j->workspaces && i < j->threads; i++)
        faro_workspace_free(&j->workspaces[i]);
}

faro_status job_run(job *j, const job_plan *plan, faro_bytes header, faro_error *err)
{
    j->plan = *plan;
    CLI_TRY(open_rejects(j, err));
    CLI_TRY(prepare(j, err));
    CLI_TRY(job_map(j, err));
    if (job_places_late(j))
        CLI_TRY(job_place_late(j, err));
    free_workspaces(j);
    progress_end();
    CLI_TRY(write_header(j, header, err));
    CLI_TRY(job_reduce(j, err));
    /* A directory must be empty, and the rejects may be meant for it. */
    if (j->settings->rejects && !j->output.is_directory)
        CLI_TRY(output_publish(&j->rejects, err));
    CLI_TRY(output_publish(&j->output, err));
    if (j->settings->rejects && j->output.is_directory)
        CLI_TRY(output_publish(&j->rejects, err));
    return FARO_OK;
}

static void close_job(job *j)
{
    faro_sorter_close(j->sorter);
    free_workspaces(j);
    free(j->workspaces);
    free((void *)j->partition_bytes);
    free(j->bounds);
    faro_range_partitioner_close(j->ranges);
    cli_buffer_free(&j->maps);
    output_close(&j->rejects);
    output_close(&j->output);
    faro_disk_close(j->disk);
    input_close(&j->input);
    free(j->columns);
}

cli_exit job_command(const job_settings *settings, cli_list paths, job_main_fn *run)
{
    progress_seconds();
    job j = {.settings = settings};
    faro_error error;
    faro_status rc = run(&j, paths, &error);
    progress_end();
    job_summarise(&j, rc == FARO_OK);
    close_job(&j);
    if (rc == FARO_ERR_INVALID)
        return cli_usage_error("%s", error.message);
    return rc == FARO_OK ? CLI_EXIT_OK : cli_fail(&error);
}
