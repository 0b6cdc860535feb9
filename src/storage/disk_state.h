/* The inside of a faro_disk, for the files of this layer. */
#pragma once

#include "base/status.h"

#include <faro/disk.h>
#include <faro/shutdown.h>

#include <pthread.h>
#include <stdatomic.h>

constexpr size_t FARO_NO_ROOT = SIZE_MAX;

typedef struct faro_root {
    char *directory;               /* The `blockmgr-*` directory. */
    faro_shutdown_hook *hook;      /* May be null. */
    _Atomic uint64_t failed_at_ns; /* 0 if it never has. */
    bool touched;                  /* Making the directory has been tried. Under `making_mutex`. */
    int lock_fd;                   /* Of a scratch directory, or -1. Under `making_mutex`. */
} faro_root;

struct faro_disk {
    faro_disk_options options; /* With the defaults filled in, and without the roots. */
    _Atomic uint64_t used_bytes;
    pthread_mutex_t making_mutex;
    pthread_mutex_t commit_mutexes[16]; /* Of a scratch disk, by the hash of the name. */
    size_t root_count;
    faro_root roots[];
};

/* Where Spark keeps a name. */
typedef struct faro_slot {
    size_t root;
    uint32_t subdirectory;
} faro_slot;

/* Refuses a name that could leave its directory. */
[[nodiscard]] faro_status faro_disk_slot(const faro_disk *disk, const char *name, faro_slot *out,
                                         faro_error *err);

/* An empty `name` gives the subdirectory. Roots and names are short enough that it always fits. */
void faro_disk_slot_path(const faro_disk *disk, faro_slot slot, const char *name, faro_path *out);

/* Makes the subdirectory and whatever is missing above it. */
[[nodiscard]] faro_status faro_disk_slot_make(faro_disk *disk, faro_slot slot, faro_error *err);

/* Counts bytes against the limit before they are written, or refuses them. */
[[nodiscard]] faro_status faro_disk_charge(faro_disk *disk, uint64_t bytes, faro_error *err);

/* What the file at `path` counts against the limit. */
uint64_t faro_disk_charge_of(const faro_disk *disk, const char *path);

/* One operation's way through the roots: it tries the sound ones, then those set aside, each once.
 *
 *     faro_failover f = faro_failover_begin(disk, root, movable);
 *     do
 *         rc = attempt(f.root, &f.error);
 *     while (rc != FARO_OK && faro_failover_next(&f));
 *     return faro_failover_end(&f, rc, err);
 */
typedef struct faro_failover {
    faro_disk *disk;
    size_t root;
    bool movable;
    size_t failures;
    faro_error error; /* Of the last attempt. */
} faro_failover;

/* `root`, unless it is set aside and another is not. */
size_t faro_disk_sound_root(const faro_disk *disk, size_t root);

faro_failover faro_failover_begin(faro_disk *disk, size_t root, bool movable);

/* If the root is to blame for `error`, sets it aside. Returns whether there is another to try. */
bool faro_failover_next(faro_failover *f);

[[nodiscard]] faro_status faro_failover_end(const faro_failover *f, faro_status status,
                                            faro_error *err);
