/* Hands ranges of partitions to the command, in parallel. When all go to one file, a task gathers
 * its output while it waits for the tasks before it to write theirs.
 *
 * Unsorted parts are written in waves, each of which appends some of the maps and deletes them. The
 * output then takes over the disk space and the file cache of the spills, instead of doubling it.
 */
#include "job/progress.h"
#include "job/stages.h"

#include <stdatomic.h>
#include <unistd.h>

/* Starting on a range costs a few system calls for each map, so ranges grow with their number. */
constexpr uint64_t TASK_BYTES = 1 << 20;
constexpr uint64_t TASK_BYTES_PER_MAP = 256 << 10;

/* Making a file costs about as much as writing this much. */
constexpr uint64_t FILE_COST_BYTES = 32 << 10;

/* Each wave opens every part again, which this much for each makes cheap. */
constexpr uint64_t WAVE_BYTES_PER_PART = 256 << 10;
constexpr uint64_t MIN_WAVE_BYTES = 64 << 20;

typedef struct range {
    uint32_t first;
    uint32_t end;
    uint64_t bytes;
    bool is_in_order; /* It has one key, so it needs no sorting. */
} range;

typedef struct reduce_stage {
    job *job;
    cli_buffer ranges;
    size_t count;
    size_t waves;
    size_t wave;
    map_list maps;       /* Of this wave. */
    _Atomic size_t next; /* The range to reduce, and then the map to remove. */
    sink_turns turns;
    _Atomic bool failed;
    faro_error error; /* Belongs to the thread that set `failed`. */
} reduce_stage;

typedef struct reducer {
    reduce_stage *stage;
    faro_reader *readers[2]; /* By is_in_order. */
    sink sink;
} reducer;

faro_status job_task_next(job_task *task, faro_batch *out, faro_error *err)
{
    return task->sorter ? faro_sorter_next(task->sorter, out, err)
                        : faro_reader_next(task->reader, out, err);
}

faro_reader_options job_reader_options(job_shuffle_id shuffle, map_list maps)
{
    return (faro_reader_options){.shuffle_id = (int32_t)shuffle,
                                 .maps = maps.items,
                                 .map_count = maps.count,
                                 .end_partition = 1,
                                 .checksum = FARO_CHECKSUM_NONE,
                                 .keyed = true,
                                 .memory_bytes = FARO_MIN_MEMORY_BYTES};
}

/* A thread's memory goes to its waiting output, its plain reader and its sorting one. */
static size_t hold_bytes(const job *j)
{
    return j->output.is_directory || j->threads == 1 ? 0 : j->task_memory_bytes / 4;
}

static size_t reader_memory_bytes(const job *j, bool is_in_order)
{
    size_t plain = j->bounds ? j->task_memory_bytes / 16 : 0;
    return is_in_order ? plain : j->task_memory_bytes - hold_bytes(j) - plain;
}

static faro_status open_reader(reducer *r, bool is_in_order, faro_error *err)
{
    const job *j = r->stage->job;
    faro_reader_options o = job_reader_options(JOB_MAIN_SHUFFLE, r->stage->maps);
    o.keyed = j->plan.placement == JOB_SORTED;
    o.bare_records = !o.keyed;
    o.memory_bytes = reader_memory_bytes(j, is_in_order);
    if (!is_in_order) {
        o.ordering = job_ordering(j);
        o.spill_records = j->settings->spill_rows;
        o.spill_kind = job_record_kind(j);
    }
    return faro_reader_open(&r->readers[is_in_order], j->disk, &o, err);
}

static faro_status reduce_range(reducer *r, size_t number, faro_error *err)
{
    job *j = r->stage->job;
    const range *own = (const range *)r->stage->ranges.data + number;
    job_task task = {own->first, own->end, &r->sink, r->stage->wave > 0, .sorter = j->sorter};
    if (!j->sorter) {
        if (!r->readers[own->is_in_order])
            CLI_TRY(open_reader(r, own->is_in_order, err));
        task.reader = r->readers[own->is_in_order];
        faro_reader_seek(task.reader, own->first, own->end);
    }
    r->sink.turn = number;
    CLI_TRY(j->plan.reduce(j->plan.context, &task, err));
    j->totals.output_rows += task.rows;
    j->totals.output_files += task.files;
    progress_add(own->bytes / r->stage->waves);
    return sink_finish(&r->sink, err);
}

