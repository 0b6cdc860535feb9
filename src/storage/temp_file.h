/* A file that is written from start to end, and deleted at close unless it was published.
 *
 * Every byte that Faro puts under a local directory goes through here, so this is where the disk
 * limit is kept and where failing roots are left behind. When an append fails, the root is set
 * aside; a file that is free to move is then carried to another root and the append is repeated. */
#pragma once

#include "base/file.h"

#include <faro/disk.h>

/* Zeroed, it is closed. After a failure, it may only be read and closed. */
typedef struct faro_temp_file {
    faro_disk *disk;
    faro_file file; /* Open to read and write. An append may replace its path and descriptor. */
    uint64_t size_bytes;

    /* The rest is private. */
    uint64_t charged_bytes; /* Against the limit. A failed append may have written some. */
    size_t root;            /* The root that holds it, or FARO_NO_ROOT. */
    bool movable;
} faro_temp_file;

typedef enum faro_temp_kind {
    FARO_TEMP_SHUFFLE,
    FARO_TEMP_LOCAL
} faro_temp_kind;

/* Makes a `temp_shuffle_*` or `temp_local_*` block on a sound root. It is free to move. */
[[nodiscard]] faro_status faro_temp_file_create(faro_temp_file *out, faro_disk *disk,
                                                faro_temp_kind kind, faro_error *err);

/* Makes `<name>.<UUID>` beside the block called `name`. It moves only on a scratch disk. */
[[nodiscard]] faro_status faro_temp_file_create_for(faro_temp_file *out, faro_disk *disk,
                                                    const char *name, faro_error *err);

/* Makes a new file where the host says. It never moves. */
[[nodiscard]] faro_status faro_temp_file_create_at(faro_temp_file *out, faro_disk *disk,
                                                   const char *path, faro_error *err);

[[nodiscard]] faro_status faro_temp_file_append(faro_temp_file *t, const void *data, size_t size,
                                                faro_error *err);

/* Appends a range of another file through faro_file_copy. */
[[nodiscard]] faro_status faro_temp_file_append_range(faro_temp_file *t, const faro_file *from,
                                                      uint64_t offset, uint64_t size,
                                                      faro_error *err);

/* Renames the file to the block called `name`, replacing any there, and leaves `t` zeroed. If the
 * block belongs on another file system, or a temp cleaner deleted the file, it is copied first. */
[[nodiscard]] faro_status faro_temp_file_publish(faro_temp_file *t, const char *name,
                                                 faro_error *err);

/* Gives the file, still counted against the limit, to the host, and leaves `t` zeroed. */
void faro_temp_file_keep(faro_temp_file *t);

/* Deletes the file, logging if that fails, and leaves `t` zeroed. */
void faro_temp_file_close(faro_temp_file *t);
