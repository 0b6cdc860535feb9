/* The directories of a persistent store.
 *
 *     <root>/faro-store/FORMAT            the format's version; locked while a store is open
 *     <root>/faro-store/00/temp_local_*   files being written, which the next open deletes
 *     <root>/faro-store/<40..7f>/<name>   a block's bytes, then its trailer
 *
 * Each file describes itself, and there is no log or index to keep in step with it. A block stays
 * on the root where its temp file was written, and its subdirectory depends on its name alone, so
 * roots may be added, reordered or lost between runs. All functions but close are thread-safe. */
#pragma once

#include "storage/store/state.h"
#include "storage/store/trailer.h"

typedef struct faro_archive faro_archive;

[[nodiscard]] faro_status faro_archive_open(faro_archive **out, const faro_store_options *options,
                                            faro_error *err);
void faro_archive_close(faro_archive *a);

/* For temp files and the disk limit. */
faro_disk *faro_archive_disk(const faro_archive *a);

void faro_archive_path(const faro_archive *a, size_t root, const char *name, faro_path *out);

typedef struct faro_archive_entry {
    const char *name;
    faro_level level;
    bool tell_master;
} faro_archive_entry;

/* Writes and syncs a block's file in place of *file. Even after a failure, *file is what exists. */
[[nodiscard]] faro_status faro_archive_write(faro_archive *a, const faro_archive_entry *entry,
                                             faro_source *source, faro_block_file *file,
                                             faro_error *err);

/* Deletes a file that a later one has replaced. A failure is only logged. */
void faro_archive_discard(faro_archive *a, const char *name, const faro_block_file *file);

/* Makes the deletion of a block's file last. */
[[nodiscard]] faro_status faro_archive_sync_removal(const faro_archive *a, size_t root,
                                                    const char *name, faro_error *err);
