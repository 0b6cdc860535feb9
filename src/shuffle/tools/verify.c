/* Verifies map outputs on several threads, a map at a time.
 *
 * A commit is several renames, and a listing is not a snapshot, so a map output that is being
 * written or deleted can look damaged. Two rules keep that from being reported. A missing file
 * whose temp file is there has not been committed yet. And a fault counts only if two later
 * listings show the very same files. */
#include "base/bytes.h"
#include "shuffle/tools/probe.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

constexpr unsigned CONFIRMATIONS = 2;
constexpr int CONFIRMATION_PAUSE_MS = 40;
constexpr size_t MAX_THREADS = 256;

/* What became of one map output. Only the thread that took the map writes it. */
typedef struct verdict {
    bool unfinished;
    bool lacks_checksums;
    uint64_t blocks;
    uint64_t stored_bytes;
    uint64_t decoded_bytes;
    faro_buffer faults;
    faro_arena messages;
} verdict;

typedef struct verification {
    faro_verification report; /* First, so that one converts to the other. */
    faro_survey survey;
    const faro_surveyed_map *maps;
    verdict *verdicts;
    size_t map_count;
    atomic_size_t next_map;
    atomic_bool out_of_memory;
    faro_buffer faults;
} verification;

static faro_status add_fault(verdict *v, const faro_surveyed_map *map, uint32_t partition,
                             const faro_error *cause)
{
    if (cause->status == FARO_ERR_NO_MEMORY)
        return FARO_ERR_NO_MEMORY;
    faro_fault fault = {.status = cause->status,
                        .shuffle_id = map->shuffle_id,
                        .map_id = map->map_id,
                        .partition = partition,
                        .path = faro_surveyed_map_file(map)->path};
    FARO_TRY(faro_arena_copy(&v->messages, &fault.message, cause->message, nullptr));
    return faro_buffer_append(&v->faults, &fault, sizeof fault, nullptr);
}

/* A range that fails is halved until the faults are down to single partitions. */
static faro_status verify_range(verdict *v, const faro_surveyed_map *map, const faro_probe *probe,
                                uint32_t first, uint32_t end, faro_error *cause)
{
    uint64_t decoded_bytes = 0;
    if (faro_probe_decode(probe, first, end, &decoded_bytes, cause) == FARO_OK) {
        for (uint32_t i = first; i < end; i++)
            v->blocks += faro_probe_block_bytes(probe, i) > 0;
        v->stored_bytes += probe->offsets[end] - probe->offsets[first];
        v->decoded_bytes += decoded_bytes;
        return FARO_OK;
    }
    if (end - first <= 1 || cause->status == FARO_ERR_NO_MEMORY)
        return add_fault(v, map, first, cause);
    uint32_t middle = first + (end - first) / 2;
    FARO_TRY(verify_range(v, map, probe, first, middle, cause));
    return verify_range(v, map, probe, middle, end, cause);
}

/* Faro renames the index last, and Spark renames it first. */
static bool is_being_committed(const faro_surveyed_map *map)
{
    if (!map->files[FARO_MAP_INDEX])
        return map->uncommitted[FARO_MAP_INDEX];
    return !map->files[FARO_MAP_DATA] && map->indexed_bytes > 0 && map->uncommitted[FARO_MAP_DATA];
}

static faro_status verify_map(verdict *v, const faro_surveyed_map *map)
{
    v->unfinished = is_being_committed(map);
    if (v->unfinished)
        return FARO_OK;
    faro_probe probe;
    faro_error cause = {};
    faro_status rc = faro_probe_open(&probe, map, &cause) == FARO_OK
                         ? verify_range(v, map, &probe, 0, probe.partitions, &cause)
                         : add_fault(v, map, probe.failed_partition, &cause);
    v->lacks_checksums =
        probe.checksum == FARO_CHECKSUM_NONE && probe.format != FARO_FORMAT_FRAMES && v->blocks > 0;
    faro_probe_close(&probe);
    return rc;
}

static void *verify_maps(void *argument)
{
    verification *all = argument;
    for (size_t i; !all->out_of_memory && (i = all->next_map++) < all->map_count;)
        if (verify_map(&all->verdicts[i], &all->maps[i]) != FARO_OK)
            all->out_of_memory = true;
    return nullptr;
}

/* This thread works too, so a thread that cannot be started only costs time. */
static void verify_on_threads(verification *all, size_t threads)
{
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    threads = faro_min(faro_min(threads, all->map_count), MAX_THREADS);
    while (started + 1 < threads &&
           pthread_create(&helpers[started], nullptr, verify_maps, all) == 0)
        started++;
    verify_maps(all);
    while (started > 0)
        pthread_join(helpers[--started], nullptr);
}

static bool same_file(const faro_surveyed_file *a, const faro_surveyed_file *b)
{
    if (!a || !b)
        return a == b;
    return strcmp(a->path, b->path) == 0 && a->size_bytes == b->size_bytes &&
           a->modified_ns == b->modified_ns;
}

static int compare_ids(const faro_surveyed_map *a, const faro_surveyed_map *b)
{
    return a->shuffle_id != b->shuffle_id ? FARO_ORDER(a->shuffle_id, b->shuffle_id)
                                          : FARO_ORDER(a->map_id, b->map_id);
}

