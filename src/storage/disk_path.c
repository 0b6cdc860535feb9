/* Maps names to files, as Spark's DiskBlockManager.getFile does. On a scratch disk a block may have
 * gone to another root, but it keeps its subdirectory. */
#include "storage/disk_state.h"
#include "storage/java_hash.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

faro_status faro_disk_slot(const faro_disk *disk, const char *name, faro_slot *out, faro_error *err)
{
    *out = (faro_slot){};
    size_t length = strlen(name);
    if (length == 0 || length > NAME_MAX || strchr(name, '/') || strcmp(name, ".") == 0 ||
        strcmp(name, "..") == 0)
        return faro_error_set(
            err, FARO_ERR_INVALID,
            "a block's name must be one file name of at most %d bytes, not \"%s\"", NAME_MAX, name);
    uint32_t hash = faro_name_hash(name);
    out->root = hash % disk->root_count;
    out->subdirectory = (uint32_t)(hash / disk->root_count % disk->options.subdirectories);
    return FARO_OK;
}

void faro_disk_slot_path(const faro_disk *disk, faro_slot slot, const char *name, faro_path *out)
{
    (void)snprintf(out->text, sizeof out->text, "%s/%02" PRIx32 "%s%s",
                   disk->roots[slot.root].directory, slot.subdirectory, *name ? "/" : "", name);
}

/* If it is not found, `out` is where it would be by its hash. */
static bool find_on_any_root(const faro_disk *disk, faro_slot slot, const char *name,
                             faro_path *out)
{
    if (disk->options.mode == FARO_DISK_SCRATCH && disk->root_count > 1) {
        for (size_t i = 0; i < disk->root_count; i++) {
            faro_slot other = {(slot.root + i) % disk->root_count, slot.subdirectory};
            faro_disk_slot_path(disk, other, name, out);
            if (access(out->text, F_OK) == 0)
                return true;
        }
    }
    faro_disk_slot_path(disk, slot, name, out);
    return false;
}

faro_status faro_disk_find(const faro_disk *disk, const char *name, faro_path *out, faro_error *err)
{
    faro_slot slot;
    FARO_TRY(faro_disk_slot(disk, name, &slot, err));
    find_on_any_root(disk, slot, name, out);
    return FARO_OK;
}

faro_status faro_disk_path(faro_disk *disk, const char *name, faro_path *out, faro_error *err)
{
    faro_slot slot;
    FARO_TRY(faro_disk_slot(disk, name, &slot, err));
    if (find_on_any_root(disk, slot, name, out))
        return FARO_OK;

    bool movable = disk->options.mode == FARO_DISK_SCRATCH;
    faro_failover f = faro_failover_begin(
        disk, movable ? faro_disk_sound_root(disk, slot.root) : slot.root, movable);
    faro_status rc;
    do {
        slot.root = f.root;
        rc = faro_disk_slot_make(disk, slot, &f.error);
    } while (rc != FARO_OK && faro_failover_next(&f));
    faro_disk_slot_path(disk, slot, name, out);
    return faro_failover_end(&f, rc, err);
}

faro_status faro_disk_remove(faro_disk *disk, const char *name, faro_error *err)
{
    faro_path path;
    FARO_TRY(faro_disk_find(disk, name, &path, err));
    uint64_t bytes = faro_disk_charge_of(disk, path.text);
    if (unlink(path.text) == 0) {
        faro_disk_release(disk, bytes);
        return FARO_OK;
    }
    /* A dead root of a scratch disk refuses even to say that it has no such file. */
    int os_error = errno;
    if (os_error == ENOENT ||
        (disk->options.mode == FARO_DISK_SCRATCH && access(path.text, F_OK) != 0))
        return FARO_OK;
    return faro_error_set_os(err, os_error, "cannot delete %s", path.text);
}
