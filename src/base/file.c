#include "base/file.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

faro_status faro_file_open(faro_file *out, const char *path, int flags, faro_error *err)
{
    *out = (faro_file){};
    char *copy = strdup(path);
    if (!copy)
        return faro_error_no_memory(err, strlen(path));
    int fd = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666));
    if (fd < 0) {
        int os_error = errno;
        free(copy);
        return faro_error_set_os(err, os_error, "cannot open %s", path);
    }
    *out = (faro_file){.path = copy, .fd = fd};
    return FARO_OK;
}

faro_status faro_file_adopt(faro_file *out, int fd, const char *path, faro_error *err)
{
    *out = (faro_file){.path = strdup(path), .fd = fd};
    if (out->path)
        return FARO_OK;
    close(fd);
    return faro_error_no_memory(err, strlen(path));
}

faro_status faro_file_duplicate(faro_file *out, int fd, const char *path, faro_error *err)
{
    *out = (faro_file){};
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? faro_error_set_os(err, errno, "cannot open %s again", path)
                    : faro_file_adopt(out, copy, path, err);
}

static faro_status ends_early(const faro_file *f, uint64_t offset, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "%s is cut short: it has no byte at offset %" PRIu64, f->path, offset);
}

faro_status faro_file_read(const faro_file *f, uint64_t offset, void *out, size_t size,
                           faro_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(f->fd, (uint8_t *)out + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return faro_error_set_os(err, errno, "cannot read %s at offset %" PRIu64, f->path,
                                     offset + done);
        if (got == 0)
            return ends_early(f, offset + done, err);
        done += (size_t)got;
    }
    return FARO_OK;
}

faro_status faro_file_write(const faro_file *f, uint64_t offset, const void *data, size_t size,
                            faro_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(
            pwrite(f->fd, (const uint8_t *)data + done, size - done, (off_t)(offset + done)));
        if (put < 0)
            return faro_error_set_os(err, errno, "cannot write %s", f->path);
        done += (size_t)put;
    }
    return FARO_OK;
}

/* sendfile, unlike copy_file_range, works between any two file systems. */
faro_status faro_file_copy(const faro_file *to, uint64_t to_offset, const faro_file *from,
                           uint64_t from_offset, uint64_t size, faro_error *err)
{
    if (lseek(to->fd, (off_t)to_offset, SEEK_SET) < 0)
        return faro_error_set_os(err, errno, "cannot seek in %s", to->path);
    for (off_t at = (off_t)from_offset; size > 0;) {
        ssize_t put = TEMP_FAILURE_RETRY(sendfile(to->fd, from->fd, &at, size));
        if (put < 0)
            return faro_error_set_os(err, errno, "cannot copy from %s to %s", from->path, to->path);
        if (put == 0)
            return ends_early(from, (uint64_t)at, err);
        size -= (uint64_t)put;
    }
    return FARO_OK;
}

faro_status faro_file_size(const faro_file *f, uint64_t *out, faro_error *err)
{
    off_t size = lseek(f->fd, 0, SEEK_END);
    if (size < 0)
        return faro_error_set_os(err, errno, "cannot find the size of %s", f->path);
    *out = (uint64_t)size;
    return FARO_OK;
}

faro_status faro_file_sync(const faro_file *f, faro_error *err)
{
    if (fsync(f->fd) != 0)
        return faro_error_set_os(err, errno, "cannot sync %s", f->path);
    return FARO_OK;
}

void faro_file_close(faro_file *f)
{
    if (f->path)
        close(f->fd);
    free(f->path);
    *f = (faro_file){};
}
