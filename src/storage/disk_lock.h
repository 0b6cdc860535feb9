/* Excludes other threads and processes from committing the same block. */
#pragma once

#include "base/file.h"

#include <faro/disk.h>

#include <pthread.h>

/* Zeroed, it is not held. */
typedef struct faro_disk_lock {
    pthread_mutex_t *mutex; /* On a scratch disk, which no other process uses. */
    faro_file directory;    /* On any other. */
} faro_disk_lock;

/* Waits for the lock on the block called `name`. It leaves no file, and a crash releases it.
 * Names share locks, so hold only one at a time, and release it on the same thread. */
[[nodiscard]] faro_status faro_disk_lock_acquire(faro_disk_lock *out, faro_disk *disk,
                                                 const char *name, faro_error *err);

void faro_disk_lock_release(faro_disk_lock *lock);
