#include "net/service/resolver.h"

#include "shuffle/map_files.h"
#include "storage/index_file.h"

#include <faro/checksum.h>
#include <faro/log.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static faro_status open_map_file(faro_file *out, struct stat *status, const faro_executor *executor,
                                 faro_block_ref block, faro_map_file which, faro_checksum algorithm,
                                 faro_error *err)
{
    faro_map_files files = {
        .shuffle_id = block.id, .map.map_id = block.map_id, .algorithm = algorithm};
    return faro_confined_open(out, status, faro_executor_directories(executor),
                              faro_map_files_name(&files, which).text, err);
}

/* An index that does not end where the data does is not cached: its writer may be half way through
 * replacing the two. */
static faro_status read_and_cache(const faro_open_block *open, faro_index_cache *cache,
                                  const faro_file *file, size_t size, faro_block_ref block,
                                  faro_byte_range *out, faro_error *err)
{
    uint8_t *index = malloc(size);
    if (!index)
        return faro_error_no_memory(err, size);
    faro_status rc = faro_file_read(file, 0, index, size, err);
    if (rc == FARO_OK)
        *out = (faro_byte_range){faro_load_be64(index + block.first * FARO_INDEX_ENTRY_BYTES),
                                 faro_load_be64(index + block.end * FARO_INDEX_ENTRY_BYTES)};
    if (rc == FARO_OK &&
        faro_load_be64(index + size - FARO_INDEX_ENTRY_BYTES) == (uint64_t)open->status.st_size)
        faro_index_cache_add(cache, open->key, &open->status, index, size);
    else
        free(index);
    return rc;
}

static faro_status read_range(const faro_open_block *open, faro_index_cache *cache,
                              const faro_file *index, size_t size, faro_block_ref block,
                              faro_byte_range *out, faro_error *err)
{
    FARO_TRY(faro_index_check_reaches(index, size, block.end, err));
    if (open->file.path && faro_index_cache_admits(cache, size))
        return read_and_cache(open, cache, index, size, block, out, err);
    FARO_TRY(faro_index_read_entry(index, block.first, &out->start, err));
    return faro_index_read_entry(index, block.end, &out->end, err);
}

static faro_status open_data(faro_open_block *open, const faro_executor *executor,
                             faro_block_ref block, faro_error *err)
{
    faro_map_key key = {faro_executor_serial(executor), block.id, block.map_id};
    if (open->file.path && memcmp(&key, &open->key, sizeof key) == 0)
        return FARO_OK;
    faro_file_close(&open->file);
    open->key = key;
    faro_status rc = open_map_file(&open->file, &open->status, executor, block, FARO_MAP_DATA,
                                   FARO_CHECKSUM_NONE, err);
    if (rc != FARO_OK)
        open->status = (struct stat){};
    return rc == FARO_ERR_NOT_FOUND ? FARO_OK : rc;
}

static faro_status resolve_partitions(faro_open_block *open, faro_index_cache *cache,
                                      const faro_executor *executor, faro_block_ref block,
                                      faro_byte_range *out, faro_error *err)
{
    if (block.first > block.end)
        return faro_error_set(err, FARO_ERR_INVALID, "partitions %d to %d are not a range",
                              (int32_t)block.first, (int32_t)block.end);
    FARO_TRY(open_data(open, executor, block, err));
    if (!faro_index_cache_find(cache, open->key, &open->status, block.first, block.end, out)) {
        faro_file index;
        struct stat status;
        FARO_TRY(open_map_file(&index, &status, executor, block, FARO_MAP_INDEX, FARO_CHECKSUM_NONE,
                               err));
        faro_status rc = read_range(open, cache, &index, (size_t)status.st_size, block, out, err);
        faro_file_close(&index);
        FARO_TRY(rc);
    }
    if (out->start <= out->end && out->end <= (uint64_t)open->status.st_size)
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "the index of shuffle %" PRId32 ", map %" PRId64
                          " puts partition %" PRIu32 " at bytes %" PRIu64 " to %" PRIu64
                          ", but %s has %jd",
                          block.id, block.map_id, block.first, out->start, out->end,
                          open->file.path ? open->file.path : "its missing data file",
                          (intmax_t)open->status.st_size);
}

faro_status faro_resolve_block(faro_open_block *open, faro_index_cache *cache,
                               const faro_executor *executor, faro_block_ref block,
                               faro_byte_range *out, faro_error *err)
{
    *out = (faro_byte_range){};
    if (!block.is_rdd)
        return resolve_partitions(open, cache, executor, block, out, err);
    faro_file_close(&open->file);
    open->key = (faro_map_key){};
    char name[48];
    (void)snprintf(name, sizeof name, "rdd_%" PRId32 "_%" PRIu32, block.id, block.first);
    FARO_TRY(faro_confined_open(&open->file, &open->status, faro_executor_directories(executor),
                                name, err));
    out->end = (uint64_t)open->status.st_size;
    return FARO_OK;
}

static faro_status stored_checksum(uint64_t *out, const faro_executor *executor,
                                   faro_block_ref block, faro_checksum algorithm, faro_error *err)
{
    faro_file file;
    FARO_TRY(
        open_map_file(&file, &(struct stat){}, executor, block, FARO_MAP_CHECKSUM, algorithm, err));
    faro_status rc = faro_index_read_entry(&file, block.first, out, err);
    faro_file_close(&file);
    return rc;
}

static faro_status actual_checksum(uint32_t *out, faro_index_cache *cache,
                                   const faro_executor *executor, faro_block_ref block,
                                   faro_checksum algorithm, faro_error *err)
{
    faro_open_block open = {};
    faro_byte_range range;
    faro_status rc = faro_resolve_block(&open, cache, executor, block, &range, err);
    *out = faro_checksum_start(algorithm);
    uint8_t piece[32 << 10];
    for (uint64_t at = range.start; rc == FARO_OK && at < range.end; at += sizeof piece) {
        size_t size = faro_min(sizeof piece, range.end - at);
        rc = faro_file_read(&open.file, at, piece, size, err);
        if (rc == FARO_OK)
            *out = faro_checksum_update(algorithm, *out, piece, size);
    }
    faro_file_close(&open.file);
    return rc;
}

faro_cause faro_diagnose_block(faro_index_cache *cache, const faro_executor *executor,
                               faro_block_ref block, faro_bytes algorithm, uint64_t checksum)
{
    char name[16];
    faro_checksum kind;
    if (!faro_text_from(name, sizeof name, algorithm) || !faro_checksum_parse(&kind, name) ||
        kind == FARO_CHECKSUM_NONE)
        return FARO_CAUSE_UNSUPPORTED_ALGORITHM;
    uint64_t stored;
    uint32_t actual;
    faro_error error;
    if (stored_checksum(&stored, executor, block, kind, &error) != FARO_OK ||
        actual_checksum(&actual, cache, executor, block, kind, &error) != FARO_OK) {
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Unable to diagnose shuffle block corruption: %s",
                 error.message);
        return FARO_CAUSE_UNKNOWN;
    }
    if (stored != actual)
        return FARO_CAUSE_DISK;
    return stored != checksum ? FARO_CAUSE_NETWORK : FARO_CAUSE_NONE;
}
