/* Keeps the service to block files under its roots.
 *
 * A registered directory is resolved once, and must then lie under a root. From there on, files are
 * opened by that resolved path, with the kernel told to refuse a symbolic link anywhere in it. So a
 * link that is planted later leads nowhere, and there is no gap between a check and its use. */
#pragma once

#include "base/file.h"

#include <faro/disk.h>

#include <sys/stat.h>

/* Zeroed, it allows nothing. */
typedef struct faro_confinement {
    size_t count;
    faro_path *roots; /* Resolved, each ending in '/'. */
} faro_confinement;

/* A root that cannot be resolved is taken as it is spelled, in case its disk comes back. */
[[nodiscard]] faro_status faro_confinement_open(faro_confinement *out, const char *const *roots,
                                                size_t count, faro_error *err);
void faro_confinement_close(faro_confinement *c);

/* Resolves a directory that a client has named, or refuses it. */
[[nodiscard]] faro_status faro_confinement_admit(const faro_confinement *c, faro_bytes directory,
                                                 faro_path *out, faro_error *err);

/* Opens the regular file called `name` among an executor's directories. */
[[nodiscard]] faro_status faro_confined_open(faro_file *out, struct stat *status,
                                             const faro_disk *directories, const char *name,
                                             faro_error *err);

[[nodiscard]] faro_status faro_confined_remove(const faro_disk *directories, const char *name,
                                               faro_error *err);
