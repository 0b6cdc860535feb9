/* A writer's life: open, add (with grants and spills), commit or export, stop. This file holds what
 * both strategies share: the options, the host's memory protocol, the metrics and the status. */
#include <faro/writer.h>

#include "base/clock.h"
#include "shuffle/batch.h"
#include "shuffle/write/commit.h"
#include "shuffle/write/row_checksum.h"
#include "shuffle/write/strategy.h"

#include <inttypes.h>
#include <stdlib.h>

/* The host is asked while this much is still free: a slice may need two more huge pages. */
constexpr size_t HEADROOM_BYTES = 5 << 20;

/* A spill costs time for each partition, so it must be allowed to hold something for each. */
constexpr size_t FLOOR_BYTES_PER_PARTITION = 64;

constexpr size_t MAX_FILE_BUFFER_BYTES = 16 << 20;

typedef enum writer_state {
    ADDING,
    DRAINING,
    FINISHED,
    FAILED,
    STOPPED
} writer_state;

struct faro_writer {
    faro_write_context context;
    const faro_write_strategy *strategy;
    void *strategy_state;
    writer_state state;

    size_t granted_bytes;
    bool is_asking;
    uint64_t
        ask_after_spills; /* A host that has refused is left alone until there are this many. */
    uint64_t records_until_spill;

    faro_row_checksum *row_checksums;
    faro_writer_metrics metrics;
    faro_map_status status;
    faro_path location;
    faro_map_file_name data_name;
    size_t counted_bytes;
};

faro_writer_options faro_writer_defaults(void)
{
    return (faro_writer_options){
        .memory_bytes = FARO_DEFAULT_MEMORY_BYTES,
        .bypass_threshold = 200,
        .file_buffer_bytes = 256 << 10,
        .transfer_to = true,
    };
}

bool faro_should_bypass_merge_sort(bool map_side_combine, uint32_t partitions,
                                   uint32_t bypass_threshold)
{
    return !map_side_combine && partitions <= bypass_threshold;
}

uint32_t faro_bypass_threshold_for(size_t memory_bytes)
{
    return (uint32_t)faro_clamp(memory_bytes / FARO_BYPASS_BYTES_PER_PARTITION, 1,
                                FARO_MAX_PARTITIONS);
}

static faro_status check_options(const faro_disk *disk, const faro_writer_options *o,
                                 faro_error *err)
{
    const char *fault = nullptr;
    bool keyed = o->keyed || faro_ordering_uses_keys(&o->ordering);
    if (o->partitions > FARO_MAX_PARTITIONS)
        return faro_error_set(err, FARO_ERR_LIMIT,
                              "%" PRIu32 " partitions are over the limit of %" PRIu32,
                              o->partitions, FARO_MAX_PARTITIONS);
    if (!disk)
        fault = "a writer needs a disk block manager";
    else if (o->partitions == 0)
        fault = "a writer needs at least one partition";
    else if (o->shuffle_id < 0 || o->map_id < 0)
        fault = "shuffle_id and map_id must not be negative";
    else if (o->checksum > FARO_CHECKSUM_NONE || o->record_kind > FARO_RECORDS_STORED)
        fault = "checksum or record_kind is not one of its enum's values";
    else if (o->format > FARO_FORMAT_NONE || o->estimate_sizes_as > FARO_FORMAT_NONE)
        fault = "format and estimate_sizes_as must be frames, lz4, zstd or none";
    else if (keyed && o->bare_records)
        fault = "bare records cannot have keys";
    else if (o->file_buffer_bytes == 0 || o->file_buffer_bytes > MAX_FILE_BUFFER_BYTES)
        fault = "file_buffer_bytes must be from 1 to 16 MiB";
    return fault ? faro_error_set(err, FARO_ERR_INVALID, "%s", fault) : FARO_OK;
}

static void apply_grant(faro_writer *w)
{
    faro_budget *budget = &w->context.task.budget;
    if (w->context.options.host_grants_memory)
        budget->limit_bytes =
            faro_clamp(w->granted_bytes, FARO_MIN_MEMORY_BYTES, budget->cap_bytes);
}

static void restart_spill_count(faro_writer *w)
{
    uint64_t every = w->context.options.spill_records;
    w->records_until_spill = every ? every : UINT64_MAX;
}

