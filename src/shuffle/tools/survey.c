#include "shuffle/tools/survey.h"

#include "shuffle/tools/search.h"
#include "storage/disk_list.h"

#include <string.h>

static faro_status add_directory(void *survey, const char *path, faro_error *err)
{
    faro_survey *s = survey;
    faro_surveyed_directory directory = {};
    FARO_TRY(faro_arena_copy(&s->arena, &directory.path, path, err));
    return faro_buffer_append(&s->directories, &directory, sizeof directory, err);
}

/* A directory with no `blockmgr-*` below it may be a copy of one under another name. */
static faro_status add_directories_under(faro_survey *s, const char *given, faro_error *err)
{
    faro_path path;
    FARO_TRY(faro_search_resolve(&path, given, err));
    faro_climb_to_blockmgr(&path);
    size_t before = s->directories.size;
    FARO_TRY(faro_search(path.text, add_directory, s, &s->unsearched, err));
    return s->directories.size > before ? FARO_OK : add_directory(s, path.text, err);
}

static int compare_directories(const void *a, const void *b)
{
    return strcmp(((const faro_surveyed_directory *)a)->path,
                  ((const faro_surveyed_directory *)b)->path);
}

static void drop_repeated_directories(faro_survey *s)
{
    FARO_SORT_ITEMS(s->directories, faro_surveyed_directory, compare_directories);
    faro_surveyed_directory *all = FARO_ITEMS(s->directories, faro_surveyed_directory);
    size_t kept = 0;
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->directories, faro_surveyed_directory); i++) {
        if (kept == 0 || compare_directories(&all[kept - 1], &all[i]) != 0) {
            all[kept] = (faro_surveyed_directory){.path = all[i].path, .executor = kept};
            kept++;
        }
    }
    s->directories.size = kept * sizeof *all;
}

static faro_map_file part_of(const faro_block_id *id, faro_checksum *algorithm)
{
    if (id->reduce_id != 0)
        return FARO_MAP_FILE_COUNT;
    switch (id->kind) {
    case FARO_BLOCK_SHUFFLE_DATA:
        return FARO_MAP_DATA;
    case FARO_BLOCK_SHUFFLE_INDEX:
        return FARO_MAP_INDEX;
    case FARO_BLOCK_SHUFFLE_CHECKSUM:
        return faro_checksum_parse(algorithm, id->text) && *algorithm != FARO_CHECKSUM_NONE
                   ? FARO_MAP_CHECKSUM
                   : FARO_MAP_FILE_COUNT;
    default:
        return FARO_MAP_FILE_COUNT;
    }
}

typedef struct listing {
    faro_survey *survey;
    size_t directory;
} listing;

static faro_status add_file(void *context, const faro_disk_file *found, faro_error *err)
{
    const listing *l = context;
    faro_block_id target;
    faro_surveyed_file file = {
        .directory = l->directory,
        .kind = FARO_BLOCK_KIND_COUNT,
        .uncommitted = faro_is_uncommitted_name(found->name, &target),
        .part = FARO_MAP_FILE_COUNT,
        .size_bytes = found->size_bytes,
        .modified_ns = found->modified_ns,
    };
    const faro_block_id *id = file.uncommitted ? &target : found->block;
    if (id) {
        file.kind = id->kind;
        file.part = part_of(id, &file.algorithm);
        file.shuffle_id = id->shuffle_id;
        file.map_id = id->map_id;
    }
    FARO_TRY(faro_arena_copy(&l->survey->arena, &file.path, found->path, err));
    return faro_buffer_append(&l->survey->files, &file, sizeof file, err);
}

static faro_status list_directory(faro_survey *s, size_t index, faro_error *err)
{
    faro_surveyed_directory *directory =
        &FARO_ITEMS(s->directories, faro_surveyed_directory)[index];
    faro_error failure;
    faro_status rc =
        faro_directory_list_files(directory->path, add_file, &(listing){s, index}, &failure);
    if (rc == FARO_ERR_NO_MEMORY)
        return faro_error_set(err, rc, "%s", failure.message);
    directory->status = rc;
    return rc == FARO_OK ? rc
                         : faro_arena_copy(&s->arena, &directory->failure, failure.message, err);
}

static faro_status list_directories(faro_survey *s, faro_error *err)
{
    drop_repeated_directories(s);
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->directories, faro_surveyed_directory); i++)
        FARO_TRY(list_directory(s, i, err));
    return faro_survey_pair_files(s, err);
}

faro_status faro_survey_take(faro_survey *s, faro_path_list where, faro_error *err)
{
    *s = (faro_survey){};
    for (size_t i = 0; i < where.count; i++)
        FARO_TRY(add_directories_under(s, where.paths[i], err));
    return list_directories(s, err);
}

faro_status faro_survey_again(faro_survey *s, const faro_survey *earlier, faro_error *err)
{
    *s = (faro_survey){};
    const faro_surveyed_directory *known =
        FARO_ITEMS(earlier->directories, faro_surveyed_directory);
    for (size_t i = 0; i < FARO_ITEM_COUNT(earlier->directories, faro_surveyed_directory); i++)
        FARO_TRY(add_directory(s, known[i].path, err));
    return list_directories(s, err);
}

const faro_surveyed_directory *faro_survey_first_failure(const faro_survey *s)
{
    const faro_surveyed_directory *all = FARO_ITEMS(s->directories, faro_surveyed_directory);
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->directories, faro_surveyed_directory); i++)
        if (all[i].failure)
            return &all[i];
    return nullptr;
}

void faro_survey_free(faro_survey *s)
{
    faro_arena_free(&s->arena);
    faro_buffer_free(&s->directories);
    faro_buffer_free(&s->files);
    faro_buffer_free(&s->maps);
}

const faro_surveyed_file *faro_surveyed_map_file(const faro_surveyed_map *map)
{
    if (map->files[FARO_MAP_DATA])
        return map->files[FARO_MAP_DATA];
    return map->files[map->files[FARO_MAP_INDEX] ? FARO_MAP_INDEX : FARO_MAP_CHECKSUM];
}
