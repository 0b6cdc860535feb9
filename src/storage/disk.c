/* Opens and closes a disk, and makes its directories. Nothing remembers that a directory exists:
 * a temp cleaner may take any of them at any time, so each is made when it is found missing. */
#include "base/bytes.h"
#include "storage/disk_state.h"
#include "storage/environment.h"
#include "storage/java_hash.h"
#include "storage/scratch.h"
#include "storage/shutdown.h"
#include "storage/tree.h"

#include <faro/log.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr uint32_t DEFAULT_RETRY_AFTER_MS = 30'000;

/* Leaves room in a faro_path for `/blockmgr-<UUID>/<subdirectory>/<name>`. */
constexpr size_t MAX_ROOT_LENGTH = sizeof(faro_path) - 512;

static int make_scratch_directory(faro_root *root)
{
    if (root->lock_fd >= 0) {
        if (faro_path_names_fd(root->directory, root->lock_fd))
            return 0;
        close(root->lock_fd);
        root->lock_fd = -1;
    }
    faro_path parent;
    (void)snprintf(parent.text, sizeof parent.text, "%s", root->directory);
    strrchr(parent.text, '/')[1] = '\0';
    int os_error = faro_tree_make(parent.text);
    return os_error ? os_error : faro_scratch_create(root->directory, &root->lock_fd);
}

static int make_root_directory(faro_disk *disk, faro_root *root)
{
    pthread_mutex_lock(&disk->making_mutex);
    bool first = !root->touched;
    root->touched = true;
    int os_error = disk->options.mode == FARO_DISK_SCRATCH ? make_scratch_directory(root)
                                                           : faro_tree_make(root->directory);
    pthread_mutex_unlock(&disk->making_mutex);
    if (first && !os_error)
        faro_log(FARO_LOG_DISK, FARO_LOG_INFO, "Created local directory at %s", root->directory);
    return os_error;
}

static int make_subdirectory(const faro_disk *disk, const char *path)
{
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST ? 0 : errno;
    struct stat status;
    if (disk->options.shared_with_service &&
        (stat(path, &status) != 0 || chmod(path, status.st_mode | S_IWGRP) != 0))
        return errno;
    return 0;
}

static int make_directories(faro_disk *disk, faro_root *root, const char *subdirectory)
{
    /* A scratch directory is used only while it is the very one that this process has locked. */
    int os_error = ENOENT;
    if (disk->options.mode != FARO_DISK_SCRATCH)
        os_error = make_subdirectory(disk, subdirectory);
    if (os_error == ENOENT) {
        os_error = make_root_directory(disk, root);
        if (!os_error)
            os_error = make_subdirectory(disk, subdirectory);
    }
    return os_error;
}

faro_status faro_disk_slot_make(faro_disk *disk, faro_slot slot, faro_error *err)
{
    faro_root *root = &disk->roots[slot.root];
    faro_path path;
    faro_disk_slot_path(disk, slot, "", &path);
    faro_shutdown_defer();
    bool too_late = root->hook && faro_shutdown_has_run();
    int os_error = too_late ? 0 : make_directories(disk, root, path.text);
    faro_shutdown_allow();
    if (too_late)
        return faro_error_set(err, FARO_ERR_CANCELLED, "the process is exiting");
    return os_error ? faro_error_set_os(err, os_error, "cannot make directory %s", path.text)
                    : FARO_OK;
}

