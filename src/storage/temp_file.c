#include "storage/temp_file.h"

#include "storage/disk_state.h"
#include "storage/tree.h"
#include "storage/uuid.h"

#include <faro/log.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How often to make a directory that a temp cleaner keeps deleting. */
constexpr unsigned MAX_REMAKES = 10;

static const char *const prefixes[] = {
    [FARO_TEMP_SHUFFLE] = "temp_shuffle_",
    [FARO_TEMP_LOCAL] = "temp_local_",
};

static faro_status open_new(faro_temp_file *t, const char *path, faro_error *err)
{
    faro_shutdown_defer();
    faro_status rc = faro_file_open(&t->file, path, O_RDWR | O_CREAT | O_EXCL, err);
    faro_shutdown_allow();
    struct stat status;
    if (rc == FARO_OK && t->disk->options.shared_with_service &&
        (fstat(t->file.fd, &status) != 0 || fchmod(t->file.fd, status.st_mode | S_IROTH) != 0)) {
        rc = faro_error_set_os(err, errno, "cannot make %s readable by others", path);
        unlink(path);
        faro_file_close(&t->file);
    }
    return rc;
}

/* Leaves `out` zeroed on failure. */
static faro_status create_in(faro_temp_file *out, faro_disk *disk, faro_slot slot, const char *name,
                             bool movable, faro_error *err)
{
    faro_temp_file t = {.disk = disk, .root = slot.root, .movable = movable};
    faro_path path;
    faro_disk_slot_path(disk, slot, name, &path);
    faro_status rc = FARO_ERR_NOT_FOUND;
    if (disk->options.mode != FARO_DISK_SCRATCH)
        rc = open_new(&t, path.text, err);
    for (unsigned i = 0; rc == FARO_ERR_NOT_FOUND && i < MAX_REMAKES; i++) {
        rc = faro_disk_slot_make(disk, slot, err);
        if (rc == FARO_OK)
            rc = open_new(&t, path.text, err);
    }
    *out = rc == FARO_OK ? t : (faro_temp_file){};
    return rc;
}

static faro_status create(faro_temp_file *out, faro_disk *disk, faro_slot slot, const char *name,
                          bool movable, faro_error *err)
{
    faro_failover f = faro_failover_begin(
        disk, movable ? faro_disk_sound_root(disk, slot.root) : slot.root, movable);
    faro_status rc;
    do {
        slot.root = f.root;
        rc = create_in(out, disk, slot, name, movable, &f.error);
    } while (rc != FARO_OK && faro_failover_next(&f));
    return faro_failover_end(&f, rc, err);
}

typedef struct temp_name {
    char text[NAME_MAX + 1];
    faro_slot slot;
} temp_name;

static faro_status name_temp_block(temp_name *out, const faro_disk *disk, faro_temp_kind kind,
                                   faro_error *err)
{
    faro_uuid uuid;
    FARO_TRY(faro_uuid_random(&uuid, err));
    (void)snprintf(out->text, sizeof out->text, "%s%s", prefixes[kind], uuid.text);
    return faro_disk_slot(disk, out->text, &out->slot, err);
}

/* A name that is too long to take the suffix is cut. */
static faro_status name_beside(temp_name *out, const faro_disk *disk, const char *name,
                               faro_error *err)
{
    faro_uuid uuid;
    FARO_TRY(faro_uuid_random(&uuid, err));
    (void)snprintf(out->text, sizeof out->text, "%.*s.%s", (int)(NAME_MAX - 1 - FARO_UUID_LENGTH),
                   name, uuid.text);
    return faro_disk_slot(disk, name, &out->slot, err);
}

faro_status faro_temp_file_create(faro_temp_file *out, faro_disk *disk, faro_temp_kind kind,
                                  faro_error *err)
{
    *out = (faro_temp_file){};
    temp_name temp;
    FARO_TRY(name_temp_block(&temp, disk, kind, err));
    return create(out, disk, temp.slot, temp.text, true, err);
}

faro_status faro_temp_file_create_for(faro_temp_file *out, faro_disk *disk, const char *name,
                                      faro_error *err)
{
    *out = (faro_temp_file){};
    temp_name temp;
    FARO_TRY(name_beside(&temp, disk, name, err));
    return create(out, disk, temp.slot, temp.text, disk->options.mode == FARO_DISK_SCRATCH, err);
}

/* Whether `path` is `<a root's directory>/<subdirectory>/<name>`, and if so which. */
static const char *split_path(const faro_disk *disk, const char *path, faro_slot *slot)
{
    const char *name = strrchr(path, '/');
    for (size_t root = 0; name && root < disk->root_count; root++) {
        size_t length = strlen(disk->roots[root].directory);
        if (strncmp(path, disk->roots[root].directory, length) != 0 || path[length] != '/')
            continue;
        *slot = (faro_slot){root, (uint32_t)strtoul(path + length + 1, nullptr, 16)};
        faro_path rebuilt;
        faro_disk_slot_path(disk, *slot, name + 1, &rebuilt);
        if (strcmp(rebuilt.text, path) == 0)
            return name + 1;
    }
    return nullptr;
}

faro_status faro_temp_file_create_at(faro_temp_file *out, faro_disk *disk, const char *path,
                                     faro_error *err)
{
    *out = (faro_temp_file){};
    faro_slot slot;
    const char *name = split_path(disk, path, &slot);
    if (name)
        return create(out, disk, slot, name, false, err);
    faro_temp_file t = {.disk = disk, .root = FARO_NO_ROOT};
    FARO_TRY(open_new(&t, path, err));
    *out = t;
    return FARO_OK;
}

static faro_status charge(faro_temp_file *t, uint64_t bytes, faro_error *err)
{
    FARO_TRY(faro_disk_charge(t->disk, bytes, err));
    t->charged_bytes += bytes;
    return FARO_OK;
}

