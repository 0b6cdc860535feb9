/* Whole reads and writes on a named descriptor, with errors that name the file.
 *
 * Files are read, never mapped: a mapped file that is cut short kills the host process. */
#pragma once

#include "base/status.h"

/* Zeroed, it is closed. */
typedef struct faro_file {
    char *path; /* Owned. Not null exactly while the file is open. */
    int fd;
} faro_file;

/* `flags` are those of open(2); O_CLOEXEC is added, and a new file's mode follows the umask. */
[[nodiscard]] faro_status faro_file_open(faro_file *out, const char *path, int flags,
                                         faro_error *err);

/* Takes over `fd`, and closes it on failure. `path` is copied, and need only suit messages. */
[[nodiscard]] faro_status faro_file_adopt(faro_file *out, int fd, const char *path,
                                          faro_error *err);

/* As adopt, with a descriptor of its own for the file that `fd` has open. */
[[nodiscard]] faro_status faro_file_duplicate(faro_file *out, int fd, const char *path,
                                              faro_error *err);

/* Reads exactly `size` bytes. A file that ends too soon is FARO_ERR_CORRUPT. */
[[nodiscard]] faro_status faro_file_read(const faro_file *f, uint64_t offset, void *out,
                                         size_t size, faro_error *err);

[[nodiscard]] faro_status faro_file_write(const faro_file *f, uint64_t offset, const void *data,
                                          size_t size, faro_error *err);

/* Copies a range between files, inside the kernel where their file systems allow. */
[[nodiscard]] faro_status faro_file_copy(const faro_file *to, uint64_t to_offset,
                                         const faro_file *from, uint64_t from_offset, uint64_t size,
                                         faro_error *err);

[[nodiscard]] faro_status faro_file_size(const faro_file *f, uint64_t *out, faro_error *err);

[[nodiscard]] faro_status faro_file_sync(const faro_file *f, faro_error *err);

/* Leaves `f` zeroed. */
void faro_file_close(faro_file *f);
