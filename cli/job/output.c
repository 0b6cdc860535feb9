#include "job/output.h"

#include "job/output_tree.h"

#include <faro/shutdown.h>

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static faro_status cannot_write(const output *o, int os_error, faro_error *err)
{
    return faro_error_set_os(err, os_error, "cannot write to %s", o->name);
}

static faro_path parent_of(const faro_path *path)
{
    faro_path copy = *path, parent;
    snprintf(parent.text, sizeof parent.text, "%s", dirname(copy.text));
    return parent;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Sets the target, behind any symbolic links if it exists. */
static faro_status locate(output *o, const char *path, struct stat *status, bool *exists,
                          faro_error *err)
{
    o->name = path;
    *exists = stat(path, status) == 0;
    if (!*exists && (errno != ENOENT || !*path))
        return cannot_write(o, errno, err);
    if (!*exists || !realpath(path, o->target.text))
        snprintf(o->target.text, sizeof o->target.text, "%s", path);
    return FARO_OK;
}

static faro_status open_scratch(output *o, const char *directory, faro_error *err)
{
    const faro_disk_options options = {.mode = FARO_DISK_SCRATCH,
                                       .roots = &directory,
                                       .root_count = 1,
                                       .subdirectories = 1,
                                       .shutdown_hook = true};
    /* A missing parent of a directory is made, as Spark does. That of a file is likely a slip. */
    if (access(directory, W_OK | X_OK) != 0 && !(errno == ENOENT && o->is_directory))
        return cannot_write(o, errno, err);
    faro_status rc = faro_disk_open(&o->scratch, &options, err);
    if (rc == FARO_ERR_NO_LOCAL_DIR)
        return faro_error_set(err, FARO_ERR_IO, "cannot write to %s", o->name);
    return rc;
}

static faro_status create_staged(output *o, faro_error *err)
{
    CLI_TRY(faro_disk_path(o->scratch, "output", &o->staged, err));
    faro_shutdown_defer();
    const char *path = o->staged.text;
    if (!o->is_directory)
        o->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else
        o->fd = mkdir(path, 0777) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    int os_error = errno;
    faro_shutdown_allow();
    o->owns_fd = o->fd >= 0;
    return o->owns_fd ? FARO_OK : cannot_write(o, os_error, err);
}

/* Not every file system has files without a name, and giving one a name takes /proc. */
static bool create_nameless(output *o)
{
    o->fd = open(parent_of(&o->target).text, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    snprintf(o->staged.text, sizeof o->staged.text, "/proc/self/fd/%d", o->fd);
    o->owns_fd = o->fd >= 0 && access(o->staged.text, F_OK) == 0;
    if (o->fd >= 0 && !o->owns_fd)
        close(o->fd);
    return o->owns_fd;
}

/* A link cannot replace a file, so that takes a second name for a moment. It depends only on the
 * file to be replaced, so the next run removes it if this one is killed just then. */
static int name_nameless(const output *o)
{
    const char *target = o->target.text;
    struct stat old;
    if (lstat(target, &old) != 0)
        return linkat(AT_FDCWD, o->staged.text, AT_FDCWD, target, AT_SYMLINK_FOLLOW) ? errno : 0;
    faro_path second;
    snprintf(second.text, sizeof second.text, "%.4000s/.faro-for-%ju", parent_of(&o->target).text,
             (uintmax_t)old.st_ino);
    unlink(second.text);
    if (linkat(AT_FDCWD, o->staged.text, AT_FDCWD, second.text, AT_SYMLINK_FOLLOW) != 0)
        return errno;
    int os_error = rename(second.text, target) == 0 ? 0 : errno;
    if (os_error)
        unlink(second.text);
    return os_error;
}

/* What is replaced must not become more widely readable. */
static faro_status copy_access(const output *o, const struct stat *old, faro_error *err)
{
    static const char acl_name[] = "system.posix_acl_access";
    assert(o->fd >= 0);
    bool same_group =
        fchown(o->fd, old->st_uid, old->st_gid) == 0 || fchown(o->fd, (uid_t)-1, old->st_gid) == 0;
    char acl[4096];
    ssize_t acl_size = getxattr(o->target.text, acl_name, acl, sizeof acl);
    if ((acl_size > 0 && fsetxattr(o->fd, acl_name, acl, (size_t)acl_size, 0) != 0) ||
        fchmod(o->fd, old->st_mode & (same_group ? 07777 : 0707)) != 0)
        return errno == EPERM || errno == ENOTSUP ? FARO_OK : cannot_write(o, errno, err);
    return FARO_OK;
}

/* Gives the standard descriptor that is open on this file, as for /dev/stdout, or else -1. */
static int standard_descriptor(const struct stat *file)
{
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && is_same_file(&status, file))
            return fd;
    return -1;
}

/* Without `in`, nothing is known of what a replaced file is worth. */
static faro_status open_file(output *o, const char *path, const input *in, faro_error *err)
{
    if (!path || strcmp(path, "-") == 0) {
        o->name = "standard output";
        o->fd = STDOUT_FILENO;
        return FARO_OK;
    }
    struct stat old;
    bool exists;
    CLI_TRY(locate(o, path, &old, &exists, err));
    o->fd = exists ? standard_descriptor(&old) : -1;
    if (o->fd >= 0)
        return FARO_OK;
    if (exists && !S_ISREG(old.st_mode)) {
        o->fd = open(path, O_WRONLY | O_CLOEXEC);
        o->owns_fd = o->fd >= 0;
        return o->owns_fd ? FARO_OK : cannot_write(o, errno, err);
    }
    if (exists && access(path, W_OK) != 0)
        return cannot_write(o, errno, err);
    o->is_input = exists && in && input_has(in, old.st_dev, old.st_ino);
    o->must_sync = o->is_input || (exists && (!in || in->has_pipe));
    o->is_staged = true;
    if (!create_nameless(o)) {
        CLI_TRY(open_scratch(o, parent_of(&o->target).text, err));
        CLI_TRY(create_staged(o, err));
    }
    return exists ? copy_access(o, &old, err) : FARO_OK;
}

faro_status output_open_bytes(output *o, const char *path, faro_error *err)
{
    return open_file(o, path, nullptr, err);
}

faro_status output_open_file(output *o, const char *path, const input *in, faro_error *err)
{
    if (path && text_packing_of(path) != TEXT_PLAIN)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "%s would hold plain text, whatever its name says: give another "
                              "name, or pipe standard output to a compressor",
                              path);
    return open_file(o, path, in, err);
}

