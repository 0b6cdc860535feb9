/* The disk block manager: maps block names to files under `blockmgr-*` directories, exactly as
 * Spark's DiskBlockManager does. All functions but close are thread-safe. */
#ifndef FARO_DISK_H
#define FARO_DISK_H

#include <faro/core.h>

typedef struct faro_disk faro_disk;

/* A path, held by value. */
typedef struct faro_path {
    char text[4096];
} faro_path;

typedef enum faro_disk_mode {
    /* Makes a `blockmgr-<UUID>` in each root and keeps every block where Spark would look. */
    FARO_DISK_CREATE,
    /* The same, for blocks that only this process reads: one whose root has failed goes to
     * another, and directories that a killed process left in these roots are removed. Its own
     * are private, are made on first use, and hold one descriptor each for their lock. */
    FARO_DISK_SCRATCH,
    /* The roots are existing `blockmgr-*` directories that someone else owns, in their order. */
    FARO_DISK_ATTACH
} faro_disk_mode;

/* A zeroed struct gives the defaults. */
typedef struct faro_disk_options {
    faro_disk_mode mode;
    const char *const *roots; /* With none, they come from Spark's and YARN's environment. */
    size_t root_count;
    uint32_t subdirectories; /* For each root. 0 means Spark's 64. */
    uint64_t limit_bytes;    /* What files written through this manager may total. 0: no limit. */
    bool keep_files;         /* Leave the directories at close. Attached ones are always left. */
    bool shutdown_hook;      /* Also delete them at exit and on signals: see shutdown.h. */
    uint32_t retry_after_ms; /* How long a failing root is set aside. 0 means 30 seconds. */
    /* Spark's rule for a shuffle service that runs as another user and deletes shuffles:
     * subdirectories gain g+w, and files o+r. */
    bool shared_with_service;
} faro_disk_options;

/* On success the caller owns *out. A root that fails is logged and skipped; if none is left the
 * result is FARO_ERR_NO_LOCAL_DIR. */
FARO_API FARO_NODISCARD faro_status faro_disk_open(faro_disk **out,
                                                   const faro_disk_options *options,
                                                   faro_error *err);

/* Gives the file of the block called `name`, whether or not it exists, and makes its directory. */
FARO_API FARO_NODISCARD faro_status faro_disk_path(faro_disk *disk, const char *name,
                                                   faro_path *out, faro_error *err);

/* The same, but makes nothing. For reading. */
FARO_API FARO_NODISCARD faro_status faro_disk_find(const faro_disk *disk, const char *name,
                                                   faro_path *out, faro_error *err);

/* The `blockmgr-*` directories, in the order in which names hash to them. Borrowed until close. */
FARO_API size_t faro_disk_directory_count(const faro_disk *disk);
FARO_API const char *faro_disk_directory(const faro_disk *disk, size_t index);

/* Deletes the block's file, if there is one, and returns its bytes to the limit. */
FARO_API FARO_NODISCARD faro_status faro_disk_remove(faro_disk *disk, const char *name,
                                                     faro_error *err);

/* Returns bytes to the limit, for files that the host has deleted itself. */
FARO_API void faro_disk_release(faro_disk *disk, uint64_t bytes);

/* The bytes that count against the limit now. Always 0 without a limit. */
FARO_API uint64_t faro_disk_used_bytes(const faro_disk *disk);

/* Deletes the directories unless they are to be kept, logging any that cannot be. */
FARO_API void faro_disk_close(faro_disk *disk);

#endif
