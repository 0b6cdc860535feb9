/* The disk limit. Bytes are charged before they are written and released after they are deleted,
 * so the files never hold more than `used_bytes`, and that never passes the limit. */
#include "storage/disk_state.h"

#include <inttypes.h>
#include <sys/stat.h>

faro_status faro_disk_charge(faro_disk *disk, uint64_t bytes, faro_error *err)
{
    uint64_t limit = disk->options.limit_bytes;
    if (!limit)
        return FARO_OK;
    uint64_t used = disk->used_bytes;
    do {
        if (bytes > limit - used)
            return faro_error_set(err, FARO_ERR_NO_SPACE,
                                  "the disk limit of %" PRIu64 " bytes is reached: %" PRIu64
                                  " are in use and %" PRIu64 " more are needed",
                                  limit, used, bytes);
    } while (!atomic_compare_exchange_weak(&disk->used_bytes, &used, used + bytes));
    return FARO_OK;
}

void faro_disk_release(faro_disk *disk, uint64_t bytes)
{
    /* An attached directory may hold files that were never charged. */
    uint64_t used = disk->used_bytes;
    while (used &&
           !atomic_compare_exchange_weak(&disk->used_bytes, &used, used > bytes ? used - bytes : 0))
        continue;
}

uint64_t faro_disk_charge_of(const faro_disk *disk, const char *path)
{
    struct stat status;
    return disk->options.limit_bytes && lstat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t faro_disk_used_bytes(const faro_disk *disk)
{
    return disk->used_bytes;
}
