#include "support/store_fixture.h"

#include "codec/crc32c.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr size_t MAX_SAMPLE_BYTES = 64 << 10;

static uint8_t noise[2 * MAX_SAMPLE_BYTES];

static void make_noise(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&seed);
}

faro_bytes sample(const char *name, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_noise);
    assert_true(size <= MAX_SAMPLE_BYTES);
    return (faro_bytes){noise + faro_crc32c(0, name, strlen(name)) % MAX_SAMPLE_BYTES, size};
}

faro_level level_named(const char *name)
{
    faro_level level;
    assert_ok(faro_level_parse(&level, name, &err));
    return level;
}

faro_status put_as_bytes(faro_store *store, const char *name, size_t size, const char *level,
                         faro_error *err)
{
    faro_put_options options = {.level = level_named(level)};
    return faro_store_put(store, name, sample(name, size), &options, nullptr, err);
}

faro_status put_as_upload(faro_store *store, const char *name, size_t size, const char *level,
                          faro_error *err)
{
    faro_bytes bytes = sample(name, size);
    faro_upload *upload;
    faro_status rc = faro_upload_open(&upload, store, err);
    if (rc == FARO_OK)
        rc = faro_upload_write(upload, (faro_bytes){bytes.data, size / 3}, err);
    if (rc == FARO_OK)
        rc = faro_upload_write(upload, (faro_bytes){bytes.data + size / 3, size - size / 3}, err);
    if (rc != FARO_OK) {
        faro_upload_close(upload);
        return rc;
    }
    faro_put_options options = {.level = level_named(level)};
    return faro_store_put_upload(store, name, upload, &options, nullptr, err);
}

void assert_holds(faro_store *store, const char *name, size_t size)
{
    faro_view view;
    assert_ok(faro_store_get(store, name, nullptr, &view, &err));
    assert_int_equal(view.bytes.size, size);
    assert_memory_equal(view.bytes.data, sample(name, size).data, size);
    faro_view_release(&view);
}

void flip_byte(const char *path, uint64_t offset)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    uint8_t byte = 0;
    assert_int_equal(pread(fd, &byte, 1, (off_t)offset), 1);
    byte ^= 1;
    assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
    close(fd);
}

void journal_add(journal *j, const char *entry)
{
    size_t length = strlen(j->text);
    (void)snprintf(j->text + length, sizeof j->text - length, "%s;", entry);
}

void journal_clear(journal *j)
{
    j->text[0] = '\0';
}

static void record_report(void *context, const char *name, faro_block_status status)
{
    char entry[400];
    (void)snprintf(entry, sizeof entry, "%s %ux%u %" PRIu64 " %" PRIu64, name, status.level.flags,
                   status.level.copies, status.memory_bytes, status.disk_bytes);
    journal_add(context, entry);
}

faro_listener journal_listener(journal *j)
{
    return (faro_listener){record_report, j};
}
