/* One listing of some directories, with the files of each map output brought together. */
#pragma once

#include "shuffle/map_files.h"
#include "shuffle/tools/arena.h"
#include "shuffle/tools/items.h"

#include <faro/tools.h>

typedef struct faro_surveyed_directory {
    const char *path;
    const char *failure; /* Why it could not be listed, or NULL. */
    faro_status status;  /* Of that failure. */
    size_t executor;     /* The first directory of the same one, once executors are found. */
} faro_surveyed_directory;

typedef struct faro_surveyed_file {
    const char *path;
    size_t directory;
    faro_block_kind kind; /* FARO_BLOCK_KIND_COUNT if the name is no block's. */
    bool uncommitted;     /* It is `<block>.<UUID>`, and the other fields describe the block. */
    faro_map_file part;   /* FARO_MAP_FILE_COUNT if it is no part of a map output. */
    faro_checksum algorithm;
    int32_t shuffle_id;
    int64_t map_id;
    uint64_t size_bytes;
    int64_t modified_ns;
} faro_surveyed_file;

typedef struct faro_surveyed_map {
    int32_t shuffle_id;
    int64_t map_id;
    const faro_surveyed_file *files[FARO_MAP_FILE_COUNT]; /* Any may be NULL, but not all. */
    bool uncommitted[FARO_MAP_FILE_COUNT];                /* There is a temp file for this one. */
    uint64_t indexed_bytes; /* The index's last offset, or UINT64_MAX if it has none. */
} faro_surveyed_map;

/* Zeroed, it is empty. It owns every path and message, and threads may share it once taken. */
typedef struct faro_survey {
    faro_arena arena;
    faro_buffer directories; /* Of faro_surveyed_directory, by path. */
    faro_buffer files;       /* Of faro_surveyed_file. */
    faro_buffer maps;        /* Of faro_surveyed_map, by shuffle and map. */
    faro_unsearched unsearched;
} faro_survey;

/* Free the survey after a failure too. */
[[nodiscard]] faro_status faro_survey_take(faro_survey *s, faro_path_list where, faro_error *err);

/* Lists the directories of `earlier` afresh. Those that are gone are empty. */
[[nodiscard]] faro_status faro_survey_again(faro_survey *s, const faro_survey *earlier,
                                            faro_error *err);

void faro_survey_free(faro_survey *s);

/* The first directory that could not be listed, or NULL. */
const faro_surveyed_directory *faro_survey_first_failure(const faro_survey *s);

/* Fills `maps` from `files`. Part of faro_survey_take. */
[[nodiscard]] faro_status faro_survey_pair_files(faro_survey *s, faro_error *err);

/* Sets each directory's `executor`. */
[[nodiscard]] faro_status faro_survey_find_executors(faro_survey *s, faro_error *err);

/* The data file if there is one, or else another. */
const faro_surveyed_file *faro_surveyed_map_file(const faro_surveyed_map *map);
