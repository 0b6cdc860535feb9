#include "storage/store/archive.h"

#include "storage/disk_state.h"
#include "storage/java_hash.h"
#include "storage/tree.h"

#include <faro/log.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

constexpr uint32_t FIRST_SUBDIRECTORY = 0x40;
constexpr uint32_t SUBDIRECTORIES = 64;

/* How often a temp cleaner may take a file that is being written before the put gives up. */
constexpr unsigned MAX_REWRITES = 4;

typedef struct archive_root {
    pthread_mutex_t mutex; /* Over the rest. */
    faro_file format;      /* Holds the lock. */
    uint64_t synced;       /* A bit for each subdirectory whose own entry is known to be synced. */
} archive_root;

struct faro_archive {
    faro_disk *disk;
    size_t root_count;
    archive_root roots[];
};

static faro_slot slot_of(size_t root, const char *name)
{
    int32_t hash = faro_java_string_hash((faro_bytes){(const uint8_t *)name, strlen(name)});
    return (faro_slot){root, FIRST_SUBDIRECTORY + (uint32_t)hash % SUBDIRECTORIES};
}

faro_disk *faro_archive_disk(const faro_archive *a)
{
    return a->disk;
}

void faro_archive_path(const faro_archive *a, size_t root, const char *name, faro_path *out)
{
    faro_disk_slot_path(a->disk, slot_of(root, name), name, out);
}

static faro_status sync_directory(const char *path, faro_error *err)
{
    faro_file directory;
    FARO_TRY(faro_file_open(&directory, path, O_RDONLY | O_DIRECTORY, err));
    faro_status rc = faro_file_sync(&directory, err);
    faro_file_close(&directory);
    return rc;
}

static faro_status join(faro_path *out, const char *directory, const char *name, faro_error *err)
{
    if (snprintf(out->text, sizeof out->text, "%s/%s", directory, name) >= (int)sizeof out->text)
        return faro_error_set_os(err, ENAMETOOLONG, "cannot use %s", directory);
    return FARO_OK;
}

/* A file that is empty is new, or was left by a crash while it was. */
static faro_status write_or_check_format(const faro_file *format, const char *directory,
                                         faro_error *err)
{
    char expected[32];
    size_t length =
        (size_t)snprintf(expected, sizeof expected, "faro-store %u\n", FARO_STORE_FORMAT_VERSION);
    uint64_t size;
    FARO_TRY(faro_file_size(format, &size, err));
    char found[sizeof expected] = {};
    FARO_TRY(faro_file_read(format, 0, found, faro_min(size, sizeof found - 1), err));
    if (size > length || memcmp(found, expected, size) != 0)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "%s says \"%.*s\", but this version of Faro reads only format %u",
                              format->path, (int)strcspn(found, "\n"), found,
                              FARO_STORE_FORMAT_VERSION);
    if (size == length)
        return FARO_OK;
    faro_path parent;
    FARO_TRY(join(&parent, directory, "..", err));
    FARO_TRY(faro_file_write(format, 0, expected, length, err));
    FARO_TRY(faro_file_sync(format, err));
    return sync_directory(parent.text, err);
}

/* Makes the store's directory if need be, and locks it. */
static faro_status claim(faro_file *out, const char *directory, faro_error *err)
{
    faro_path path;
    FARO_TRY(join(&path, directory, "FORMAT", err));
    int os_error = faro_tree_make(directory);
    if (os_error)
        return faro_error_set_os(err, os_error, "cannot make directory %s", directory);
    FARO_TRY(faro_file_open(out, path.text, O_RDWR | O_CREAT | O_NOFOLLOW, err));
    faro_status rc;
    if (flock(out->fd, LOCK_EX | LOCK_NB) == 0)
        rc = write_or_check_format(out, directory, err);
    else if (errno == EWOULDBLOCK)
        rc = faro_error_set(err, FARO_ERR_CONFLICT,
                            "%s is in use by another block store, or is listed twice", directory);
    else
        rc = faro_error_set_os(err, errno, "cannot lock %s", path.text);
    if (rc != FARO_OK)
        faro_file_close(out);
    return rc;
}

static faro_status claim_root(faro_file *out, faro_path *directory, const char *given,
                              faro_error *err)
{
    if (!*given)
        return faro_error_set_os(err, ENOENT, "cannot use an empty path");
    /* An absolute path, which a later chdir cannot spoil. */
    char absolute[PATH_MAX];
    int os_error = faro_tree_make(given);
    if (os_error || !realpath(given, absolute))
        return faro_error_set_os(err, os_error ? os_error : errno, "cannot use %s", given);
    FARO_TRY(join(directory, absolute, FARO_STORE_FOLDER, err));
    return claim(out, directory->text, err);
}

