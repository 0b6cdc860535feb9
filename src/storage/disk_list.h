#pragma once

#include <faro/block.h>

#include <sys/stat.h>

/* Since 1970. A time too far off to fit wraps. */
static inline int64_t faro_modified_ns(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1'000'000'000 +
                     (uint64_t)status->st_mtim.tv_nsec);
}

/* Whether a `blockmgr-*` directory keeps blocks in a subdirectory of this name. */
bool faro_is_subdirectory_name(const char *name);

/* As faro_disk_list_files, for one `blockmgr-*` directory. It follows no symbolic link below it. */
[[nodiscard]] faro_status faro_directory_list_files(const char *directory, faro_disk_visitor *visit,
                                                    void *context, faro_error *err);
