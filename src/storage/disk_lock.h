/* Excludes other threads and processes from committing the same block. */
#pragma once

#include "base/file.h"

#include <faro/disk.h>

/* Zeroed, it is not held. */
typedef struct faro_disk_lock {
    faro_disk *disk;
    faro_file directory;
} faro_disk_lock;

/* Waits for the lock on the block called `name`. It leaves no file, and a crash releases it. */
[[nodiscard]] faro_status faro_disk_lock_acquire(faro_disk_lock *out, faro_disk *disk,
                                                 const char *name, faro_error *err);

void faro_disk_lock_release(faro_disk_lock *lock);