/* Looks into an existing target, and refuses one that must be left alone. */
static faro_status survey_target(output *o, output_tree *tree, const input *in, faro_error *err)
{
    *tree = (output_tree){};
    int fd = open(o->target.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? FARO_OK : cannot_write(o, errno, err);
    int os_error = output_tree_survey(tree, fd, in);
    close(fd);
    if (os_error)
        return cannot_write(o, os_error, err);
    if (!o->overwrite && (tree->has_own || tree->has_foreign))
        return faro_error_set(err, FARO_ERR_CONFLICT,
                              "%s is not empty: give --overwrite to replace the parts in it, or "
                              "another directory",
                              o->name);
    if (*tree->obstacle)
        return faro_error_set(err, FARO_ERR_CONFLICT,
                              "%s holds '%s', which Faro did not write and will not replace: move "
                              "it, or give another directory",
                              o->name, tree->obstacle);
    return FARO_OK;
}

/* A mount point cannot be renamed, and the working directory had better not be. */
static bool can_be_swapped(const output *o, const struct stat *old)
{
    struct stat working;
    struct statx own;
    return old->st_uid == geteuid() && access(parent_of(&o->target).text, W_OK | X_OK) == 0 &&
           getxattr(o->target.text, "system.posix_acl_default", nullptr, 0) < 0 &&
           stat(".", &working) == 0 && !is_same_file(&working, old) &&
           statx(AT_FDCWD, o->target.text, 0, 0, &own) == 0 &&
           (own.stx_attributes_mask & ~own.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

faro_status output_open_directory(output *o, const char *path, bool overwrite, const input *in,
                                  faro_error *err)
{
    o->is_directory = o->is_staged = true;
    o->overwrite = overwrite;
    o->in = in;
    struct stat old;
    bool exists;
    CLI_TRY(locate(o, path, &old, &exists, err));
    if (exists && !S_ISDIR(old.st_mode))
        return cannot_write(o, ENOTDIR, err);
    if (exists && access(path, W_OK | X_OK) != 0)
        return cannot_write(o, errno, err);
    o->may_swap = !exists || can_be_swapped(o, &old);
    CLI_TRY(open_scratch(o, o->may_swap ? parent_of(&o->target).text : o->target.text, err));
    output_tree tree;
    CLI_TRY(survey_target(o, &tree, in, err));
    CLI_TRY(create_staged(o, err));
    return exists && o->may_swap ? copy_access(o, &old, err) : FARO_OK;
}

static int merge_into_target(const output *o)
{
    int fd = open(o->target.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int os_error = output_tree_clear(fd);
    if (!os_error)
        os_error = output_tree_move(o->fd, fd);
    close(fd);
    return os_error;
}

static faro_status publish_directory(output *o, faro_error *err)
{
    output_tree tree;
    CLI_TRY(survey_target(o, &tree, o->in, err));
    if (tree.has_input && syncfs(o->fd) != 0)
        return cannot_write(o, errno, err);
    faro_shutdown_defer();
    /* A swap leaves the old parts in the scratch directory, which is deleted. */
    bool swapped = o->may_swap && !tree.has_foreign && !tree.has_scratch &&
                   renameat2(AT_FDCWD, o->staged.text, AT_FDCWD, o->target.text,
                             tree.has_own ? RENAME_EXCHANGE : 0) == 0;
    int os_error = swapped ? 0 : merge_into_target(o);
    faro_shutdown_allow();
    return os_error ? cannot_write(o, os_error, err) : FARO_OK;
}

static const char *last_name(const faro_path *path)
{
    const char *slash = strrchr(path->text, '/');
    return slash ? slash + 1 : path->text;
}

bool output_clashes(const output *a, const output *b)
{
    if (!a->is_staged || !b->is_staged)
        return !a->is_staged && !b->is_staged && a->fd == b->fd;
    struct stat first, second;
    return strcmp(last_name(&a->target), last_name(&b->target)) == 0 &&
           stat(parent_of(&a->target).text, &first) == 0 &&
           stat(parent_of(&b->target).text, &second) == 0 && is_same_file(&first, &second);
}

faro_status output_publish(output *o, faro_error *err)
{
    if (o->is_directory)
        return publish_directory(o, err);
    if (o->must_sync && fsync(o->fd) != 0)
        return cannot_write(o, errno, err);
    /* Some file systems report a failed write only when a descriptor is closed. */
    int copy = o->owns_fd ? dup(o->fd) : -1;
    if (copy >= 0 && close(copy) != 0)
        return cannot_write(o, errno, err);
    if (!o->is_staged)
        return FARO_OK;
    faro_shutdown_defer();
    int os_error = !o->scratch                              ? name_nameless(o)
                   : rename(o->staged.text, o->target.text) ? errno
                                                            : 0;
    faro_shutdown_allow();
    return os_error ? cannot_write(o, os_error, err) : FARO_OK;
}

void output_close(output *o)
{
    if (o->owns_fd)
        close(o->fd);
    faro_disk_close(o->scratch);
}