/* Replaces `t` by a copy. Both count against the limit while both exist. */
static faro_status move_to(faro_temp_file *t, faro_slot slot, const char *name, faro_error *err)
{
    faro_temp_file copy;
    faro_status rc = create_in(&copy, t->disk, slot, name, t->movable, err);
    if (rc == FARO_OK)
        rc = charge(&copy, t->size_bytes, err);
    if (rc == FARO_OK)
        rc = faro_file_copy(&copy.file, 0, &t->file, 0, t->size_bytes, err);
    if (rc == FARO_OK) {
        faro_temp_file old = *t;
        copy.size_bytes = t->size_bytes;
        *t = copy;
        copy = old;
    }
    faro_temp_file_close(&copy);
    return rc;
}

static faro_status move_to_root(faro_temp_file *t, size_t root, faro_error *err)
{
    faro_slot slot = {};
    const char *name = split_path(t->disk, t->file.path, &slot);
    slot.root = root;
    return move_to(t, slot, name, err);
}

/* Bytes in memory, or a range of a file. */
typedef struct source {
    const void *data;
    const faro_file *file;
    uint64_t offset;
    uint64_t size;
} source;

static faro_status append_on(faro_temp_file *t, size_t root, const source *from, faro_error *err)
{
    if (root != t->root)
        FARO_TRY(move_to_root(t, root, err));
    uint64_t end = t->size_bytes + from->size;
    if (end > t->charged_bytes)
        FARO_TRY(charge(t, end - t->charged_bytes, err));
    if (from->file)
        FARO_TRY(
            faro_file_copy(&t->file, t->size_bytes, from->file, from->offset, from->size, err));
    else
        FARO_TRY(faro_file_write(&t->file, t->size_bytes, from->data, from->size, err));
    t->size_bytes = end;
    return FARO_OK;
}

static faro_status append(faro_temp_file *t, const source *from, faro_error *err)
{
    faro_failover f = faro_failover_begin(t->disk, t->root, t->movable);
    faro_status rc;
    do
        rc = append_on(t, f.root, from, &f.error);
    while (rc != FARO_OK && faro_failover_next(&f));
    return faro_failover_end(&f, rc, err);
}

faro_status faro_temp_file_append(faro_temp_file *t, const void *data, size_t size, faro_error *err)
{
    return append(t, &(source){.data = data, .size = size}, err);
}

faro_status faro_temp_file_append_range(faro_temp_file *t, const faro_file *from, uint64_t offset,
                                        uint64_t size, faro_error *err)
{
    return append(t, &(source){.file = from, .offset = offset, .size = size}, err);
}

static faro_status rename_to(const faro_temp_file *t, const char *path, faro_error *err)
{
    uint64_t replaced_bytes = faro_disk_charge_of(t->disk, path);
    faro_shutdown_defer();
    int os_error = rename(t->file.path, path) == 0 ? 0 : errno;
    faro_shutdown_allow();
    if (os_error)
        return faro_error_set_os(err, os_error, "cannot rename %s to %s", t->file.path, path);
    faro_disk_release(t->disk, replaced_bytes);
    return FARO_OK;
}

/* The descriptor still holds the bytes of a file that a temp cleaner has deleted. */
static faro_status publish_in(faro_temp_file *t, faro_slot slot, const char *name, faro_error *err)
{
    faro_path path;
    faro_disk_slot_path(t->disk, slot, name, &path);
    faro_status rc = rename_to(t, path.text, err);
    for (unsigned i = 0; i < MAX_REMAKES; i++) {
        if (rc == FARO_OK || (err->os_error != ENOENT && err->os_error != EXDEV))
            break;
        if (err->os_error == ENOENT && faro_path_names_fd(t->file.path, t->file.fd)) {
            rc = faro_disk_slot_make(t->disk, slot, err);
        } else {
            temp_name temp;
            FARO_TRY(name_beside(&temp, t->disk, name, err));
            rc = move_to(t, slot, temp.text, err);
        }
        if (rc == FARO_OK)
            rc = rename_to(t, path.text, err);
    }
    return rc;
}

faro_status faro_temp_file_publish(faro_temp_file *t, const char *name, faro_error *err)
{
    faro_disk *disk = t->disk;
    faro_slot slot;
    FARO_TRY(faro_disk_slot(disk, name, &slot, err));
    bool any_root = disk->options.mode == FARO_DISK_SCRATCH && t->root != FARO_NO_ROOT;
    if (any_root && disk->root_count > 1)
        FARO_TRY(faro_disk_remove(disk, name, err)); /* It may be on another root. */

    faro_failover f = faro_failover_begin(disk, any_root ? t->root : slot.root, any_root);
    faro_status rc;
    do {
        slot.root = f.root;
        rc = publish_in(t, slot, name, &f.error);
    } while (rc != FARO_OK && faro_failover_next(&f));
    if (rc == FARO_OK)
        faro_temp_file_keep(t);
    return faro_failover_end(&f, rc, err);
}

void faro_temp_file_keep(faro_temp_file *t)
{
    faro_file_close(&t->file);
    *t = (faro_temp_file){};
}

void faro_temp_file_close(faro_temp_file *t)
{
    if (!t->file.path)
        return;
    bool gone = unlink(t->file.path) == 0 || errno == ENOENT;
    if (!gone)
        faro_log(FARO_LOG_DISK, FARO_LOG_WARN, "Failed to delete temporary shuffle file at %s",
                 t->file.path);
    /* The space is free only once the descriptor is closed too. */
    faro_file_close(&t->file);
    if (gone)
        faro_disk_release(t->disk, t->charged_bytes);
    *t = (faro_temp_file){};
}
