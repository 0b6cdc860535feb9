/* The block store: named, immutable blocks in memory and on disk, with copies on peers, as Spark's
 * BlockManager keeps them. All functions but close are thread-safe.
 *
 * A block has many readers or one writer. A view holds a read lock. Making, changing, evicting and
 * removing a block take its write lock, so a thread must release its own views of a block before
 * it removes that block or raises its level. Callbacks run on the calling thread, except for those
 * of faro_peers, and may call only faro_store_status, faro_store_list and faro_store_usage. */
#ifndef FARO_STORE_H
#define FARO_STORE_H

#include <faro/disk.h>

typedef struct faro_store faro_store;

/* The flags of Spark's StorageLevel. */
enum {
    FARO_LEVEL_DESERIALIZED = 1,
    FARO_LEVEL_OFF_HEAP = 2,
    FARO_LEVEL_MEMORY = 4,
    FARO_LEVEL_DISK = 8,
    FARO_LEVEL_MAX_COPIES = 39
};

typedef struct faro_level {
    uint8_t flags;
    uint8_t copies;
} faro_level;

typedef struct faro_level_name {
    char text[40];
} faro_level_name;

/* Whether it has memory or disk, and 1 to FARO_LEVEL_MAX_COPIES copies. */
FARO_API bool faro_level_is_valid(faro_level level);

/* Takes Spark's names in any letter case, with any number of copies, as in MEMORY_AND_DISK_2. */
FARO_API FARO_NODISCARD faro_status faro_level_parse(faro_level *out, const char *name,
                                                     faro_error *err);

/* Gives "NONE" for a level that is not valid. */
FARO_API faro_level_name faro_level_print(faro_level level);

/* What tells one block's bytes from another's. */
typedef struct faro_content {
    uint64_t size_bytes;
    uint8_t digest[16]; /* XXH3-128, in its canonical form. */
} faro_content;

/* Spark's BlockStatus. The level says where the block is; one that is not valid means "gone". In
 * the report of an eviction or a removal, the sizes include what was freed. */
typedef struct faro_block_status {
    faro_level level;
    uint64_t memory_bytes;
    uint64_t disk_bytes;
} faro_block_status;

typedef struct faro_block_info {
    faro_level level; /* As it was asked for. */
    faro_content content;
    faro_block_status status;
    bool unidentified; /* Its file's trailer is damaged, so its level and content are unknown. */
} faro_block_info;

/* Hears of changes to blocks: the master, or one task's metrics. Zeroed, it hears nothing. */
typedef struct faro_listener {
    void (*report)(void *context, const char *name, faro_block_status status);
    void *context;
} faro_listener;

/* A temp file under the store's directories, which a put moves into place. */
typedef struct faro_upload faro_upload;

/* Turns a block's bytes into the host's values and back, for levels that are deserialized. */
typedef struct faro_value_codec {
    faro_status (*decode)(void *context, faro_bytes bytes, void **values, uint64_t *size_bytes,
                          faro_error *err);
    /* Calls faro_upload_write with bytes that decode to the same values. */
    faro_status (*encode)(void *context, const void *values, faro_upload *out, faro_error *err);
    void (*release)(void *context, void *values);
    void *context;
} faro_value_codec;

/* A block on its way to a peer. Its bytes are at `data` or, if `fd` is not -1, at the start of that
 * file, which is shared and must be read by offset. */
typedef struct faro_replica {
    const char *name;
    faro_level level;
    faro_content content;
    const uint8_t *data;
    int fd;
} faro_replica;

typedef struct faro_peer {
    char address[272];
} faro_peer;

/* The other stores. Each put calls these from a thread of its own. */
typedef struct faro_peers {
    /* Writes up to `capacity` peers and returns how many there are. */
    size_t (*list)(void *context, faro_peer *out, size_t capacity);
    /* Puts the block on the peer and gives that store's faro_store_id, so that a store with two
     * addresses is counted once. FARO_ERR_CONFLICT fails the whole put. */
    faro_status (*upload)(void *context, const faro_peer *peer, const faro_replica *replica,
                          uint64_t *store_id, faro_error *err);
    void *context;
    uint32_t max_attempts_failed; /* A put gives up at this many failures. 0 means Spark's 2. */
    uint32_t list_ttl_ms;         /* 0 means 60 seconds. A failure also refreshes the list. */
} faro_peers;

/* A store with neither `disk` nor `persistent_roots` has only memory. */
typedef struct faro_store_options {
    uint64_t memory_bytes;   /* For levels without FARO_LEVEL_OFF_HEAP. */
    uint64_t off_heap_bytes; /* For levels with it. */

    /* Holds files as Spark writes them, until the store is closed. It must outlive the store. */
    faro_disk *disk;

    /* In place of `disk`: blocks whose level has disk are synced to `<root>/faro-store` before the
     * put returns, even if they fit in memory, and are found again by the next open. */
    const char *const *persistent_roots;
    size_t persistent_root_count;
    uint64_t persistent_limit_bytes; /* What its files may total. 0: no limit. */

    faro_value_codec codec; /* Zeroed, every block is kept serialized. */
    faro_listener master;
    faro_peers peers; /* Zeroed, there are none. */
} faro_store_options;

/* The folder that a persistent store makes in each root. */
#define FARO_STORE_FOLDER "faro-store"