static faro_status set_up(faro_writer *w, faro_disk *disk, faro_error *err)
{
    faro_write_context *c = &w->context;
    const faro_writer_options *o = &c->options;
    faro_task *task = &c->task;
    faro_task_init(task, disk, o->memory_bytes, o->workspace);
    task->file_buffer_bytes = faro_min(o->file_buffer_bytes, task->budget.cap_bytes / 16);
    task->budget.floor_bytes =
        faro_max(task->budget.floor_bytes, o->partitions * FLOOR_BYTES_PER_PARTITION);
    apply_grant(w);
    restart_spill_count(w);

    bool uses_keys = faro_ordering_uses_keys(&o->ordering);
    c->layout = (faro_record_layout){.bare = o->bare_records, .keyed = o->keyed || uses_keys};
    c->segments = (faro_segments){.file.out.task = task, .options = o};
    c->data = (faro_data_file){.out.task = task, .encoder = &c->encoder};
    size_t row_checksum_bytes = o->row_checksum ? o->partitions * sizeof *w->row_checksums : 0;
    w->row_checksums = o->row_checksum ? calloc(1, row_checksum_bytes) : nullptr;
    if (o->row_checksum && !w->row_checksums)
        return faro_error_no_memory(err, row_checksum_bytes);
    faro_budget_set_overhead(&task->budget, &w->counted_bytes,
                             sizeof *w + row_checksum_bytes + 2 * task->file_buffer_bytes);
    FARO_TRY(faro_block_encoder_init(&c->encoder, task, o, err));

    w->metrics.bypass =
        faro_should_bypass_merge_sort(uses_keys, o->partitions, o->bypass_threshold);
    w->strategy = w->metrics.bypass ? &faro_bypass_strategy : &faro_sort_strategy;
    return w->strategy->open(&w->strategy_state, c, err);
}

faro_status faro_writer_open(faro_writer **out, faro_disk *disk, const faro_writer_options *options,
                             faro_error *err)
{
    *out = nullptr;
    FARO_TRY(check_options(disk, options, err));
    faro_writer *w = calloc(1, sizeof *w);
    if (!w)
        return faro_error_no_memory(err, sizeof *w);
    w->context.options = *options;
    faro_status rc = set_up(w, disk, err);
    if (rc != FARO_OK)
        faro_writer_close(w);
    else
        *out = w;
    return rc;
}

/* Every call that works begins here and ends in leave. */
static faro_status enter(const faro_writer *w, writer_state latest, faro_error *err)
{
    static const char *const states[] = {[DRAINING] = "is being exported",
                                         [FINISHED] = "has finished",
                                         [FAILED] = "has failed",
                                         [STOPPED] = "has been stopped"};
    if (w->state > latest)
        return faro_error_set(err, FARO_ERR_INVALID, "the writer %s", states[w->state]);
    return faro_task_check(&w->context.task, err);
}

static faro_status leave(faro_writer *w, uint64_t entered_ns, faro_status rc)
{
    w->metrics.write_time_ns += faro_now_ns() - entered_ns;
    if (rc != FARO_OK && rc != FARO_NEED_MEMORY && rc != FARO_AGAIN)
        w->state = FAILED;
    return rc;
}

static bool should_ask_host(const faro_writer *w)
{
    const faro_task *task = &w->context.task;
    return task->budget.limit_bytes < task->budget.cap_bytes &&
           task->metrics.spills >= w->ask_after_spills &&
           faro_budget_used(&task->budget) + HEADROOM_BYTES > task->budget.limit_bytes;
}

static faro_status add_slices(faro_writer *w, faro_batch *batch, faro_error *err)
{
    while (batch->count > 0) {
        FARO_TRY(faro_task_check(&w->context.task, err));
        w->is_asking = should_ask_host(w);
        if (w->is_asking)
            return FARO_NEED_MEMORY;
        faro_slice slice;
        FARO_TRY(faro_slice_of(&slice, batch, w->records_until_spill, w->context.options.partitions,
                               err));
        if (w->row_checksums)
            faro_row_checksum_add(w->row_checksums, &slice.records);
        FARO_TRY(w->strategy->add(w->strategy_state, &slice.records, err));
        faro_batch_advance(batch, slice.records.count);
        w->metrics.records += slice.records.count;
        w->metrics.record_bytes += slice.bytes;
        w->records_until_spill -= slice.records.count;
        if (w->records_until_spill == 0) {
            restart_spill_count(w);
            FARO_TRY(w->strategy->spill(w->strategy_state, err));
        }
    }
    return FARO_OK;
}

faro_status faro_writer_add(faro_writer *w, faro_batch *batch, faro_error *err)
{
    FARO_TRY(enter(w, ADDING, err));
    if (batch->keys && !w->context.layout.keyed)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the records have keys, but the writer is not keyed");
    uint64_t entered_ns = faro_now_ns();
    return leave(w, entered_ns, add_slices(w, batch, err));
}

void faro_writer_grant(faro_writer *w, size_t bytes)
{
    w->granted_bytes += faro_min(bytes, FARO_MAX_MEMORY_BYTES);
    w->ask_after_spills = bytes ? 0 : w->context.task.metrics.spills + 1;
    w->is_asking = false;
    apply_grant(w);
}