/* Makes the root if need be, and gives its absolute path, which a later chdir cannot spoil. */
static int prepare_root(const char *given, char absolute[static PATH_MAX])
{
    if (!realpath(given, absolute)) {
        int os_error = errno == ENOENT ? faro_tree_make(given) : errno;
        if (os_error)
            return os_error;
        if (!realpath(given, absolute))
            return errno;
    }
    struct stat status;
    if (stat(absolute, &status) != 0)
        return errno;
    if (!S_ISDIR(status.st_mode))
        return ENOTDIR;
    if (strlen(absolute) > MAX_ROOT_LENGTH)
        return ENAMETOOLONG;
    return faccessat(AT_FDCWD, absolute, W_OK | X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static void remove_scratch_directory(const char *path)
{
    (void)faro_scratch_remove(path);
}

static faro_status add_hook(const faro_disk *disk, faro_root *root, faro_error *err)
{
    if (!disk->options.shutdown_hook || disk->options.keep_files)
        return FARO_OK;
    if (disk->options.mode == FARO_DISK_SCRATCH)
        return faro_shutdown_hook_add_action(&root->hook, root->directory, remove_scratch_directory,
                                             err);
    return faro_shutdown_hook_add(&root->hook, root->directory, err);
}

static faro_status name_root(faro_root *root, const char *directory, faro_error *err)
{
    root->directory = strdup(directory);
    return root->directory ? FARO_OK : faro_error_no_memory(err, strlen(directory));
}

static faro_status unusable(const char *given, int os_error, faro_error *err)
{
    faro_error_set_os(err, os_error, "cannot use %s", *given ? given : "an empty path");
    return FARO_ERR_NO_LOCAL_DIR;
}

/* FARO_ERR_NO_LOCAL_DIR means that this root is of no use, though others may be. */
static faro_status create_root(faro_disk *disk, faro_root *root, const char *given, faro_error *err)
{
    bool scratch = disk->options.mode == FARO_DISK_SCRATCH;
    char path[PATH_MAX];
    int os_error = prepare_root(given, path);
    if (os_error)
        return unusable(given, os_error, err);
    if (scratch)
        faro_scratch_sweep(path);

    faro_uuid uuid;
    FARO_TRY(scratch ? faro_scratch_uuid(&uuid, err) : faro_uuid_random(&uuid, err));
    size_t length = strlen(path);
    (void)snprintf(path + length, sizeof path - length, "/%s%s", FARO_BLOCKMGR_PREFIX, uuid.text);
    FARO_TRY(name_root(root, path, err));
    FARO_TRY(add_hook(disk, root, err));
    if (scratch)
        return FARO_OK;

    faro_shutdown_defer();
    os_error = make_root_directory(disk, root);
    faro_shutdown_allow();
    return os_error ? unusable(given, os_error, err) : FARO_OK;
}

/* An attached root is never skipped, as that would move every name. */
static faro_status attach_root(faro_root *root, const char *given, faro_error *err)
{
    if (!*given || strlen(given) > MAX_ROOT_LENGTH)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the path of a local directory must have 1 to %zu bytes",
                              MAX_ROOT_LENGTH);
    root->touched = true;
    return name_root(root, given, err);
}

static void free_root(faro_root *root)
{
    faro_shutdown_hook_remove(root->hook);
    if (root->lock_fd >= 0)
        close(root->lock_fd);
    free(root->directory);
}

static faro_status add_roots(faro_disk *disk, const char *const *given, size_t count,
                             faro_error *err)
{
    faro_error last = {.message = "the list of directories is empty"};
    for (size_t i = 0; i < count; i++) {
        faro_root *root = &disk->roots[disk->root_count];
        *root = (faro_root){.lock_fd = -1};
        faro_status rc = disk->options.mode == FARO_DISK_ATTACH
                             ? attach_root(root, given[i], &last)
                             : create_root(disk, root, given[i], &last);
        if (rc == FARO_OK) {
            disk->root_count++;
            continue;
        }
        free_root(root);
        if (rc != FARO_ERR_NO_LOCAL_DIR) {
            if (err)
                *err = last;
            return rc;
        }
        faro_log(FARO_LOG_DISK, FARO_LOG_ERROR,
                 "Failed to create local dir in %s. Ignoring this directory.", given[i]);
    }
    if (disk->root_count > 0)
        return FARO_OK;
    faro_log(FARO_LOG_DISK, FARO_LOG_ERROR, "Failed to create any local dir.");
    return faro_error_set(err, FARO_ERR_NO_LOCAL_DIR, "Failed to create any local dir: %s",
                          last.message);
}

static faro_status open_over(faro_disk **out, const faro_disk_options *options,
                             const char *const *roots, size_t count, faro_error *err)
{
    size_t bytes = sizeof(faro_disk) + count * sizeof(faro_root);
    faro_disk *disk = calloc(1, bytes);
    if (!disk)
        return faro_error_no_memory(err, bytes);
    disk->options = *options;
    disk->options.roots = nullptr;
    disk->options.root_count = 0;
    if (!options->subdirectories)
        disk->options.subdirectories = FARO_DEFAULT_SUBDIRECTORIES;
    if (!options->retry_after_ms)
        disk->options.retry_after_ms = DEFAULT_RETRY_AFTER_MS;
    pthread_mutex_init(&disk->making_mutex, nullptr);
    for (size_t i = 0; i < FARO_COUNT_OF(disk->commit_mutexes); i++)
        pthread_mutex_init(&disk->commit_mutexes[i], nullptr);

    faro_status rc = add_roots(disk, roots, count, err);
    if (rc == FARO_OK) {
        *out = disk;
    } else {
        disk->options.keep_files = false;
        faro_disk_close(disk);
    }
    return rc;
}

faro_status faro_disk_open(faro_disk **out, const faro_disk_options *options, faro_error *err)
{
    *out = nullptr;
    if (options->mode > FARO_DISK_ATTACH)
        return faro_error_set(err, FARO_ERR_INVALID, "unknown disk mode %u", options->mode);
    if (options->root_count > 0)
        return open_over(out, options, options->roots, options->root_count, err);
    if (options->mode == FARO_DISK_ATTACH)
        return faro_error_set(err, FARO_ERR_INVALID, "there are no directories to attach");

    const char **roots = nullptr;
    size_t count = 0;
    faro_status rc = faro_environment_roots(&roots, &count, err);
    if (rc == FARO_OK)
        rc = open_over(out, options, roots, count, err);
    free((void *)roots);
    return rc;
}

size_t faro_disk_directory_count(const faro_disk *disk)
{
    return disk->root_count;
}

const char *faro_disk_directory(const faro_disk *disk, size_t index)
{
    return disk->roots[index].directory;
}

static void delete_root(const faro_disk *disk, const faro_root *root)
{
    int os_error = disk->options.mode == FARO_DISK_SCRATCH ? faro_scratch_remove(root->directory)
                                                           : faro_tree_remove(root->directory);
    if (os_error) {
        faro_error error;
        faro_error_set_os(&error, os_error, "%s", root->directory);
        faro_log(FARO_LOG_DISK, FARO_LOG_ERROR, "Exception while deleting local spark dir: %s",
                 error.message);
    }
}

void faro_disk_close(faro_disk *disk)
{
    if (!disk)
        return;
    bool keep = disk->options.keep_files || disk->options.mode == FARO_DISK_ATTACH;
    for (size_t i = 0; i < disk->root_count; i++) {
        if (!keep && disk->roots[i].touched)
            delete_root(disk, &disk->roots[i]);
        free_root(&disk->roots[i]);
    }
    pthread_mutex_destroy(&disk->making_mutex);
    for (size_t i = 0; i < FARO_COUNT_OF(disk->commit_mutexes); i++)
        pthread_mutex_destroy(&disk->commit_mutexes[i]);
    free(disk);
}
