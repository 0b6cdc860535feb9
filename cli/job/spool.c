#include "job/spool.h"

#include <faro/block.h>

/* A reader spreads its memory over all the maps, so their number is kept in proportion to it. */
constexpr size_t READER_BYTES_PER_MAP = 64 << 10;
constexpr size_t MAX_FULL_MAPS = 512;

constexpr size_t FEW_MAPS = 12;

/* Memory costs time when it is first touched, and more of it misses the caches, so a writer takes
 * only what keeps the maps few and their blocks large. One that combines gets all that there is,
 * once combining has proved its worth. */
static size_t writer_memory_bytes(const spool *s, bool combines)
{
    const job *j = s->job;
    if (s->shuffle == JOB_REJECTS_SHUFFLE)
        return FARO_MIN_MEMORY_BYTES;
    if (combines && s->maps.size > 0)
        return j->task_memory_bytes;
    uint64_t bytes = JOB_WRITER_BYTES;
    const uint64_t shuffled = j->text_bytes / (j->plan.aggregator ? JOB_TEXT_PER_GROUP_BYTE : 1);
    if (j->input.is_seekable && !combines)
        bytes = cli_clamp(shuffled / FEW_MAPS, bytes / 6, bytes);
    bytes = cli_max(bytes, FARO_BYPASS_BYTES_PER_PARTITION * j->partitions);
    return cli_clamp(bytes, j->totals.record_bytes / (MAX_FULL_MAPS / 2), j->task_memory_bytes);
}

static faro_status open_writer(spool *s, faro_error *err)
{
    job *j = s->job;
    faro_writer_options *o = &s->options;
    *o = faro_writer_defaults();
    o->shuffle_id = (int32_t)s->shuffle;
    o->map_id = j->next_map_id++;
    o->partitions = s->shuffle == JOB_MAIN_SHUFFLE ? j->partitions : 1;
    o->record_kind = job_record_kind(j);
    o->checksum = FARO_CHECKSUM_NONE; /* Frames check themselves. */
    const bool combines =
        s->shuffle == JOB_MAIN_SHUFFLE && j->plan.aggregator && !j->combining_is_futile;
    o->memory_bytes = writer_memory_bytes(s, combines);
    /* A workspace brings huge pages, which a handful of groups would not repay. */
    o->workspace = combines && o->partitions == 1 ? nullptr : s->workspace;
    o->spill_records = j->settings->spill_rows;
    o->bypass_threshold = faro_bypass_threshold_for(o->memory_bytes);
    o->bare_records = s->shuffle == JOB_MAIN_SHUFFLE && j->plan.placement != JOB_SORTED;
    o->keyed = !o->bare_records;
    if (combines)
        o->ordering = job_ordering(j);
    return faro_writer_open(&s->writer, j->disk, o, err);
}

/* Once there are many maps, each must hold a share of all that came before, and so may spill. */
static bool is_full(const spool *s)
{
    const job *j = s->job;
    const faro_writer_metrics metrics = faro_writer_get_metrics(s->writer);
    const size_t memory_bytes = s->options.memory_bytes;
    const size_t maps = cli_min(j->task_memory_bytes / READER_BYTES_PER_MAP, MAX_FULL_MAPS);
    bool has_no_room = metrics.memory.peak_memory_bytes >= memory_bytes - memory_bytes / 8 ||
                       metrics.memory.spilled_memory_bytes >= memory_bytes / 4;
    return has_no_room && metrics.record_bytes >= j->totals.record_bytes / maps;
}

faro_status spool_add(spool *s, faro_batch batch, faro_error *err)
{
    if (batch.count == 0)
        return FARO_OK;
    if (!s->writer)
        CLI_TRY(open_writer(s, err));
    if (s->options.bare_records)
        batch.keys = nullptr;
    CLI_TRY(faro_writer_add(s->writer, &batch, err));
    return is_full(s) ? spool_flush(s, err) : FARO_OK;
}

static void count_map(const spool *s, const faro_map_status *status)
{
    job *j = s->job;
    const faro_writer_metrics metrics = faro_writer_get_metrics(s->writer);
    j->totals.maps++;
    j->totals.record_bytes += metrics.record_bytes;
    j->totals.stored_bytes += metrics.stored_bytes;
    j->totals.spills += metrics.memory.spills;
    if (s->shuffle != JOB_MAIN_SHUFFLE)
        return;
    const bool combined = s->options.ordering.aggregator != nullptr;
    if (combined && metrics.stored_bytes > metrics.record_bytes / 2)
        j->combining_is_futile = true;
    /* Reduce tasks are sized by what they will decode. */
    double growth = combined ? 1 : (double)metrics.record_bytes / (double)metrics.stored_bytes;
    for (uint32_t i = 0; i < status->partitions; i++)
        j->partition_bytes[i] += (uint64_t)((double)status->sizes_bytes[i] * growth);
}

faro_status spool_flush(spool *s, faro_error *err)
{
    if (!s->writer)
        return FARO_OK;
    CLI_TRY(faro_writer_commit(s->writer, err));
    count_map(s, faro_writer_stop(s->writer, true));
    faro_writer_close(s->writer);
    s->writer = nullptr;
    const faro_map_output map = {.map_id = s->options.map_id};
    return cli_buffer_append(&s->maps, &map, sizeof map, err);
}

void spool_discard(spool *s)
{
    faro_writer_close(s->writer);
    s->writer = nullptr;
    const map_list maps = map_list_of(&s->maps);
    for (size_t i = 0; i < maps.count; i++)
        job_remove_map(s->job, s->shuffle, maps.items[i].map_id);
    cli_buffer_free(&s->maps);
}

faro_status spool_hand_over(spool *s, cli_buffer *maps, faro_error *err)
{
    CLI_TRY(cli_buffer_append(maps, s->maps.data, s->maps.size, err));
    s->maps.size = 0;
    return FARO_OK;
}

/* What cannot be removed now goes with the scratch directory. */
void job_remove_map(const job *j, job_shuffle_id shuffle, int64_t map_id)
{
    const faro_block_id data = {FARO_BLOCK_SHUFFLE_DATA, (int32_t)shuffle, .map_id = map_id};
    faro_block_name name;
    if (faro_block_id_print(&name, &data, nullptr) == FARO_OK)
        (void)!faro_disk_remove(j->disk, name.text, nullptr);
}
