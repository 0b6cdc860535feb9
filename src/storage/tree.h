/* Directory trees. These functions allocate nothing and only make system calls, so a signal
 * handler may use them. Those that return an int give 0 or an errno. */
#pragma once

#include <dirent.h>
#include <stddef.h>
#include <sys/types.h>

/* Reads the names in an open directory. Start with only `fd` set. */
typedef struct faro_directory_reader {
    int fd;
    int os_error;
    size_t at;
    size_t size;
    alignas(struct dirent64) char entries[2048];
} faro_directory_reader;

/* The next entry other than "." and "..". NULL at the end, or on failure with `os_error` set. */
const struct dirent64 *faro_directory_next(faro_directory_reader *reader);

/* Opens a directory, but not through a symbolic link at its last name. -1 and errno on failure. */
int faro_directory_open(int parent_fd, const char *name);

/* Whether `path` still names what `fd` has open. */
bool faro_path_names_fd(const char *path, int fd);

/* Makes `path` and any missing parents. It is no failure if the directory exists. */
[[nodiscard]] int faro_tree_make(const char *path);

/* Deletes a file or tree, following no symbolic link and entering no mount. It is no failure if
 * there is none. After a failure it still deletes what it can. */
[[nodiscard]] int faro_tree_remove(const char *path);
