/* A root that is set aside is only avoided, never ruled out: if all have failed, trying one again
 * is better than failing at once, as other files may have been deleted since. */
#include "base/clock.h"
#include "storage/disk_state.h"

#include <faro/log.h>

#include <errno.h>

static bool is_set_aside(const faro_disk *disk, size_t root)
{
    uint64_t failed_at_ns = disk->roots[root].failed_at_ns;
    return failed_at_ns &&
           faro_now_ns() - failed_at_ns < (uint64_t)disk->options.retry_after_ms * 1'000'000;
}

size_t faro_disk_sound_root(const faro_disk *disk, size_t root)
{
    for (size_t i = 0; i < disk->root_count; i++) {
        size_t candidate = (root + i) % disk->root_count;
        if (!is_set_aside(disk, candidate))
            return candidate;
    }
    return root;
}

faro_failover faro_failover_begin(faro_disk *disk, size_t root, bool movable)
{
    return (faro_failover){.disk = disk, .root = root, .movable = movable};
}

/* Limits of the process, and Faro's own, would be the same on any root. */
static bool root_is_to_blame(int os_error)
{
    switch (os_error) {
    case 0:
    case EEXIST:
    case EFBIG:
    case EMFILE:
    case ENAMETOOLONG:
    case ENFILE:
    case ENOMEM:
        return false;
    default:
        return true;
    }
}

/* The root whose last failure is longest ago, which is a sound one if there is any. */
static size_t least_suspect_root(const faro_disk *disk, size_t after)
{
    size_t best = after;
    for (size_t i = 1; i < disk->root_count; i++) {
        size_t candidate = (after + i) % disk->root_count;
        if (best == after || disk->roots[candidate].failed_at_ns < disk->roots[best].failed_at_ns)
            best = candidate;
    }
    return best;
}

bool faro_failover_next(faro_failover *f)
{
    if (f->root == FARO_NO_ROOT || !root_is_to_blame(f->error.os_error))
        return false;
    faro_disk *disk = f->disk;
    faro_root *root = &disk->roots[f->root];
    if (disk->root_count > 1 && !is_set_aside(disk, f->root))
        faro_log(FARO_LOG_DISK, FARO_LOG_WARN, "Setting aside local directory %s: %s",
                 root->directory, f->error.message);
    root->failed_at_ns = faro_now_ns();

    if (f->movable && ++f->failures < disk->root_count) {
        f->root = least_suspect_root(disk, f->root);
        return true;
    }
    if (f->failures > 1)
        faro_error_prefix(&f->error, f->error.status, "all %zu local directories failed, the last",
                          disk->root_count);
    return false;
}

faro_status faro_failover_end(const faro_failover *f, faro_status status, faro_error *err)
{
    if (status != FARO_OK && err)
        *err = f->error;
    return status;
}
