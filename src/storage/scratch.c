/* Three things let the next run delete what a killed one left, and nothing else.
 *
 * The name. Its UUID has version 8, where Spark's have 4. Unlike a marker file, a name appears
 * together with its directory, and no temp cleaner can take it away.
 *
 * The lock. The owner holds flock on the directory, which the kernel drops when the owner dies. It
 * also keeps systemd-tmpfiles out. A sweeper can win the lock just after mkdir, while the directory
 * is empty; the owner then finds it gone and makes it again.
 *
 * The register. Listing a crowded /tmp takes longer than a small job, so each directory also has
 * an empty file of the same name in `<root>/.faro-<uid>`, and a sweep lists only that. The entry
 * is made first and deleted last, and the last one out deletes the register. A shared flock on the
 * register covers the time in which an entry has no directory yet. */
#include "storage/scratch.h"

#include "base/status.h"
#include "storage/java_hash.h"
#include "storage/tree.h"

#include <faro/log.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

constexpr char SCRATCH_VERSION = '8';
constexpr size_t PREFIX_LENGTH = sizeof FARO_BLOCKMGR_PREFIX - 1;
constexpr size_t HOST_TAG_LENGTH = 8;
constexpr unsigned MAX_ATTEMPTS = 100;
constexpr long ZFS_MAGIC = 0x2fc12fc1;

/* The first group of the UUID stands for the host that made it. */
static void put_host_tag(char *out)
{
    struct utsname host = {};
    uname(&host);
    faro_bytes name = {(const uint8_t *)host.nodename, strlen(host.nodename)};
    char tag[HOST_TAG_LENGTH + 1];
    (void)snprintf(tag, sizeof tag, "%08x", (unsigned)faro_java_string_hash(name));
    memcpy(out, tag, HOST_TAG_LENGTH);
}

faro_status faro_scratch_uuid(faro_uuid *out, faro_error *err)
{
    FARO_TRY(faro_uuid_random(out, err));
    put_host_tag(out->text);
    out->text[FARO_UUID_VERSION_AT] = SCRATCH_VERSION;
    return FARO_OK;
}

bool faro_scratch_is_name(const char *name)
{
    return strncmp(name, FARO_BLOCKMGR_PREFIX, PREFIX_LENGTH) == 0 &&
           faro_uuid_is_valid(name + PREFIX_LENGTH) &&
           name[PREFIX_LENGTH + FARO_UUID_VERSION_AT] == SCRATCH_VERSION;
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The register of the root that is the first `root_length` bytes of `path`. Async-signal-safe. */
static void register_path(char out[static PATH_MAX], const char *path, size_t root_length)
{
    char digits[16] = {};
    char *first = digits + sizeof digits - 1;
    uid_t user = geteuid();
    do {
        *--first = (char)('0' + user % 10);
        user /= 10;
    } while (user);
    stpcpy(stpcpy(mempcpy(out, path, root_length), "/.faro-"), first);
}

static void register_path_beside(char out[static PATH_MAX], const char *path)
{
    register_path(out, path, (size_t)(last_name(path) - path - 1));
}

/* In a shared /tmp, anyone could have taken the name first. */
static int open_own_directory(const char *path)
{
    int fd = faro_directory_open(AT_FDCWD, path);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_uid != geteuid())) {
        close(fd);
        errno = EPERM;
        return -1;
    }
    return fd;
}

static bool is_someone_elses(int os_error)
{
    return os_error == EPERM || os_error == EACCES || os_error == ENOTDIR || os_error == ELOOP;
}

/* Leaves the register locked in *fd. If it is someone else's, sweeps list the root instead. */
static int enter_in_register(const char *path, int *fd)
{
    char directory[PATH_MAX];
    register_path_beside(directory, path);
    if (mkdir(directory, 0700) != 0 && errno != EEXIST)
        return errno;
    *fd = open_own_directory(directory);
    if (*fd < 0)
        return is_someone_elses(errno) ? 0 : errno;
    if (TEMP_FAILURE_RETRY(flock(*fd, LOCK_SH)) != 0)
        return errno;
    return mknodat(*fd, last_name(path), S_IFREG | 0600, 0) == 0 || errno == EEXIST ? 0 : errno;
}