/* On success the caller owns *out. A persistent root that fails is logged and skipped. One that
 * another store has open is FARO_ERR_CONFLICT, and one of another format is FARO_ERR_INVALID. */
FARO_API FARO_NODISCARD faro_status faro_store_open(faro_store **out,
                                                    const faro_store_options *options,
                                                    faro_error *err);

/* Every view and upload must have been released. */
FARO_API void faro_store_close(faro_store *store);

/* A random number that stands for this store until it is closed. */
FARO_API uint64_t faro_store_id(const faro_store *store);

/* A locked block. Zeroed, it is released. */
typedef struct faro_view {
    faro_block_info info;
    const void *values; /* If the level is deserialized and the store has a codec. */
    faro_bytes bytes;   /* Otherwise. */
    int fd;             /* Not -1 in place of either, if `as_file` was asked for and applies. */

    /* The rest is private. */
    faro_store *store;
    struct faro_stored_block *block;
    void *owned;
} faro_view;

typedef struct faro_put_options {
    faro_level level;
    bool tell_master;   /* Kept with the block: if false, its eviction and removal are silent. */
    faro_listener task; /* Hears of this block and of those that it evicts. */
    faro_view *keep;    /* If not NULL, gets a view before the block can be evicted or removed. */
} faro_put_options;

/* Saves a block while another thread copies it to peers, and waits for both. A name has 1 to 255
 * bytes, without '/' or control characters. *copies, which may be NULL, gets the number of stores
 * known to hold the block. Too few is not a failure.
 *
 * If the block exists with the same bytes, the put tops up its copies, adds disk to its level if
 * asked, and rewrites its file if that is damaged. With other bytes it is FARO_ERR_CONFLICT. A
 * block that has no disk level and does not fit in memory is FARO_ERR_LIMIT. A put that fails
 * leaves nothing in this store, and can be repeated. */
FARO_API FARO_NODISCARD faro_status faro_store_put(faro_store *store, const char *name,
                                                   faro_bytes bytes,
                                                   const faro_put_options *options,
                                                   uint32_t *copies, faro_error *err);

/* The same from a temp file. Closes `upload`, whatever the result. */
FARO_API FARO_NODISCARD faro_status faro_store_put_upload(faro_store *store, const char *name,
                                                          faro_upload *upload,
                                                          const faro_put_options *options,
                                                          uint32_t *copies, faro_error *err);

/* On success the caller owns *out. Use an upload from one thread at a time. */
FARO_API FARO_NODISCARD faro_status faro_upload_open(faro_upload **out, faro_store *store,
                                                     faro_error *err);

/* After a failure, the upload can only be closed. */
FARO_API FARO_NODISCARD faro_status faro_upload_write(faro_upload *upload, faro_bytes bytes,
                                                      faro_error *err);

/* What has been written so far. */
FARO_API faro_content faro_upload_content(const faro_upload *upload);

/* Deletes the temp file. */
FARO_API void faro_upload_close(faro_upload *upload);

typedef struct faro_get_options {
    /* A block that stays on disk is checked piece by piece and given as an open file, not loaded.
     * Its bytes are the file's first `info.status.disk_bytes`. */
    bool as_file;
    bool leave_on_disk; /* Do not put it back in memory. */
    faro_listener task; /* Hears of the blocks that this one evicts. */
} faro_get_options;

/* Waits for any writer, and takes a read lock. A block in memory is not copied. One on disk is
 * checked, and goes back to memory if its level has memory and there is room; damage is
 * FARO_ERR_CORRUPT. `options` may be NULL. On success the caller must release *out. */
FARO_API FARO_NODISCARD faro_status faro_store_get(faro_store *store, const char *name,
                                                   const faro_get_options *options, faro_view *out,
                                                   faro_error *err);

/* Any thread may release a view. Leaves it zeroed. */
FARO_API void faro_view_release(faro_view *view);

/* Returns whether the block exists. It never waits, and counts as a use of the block. */
FARO_API bool faro_store_status(faro_store *store, const char *name, faro_block_info *out);

/* Any status but FARO_OK ends the listing and is passed on. It may call any function. */
typedef faro_status faro_store_visitor(void *context, const char *name, const faro_block_info *info,
                                       faro_error *err);

/* Visits the blocks that existed at one moment. */
FARO_API FARO_NODISCARD faro_status faro_store_list(faro_store *store, faro_store_visitor *visit,
                                                    void *context, faro_error *err);

typedef struct faro_remove_options {
    bool tell_master; /* The master hears only if the block's put also asked for it. */
    faro_listener task;
} faro_remove_options;

/* Waits for the block's readers and removes it from this store. `options` may be NULL. */
FARO_API FARO_NODISCARD faro_status faro_store_remove(faro_store *store, const char *name,
                                                      const faro_remove_options *options,
                                                      faro_error *err);

/* Reports every block whose put asked for it, for a master that has forgotten this store. */
FARO_API FARO_NODISCARD faro_status faro_store_report_all(faro_store *store, faro_error *err);

/* From now on, refuses to put any block but a broadcast, with FARO_ERR_DENIED. */
FARO_API void faro_store_decommission(faro_store *store);

typedef struct faro_store_totals {
    uint64_t blocks;
    uint64_t memory_bytes; /* In both pools. */
    uint64_t disk_bytes;
} faro_store_totals;

FARO_API faro_store_totals faro_store_usage(faro_store *store);

#endif
