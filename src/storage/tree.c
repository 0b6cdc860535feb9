#include "storage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Bounds the stack. Faro's own trees are a few levels deep. */
constexpr unsigned MAX_DEPTH = 32;

/* How often to empty a directory in which another thread keeps making files. */
constexpr unsigned MAX_PASSES = 64;

const struct dirent64 *faro_directory_next(faro_directory_reader *reader)
{
    for (;;) {
        if (reader->at == reader->size) {
            /* readdir allocates, and glibc wraps this call only from 2.30. */
            long got = syscall(SYS_getdents64, reader->fd, reader->entries, sizeof reader->entries);
            if (got <= 0) {
                reader->os_error = got < 0 && errno != ENOENT ? errno : 0;
                return nullptr;
            }
            reader->at = 0;
            reader->size = (size_t)got;
        }
        const struct dirent64 *entry = (const void *)(reader->entries + reader->at);
        reader->at += entry->d_reclen;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry;
    }
}

int faro_directory_open(int parent_fd, const char *name)
{
    return openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool faro_path_names_fd(const char *path, int fd)
{
    struct stat named;
    struct stat held;
    return stat(path, &named) == 0 && fstat(fd, &held) == 0 && named.st_dev == held.st_dev &&
           named.st_ino == held.st_ino;
}

static int make_one(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
}

int faro_tree_make(const char *path)
{
    int os_error = make_one(path);
    if (os_error != ENOENT || !*path)
        return os_error;
    char parent[PATH_MAX];
    if (!memccpy(parent, path, '\0', sizeof parent))
        return ENAMETOOLONG;
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        os_error = make_one(parent);
        if (os_error)
            return os_error;
        *slash = '/';
    }
    return make_one(path);
}

static int remove_entry(int parent_fd, const char *name, unsigned depth);

static int remove_children(int parent_fd, const char *name, unsigned depth)
{
    faro_directory_reader reader = {.fd = faro_directory_open(parent_fd, name)};
    if (reader.fd < 0)
        return errno == ENOENT ? 0 : errno;
    int first_error = 0;
    for (const struct dirent64 *entry; (entry = faro_directory_next(&reader));) {
        int os_error = remove_entry(reader.fd, entry->d_name, depth + 1);
        first_error = first_error ? first_error : os_error;
    }
    close(reader.fd);
    return first_error ? first_error : reader.os_error;
}

/* rmdir comes before each pass: it settles an empty directory without a descriptor, and refuses a
 * mount point with EBUSY before anything inside is touched. */
static int remove_entry(int parent_fd, const char *name, unsigned depth)
{
    if (unlinkat(parent_fd, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return errno;
    for (unsigned pass = 0;; pass++) {
        if (unlinkat(parent_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
            return 0;
        if ((errno != ENOTEMPTY && errno != EEXIST) || pass == MAX_PASSES || depth == MAX_DEPTH)
            return errno;
        int os_error = remove_children(parent_fd, name, depth);
        if (os_error)
            return os_error;
    }
}

int faro_tree_remove(const char *path)
{
    return remove_entry(AT_FDCWD, path, 0);
}