static int make_and_lock(const char *path, int *lock_fd)
{
    bool made = mkdir(path, 0700) == 0;
    if (!made && errno != EEXIST)
        return errno;
    /* Some file systems show another owner for what we made ourselves. */
    int fd = made ? faro_directory_open(AT_FDCWD, path) : open_own_directory(path);
    if (fd < 0)
        return errno;
    int os_error = TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0 ? errno : 0;
    if (!os_error && !faro_path_names_fd(path, fd))
        os_error = ENOENT;
    if (os_error)
        close(fd);
    else
        *lock_fd = fd;
    return os_error;
}

int faro_scratch_create(const char *path, int *lock_fd)
{
    /* ENOENT means that another process deleted the register or the directory under us. */
    int os_error = ENOENT;
    for (unsigned attempt = 0; os_error == ENOENT && attempt < MAX_ATTEMPTS; attempt++) {
        int register_fd = -1;
        os_error = enter_in_register(path, &register_fd);
        if (!os_error)
            os_error = make_and_lock(path, lock_fd);
        if (register_fd >= 0)
            close(register_fd);
    }
    return os_error;
}

/* `owner_may_be_starting` is for an entry that is not the caller's own. */
static void strike_from_register(const char *path, bool owner_may_be_starting)
{
    char directory[PATH_MAX];
    register_path_beside(directory, path);
    int fd = open_own_directory(directory);
    if (fd >= 0) {
        if (!owner_may_be_starting ||
            (flock(fd, LOCK_EX | LOCK_NB) == 0 && access(path, F_OK) != 0))
            unlinkat(fd, last_name(path), 0);
        close(fd);
    }
    rmdir(directory);
}

int faro_scratch_remove(const char *path)
{
    int os_error = faro_tree_remove(path);
    if (!os_error)
        strike_from_register(path, false);
    return os_error;
}

int faro_scratch_remove_claimed(const char *path)
{
    int os_error = faro_tree_remove(path);
    if (!os_error)
        strike_from_register(path, true);
    return os_error;
}

/* A network file system keeps a directory's lock on each host, so it says nothing of the others. */
static bool lock_shows_owner(int fd, const char *name)
{
    char tag[HOST_TAG_LENGTH];
    put_host_tag(tag);
    if (memcmp(name + PREFIX_LENGTH, tag, sizeof tag) == 0)
        return true;
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    switch (system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case ZFS_MAGIC:
        return true;
    default:
        return false;
    }
}

int faro_scratch_claim(const char *path, int *lock_fd)
{
    int fd = faro_directory_open(AT_FDCWD, path);
    if (fd < 0)
        return errno;
    int os_error = flock(fd, LOCK_EX | LOCK_NB) != 0 ? errno : 0;
    if (!os_error && !(lock_shows_owner(fd, last_name(path)) && faro_path_names_fd(path, fd)))
        os_error = EWOULDBLOCK;
    if (os_error)
        close(fd);
    else
        *lock_fd = fd;
    return os_error;
}

static void sweep_one(const char *root, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    if (snprintf(path, sizeof path, "%s/%s", root, name) >= (int)sizeof path)
        return;
    if (lstat(path, &status) != 0) {
        strike_from_register(path, true);
        return;
    }
    int lock_fd = -1;
    if (status.st_uid != geteuid() || faro_scratch_claim(path, &lock_fd) != 0)
        return;
    int os_error = faro_scratch_remove_claimed(path);
    close(lock_fd);
    faro_log(FARO_LOG_DISK, os_error ? FARO_LOG_WARN : FARO_LOG_INFO,
             "%s local directory %s, whose process is gone",
             os_error ? "Failed to delete" : "Deleted", path);
}

void faro_scratch_sweep(const char *root)
{
    char directory[PATH_MAX];
    register_path(directory, root, strlen(root));
    faro_directory_reader reader = {.fd = open_own_directory(directory)};
    if (reader.fd < 0 && is_someone_elses(errno))
        reader.fd = faro_directory_open(AT_FDCWD, root);
    if (reader.fd < 0)
        return;
    for (const struct dirent64 *entry; (entry = faro_directory_next(&reader));)
        if (faro_scratch_is_name(entry->d_name))
            sweep_one(root, entry->d_name);
    close(reader.fd);
    rmdir(directory);
}