static faro_status claim_roots(faro_archive *a, const faro_store_options *options,
                               faro_path *directories, faro_error *err)
{
    for (size_t i = 0; i < options->persistent_root_count; i++) {
        const char *given = options->persistent_roots[i];
        archive_root *root = &a->roots[a->root_count];
        faro_status rc = claim_root(&root->format, &directories[a->root_count], given, err);
        if (rc == FARO_ERR_CONFLICT || rc == FARO_ERR_INVALID || rc == FARO_ERR_NO_MEMORY)
            return rc;
        if (rc == FARO_OK) {
            pthread_mutex_init(&root->mutex, nullptr);
            a->root_count++;
        } else {
            faro_log(FARO_LOG_STORE, FARO_LOG_ERROR,
                     "Failed to create local dir in %s. Ignoring this directory. (%s)", given,
                     err->message);
        }
    }
    if (a->root_count > 0)
        return FARO_OK;
    faro_log(FARO_LOG_STORE, FARO_LOG_ERROR, "Failed to create any local dir.");
    return faro_error_prefix(err, FARO_ERR_NO_LOCAL_DIR, "Failed to create any local dir");
}

static faro_status attach(faro_archive *a, const faro_store_options *options, faro_error *err)
{
    size_t count = options->persistent_root_count;
    faro_path *directories = calloc(count, sizeof *directories);
    const char **names = (const char **)calloc(count, sizeof *names);
    faro_status rc = directories && names ? claim_roots(a, options, directories, err)
                                          : faro_error_no_memory(err, count * sizeof *directories);
    if (rc == FARO_OK) {
        for (size_t i = 0; i < count; i++)
            names[i] = directories[i].text;
        faro_disk_options attached = {.mode = FARO_DISK_ATTACH,
                                      .roots = names,
                                      .root_count = a->root_count,
                                      .subdirectories = 1,
                                      .limit_bytes = options->persistent_limit_bytes};
        rc = faro_disk_open(&a->disk, &attached, err);
    }
    free((void *)names);
    free(directories);
    return rc;
}

faro_status faro_archive_open(faro_archive **out, const faro_store_options *options,
                              faro_error *err)
{
    size_t bytes = sizeof(faro_archive) + options->persistent_root_count * sizeof(archive_root);
    faro_archive *a = calloc(1, bytes);
    if (!a)
        return faro_error_no_memory(err, bytes);
    faro_status rc = attach(a, options, err);
    if (rc == FARO_OK)
        *out = a;
    else
        faro_archive_close(a);
    return rc;
}

void faro_archive_close(faro_archive *a)
{
    if (!a)
        return;
    faro_disk_close(a->disk);
    for (size_t i = 0; i < a->root_count; i++) {
        faro_file_close(&a->roots[i].format);
        pthread_mutex_destroy(&a->roots[i].mutex);
    }
    free(a);
}

/* Makes whatever is missing above a block's file, of which a temp cleaner may take any part. */
static faro_status prepare_slot(faro_archive *a, faro_slot slot, faro_error *err)
{
    archive_root *root = &a->roots[slot.root];
    const char *directory = faro_disk_directory(a->disk, slot.root);
    if (root->format.path && !faro_path_names_fd(root->format.path, root->format.fd))
        faro_file_close(&root->format);
    if (!root->format.path) {
        root->synced = 0;
        FARO_TRY(claim(&root->format, directory, err));
    }
    uint64_t bit = (uint64_t)1 << (slot.subdirectory - FIRST_SUBDIRECTORY);
    faro_path path;
    faro_disk_slot_path(a->disk, slot, "", &path);
    if ((root->synced & bit) && access(path.text, F_OK) == 0)
        return FARO_OK;
    root->synced &= ~bit;
    FARO_TRY(faro_disk_slot_make(a->disk, slot, err));
    FARO_TRY(sync_directory(directory, err));
    root->synced |= bit;
    return FARO_OK;
}

/* A copy of an upload is made only after its first place has failed, so the copy is checked. */
static faro_status copy_source(faro_archive *a, faro_temp_file *out, const faro_source *source,
                               faro_error *err)
{
    uint64_t size_bytes = source->content.size_bytes;
    FARO_TRY(faro_temp_file_create(out, a->disk, FARO_TEMP_LOCAL, err));
    if (!source->temp)
        return faro_temp_file_append(out, source->data, size_bytes, err);
    faro_content copied;
    FARO_TRY(faro_temp_file_append_range(out, &source->file, 0, size_bytes, err));
    FARO_TRY(faro_content_of_file(&copied, &out->file, size_bytes, err));
    if (!faro_content_equal(copied, source->content))
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s was damaged before it could be synced",
                              source->file.path);
    return FARO_OK;
}

