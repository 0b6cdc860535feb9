/* The inside of a faro_store.
 *
 * One mutex covers the table, the pools and every block's fields. It is never held over I/O, a copy
 * or a callback: those run under the lock of the block concerned. A field changes only under both
 * the mutex and the block's write lock, so either is enough to read it. The exception is `memory`,
 * which a reader may fill in, so a reader looks at it under the mutex. */
#pragma once

#include "storage/store/content.h"
#include "storage/temp_file.h"

#include <pthread.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* A block's copy in memory. Zeroed, there is none. */
typedef struct faro_resident {
    bool present;
    bool as_values;
    void *data;
    uint64_t size_bytes;
} faro_resident;

/* A block's file. Zeroed, there is none. */
typedef struct faro_block_file {
    bool present;
    faro_content content;   /* Not the block's own if a codec has encoded it afresh. */
    uint64_t charged_bytes; /* Against the disk limit. */
    /* In a persistent store: */
    bool unsynced; /* It was renamed into place, but syncing its directory failed. */
    size_t root;
    uint64_t written_ns;
} faro_block_file;

typedef struct faro_stored_block {
    UT_hash_handle hh;
    struct faro_stored_block *prev, *next; /* In its pool, while it is in memory. */
    struct faro_stored_block *next_victim; /* For the thread that evicts it. */

    unsigned readers;
    bool writing;
    bool stored;       /* False until its first put has saved it. */
    bool acknowledged; /* A put of it has succeeded, so a failing one must not undo it. */
    bool unidentified;
    bool tell_master;
    int32_t rdd; /* -1 if it is not part of one. */
    faro_level level;
    faro_content content;
    faro_resident memory;
    faro_block_file file;
    char name[];
} faro_stored_block;

typedef struct faro_memory_pool {
    uint64_t limit_bytes;
    uint64_t used_bytes;       /* By blocks, and by reservations for blocks. */
    faro_stored_block *blocks; /* From least recently used. */
} faro_memory_pool;

struct faro_store {
    uint64_t id;
    faro_value_codec codec;
    faro_listener master;
    faro_disk *disk;                    /* Null if there is only memory. */
    struct faro_archive *archive;       /* Null unless it is persistent. It owns `disk`. */
    struct faro_peer_cache *peer_cache; /* Null if there are no peers. */
    _Atomic bool decommissioned;

    pthread_mutex_t mutex;
    pthread_cond_t unlocked; /* Of any block. */
    faro_stored_block *blocks;
    faro_memory_pool pools[2]; /* Heap and off-heap. */
    uint64_t disk_bytes;
};

struct faro_upload {
    faro_hasher hasher;
    faro_temp_file temp;
    bool failed;
};

/* A block's bytes on their way in: at `data`, or in `file`. */
typedef struct faro_source {
    faro_content content;
    const uint8_t *data;
    faro_file file;       /* A second descriptor for `temp`, which outlasts its move. */
    faro_temp_file *temp; /* Emptied if it becomes the block's file. */
} faro_source;

static inline bool faro_store_keeps_values(const faro_store *s, faro_level level)
{
    return s->codec.decode && (level.flags & FARO_LEVEL_DESERIALIZED);
}
