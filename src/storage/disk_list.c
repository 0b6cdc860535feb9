#include "storage/disk_list.h"

#include "base/status.h"
#include "storage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct listing {
    const char *directory;
    faro_disk_visitor *visit;
    void *context;
} listing;

static faro_status visit_entry(const listing *l, int fd, const char *subdirectory, const char *name,
                               faro_error *err)
{
    faro_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s/%s", l->directory, subdirectory, name) >=
        (int)sizeof path.text)
        return faro_error_set_os(err, ENAMETOOLONG, "cannot list %s", l->directory);
    struct stat status;
    if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? FARO_OK
                               : faro_error_set_os(err, errno, "cannot examine %s", path.text);
    if (!S_ISREG(status.st_mode))
        return FARO_OK;
    faro_block_id id;
    faro_disk_file file = {
        .path = path.text,
        .name = name,
        .block = faro_block_id_parse(&id, name, nullptr) == FARO_OK ? &id : nullptr,
        .size_bytes = (uint64_t)status.st_size,
        .modified_ns = faro_modified_ns(&status),
    };
    return l->visit(l->context, &file, err);
}

static faro_status list_subdirectory(const listing *l, int parent_fd, const char *name,
                                     faro_error *err)
{
    faro_directory_reader reader = {.fd = faro_directory_open(parent_fd, name)};
    if (reader.fd < 0) {
        if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
            return FARO_OK;
        return faro_error_set_os(err, errno, "cannot list %s/%s", l->directory, name);
    }
    faro_status rc = FARO_OK;
    for (const struct dirent64 *entry; rc == FARO_OK && (entry = faro_directory_next(&reader));)
        rc = visit_entry(l, reader.fd, name, entry->d_name, err);
    close(reader.fd);
    if (rc == FARO_OK && reader.os_error)
        return faro_error_set_os(err, reader.os_error, "cannot list %s/%s", l->directory, name);
    return rc;
}

bool faro_is_subdirectory_name(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return digits >= 2 && name[digits] == '\0';
}

faro_status faro_directory_list_files(const char *directory, faro_disk_visitor *visit,
                                      void *context, faro_error *err)
{
    faro_directory_reader reader = {.fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (reader.fd < 0)
        return errno == ENOENT ? FARO_OK
                               : faro_error_set_os(err, errno, "cannot list %s", directory);
    listing l = {directory, visit, context};
    faro_status rc = FARO_OK;
    for (const struct dirent64 *entry; rc == FARO_OK && (entry = faro_directory_next(&reader));)
        if (faro_is_subdirectory_name(entry->d_name))
            rc = list_subdirectory(&l, reader.fd, entry->d_name, err);
    close(reader.fd);
    if (rc == FARO_OK && reader.os_error)
        return faro_error_set_os(err, reader.os_error, "cannot list %s", directory);
    return rc;
}

faro_status faro_disk_list_files(const faro_disk *disk, faro_disk_visitor *visit, void *context,
                                 faro_error *err)
{
    for (size_t i = 0; i < faro_disk_directory_count(disk); i++)
        FARO_TRY(faro_directory_list_files(faro_disk_directory(disk, i), visit, context, err));
    return FARO_OK;
}

static faro_status visit_if_block(void *context, const faro_disk_file *file, faro_error *err)
{
    const listing *l = context;
    return file->block ? l->visit(l->context, file, err) : FARO_OK;
}

faro_status faro_disk_list_blocks(const faro_disk *disk, faro_disk_visitor *visit, void *context,
                                  faro_error *err)
{
    listing l = {.visit = visit, .context = context};
    return faro_disk_list_files(disk, visit_if_block, &l, err);
}
