/* Spark's block ids, and the blocks that a disk block manager holds. All is thread-safe. */
#ifndef FARO_BLOCK_H
#define FARO_BLOCK_H

#include <faro/disk.h>

/* Each kind's name, in terms of the fields of faro_block_id. */
typedef enum faro_block_kind {
    FARO_BLOCK_SHUFFLE,          /* shuffle_<shuffle>_<map>_<reduce> */
    FARO_BLOCK_SHUFFLE_BATCH,    /* shuffle_<shuffle>_<map>_<reduce>_<end_reduce> */
    FARO_BLOCK_SHUFFLE_DATA,     /* shuffle_<shuffle>_<map>_<reduce>.data, with reduce 0 */
    FARO_BLOCK_SHUFFLE_INDEX,    /* shuffle_<shuffle>_<map>_<reduce>.index */
    FARO_BLOCK_SHUFFLE_CHECKSUM, /* shuffle_<shuffle>_<map>_<reduce>.checksum.<text> */
    FARO_BLOCK_SHUFFLE_PUSH,     /* shufflePush_<shuffle>_<merge>_<map>_<reduce> */
    FARO_BLOCK_SHUFFLE_CHUNK,    /* shuffleChunk_<shuffle>_<merge>_<reduce>_<part> */
    FARO_BLOCK_MERGED,           /* shuffleMerged_<shuffle>_<merge>_<reduce> */
    FARO_BLOCK_MERGED_DATA,      /* shuffleMerged_<text>_<shuffle>_<merge>_<reduce>.data */
    FARO_BLOCK_MERGED_INDEX,     /* shuffleMerged_<text>_<shuffle>_<merge>_<reduce>.index */
    FARO_BLOCK_MERGED_META,      /* shuffleMerged_<text>_<shuffle>_<merge>_<reduce>.meta */
    FARO_BLOCK_RDD,              /* rdd_<id>_<part> */
    FARO_BLOCK_BROADCAST,        /* broadcast_<id>, or broadcast_<id>_<text> */
    FARO_BLOCK_TASK_RESULT,      /* taskresult_<id> */
    FARO_BLOCK_STREAM,           /* input-<id>-<part> */
    FARO_BLOCK_PYTHON_STREAM,    /* python-stream-<id>-<part> */
    FARO_BLOCK_CACHE,            /* cache_<text> */
    FARO_BLOCK_TEMP_LOCAL,       /* temp_local_<text>, a UUID */
    FARO_BLOCK_TEMP_SHUFFLE,     /* temp_shuffle_<text>, a UUID */
    FARO_BLOCK_PYTHON_LOG,       /* python_worker_log_<id>_<text> */
    FARO_BLOCK_TEST_LOG,         /* test_log_<id>_<text> */
    FARO_BLOCK_TEST,             /* test_<text> */
    FARO_BLOCK_KIND_COUNT
} faro_block_kind;

/* A block's name, held by value. It is a file name, so it has 255 bytes at most. */
typedef struct faro_block_name {
    char text[256];
} faro_block_name;

/* Fields that a kind does not use are zero. Only `merge_id` may be negative. */
typedef struct faro_block_id {
    faro_block_kind kind;
    int32_t shuffle_id;
    int64_t map_id;
    int32_t reduce_id;
    int32_t end_reduce_id; /* Exclusive. */
    int32_t merge_id;
    int64_t id;
    int64_t part;
    char text[256];
} faro_block_id;

/* A word for the kind, such as "shuffle_data" or "rdd". */
FARO_API const char *faro_block_kind_name(faro_block_kind kind);

/* Accepts exactly the names that faro_block_id_print gives, so a block has one spelling. */
FARO_API FARO_NODISCARD faro_status faro_block_id_parse(faro_block_id *out, const char *name,
                                                        faro_error *err);

/* Fails if the name would be too long, or would not be read back as a block of this kind. */
FARO_API FARO_NODISCARD faro_status faro_block_id_print(faro_block_name *out,
                                                        const faro_block_id *id, faro_error *err);

/* Where a block's stored bytes are. */
typedef struct faro_segment {
    faro_path path; /* If `size_bytes` is 0, the file may not exist. */
    uint64_t offset;
    uint64_t size_bytes;
} faro_segment;

/* A shuffle block or batch is a range of its map's data file, found through the index. Any other
 * block is its whole file. A block that is not there is FARO_ERR_NOT_FOUND. */
FARO_API FARO_NODISCARD faro_status faro_disk_segment(const faro_disk *disk,
                                                      const faro_block_id *id, faro_segment *out,
                                                      faro_error *err);

/* Gives a new FARO_BLOCK_TEMP_SHUFFLE or FARO_BLOCK_TEMP_LOCAL id, and an empty file for it on a
 * sound root. The host writes the file, so it does not count against the disk limit. */
FARO_API FARO_NODISCARD faro_status faro_disk_create_temp_block(faro_disk *disk,
                                                                faro_block_kind kind,
                                                                faro_block_id *id, faro_path *path,
                                                                faro_error *err);

/* A regular file in a subdirectory. Its pointers are valid during the visit. */
typedef struct faro_disk_file {
    const char *path;
    const char *name;
    const faro_block_id *block; /* NULL if the name is not a block's, as for `<name>.<UUID>`. */
    uint64_t size_bytes;
    int64_t modified_ns; /* Since 1970. */
} faro_disk_file;

/* Any status but FARO_OK ends the listing and is passed on. It may delete the file. */
typedef faro_status faro_disk_visitor(void *context, const faro_disk_file *file, faro_error *err);

/* Visits every file, in no order. One that is made or deleted meanwhile may or may not be seen. */
FARO_API FARO_NODISCARD faro_status faro_disk_list_files(const faro_disk *disk,
                                                         faro_disk_visitor *visit, void *context,
                                                         faro_error *err);

/* The same, for only the files that are blocks. */
FARO_API FARO_NODISCARD faro_status faro_disk_list_blocks(const faro_disk *disk,
                                                          faro_disk_visitor *visit, void *context,
                                                          faro_error *err);

#endif
