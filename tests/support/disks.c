#include "support/disks.h"

#include "storage/temp_file.h"
#include "storage/tree.h"

#include <faro/log.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

faro_path path_in(const char *directory, const char *name)
{
    faro_path path;
    assert_true(snprintf(path.text, sizeof path.text, "%s/%s", directory, name) <
                (int)sizeof path.text);
    return path;
}

bool path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

size_t count_entries(const char *directory)
{
    faro_directory_reader reader = {.fd = faro_directory_open(AT_FDCWD, directory)};
    assert_true(reader.fd >= 0);
    size_t count = 0;
    while (faro_directory_next(&reader))
        count++;
    close(reader.fd);
    return count;
}

void put_file(const char *path, const char *text)
{
    faro_file file;
    assert_ok(faro_file_open(&file, path, O_WRONLY | O_CREAT | O_TRUNC, &err));
    assert_ok(faro_file_write(&file, 0, text, strlen(text), &err));
    faro_file_close(&file);
}

void assert_file_holds(const char *path, const char *text)
{
    faro_file file;
    char held[256] = {};
    uint64_t size = 0;
    assert_ok(faro_file_open(&file, path, O_RDONLY, &err));
    assert_ok(faro_file_size(&file, &size, &err));
    assert_true(size < sizeof held);
    assert_ok(faro_file_read(&file, 0, held, size, &err));
    faro_file_close(&file);
    assert_string_equal(held, text);
}

faro_disk *open_disk_with_roots(const char *directory, size_t roots, faro_disk_options options)
{
    const faro_path paths[] = {path_in(directory, "0"), path_in(directory, "1"),
                               path_in(directory, "2"), path_in(directory, "3")};
    options.roots = (const char *[]){paths[0].text, paths[1].text, paths[2].text, paths[3].text};
    options.root_count = roots;
    faro_disk *disk;
    assert_ok(faro_disk_open(&disk, &options, &err));
    return disk;
}

faro_status put_block(faro_disk *disk, const char *name, const char *text, faro_error *err)
{
    faro_temp_file t;
    faro_status rc = faro_temp_file_create_for(&t, disk, name, err);
    if (rc == FARO_OK)
        rc = faro_temp_file_append(&t, text, strlen(text), err);
    if (rc == FARO_OK)
        rc = faro_temp_file_publish(&t, name, err);
    faro_temp_file_close(&t);
    return rc;
}

static char log_text[16384];

static void gather(void *, faro_log_component, faro_log_level level, const char *line)
{
    static const char *const levels[] = {"DEBUG", "INFO", "WARN", "ERROR"};
    size_t length = strlen(log_text);
    snprintf(log_text + length, sizeof log_text - length, "%s %s\n", levels[level], line);
}

const char *capture_log(void)
{
    log_text[0] = '\0';
    faro_log_set_sink(gather, nullptr);
    faro_log_set_level(FARO_LOG_DISK, FARO_LOG_DEBUG);
    return log_text;
}