static void reduce_ranges(void *context, size_t)
{
    reduce_stage *stage = context;
    job *j = stage->job;
    reducer r = {.stage = stage};
    if (!j->output.is_directory)
        r.sink = (sink){j->output.fd, j->output.name, &stage->turns, .hold_bytes = hold_bytes(j)};
    faro_error error;
    for (size_t i; !stage->failed && (i = stage->next++) < stage->count;) {
        error.status = reduce_range(&r, i, &error);
        if (error.status != FARO_OK && !atomic_exchange(&stage->failed, true)) {
            stage->error = error;
            sink_turns_abandon(&stage->turns);
        }
    }
    for (size_t i = 0; i < 2; i++) {
        if (r.readers[i])
            j->totals.spills += faro_reader_get_metrics(r.readers[i]).memory.spills;
        faro_reader_close(r.readers[i]);
    }
    sink_free(&r.sink);
}

static uint64_t cost_of(const job *j, uint32_t partition)
{
    return j->partition_bytes[partition] + (j->plan.placement == JOB_SORTED ? 0 : FILE_COST_BYTES);
}

static faro_status plan_ranges(reduce_stage *stage, uint64_t total_bytes, faro_error *err)
{
    const job *j = stage->job;
    const uint64_t maps = map_list_of(&j->maps).count;
    uint64_t wanted =
        cli_min(cli_max(TASK_BYTES, maps * TASK_BYTES_PER_MAP), total_bytes / j->threads / 4);
    if (hold_bytes(j))
        wanted = cli_min(wanted, hold_bytes(j) / 2);
    range next = {};
    for (uint32_t p = 0; p < j->partitions; p++) {
        bool is_alone = j->bounds && p % 2 == 1 && cost_of(j, p) > wanted / 4;
        bool is_full = next.is_in_order || next.bytes + cost_of(j, p) / 2 > wanted;
        if (next.end > next.first && (is_alone || is_full) && !j->sorter) {
            CLI_TRY(cli_buffer_append(&stage->ranges, &next, sizeof next, err));
            next = (range){.first = p};
        }
        next.end = p + 1;
        next.bytes += cost_of(j, p);
        next.is_in_order = is_alone;
    }
    CLI_TRY(cli_buffer_append(&stage->ranges, &next, sizeof next, err));
    stage->count = stage->ranges.size / sizeof next;
    return FARO_OK;
}

static size_t count_waves(const job *j)
{
    if (j->plan.placement == JOB_SORTED)
        return 1;
    const uint64_t wave_bytes =
        j->settings->stretch_bytes ?: cli_max(MIN_WAVE_BYTES, j->partitions * WAVE_BYTES_PER_PART);
    return cli_max(cli_min(j->totals.input_bytes / wave_bytes, map_list_of(&j->maps).count), 1);
}

/* Freeing the pages of large files takes long enough to share out. */
static void remove_maps(void *context, size_t)
{
    reduce_stage *stage = context;
    for (size_t i; (i = stage->next++) < stage->maps.count;)
        job_remove_map(stage->job, JOB_MAIN_SHUFFLE, stage->maps.items[i].map_id);
}

static void run_wave(reduce_stage *stage)
{
    const job *j = stage->job;
    const map_list all = map_list_of(&j->maps);
    const size_t first = all.count * stage->wave / stage->waves;
    const size_t end = all.count * (stage->wave + 1) / stage->waves;
    stage->maps = stage->waves == 1 ? all : (map_list){all.items + first, end - first};
    stage->next = 0;
    job_parallel(cli_min(j->threads, stage->count), reduce_ranges, stage);
    stage->next = 0;
    job_parallel(cli_min(j->threads, stage->maps.count), remove_maps, stage);
}

faro_status job_reduce(job *j, faro_error *err)
{
    reduce_stage stage = {.job = j, .turns = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}};
    uint64_t total_bytes = 0;
    for (uint32_t p = 0; p < j->partitions; p++)
        total_bytes += cost_of(j, p);
    progress_end();
    if (!isatty(j->output.fd))
        progress_begin("writing", total_bytes);
    faro_status rc = plan_ranges(&stage, total_bytes, err);
    stage.waves = count_waves(j);
    for (; rc == FARO_OK && !stage.failed && stage.wave < stage.waves; stage.wave++)
        run_wave(&stage);
    cli_buffer_free(&stage.ranges);
    if (!stage.failed)
        return rc;
    *err = stage.error;
    return err->status;
}
