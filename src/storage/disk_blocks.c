/* Blocks by id: where their bytes are, and new temp blocks. */
#include <faro/block.h>

#include "storage/index_file.h"
#include "storage/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static faro_status find_file(const faro_disk *disk, const faro_block_id *id, faro_path *out,
                             faro_error *err)
{
    faro_block_name name;
    FARO_TRY(faro_block_id_print(&name, id, err));
    return faro_disk_find(disk, name.text, out, err);
}

static faro_status size_of(const char *path, uint64_t *out, faro_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return faro_error_set_os(err, errno, "cannot find %s", path);
    *out = (uint64_t)status.st_size;
    return FARO_OK;
}

static faro_status read_range(const faro_file *index, uint64_t first, uint64_t end,
                              faro_segment *out, faro_error *err)
{
    uint64_t index_bytes = 0;
    FARO_TRY(faro_file_size(index, &index_bytes, err));
    FARO_TRY(faro_index_check_reaches(index, index_bytes, end, err));
    uint64_t end_offset = 0;
    FARO_TRY(faro_index_read_entry(index, first, &out->offset, err));
    FARO_TRY(faro_index_read_entry(index, end, &end_offset, err));

    uint64_t data_bytes = 0; /* A map without records has no data file. */
    if (end_offset > 0)
        FARO_TRY(size_of(out->path.text, &data_bytes, err));
    if (out->offset > end_offset || end_offset > data_bytes)
        return faro_error_set(err, FARO_ERR_CORRUPT,
                              "%s puts partition %" PRIu64 " at bytes %" PRIu64 " to %" PRIu64
                              ", but its data file has %" PRIu64,
                              index->path, first, out->offset, end_offset, data_bytes);
    out->size_bytes = end_offset - out->offset;
    return FARO_OK;
}

static faro_status find_shuffle_range(const faro_disk *disk, const faro_block_id *id,
                                      faro_segment *out, faro_error *err)
{
    int64_t end = id->kind == FARO_BLOCK_SHUFFLE ? id->reduce_id + (int64_t)1 : id->end_reduce_id;
    if (id->reduce_id < 0 || end < id->reduce_id)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "partitions %" PRId32 " to %" PRId64 " are not a range",
                              id->reduce_id, end);
    faro_block_id file = {
        .kind = FARO_BLOCK_SHUFFLE_DATA, .shuffle_id = id->shuffle_id, .map_id = id->map_id};
    FARO_TRY(find_file(disk, &file, &out->path, err));
    file.kind = FARO_BLOCK_SHUFFLE_INDEX;
    faro_path index_path;
    FARO_TRY(find_file(disk, &file, &index_path, err));

    faro_file index;
    FARO_TRY(faro_file_open(&index, index_path.text, O_RDONLY, err));
    faro_status rc = read_range(&index, (uint64_t)id->reduce_id, (uint64_t)end, out, err);
    faro_file_close(&index);
    return rc;
}

faro_status faro_disk_segment(const faro_disk *disk, const faro_block_id *id, faro_segment *out,
                              faro_error *err)
{
    out->offset = out->size_bytes = 0;
    if (id->kind == FARO_BLOCK_SHUFFLE || id->kind == FARO_BLOCK_SHUFFLE_BATCH)
        return find_shuffle_range(disk, id, out, err);
    FARO_TRY(find_file(disk, id, &out->path, err));
    return size_of(out->path.text, &out->size_bytes, err);
}

faro_status faro_disk_create_temp_block(faro_disk *disk, faro_block_kind kind, faro_block_id *id,
                                        faro_path *path, faro_error *err)
{
    if (kind != FARO_BLOCK_TEMP_SHUFFLE && kind != FARO_BLOCK_TEMP_LOCAL)
        return faro_error_set(err, FARO_ERR_INVALID, "%s is not a kind of temp block",
                              faro_block_kind_name(kind));
    faro_temp_file t;
    FARO_TRY(faro_temp_file_create(
        &t, disk, kind == FARO_BLOCK_TEMP_SHUFFLE ? FARO_TEMP_SHUFFLE : FARO_TEMP_LOCAL, err));
    (void)snprintf(path->text, sizeof path->text, "%s", t.file.path);
    faro_temp_file_keep(&t);
    return faro_block_id_parse(id, strrchr(path->text, '/') + 1, err);
}
