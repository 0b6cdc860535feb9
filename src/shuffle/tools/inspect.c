#include "base/bytes.h"
#include "shuffle/tools/probe.h"
#include "shuffle/tools/search.h"

/* The compression of a shuffle is estimated from the start of a few of its maps. */
constexpr size_t SAMPLED_MAPS = 16;
constexpr uint64_t SAMPLE_BYTES_PER_MAP = 256 << 10;
constexpr uint64_t MAX_SAMPLE_BYTES = 64 << 20;

typedef struct inspection {
    faro_inspection report; /* First, so that one converts to the other. */
    faro_survey survey;
    faro_buffer shuffles;
    faro_buffer temp_files;
    faro_buffer warnings;
} inspection;

static void add_usage(faro_usage *usage, const faro_surveyed_file *file)
{
    usage->files++;
    usage->bytes += file->size_bytes;
}

static faro_status count_files(inspection *in, faro_error *err)
{
    faro_inspection *report = &in->report;
    for (size_t i = 0; i < FARO_ITEM_COUNT(in->survey.files, faro_surveyed_file); i++) {
        const faro_surveyed_file *file = &FARO_ITEMS(in->survey.files, faro_surveyed_file)[i];
        add_usage(&report->total, file);
        if (file->uncommitted)
            add_usage(&report->uncommitted, file);
        else if (file->kind == FARO_BLOCK_KIND_COUNT)
            add_usage(&report->other, file);
        else
            add_usage(&report->by_kind[file->kind], file);
        if (faro_is_temp_name(basename(file->path))) {
            faro_temp_file_info temp = {file->path, file->size_bytes,
                                        faro_age_s(file->modified_ns)};
            FARO_TRY(faro_buffer_append(&in->temp_files, &temp, sizeof temp, err));
        }
    }
    return FARO_OK;
}

static void sample_compression(faro_shuffle_summary *summary, const faro_probe *probe)
{
    uint64_t taken_bytes = 0;
    for (uint32_t i = 0; i < probe->partitions && taken_bytes < SAMPLE_BYTES_PER_MAP; i++) {
        uint64_t stored_bytes = faro_probe_block_bytes(probe, i);
        uint64_t decoded_bytes = 0;
        if (stored_bytes == 0 || summary->sample_stored_bytes + stored_bytes > MAX_SAMPLE_BYTES)
            continue;
        if (faro_probe_decode(probe, i, i + 1, &decoded_bytes, nullptr) != FARO_OK)
            return;                                  /* Damage is for faro_verify to describe. */
        taken_bytes += faro_max(stored_bytes, 4096); /* A tiny block still costs a read. */
        summary->sample_stored_bytes += stored_bytes;
        summary->sample_decoded_bytes += decoded_bytes;
    }
}

static faro_status add_probed_map(inspection *in, faro_shuffle_summary *summary,
                                  const faro_probe *probe, bool sampled, faro_error *err)
{
    if (!summary->partition_bytes) {
        summary->partitions = probe->partitions;
        summary->partition_bytes =
            faro_arena_allocate(&in->survey.arena, probe->partitions * sizeof(uint64_t), err);
        if (!summary->partition_bytes)
            return FARO_ERR_NO_MEMORY;
    }
    if (probe->partitions != summary->partitions) {
        summary->unreadable_maps++;
        return FARO_OK;
    }
    for (uint32_t i = 0; i < probe->partitions; i++)
        ((uint64_t *)summary->partition_bytes)[i] += faro_probe_block_bytes(probe, i);
    if (summary->format == FARO_FORMAT_NONE)
        summary->format = probe->format;
    if (summary->checksum == FARO_CHECKSUM_NONE)
        summary->checksum = probe->checksum;
    if (sampled || summary->sample_stored_bytes == 0)
        sample_compression(summary, probe);
    return FARO_OK;
}

static faro_status add_map(inspection *in, faro_shuffle_summary *summary,
                           const faro_surveyed_map *map, bool sampled, faro_error *err)
{
    summary->maps++;
    for (size_t part = 0; part < FARO_MAP_FILE_COUNT; part++)
        if (map->files[part])
            add_usage(&summary->usage, map->files[part]);
    faro_probe probe;
    faro_status rc = faro_probe_open(&probe, map, err);
    if (rc == FARO_OK) {
        rc = add_probed_map(in, summary, &probe, sampled, err);
    } else if (rc != FARO_ERR_NO_MEMORY) {
        summary->unreadable_maps++;
        rc = FARO_OK;
    }
    faro_probe_close(&probe);
    return rc;
}

static int compare_largest_first(const void *left, const void *right)
{
    const faro_partition_size *a = left;
    const faro_partition_size *b = right;
    return a->bytes != b->bytes ? FARO_ORDER(b->bytes, a->bytes)
                                : FARO_ORDER(a->partition, b->partition);
}

