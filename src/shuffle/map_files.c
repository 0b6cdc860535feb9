#include "shuffle/map_files.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

constexpr size_t ENTRY_BYTES = sizeof(uint64_t);

faro_map_file_name faro_map_files_name(const faro_map_files *m, faro_map_file which)
{
    static const char *const endings[] = {"data", "checksum.", "index"};
    faro_map_file_name name;
    (void)snprintf(name.text, sizeof name.text, "shuffle_%" PRId32 "_%" PRId64 "_0.%s%s",
                   m->shuffle_id, m->map.map_id, endings[which],
                   which == FARO_MAP_CHECKSUM ? faro_checksum_name(m->algorithm) : "");
    return name;
}

static faro_status locate(const faro_map_files *m, faro_map_file which, faro_path *scratch,
                          const char **out, faro_error *err)
{
    const char *given[] = {m->map.data_path, m->map.checksum_path, m->map.index_path};
    *out = given[which] ? given[which] : scratch->text;
    if (given[which])
        return FARO_OK;
    faro_map_file_name name = faro_map_files_name(m, which);
    if (!m->disk)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "no path was given for %s", name.text);
    return faro_disk_find(m->disk, name.text, scratch, err);
}

const char *faro_map_files_describe(const faro_map_files *m, faro_map_file which,
                                    faro_path *scratch)
{
    const char *path;
    if (locate(m, which, scratch, &path, nullptr) != FARO_OK)
        memcpy(scratch->text, faro_map_files_name(m, which).text, sizeof(faro_map_file_name));
    return path;
}

faro_status faro_map_files_open(faro_file *out, const faro_map_files *m, faro_map_file which,
                                faro_error *err)
{
    faro_path scratch;
    const char *path;
    FARO_TRY(locate(m, which, &scratch, &path, err));
    return faro_file_open(out, path, O_RDONLY, err);
}

static faro_status read_entries(const faro_file *file, size_t first, size_t count, uint64_t *out,
                                faro_error *err)
{
    FARO_TRY(faro_file_read(file, first * ENTRY_BYTES, out, count * ENTRY_BYTES, err));
    for (size_t i = 0; i < count; i++)
        out[i] = faro_load_be64(&out[i]);
    return FARO_OK;
}

static faro_status read_offsets(const faro_file *index, faro_index_slice *slice,
                                uint64_t *data_bytes, faro_error *err)
{
    uint64_t size;
    FARO_TRY(faro_file_size(index, &size, err));
    if (size % ENTRY_BYTES || size == 0 || size / ENTRY_BYTES > (uint64_t)INT32_MAX + 1)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s has %" PRIu64 " bytes, which no index has",
                              index->path, size);
    slice->partitions = (uint32_t)(size / ENTRY_BYTES - 1);
    uint32_t end = slice->first_partition + slice->count;
    if (end > slice->partitions)
        return faro_error_set(err, FARO_ERR_CORRUPT,
                              "%s lists %" PRIu32 " partitions, but partition %" PRIu32
                              " was asked for",
                              index->path, slice->partitions, end - 1);

    uint64_t *offsets = slice->offsets;
    FARO_TRY(read_entries(index, slice->first_partition, (size_t)slice->count + 1, offsets, err));
    *data_bytes = offsets[slice->count];
    if (end < slice->partitions)
        FARO_TRY(read_entries(index, slice->partitions, 1, data_bytes, err));
    if (slice->first_partition == 0 && offsets[0] != 0)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s does not start at offset 0", index->path);
    for (uint32_t i = 0; i < slice->count; i++)
        if (offsets[i] > offsets[i + 1] || offsets[i + 1] > *data_bytes)
            return faro_error_set(err, FARO_ERR_CORRUPT,
                                  "%s has offsets out of order at partition %" PRIu32, index->path,
                                  slice->first_partition + i);
    return FARO_OK;
}

static faro_status check_size(const faro_file *file, uint64_t expected_bytes, faro_error *err)
{
    uint64_t size;
    FARO_TRY(faro_file_size(file, &size, err));
    if (size != expected_bytes)
        return faro_error_set(err, FARO_ERR_CORRUPT,
                              "%s has %" PRIu64 " bytes, but its index calls for %" PRIu64,
                              file->path, size, expected_bytes);
    return FARO_OK;
}

static faro_status read_checksums(const faro_file *file, faro_index_slice *slice,
                                  uint32_t of_nothing, faro_error *err)
{
    FARO_TRY(check_size(file, (uint64_t)slice->partitions * ENTRY_BYTES, err));
    FARO_TRY(read_entries(file, slice->first_partition, slice->count, slice->checksums, err));
    for (uint32_t i = 0; i < slice->count; i++)
        if (slice->offsets[i] == slice->offsets[i + 1] && slice->checksums[i] != of_nothing)
            return faro_error_set(err, FARO_ERR_CORRUPT,
                                  "partition %" PRIu32 " is empty by its index, but not by %s",
                                  slice->first_partition + i, file->path);
    return FARO_OK;
}

faro_status faro_map_files_read_index(const faro_map_files *m, faro_index_slice *slice,
                                      faro_error *err)
{
    faro_file file = {};
    uint64_t data_bytes = 0;
    FARO_TRY(faro_map_files_open(&file, m, FARO_MAP_INDEX, err));
    faro_status rc = read_offsets(&file, slice, &data_bytes, err);
    faro_file_close(&file);
    FARO_TRY(rc);

    /* For a map without records, Spark writes no data file and perhaps no checksums. */
    rc = faro_map_files_open(&file, m, FARO_MAP_DATA, err);
    if (rc == FARO_OK)
        rc = check_size(&file, data_bytes, err);
    faro_file_close(&file);
    if (rc != FARO_ERR_NOT_FOUND || data_bytes > 0)
        FARO_TRY(rc);

    uint32_t of_nothing = faro_checksum_start(m->algorithm);
    for (uint32_t i = 0; i < slice->count; i++)
        slice->checksums[i] = of_nothing;
    if (m->algorithm == FARO_CHECKSUM_NONE)
        return FARO_OK;
    rc = faro_map_files_open(&file, m, FARO_MAP_CHECKSUM, err);
    if (rc == FARO_OK)
        rc = read_checksums(&file, slice, of_nothing, err);
    faro_file_close(&file);
    return rc == FARO_ERR_NOT_FOUND && data_bytes == 0 ? FARO_OK : rc;
}
