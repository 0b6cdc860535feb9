/* Blocks on disk, as in Spark's DiskStore. The caller holds the lock of the block that it passes.
 *
 * In a store over a faro_disk, a file holds just the block's bytes, where Spark would look, and the
 * digest stays in memory. A persistent store's files are described in archive.h. */
#pragma once

#include "storage/store/state.h"

/* Gives a write-locked block a file, which appears whole or not at all and replaces any it had. */
[[nodiscard]] faro_status faro_files_write(faro_store *s, faro_stored_block *b, faro_level level,
                                           faro_source *source, faro_error *err);

/* Reads the file into `out`, which has room for it, and checks it. */
[[nodiscard]] faro_status faro_files_read(const faro_store *s, const faro_stored_block *b,
                                          void *out, faro_error *err);

/* Opens the file and checks it, in constant memory. */
[[nodiscard]] faro_status faro_files_open_checked(const faro_store *s, const faro_stored_block *b,
                                                  faro_file *out, faro_error *err);

/* Deletes a write-locked block's file, if it has one. If that fails, the block keeps it. */
[[nodiscard]] faro_status faro_files_remove(faro_store *s, faro_stored_block *b, faro_error *err);

/* The caller closes out->file, and `upload` must outlive the source. */
[[nodiscard]] faro_status faro_source_of_upload(faro_source *out, faro_upload *upload,
                                                faro_error *err);