faro_status faro_writer_spill(faro_writer *w, faro_error *err)
{
    FARO_TRY(enter(w, ADDING, err));
    uint64_t entered_ns = faro_now_ns();
    faro_status rc = w->strategy->spill(w->strategy_state, err);
    faro_workspace_free(w->context.task.budget.workspace);
    w->granted_bytes = 0;
    w->ask_after_spills = 0;
    if (w->is_asking)
        faro_writer_grant(w, 0); /* This spill is the host's refusal. */
    apply_grant(w);
    return leave(w, entered_ns, rc);
}

static void release_records(faro_writer *w)
{
    if (w->strategy_state)
        w->strategy->close(w->strategy_state);
    w->strategy_state = nullptr;
    faro_segments_close(&w->context.segments);
}

static faro_status write_data(faro_writer *w, faro_error *err)
{
    w->state = DRAINING;
    FARO_TRY(w->strategy->drain(w->strategy_state, err));
    release_records(w);
    FARO_TRY(faro_data_file_finish(&w->context.data, err));
    w->metrics.stored_bytes = faro_appender_size(&w->context.data.out);
    return FARO_OK;
}

static void make_status(faro_writer *w)
{
    const faro_writer_options *o = &w->context.options;
    faro_block_encoder *e = &w->context.encoder;
    uint64_t *estimates = e->decoded_bytes; /* Which have no further use. */
    for (uint32_t i = 0; i < o->partitions; i++)
        estimates[i] = faro_size_estimate_of(&e->estimate, e->decoded_bytes[i], e->stored_bytes[i]);
    w->status.location = w->location.text;
    w->status.map_id = o->map_id;
    w->status.partitions = o->partitions;
    w->status.sizes_bytes = e->stored_bytes;
    w->status.checksums = e->checksums;
    w->status.estimated_sizes_bytes = estimates;
    if (w->row_checksums)
        w->status.row_checksum = faro_row_checksum_total(w->row_checksums, o->partitions);
    w->state = FINISHED;
}

static faro_status commit(faro_writer *w, faro_error *err)
{
    faro_write_context *c = &w->context;
    const faro_attempt attempt = {
        .files = {c->task.disk,
                  c->options.shuffle_id,
                  {.map_id = c->options.map_id},
                  c->options.checksum},
        .data = &c->data.out.temp,
        .partitions = c->options.partitions,
        .sizes_bytes = c->encoder.stored_bytes,
        .checksums = c->encoder.checksums,
    };
    w->data_name = faro_map_files_name(&attempt.files, FARO_MAP_DATA);
    c->data.block_name = w->data_name.text;
    faro_status rc;
    do
        rc = write_data(w, err);
    while (rc == FARO_AGAIN);
    FARO_TRY(rc);
    FARO_TRY(faro_attempt_commit(&attempt, &w->status.earlier_attempt_stands, err));
    faro_appender_close(&c->data.out);
    FARO_TRY(faro_disk_find(c->task.disk, w->data_name.text, &w->location, err));
    make_status(w);
    return FARO_OK;
}

faro_status faro_writer_commit(faro_writer *w, faro_error *err)
{
    FARO_TRY(enter(w, ADDING, err));
    uint64_t entered_ns = faro_now_ns();
    return leave(w, entered_ns, commit(w, err));
}

static faro_status export_to(faro_writer *w, const char *path, faro_error *err)
{
    if (!memccpy(w->location.text, path, '\0', sizeof w->location.text))
        return faro_error_set(err, FARO_ERR_LIMIT, "the path is too long: %s", path);
    w->context.data.host_path = w->location.text;
    FARO_TRY(write_data(w, err));
    if (faro_appender_is_open(&w->context.data.out))
        faro_temp_file_keep(&w->context.data.out.temp);
    make_status(w);
    return FARO_OK;
}

faro_status faro_writer_export(faro_writer *w, const char *path, faro_error *err)
{
    FARO_TRY(enter(w, DRAINING, err));
    uint64_t entered_ns = faro_now_ns();
    return leave(w, entered_ns, export_to(w, path, err));
}

const faro_map_status *faro_writer_stop(faro_writer *w, bool success)
{
    uint64_t entered_ns = faro_now_ns();
    bool has_status = success && w->state == FINISHED;
    release_records(w);
    faro_appender_close(&w->context.data.out);
    faro_block_encoder_stop(&w->context.encoder);
    faro_task_free(&w->context.task);
    w->metrics.write_time_ns += faro_now_ns() - entered_ns;
    w->state = STOPPED;
    return has_status ? &w->status : nullptr;
}

void faro_writer_cancel(faro_writer *w)
{
    w->context.task.cancelled = true;
}

faro_writer_metrics faro_writer_get_metrics(const faro_writer *w)
{
    faro_writer_metrics metrics = w->metrics;
    metrics.memory = faro_task_metrics(&w->context.task);
    return metrics;
}

void faro_writer_close(faro_writer *w)
{
    if (!w)
        return;
    faro_writer_stop(w, false);
    faro_block_encoder_free(&w->context.encoder);
    free(w->row_checksums);
    free(w);
}
