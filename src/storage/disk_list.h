#pragma once

#include <faro/block.h>

/* As faro_disk_list_files, for one `blockmgr-*` directory. It follows no symbolic link below it. */
[[nodiscard]] faro_status faro_directory_list_files(const char *directory, faro_disk_visitor *visit,
                                                    void *context, faro_error *err);
