/* The lock is flock on the subdirectory of the name. It belongs to an open file description, so
 * unlike a POSIX record lock it also tells the threads of one process apart. */
#include "storage/disk_lock.h"

#include "base/bytes.h"
#include "storage/disk_state.h"
#include "storage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

constexpr unsigned MAX_ATTEMPTS = 10;

static faro_status lock_directory(faro_file *out, const char *path, faro_error *err)
{
    FARO_TRY(faro_file_open(out, path, O_RDONLY | O_DIRECTORY, err));
    int os_error = TEMP_FAILURE_RETRY(flock(out->fd, LOCK_EX)) != 0 ? errno : 0;
    if (!os_error && !faro_path_names_fd(path, out->fd))
        os_error = ENOENT; /* A lock on a deleted directory excludes no one. */
    if (!os_error)
        return FARO_OK;
    faro_file_close(out);
    return faro_error_set_os(err, os_error, "cannot lock %s", path);
}

faro_status faro_disk_lock_acquire(faro_disk_lock *out, faro_disk *disk, const char *name,
                                   faro_error *err)
{
    *out = (faro_disk_lock){};
    faro_slot slot;
    FARO_TRY(faro_disk_slot(disk, name, &slot, err));
    if (disk->options.mode == FARO_DISK_SCRATCH) {
        size_t index = slot.subdirectory * disk->root_count + slot.root;
        out->mutex = &disk->commit_mutexes[index % FARO_COUNT_OF(disk->commit_mutexes)];
        pthread_mutex_lock(out->mutex);
        return FARO_OK;
    }

    faro_path path;
    faro_disk_slot_path(disk, slot, "", &path);
    faro_status rc = lock_directory(&out->directory, path.text, err);
    for (unsigned attempt = 0; rc == FARO_ERR_NOT_FOUND && attempt < MAX_ATTEMPTS; attempt++) {
        rc = faro_disk_slot_make(disk, slot, err);
        if (rc == FARO_OK)
            rc = lock_directory(&out->directory, path.text, err);
    }
    return rc;
}

void faro_disk_lock_release(faro_disk_lock *lock)
{
    if (lock->mutex)
        pthread_mutex_unlock(lock->mutex);
    if (lock->directory.path)
        flock(lock->directory.fd, LOCK_UN); /* A forked child may share the description. */
    faro_file_close(&lock->directory);
    *lock = (faro_disk_lock){};
}