static faro_status sync_and_rename(faro_archive *a, const faro_temp_file *temp, const char *name,
                                   faro_error *err)
{
    FARO_TRY(faro_file_sync(&temp->file, err));
    archive_root *root = &a->roots[temp->root];
    pthread_mutex_lock(&root->mutex);
    faro_status rc = prepare_slot(a, slot_of(temp->root, name), err);
    pthread_mutex_unlock(&root->mutex);
    FARO_TRY(rc);
    faro_path path;
    faro_archive_path(a, temp->root, name, &path);
    if (rename(temp->file.path, path.text) != 0)
        return faro_error_set_os(err, errno, "cannot rename %s to %s", temp->file.path, path.text);
    return FARO_OK;
}

/* Whether to write the file again: it was deleted under us, or its root is now set aside. */
static bool may_retry(faro_archive *a, size_t root, unsigned attempt, const faro_error *cause)
{
    if (cause->os_error == ENOENT)
        return attempt < MAX_REWRITES;
    faro_failover f = faro_failover_begin(a->disk, root, true);
    f.error = *cause;
    return faro_failover_next(&f) && attempt < a->root_count;
}

/* On success `temp` describes the file, which is in place. The caller closes it either way. */
static faro_status place(faro_archive *a, faro_temp_file *temp, const char *name,
                         const faro_source *source, const uint8_t *trailer, faro_error *err)
{
    for (unsigned attempt = 1;; attempt++) {
        if (!temp->file.path)
            FARO_TRY(copy_source(a, temp, source, err));
        FARO_TRY(faro_temp_file_append(temp, trailer, FARO_TRAILER_BYTES, err));
        faro_status rc = sync_and_rename(a, temp, name, err);
        if (rc == FARO_OK || !may_retry(a, temp->root, attempt, err))
            return rc;
        faro_temp_file_close(temp);
    }
}

static faro_status sync_slot(const faro_archive *a, size_t root, const char *name, faro_error *err)
{
    faro_path path;
    faro_disk_slot_path(a->disk, slot_of(root, name), "", &path);
    return sync_directory(path.text, err);
}

/* Later than the file that it replaces, even if the clock has gone back. */
static uint64_t time_after(const faro_block_file *old)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return faro_max((uint64_t)now.tv_sec * 1'000'000'000 + (uint64_t)now.tv_nsec,
                    old->written_ns + 1);
}

faro_status faro_archive_write(faro_archive *a, const faro_archive_entry *entry,
                               faro_source *source, faro_block_file *file, faro_error *err)
{
    faro_trailer fields = {source->content, time_after(file), entry->level, entry->tell_master};
    uint8_t trailer[FARO_TRAILER_BYTES];
    faro_trailer_encode(trailer, &fields, entry->name);

    faro_temp_file own = {};
    faro_temp_file *temp = source->temp ? source->temp : &own;
    faro_status rc = place(a, temp, entry->name, source, trailer, err);
    if (rc != FARO_OK) {
        faro_temp_file_close(temp);
        return rc;
    }
    faro_block_file old = *file;
    *file = (faro_block_file){.present = true,
                              .content = source->content,
                              .charged_bytes = temp->charged_bytes,
                              .root = temp->root,
                              .written_ns = fields.written_ns};
    faro_temp_file_keep(temp);
    rc = sync_slot(a, file->root, entry->name, err);
    file->unsynced = rc != FARO_OK;
    if (old.present && old.root != file->root)
        faro_archive_discard(a, entry->name, &old);
    else
        faro_disk_release(a->disk, old.charged_bytes);
    return rc;
}

void faro_archive_discard(faro_archive *a, const char *name, const faro_block_file *file)
{
    faro_path path;
    faro_archive_path(a, file->root, name, &path);
    if ((unlink(path.text) == 0 || errno == ENOENT) &&
        faro_archive_sync_removal(a, file->root, name, nullptr) == FARO_OK)
        faro_disk_release(a->disk, file->charged_bytes);
    else
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Failed to delete the older file %s", path.text);
}

faro_status faro_archive_sync_removal(const faro_archive *a, size_t root, const char *name,
                                      faro_error *err)
{
    faro_status rc = sync_slot(a, root, name, err);
    return rc == FARO_ERR_NOT_FOUND ? FARO_OK : rc;
}
