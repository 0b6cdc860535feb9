/* Examines shuffle directories from outside, Spark's or Faro's, also while they are in use.
 *
 * Each path is a `blockmgr-*` directory or a directory with some below it. Except in cleaning, a
 * block's file stands for its `blockmgr-*` directory. Codecs and checksums are found from the
 * files. A map output's three files may lie on different disks, so give all the local directories
 * of an executor together. No symbolic link below a path is followed.
 *
 * All functions are thread-safe. A report owns all that it points to. */
#ifndef FARO_TOOLS_H
#define FARO_TOOLS_H

#include <faro/block.h>
#include <faro/checksum.h>
#include <faro/format.h>

typedef struct faro_path_list {
    const char *const *paths;
    size_t count;
} faro_path_list;

typedef struct faro_usage {
    uint64_t files;
    uint64_t bytes;
} faro_usage;

/* Directories that the user may not enter, and that may have `blockmgr-*` directories below. */
typedef struct faro_unsearched {
    size_t count;
    faro_path first;
} faro_unsearched;

/* For a fault that belongs to no one partition. */
#define FARO_WHOLE_OUTPUT UINT32_MAX

/* ---- Inspecting ---- */

typedef struct faro_partition_size {
    uint32_t partition;
    uint64_t bytes;
} faro_partition_size;

#define FARO_LARGEST_PARTITIONS 5
#define FARO_SIZE_CLASSES 65

/* What one executor holds of one shuffle. */
typedef struct faro_shuffle_summary {
    const char *directory; /* One of the executor's. */
    int32_t shuffle_id;
    faro_usage usage; /* Its data, index and checksum files. */
    size_t maps;
    size_t unreadable_maps; /* Those left out below, as a file is missing or an index damaged. */
    faro_format format;
    faro_checksum checksum;

    /* Of blocks that were decoded to estimate the compression. 0 if none could be. */
    uint64_t sample_stored_bytes;
    uint64_t sample_decoded_bytes;

    uint32_t partitions;
    const uint64_t *partition_bytes; /* Stored, over all the maps. */
    uint64_t median_bytes;           /* Of the partitions that are not empty. */
    faro_partition_size largest[FARO_LARGEST_PARTITIONS]; /* Largest first; the unused are 0. */
    /* Class 0 counts the empty partitions, and class k those from 2^(k-1) bytes to below 2^k. */
    uint32_t size_classes[FARO_SIZE_CLASSES];
} faro_shuffle_summary;

typedef struct faro_temp_file_info {
    const char *path;
    uint64_t size_bytes;
    uint64_t age_s;
} faro_temp_file_info;

typedef struct faro_inspection {
    size_t directories;
    faro_usage total;
    faro_usage by_kind[FARO_BLOCK_KIND_COUNT];
    faro_usage uncommitted; /* Files called `<block>.<UUID>`. */
    faro_usage other;       /* Files whose names Spark does not give. */
    const faro_shuffle_summary *shuffles;
    size_t shuffle_count;
    const faro_temp_file_info *temp_files; /* Temp blocks and uncommitted files. */
    size_t temp_file_count;
    const char *const *warnings; /* One for each directory that could not be listed. */
    size_t warning_count;
    faro_unsearched unsearched;
} faro_inspection;

/* On success the caller owns *out. It reads the indexes, and only a sample of the data. */
FARO_API FARO_NODISCARD faro_status faro_inspect(faro_inspection **out, faro_path_list where,
                                                 faro_error *err);
FARO_API void faro_inspection_free(faro_inspection *inspection);

/* ---- Verifying ---- */

typedef struct faro_fault {
    faro_status status; /* FARO_ERR_CORRUPT, FARO_ERR_NOT_FOUND, or why it could not be read. */
    int32_t shuffle_id; /* -1, as is `map_id`, for a directory that could not be listed. */
    int64_t map_id;
    uint32_t partition; /* Or FARO_WHOLE_OUTPUT. */
    const char *path;
    const char *message;
} faro_fault;

typedef struct faro_verification {
    size_t directories;
    size_t sound_maps;
    size_t damaged_maps;
    size_t unfinished_maps;        /* Being written or deleted, or never committed. Not damage. */
    size_t maps_without_checksums; /* Sound ones in Spark's formats, which proves less. */
    uint64_t blocks;               /* These three count what was sound. */
    uint64_t stored_bytes;
    uint64_t decoded_bytes;
    const faro_fault *faults; /* By shuffle, map and partition. */
    size_t fault_count;
    faro_unsearched unsearched;
} faro_verification;

/* Checks each map output's index and checksums, and decodes every block. Damage is no failure of
 * this call: it is listed in *out, which the caller then owns. */
FARO_API FARO_NODISCARD faro_status faro_verify(faro_verification **out, faro_path_list where,
                                                unsigned threads, faro_error *err);
FARO_API void faro_verification_free(faro_verification *verification);

/* ---- Reading a block ---- */

/* If `are_records` is false, the block has no length before each record, as with Kryo or Java
 * serialization, and the values are pieces of its decoded stream. Any status but FARO_OK stops. */
typedef faro_status faro_batch_visitor(void *context, const faro_batch *batch, bool are_records,
                                       faro_error *err);

/* Visits the records of a shuffle block, a batch, a whole map output (by the id of any of its
 * files) or a stored block. Nothing is visited unless all of it is sound. With `as_stream`, it is
 * always given in pieces. A name that several executors have is FARO_ERR_CONFLICT. */
FARO_API FARO_NODISCARD faro_status faro_cat(faro_path_list where, const faro_block_id *id,
                                             bool as_stream, faro_batch_visitor *visit,
                                             void *context, faro_error *err);

/* ---- Cleaning ---- */

typedef enum faro_leftover_kind {
    FARO_LEFTOVER_ABANDONED, /* A scratch directory of Faro's whose process is gone. */
    FARO_LEFTOVER_IN_USE,    /* One whose process is, or may be, alive. Never deleted. */
    FARO_LEFTOVER_SPARK,     /* Any other `blockmgr-*` directory. Deleted only if named. */
    FARO_LEFTOVER_TEMP_FILE  /* A temp file in such a directory. Deleted only if named. */
} faro_leftover_kind;

typedef struct faro_leftover {
    faro_leftover_kind kind;
    const char *path;
    faro_usage usage;
    uint64_t age_s; /* Since it, or any file in it, last changed. */
    bool deleted;
    const char *failure; /* Why it could not be examined or deleted, or NULL. */
} faro_leftover;

typedef struct faro_cleaning {
    const faro_leftover *leftovers; /* By path. */
    size_t count;
    faro_unsearched unsearched;
} faro_cleaning;

/* Lists what may be garbage and, with `delete_them`, deletes what its kind allows. A path may also
 * name a temp file. One that is a symbolic link, is in a persistent store or would take one with
 * it, is refused before anything is deleted. On success the caller owns *out. */
FARO_API FARO_NODISCARD faro_status faro_clean(faro_cleaning **out, faro_path_list where,
                                               bool delete_them, faro_error *err);
FARO_API void faro_cleaning_free(faro_cleaning *cleaning);

#endif
