#include "net/service/confine.h"

#include "net/wire.h"

#include <faro/store.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static_assert(sizeof(faro_path) >= PATH_MAX);

static int open_without_links(const char *path, unsigned flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static bool end_with_slash(faro_path *path)
{
    size_t length = strlen(path->text);
    if (length == 0 || length + 2 > sizeof path->text)
        return false;
    if (path->text[length - 1] != '/')
        memcpy(path->text + length, "/", 2);
    return true;
}

faro_status faro_confinement_open(faro_confinement *out, const char *const *roots, size_t count,
                                  faro_error *err)
{
    int probe = open_without_links("/", O_PATH);
    if (probe < 0)
        return faro_error_set_os(err, errno, "the service needs openat2, of Linux 5.6 and later");
    close(probe);
    *out = (faro_confinement){.roots = calloc(count, sizeof *out->roots)};
    if (!out->roots)
        return faro_error_no_memory(err, count * sizeof *out->roots);
    for (size_t i = 0; i < count; i++) {
        faro_path *root = &out->roots[out->count];
        if (!realpath(roots[i], root->text))
            (void)snprintf(root->text, sizeof root->text, "%s", roots[i]);
        out->count += end_with_slash(root);
    }
    return FARO_OK;
}

void faro_confinement_close(faro_confinement *c)
{
    free(c->roots);
    *c = (faro_confinement){};
}

static bool is_allowed(const faro_confinement *c, faro_path resolved)
{
    if (!end_with_slash(&resolved) || strstr(resolved.text, "/../"))
        return false;
    for (const faro_path *root = c->roots; root < c->roots + c->count; root++) {
        size_t length = strlen(root->text);
        /* The block store's files are not an executor's, whatever they are called. */
        if (strncmp(resolved.text, root->text, length) == 0 &&
            !strstr(resolved.text + length - 1, "/" FARO_STORE_FOLDER "/"))
            return true;
    }
    return false;
}

faro_status faro_confinement_admit(const faro_confinement *c, faro_bytes directory, faro_path *out,
                                   faro_error *err)
{
    faro_path given;
    if (!faro_text_from(given.text, sizeof given.text, directory) || *given.text != '/')
        return faro_error_set(err, FARO_ERR_DENIED, "%.*s is not an absolute path",
                              FARO_QUOTE(directory));
    /* One that is missing, or on a dead disk, is judged as it is spelled, which is as safe: no link
     * in it will be followed. The answer thus says nothing of what exists outside the roots. */
    if (!realpath(given.text, out->text))
        *out = given;
    if (!is_allowed(c, *out))
        return faro_error_set(err, FARO_ERR_DENIED,
                              "%s is outside the service's local directories (--local-dir)",
                              given.text);
    return FARO_OK;
}

static faro_status cannot(const char *action, const char *path, faro_error *err)
{
    if (errno == ELOOP)
        return faro_error_set(err, FARO_ERR_DENIED, "%s leads through a symbolic link", path);
    return faro_error_set_os(err, errno, "cannot %s %s", action, path);
}

faro_status faro_confined_open(faro_file *out, struct stat *status, const faro_disk *directories,
                               const char *name, faro_error *err)
{
    *out = (faro_file){};
    faro_path path;
    FARO_TRY(faro_disk_find(directories, name, &path, err));
    /* Opening a FIFO would otherwise wait for a writer. */
    int fd = open_without_links(path.text, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return cannot("open", path.text, err);
    faro_status rc = fstat(fd, status) == 0 ? FARO_OK : cannot("examine", path.text, err);
    if (rc == FARO_OK && !S_ISREG(status->st_mode))
        rc = faro_error_set(err, FARO_ERR_DENIED, "%s is not a regular file", path.text);
    if (rc == FARO_OK)
        return faro_file_adopt(out, fd, path.text, err);
    close(fd);
    return rc;
}

faro_status faro_confined_remove(const faro_disk *directories, const char *name, faro_error *err)
{
    faro_path path;
    FARO_TRY(faro_disk_find(directories, name, &path, err));
    char *slash = strrchr(path.text, '/');
    *slash = '\0';
    int fd = open_without_links(path.text, O_PATH | O_DIRECTORY);
    *slash = '/';
    faro_status rc =
        fd >= 0 && unlinkat(fd, name, 0) == 0 ? FARO_OK : cannot("delete", path.text, err);
    if (fd >= 0)
        close(fd);
    return rc;
}