static faro_status describe_skew(faro_shuffle_summary *summary, faro_error *err)
{
    size_t bytes = ((size_t)summary->partitions + 1) * sizeof(faro_partition_size);
    faro_partition_size *sizes = malloc(bytes);
    if (!sizes)
        return faro_error_no_memory(err, bytes);
    size_t count = 0;
    for (uint32_t i = 0; i < summary->partitions; i++) {
        uint64_t size = summary->partition_bytes[i];
        summary->size_classes[64 - __builtin_clzg(size, 64)]++;
        if (size > 0)
            sizes[count++] = (faro_partition_size){i, size};
    }
    qsort(sizes, count, sizeof *sizes, compare_largest_first);
    memcpy(summary->largest, sizes, faro_min(count, FARO_LARGEST_PARTITIONS) * sizeof *sizes);
    summary->median_bytes = count ? sizes[count / 2].bytes : 0;
    free(sizes);
    return FARO_OK;
}

static size_t executor_of(const faro_survey *survey, const faro_surveyed_map *map)
{
    size_t directory = faro_surveyed_map_file(map)->directory;
    return FARO_ITEMS(survey->directories, faro_surveyed_directory)[directory].executor;
}

static int compare_shuffles(const void *left, const void *right, void *survey)
{
    const faro_surveyed_map *a = left;
    const faro_surveyed_map *b = right;
    int order = FARO_ORDER(executor_of(survey, a), executor_of(survey, b));
    return order ? order : FARO_ORDER(a->shuffle_id, b->shuffle_id);
}

static faro_status add_shuffle(inspection *in, const faro_surveyed_map *maps, size_t count,
                               faro_error *err)
{
    size_t executor = executor_of(&in->survey, maps);
    faro_shuffle_summary summary = {
        .directory = FARO_ITEMS(in->survey.directories, faro_surveyed_directory)[executor].path,
        .shuffle_id = maps->shuffle_id,
        .format = FARO_FORMAT_NONE,
        .checksum = FARO_CHECKSUM_NONE,
    };
    for (size_t i = 0; i < count; i++)
        FARO_TRY(add_map(in, &summary, &maps[i], i % (count / SAMPLED_MAPS + 1) == 0, err));
    FARO_TRY(describe_skew(&summary, err));
    return faro_buffer_append(&in->shuffles, &summary, sizeof summary, err);
}

static faro_status add_shuffles(inspection *in, faro_error *err)
{
    faro_surveyed_map *maps = FARO_ITEMS(in->survey.maps, faro_surveyed_map);
    size_t count = FARO_ITEM_COUNT(in->survey.maps, faro_surveyed_map);
    if (count > 0)
        qsort_r(maps, count, sizeof *maps, compare_shuffles, &in->survey);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_shuffles(&maps[first], &maps[end], &in->survey) == 0)
            end++;
        FARO_TRY(add_shuffle(in, &maps[first], end - first, err));
    }
    return FARO_OK;
}

static faro_status inspect(inspection *in, faro_path_list where, faro_error *err)
{
    faro_inspection *report = &in->report;
    FARO_TRY(faro_survey_take(&in->survey, where, err));
    FARO_TRY(faro_survey_find_executors(&in->survey, err));
    FARO_TRY(count_files(in, err));
    FARO_TRY(add_shuffles(in, err));
    report->directories = FARO_ITEM_COUNT(in->survey.directories, faro_surveyed_directory);
    for (size_t i = 0; i < report->directories; i++) {
        const char *failure =
            FARO_ITEMS(in->survey.directories, faro_surveyed_directory)[i].failure;
        if (failure)
            FARO_TRY(faro_buffer_append(&in->warnings, &failure, sizeof failure, err));
    }
    report->unsearched = in->survey.unsearched;
    report->shuffles = FARO_ITEMS(in->shuffles, faro_shuffle_summary);
    report->shuffle_count = FARO_ITEM_COUNT(in->shuffles, faro_shuffle_summary);
    report->temp_files = FARO_ITEMS(in->temp_files, faro_temp_file_info);
    report->temp_file_count = FARO_ITEM_COUNT(in->temp_files, faro_temp_file_info);
    report->warnings = FARO_ITEMS(in->warnings, const char *);
    report->warning_count = FARO_ITEM_COUNT(in->warnings, const char *);
    return FARO_OK;
}

faro_status faro_inspect(faro_inspection **out, faro_path_list where, faro_error *err)
{
    *out = nullptr;
    inspection *in = calloc(1, sizeof *in);
    if (!in)
        return faro_error_no_memory(err, sizeof *in);
    faro_status rc = inspect(in, where, err);
    if (rc == FARO_OK)
        *out = &in->report;
    else
        faro_inspection_free(&in->report);
    return rc;
}

void faro_inspection_free(faro_inspection *report)
{
    inspection *in = (inspection *)report;
    if (!in)
        return;
    faro_survey_free(&in->survey);
    faro_buffer_free(&in->shuffles);
    faro_buffer_free(&in->temp_files);
    faro_buffer_free(&in->warnings);
    free(in);
}