/* Both surveys list their maps in order, so *at only moves forward. */
static bool is_unchanged(const faro_surveyed_map *map, const faro_survey *later, size_t *at)
{
    const faro_surveyed_map *maps = FARO_ITEMS(later->maps, faro_surveyed_map);
    size_t count = FARO_ITEM_COUNT(later->maps, faro_surveyed_map);
    while (*at < count && compare_ids(&maps[*at], map) < 0)
        (*at)++;
    for (size_t i = *at; i < count && compare_ids(&maps[i], map) == 0; i++) {
        bool same = !is_being_committed(&maps[i]);
        for (size_t part = 0; part < FARO_MAP_FILE_COUNT; part++)
            same &= same_file(map->files[part], maps[i].files[part]);
        if (same)
            return true;
    }
    return false;
}

/* The files of a directory that has stopped answering have not been shown to change. Both surveys
 * number the directories alike. */
static bool is_listed(const faro_surveyed_map *map, const faro_survey *later)
{
    const faro_surveyed_directory *all = FARO_ITEMS(later->directories, faro_surveyed_directory);
    for (size_t part = 0; part < FARO_MAP_FILE_COUNT; part++)
        if (map->files[part] && all[map->files[part]->directory].failure)
            return false;
    return true;
}

static bool is_damaged(const verdict *v)
{
    return v->faults.size > 0 && !v->unfinished;
}

static faro_status confirm_faults(const verification *all, faro_error *err)
{
    bool any = false;
    for (size_t i = 0; i < all->map_count; i++)
        any |= is_damaged(&all->verdicts[i]);
    if (!any)
        return FARO_OK;
    poll(nullptr, 0, CONFIRMATION_PAUSE_MS);
    faro_survey later;
    faro_status rc = faro_survey_again(&later, &all->survey, err);
    for (size_t i = 0, at = 0; rc == FARO_OK && i < all->map_count; i++)
        if (is_damaged(&all->verdicts[i]) && is_listed(&all->maps[i], &later))
            all->verdicts[i].unfinished = !is_unchanged(&all->maps[i], &later, &at);
    faro_survey_free(&later);
    return rc;
}

static faro_status sum_up(verification *all, faro_error *err)
{
    faro_verification *report = &all->report;
    report->directories = FARO_ITEM_COUNT(all->survey.directories, faro_surveyed_directory);
    for (size_t i = 0; i < report->directories; i++) {
        const faro_surveyed_directory *d =
            &FARO_ITEMS(all->survey.directories, faro_surveyed_directory)[i];
        faro_fault fault = {d->status, -1, -1, FARO_WHOLE_OUTPUT, d->path, d->failure};
        if (d->failure)
            FARO_TRY(faro_buffer_append(&all->faults, &fault, sizeof fault, err));
    }
    for (const verdict *v = all->verdicts; v < all->verdicts + all->map_count; v++) {
        if (v->unfinished) {
            report->unfinished_maps++;
            continue;
        }
        report->damaged_maps += is_damaged(v);
        report->sound_maps += !is_damaged(v);
        report->maps_without_checksums += !is_damaged(v) && v->lacks_checksums;
        report->blocks += v->blocks;
        report->stored_bytes += v->stored_bytes;
        report->decoded_bytes += v->decoded_bytes;
        FARO_TRY(faro_buffer_append(&all->faults, v->faults.data, v->faults.size, err));
    }
    report->unsearched = all->survey.unsearched;
    report->faults = FARO_ITEMS(all->faults, faro_fault);
    report->fault_count = FARO_ITEM_COUNT(all->faults, faro_fault);
    return FARO_OK;
}

static faro_status verify(verification *all, faro_path_list where, size_t threads, faro_error *err)
{
    FARO_TRY(faro_survey_take(&all->survey, where, err));
    size_t count = FARO_ITEM_COUNT(all->survey.maps, faro_surveyed_map);
    all->verdicts = faro_arena_allocate(&all->survey.arena, count * sizeof(verdict), err);
    if (!all->verdicts)
        return FARO_ERR_NO_MEMORY;
    all->maps = FARO_ITEMS(all->survey.maps, faro_surveyed_map);
    all->map_count = count;
    verify_on_threads(all, threads);
    if (all->out_of_memory)
        return faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory while verifying");
    for (unsigned i = 0; i < CONFIRMATIONS; i++)
        FARO_TRY(confirm_faults(all, err));
    return sum_up(all, err);
}

faro_status faro_verify(faro_verification **out, faro_path_list where, unsigned threads,
                        faro_error *err)
{
    *out = nullptr;
    verification *all = calloc(1, sizeof *all);
    if (!all)
        return faro_error_no_memory(err, sizeof *all);
    faro_status rc = verify(all, where, threads, err);
    if (rc == FARO_OK)
        *out = &all->report;
    else
        faro_verification_free(&all->report);
    return rc;
}

void faro_verification_free(faro_verification *report)
{
    verification *all = (verification *)report;
    if (!all)
        return;
    for (size_t i = 0; i < all->map_count; i++) {
        faro_buffer_free(&all->verdicts[i].faults);
        faro_arena_free(&all->verdicts[i].messages);
    }
    faro_survey_free(&all->survey);
    faro_buffer_free(&all->faults);
    free(all);
}
