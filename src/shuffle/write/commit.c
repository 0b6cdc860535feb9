#include "shuffle/write/commit.h"

#include "base/bytes.h"
#include "storage/disk_lock.h"

#include <faro/log.h>

#include <stdlib.h>

typedef struct commit {
    const faro_attempt *attempt;
    faro_map_file_name names[FARO_MAP_FILE_COUNT];
    faro_temp_file checksum;
    faro_temp_file index;
    uint64_t *offsets; /* Scratch, for a whole index. */
    uint64_t *checksums;
} commit;

static faro_status write_table(const commit *c, faro_temp_file *out, faro_map_file which,
                               const uint64_t *table, size_t count, faro_error *err)
{
    FARO_TRY(faro_temp_file_create_for(out, c->attempt->files.disk, c->names[which].text, err));
    return faro_temp_file_append(out, table, count * sizeof *table, err);
}

static faro_status write_metadata(commit *c, faro_error *err)
{
    const faro_attempt *a = c->attempt;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < a->partitions; i++) {
        faro_store_be64(&c->offsets[i], offset);
        faro_store_be64(&c->checksums[i], a->checksums[i]);
        offset += a->sizes_bytes[i];
    }
    faro_store_be64(&c->offsets[a->partitions], offset);
    if (a->files.algorithm != FARO_CHECKSUM_NONE)
        FARO_TRY(write_table(c, &c->checksum, FARO_MAP_CHECKSUM, c->checksums, a->partitions, err));
    return write_table(c, &c->index, FARO_MAP_INDEX, c->offsets, (size_t)a->partitions + 1, err);
}

/* An attempt stands if a reader would accept its index. */
static faro_status adopt_earlier(const commit *c, bool *stands, faro_error *err)
{
    const faro_attempt *a = c->attempt;
    faro_index_slice index = {
        .count = a->partitions, .offsets = c->offsets, .checksums = c->checksums};
    faro_status rc = faro_map_files_read_index(&a->files, &index, err);
    *stands = rc == FARO_OK && index.partitions == a->partitions;
    for (uint32_t i = 0; *stands && i < a->partitions; i++) {
        a->sizes_bytes[i] = index.offsets[i + 1] - index.offsets[i];
        a->checksums[i] = (uint32_t)index.checksums[i];
    }
    return rc == FARO_ERR_NOT_FOUND || rc == FARO_ERR_CORRUPT ? FARO_OK : rc;
}

static faro_status remove_all(const commit *c, faro_error *err)
{
    for (size_t which = FARO_MAP_FILE_COUNT; which-- > 0;)
        FARO_TRY(faro_disk_remove(c->attempt->files.disk, c->names[which].text, err));
    return FARO_OK;
}

static faro_status publish(commit *c, faro_error *err)
{
    faro_temp_file *const temps[] = {
        [FARO_MAP_DATA] = c->attempt->data,
        [FARO_MAP_CHECKSUM] = &c->checksum,
        [FARO_MAP_INDEX] = &c->index,
    };
    FARO_TRY(remove_all(c, err));
    faro_status rc = FARO_OK;
    for (size_t which = 0; rc == FARO_OK && which < FARO_MAP_FILE_COUNT; which++)
        if (temps[which]->file.path)
            rc = faro_temp_file_publish(temps[which], c->names[which].text, err);

    faro_error undo = {};
    if (rc != FARO_OK && remove_all(c, &undo) != FARO_OK)
        faro_log(FARO_LOG_SHUFFLE, FARO_LOG_WARN, "Failed to delete part of a failed commit: %s",
                 undo.message);
    return rc;
}

faro_status faro_attempt_commit(const faro_attempt *a, bool *earlier_stands, faro_error *err)
{
    size_t scratch_bytes = (2 * (size_t)a->partitions + 1) * sizeof(uint64_t);
    commit c = {.attempt = a, .offsets = malloc(scratch_bytes)};
    if (!c.offsets)
        return faro_error_no_memory(err, scratch_bytes);
    c.checksums = c.offsets + a->partitions + 1;
    for (faro_map_file which = 0; which < FARO_MAP_FILE_COUNT; which++)
        c.names[which] = faro_map_files_name(&a->files, which);

    faro_disk_lock lock = {};
    faro_status rc = write_metadata(&c, err);
    if (rc == FARO_OK)
        rc = faro_disk_lock_acquire(&lock, a->files.disk, c.names[FARO_MAP_INDEX].text, err);
    if (rc == FARO_OK)
        rc = adopt_earlier(&c, earlier_stands, err);
    if (rc == FARO_OK && !*earlier_stands)
        rc = publish(&c, err);
    faro_disk_lock_release(&lock);
    faro_temp_file_close(&c.checksum);
    faro_temp_file_close(&c.index);
    free(c.offsets);
    return rc;
}
