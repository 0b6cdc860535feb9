/* Brings the files of each map output together. They may lie in different `blockmgr-*` directories,
 * nothing on disk says which directories belong to one executor, and every application on a host
 * has its own shuffle_0_0_0. So among files of one name, an index takes, in this order: those in
 * its own directory, those of the size that it calls for, and any that it still needs. Of several,
 * it takes the one written nearest in time. */
#include "base/bytes.h"
#include "shuffle/tools/survey.h"
#include "storage/index_file.h"

#include <fcntl.h>

typedef enum evidence {
    SAME_DIRECTORY,
    RIGHT_SIZE,
    NEEDED,
    EVIDENCE_COUNT
} evidence;

/* The files and map outputs of one name. */
typedef struct namesakes {
    const faro_surveyed_file *files;
    size_t file_count;
    faro_surveyed_map *maps; /* With room for one for each file. */
    size_t map_count;
} namesakes;

static int compare_names(const faro_surveyed_file *a, const faro_surveyed_file *b)
{
    int order = FARO_ORDER(a->part == FARO_MAP_FILE_COUNT, b->part == FARO_MAP_FILE_COUNT);
    order = order ? order : FARO_ORDER(a->shuffle_id, b->shuffle_id);
    return order ? order : FARO_ORDER(a->map_id, b->map_id);
}

static int compare_files(const void *a, const void *b)
{
    int order = compare_names(a, b);
    return order ? order
                 : strcmp(((const faro_surveyed_file *)a)->path,
                          ((const faro_surveyed_file *)b)->path);
}

/* Why an index cannot be read is for whoever goes on to use it to say. */
static uint64_t last_offset(const faro_surveyed_file *index)
{
    uint64_t entries = index->size_bytes / FARO_INDEX_ENTRY_BYTES;
    uint64_t offset = 0;
    faro_file file = {};
    bool known = entries > 0 && faro_file_open(&file, index->path, O_RDONLY, nullptr) == FARO_OK &&
                 faro_index_read_entry(&file, entries - 1, &offset, nullptr) == FARO_OK;
    faro_file_close(&file);
    return known ? offset : UINT64_MAX;
}

static bool suits(const faro_surveyed_map *map, const faro_surveyed_file *file, evidence kind)
{
    const faro_surveyed_file *index = map->files[FARO_MAP_INDEX];
    if (map->files[file->part])
        return false;
    if (kind == SAME_DIRECTORY)
        return faro_surveyed_map_file(map)->directory == file->directory;
    if (kind == NEEDED)
        return map->indexed_bytes != 0;
    return index && file->size_bytes == (file->part == FARO_MAP_DATA
                                             ? map->indexed_bytes
                                             : index->size_bytes - FARO_INDEX_ENTRY_BYTES);
}

static bool is_taken(const namesakes *n, const faro_surveyed_file *file)
{
    for (size_t i = 0; i < n->map_count; i++)
        if (n->maps[i].files[file->part] == file)
            return true;
    return false;
}

static uint64_t time_apart_ns(const faro_surveyed_map *map, const faro_surveyed_file *file)
{
    uint64_t a = (uint64_t)faro_surveyed_map_file(map)->modified_ns;
    uint64_t b = (uint64_t)file->modified_ns;
    return faro_min(a - b, b - a);
}

static bool give_to_best_map(const namesakes *n, const faro_surveyed_file *file, evidence kind)
{
    faro_surveyed_map *best = nullptr;
    for (faro_surveyed_map *map = n->maps; map < n->maps + n->map_count; map++)
        if (suits(map, file, kind) &&
            (!best || time_apart_ns(map, file) < time_apart_ns(best, file)))
            best = map;
    if (best)
        best->files[file->part] = file;
    return best;
}

static void start_map(namesakes *n, const faro_surveyed_file *file)
{
    faro_surveyed_map *map = &n->maps[n->map_count++];
    *map = (faro_surveyed_map){
        .shuffle_id = file->shuffle_id,
        .map_id = file->map_id,
        .indexed_bytes = file->part == FARO_MAP_INDEX ? last_offset(file) : UINT64_MAX,
    };
    map->files[file->part] = file;
}

static void pair_namesakes(namesakes *n)
{
    const faro_surveyed_file *end = n->files + n->file_count;
    for (const faro_surveyed_file *file = n->files; file < end; file++)
        if (!file->uncommitted && file->part == FARO_MAP_INDEX)
            start_map(n, file);
    for (evidence kind = 0; kind < EVIDENCE_COUNT; kind++)
        for (const faro_surveyed_file *file = n->files; file < end; file++)
            if (!file->uncommitted && !is_taken(n, file) && !give_to_best_map(n, file, kind) &&
                kind == NEEDED)
                start_map(n, file);
    for (const faro_surveyed_file *file = n->files; file < end; file++)
        for (size_t i = 0; file->uncommitted && i < n->map_count; i++)
            n->maps[i].uncommitted[file->part] = true;
}

faro_status faro_survey_pair_files(faro_survey *s, faro_error *err)
{
    FARO_SORT_ITEMS(s->files, faro_surveyed_file, compare_files);
    const faro_surveyed_file *files = FARO_ITEMS(s->files, faro_surveyed_file);
    size_t count = FARO_ITEM_COUNT(s->files, faro_surveyed_file);
    for (size_t at = 0; at < count && files[at].part != FARO_MAP_FILE_COUNT;) {
        namesakes n = {.files = &files[at]};
        for (; at < count && compare_names(n.files, &files[at]) == 0; at++)
            n.file_count++;
        FARO_TRY(faro_buffer_reserve(&s->maps, n.file_count * sizeof *n.maps, err));
        n.maps = (faro_surveyed_map *)(s->maps.data + s->maps.size);
        pair_namesakes(&n);
        s->maps.size += n.map_count * sizeof *n.maps;
    }
    return FARO_OK;
}
