/* The three files of a map output, as Spark's IndexShuffleBlockResolver names and fills them. */
#pragma once

#include "base/file.h"

#include <faro/checksum.h>
#include <faro/reader.h>

typedef enum faro_map_file {
    FARO_MAP_DATA,
    FARO_MAP_CHECKSUM,
    FARO_MAP_INDEX,
    FARO_MAP_FILE_COUNT
} faro_map_file;

typedef struct faro_map_file_name {
    char text[80];
} faro_map_file_name;

typedef struct faro_map_files {
    faro_disk *disk;
    int32_t shuffle_id;
    faro_map_output map;
    faro_checksum algorithm;
} faro_map_files;

faro_map_file_name faro_map_files_name(const faro_map_files *m, faro_map_file which);

/* For messages: the file's path or, failing that, its name. May point into `scratch`. */
const char *faro_map_files_describe(const faro_map_files *m, faro_map_file which,
                                    faro_path *scratch);

[[nodiscard]] faro_status faro_map_files_open(faro_file *out, const faro_map_files *m,
                                              faro_map_file which, faro_error *err);

/* Part of an index, in the caller's arrays. */
typedef struct faro_index_slice {
    uint32_t first_partition;
    uint32_t count;
    uint64_t *offsets;   /* count + 1 of them. */
    uint64_t *checksums; /* count of them. */
    uint32_t partitions; /* Set to how many the map output has. */
} faro_index_slice;

/* Fills in a slice, having held the three files against each other: their sizes agree, offsets
 * rise from 0 to the data's size, and an empty partition has the checksum of no bytes. The index
 * has no checksum of its own, so the last is all that shows a partition wrongly made empty. */
[[nodiscard]] faro_status faro_map_files_read_index(const faro_map_files *m,
                                                    faro_index_slice *slice, faro_error *err);
