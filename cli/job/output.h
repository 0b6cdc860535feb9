/* Output that appears whole or not at all.
 *
 * A file is written without a name, so nothing is left of it however the process ends. A directory,
 * or a file where that cannot be done, is written in a scratch directory beside its final place and
 * renamed out of that. The disk block manager deletes the scratch directory on failure and on
 * signals, and the next run that writes there deletes one that a killed run left. */
#pragma once

#include "job/input.h"

#include <faro/disk.h>

/* Start zeroed. Close it whatever happens. */
typedef struct output {
    const char *name; /* For messages. */
    int fd;           /* The file to write, or the directory to fill. */
    bool owns_fd;
    bool is_directory;
    bool is_input;
    bool must_sync; /* It may replace an input, so it must be on disk first. */

    bool is_staged; /* It is not a stream. */
    faro_disk *scratch;
    faro_path staged;
    faro_path target;
    bool may_swap; /* An existing directory can be replaced in one step. */
    bool overwrite;
    const input *in;
} output;

/* With no path, or "-", it is standard output. */
[[nodiscard]] faro_status output_open_file(output *o, const char *path, const input *in,
                                           faro_error *err);

/* The same for bytes of any kind, which have no input. It is synced if it replaces a file. */
[[nodiscard]] faro_status output_open_bytes(output *o, const char *path, faro_error *err);

[[nodiscard]] faro_status output_open_directory(output *o, const char *path, bool overwrite,
                                                const input *in, faro_error *err);

/* Whether two open outputs lead to the same place. */
bool output_clashes(const output *a, const output *b);

[[nodiscard]] faro_status output_publish(output *o, faro_error *err);

void output_close(output *o);
