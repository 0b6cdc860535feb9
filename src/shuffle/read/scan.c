#include "shuffle/read/scan.h"

#include <inttypes.h>

/* A read of this size makes its open and close a small part of the cost. */
constexpr size_t GOOD_READ_BYTES = 128 << 10;
constexpr size_t MAX_INDEXED_PARTITIONS = 4096;

/* A sorter behind the scan needs most of the budget. Otherwise the scan may have it. */
static size_t share_bytes(const faro_scan *s)
{
    return s->task->budget.cap_bytes / (faro_ordering_uses_keys(&s->options->ordering) ? 16 : 4);
}

static size_t blocks_limit_bytes(const faro_scan *s)
{
    return faro_min(faro_max(s->options->map_count, 4) * GOOD_READ_BYTES, 2 * share_bytes(s));
}

static size_t index_words(size_t partitions)
{
    return 2 * partitions + 1;
}

static size_t indexed_limit(const faro_scan *s)
{
    size_t words = share_bytes(s) / sizeof(uint64_t) / faro_max(s->options->map_count, 1);
    return faro_clamp(words / 2, 1, MAX_INDEXED_PARTITIONS);
}

size_t faro_scan_memory_bytes(const faro_scan *s)
{
    size_t words = index_words(indexed_limit(s)) + 1;
    return blocks_limit_bytes(s) + s->options->map_count * words * sizeof(uint64_t);
}

static faro_map_files files_of(const faro_scan *s, size_t map)
{
    const faro_reader_options *o = s->options;
    return (faro_map_files){s->task->disk, o->shuffle_id, o->maps[map], o->checksum};
}

static faro_index_slice index_of(const faro_scan *s, size_t map)
{
    uint32_t count = s->indexed.end - s->indexed.first;
    uint64_t *words = (uint64_t *)s->indexes.data + map * index_words(count);
    return (faro_index_slice){.first_partition = s->indexed.first,
                              .count = count,
                              .offsets = words,
                              .checksums = words + count + 1};
}

static uint64_t offset_of(const faro_scan *s, size_t map, uint32_t partition)
{
    return index_of(s, map).offsets[partition - s->indexed.first];
}

static faro_status load_indexes(faro_scan *s, faro_error *err)
{
    const size_t maps = s->options->map_count;
    uint32_t count = (uint32_t)faro_min(s->end_partition - s->partition, indexed_limit(s));
    FARO_TRY(faro_buffer_reserve(&s->indexes, maps * index_words(count) * sizeof(uint64_t), err));
    FARO_TRY(faro_buffer_reserve(&s->starts, maps * sizeof(size_t), err));
    s->indexed = (faro_window){s->partition, s->partition + count};
    for (size_t map = 0; map < maps; map++) {
        FARO_TRY(faro_task_check(s->task, err));
        faro_map_files files = files_of(s, map);
        faro_index_slice slice = index_of(s, map);
        faro_status rc = faro_map_files_read_index(&files, &slice, err);
        if (rc != FARO_OK)
            return faro_error_prefix(err, rc, "shuffle %" PRId32 ", map %" PRId64, files.shuffle_id,
                                     files.map.map_id);
    }
    return FARO_OK;
}

/* What the maps together hold from the next partition up to `end`, or SIZE_MAX if over the limit.
 */
static size_t window_bytes(const faro_scan *s, uint32_t end)
{
    size_t room = blocks_limit_bytes(s);
    for (size_t map = 0; map < s->options->map_count; map++) {
        uint64_t size = offset_of(s, map, end) - offset_of(s, map, s->partition);
        if (size > room)
            return SIZE_MAX;
        room -= size;
    }
    return blocks_limit_bytes(s) - room;
}

static faro_status read_blocks(faro_scan *s, size_t map, uint32_t end, faro_error *err)
{
    uint64_t offset = offset_of(s, map, s->partition);
    size_t size = offset_of(s, map, end) - offset;
    ((size_t *)s->starts.data)[map] = s->blocks.size;
    if (size == 0)
        return FARO_OK;
    faro_map_files files = files_of(s, map);
    faro_file file = {};
    FARO_TRY(faro_map_files_open(&file, &files, FARO_MAP_DATA, err));
    faro_status rc = faro_file_read(&file, offset, s->blocks.data + s->blocks.size, size, err);
    faro_file_close(&file);
    s->blocks.size += size;
    return rc;
}

/* Loads as many partitions as fit, which may be none. */
static faro_status load_blocks(faro_scan *s, faro_error *err)
{
    uint32_t end = s->partition;
    for (uint32_t step = MAX_INDEXED_PARTITIONS; step > 0; step /= 2)
        if (step <= s->indexed.end - end && window_bytes(s, end + step) != SIZE_MAX)
            end += step;
    size_t bytes = window_bytes(s, end);
    if (bytes > s->blocks.capacity)
        faro_buffer_free(&s->blocks); /* Growing would copy it, and overshoot the limit. */
    s->blocks.size = 0;
    FARO_TRY(faro_buffer_reserve(&s->blocks, bytes, err));
    for (size_t map = 0; map < s->options->map_count; map++)
        FARO_TRY(read_blocks(s, map, end, err));
    s->loaded = (faro_window){s->partition, end};
    return FARO_OK;
}

static faro_status describe_block(faro_scan *s, size_t map, faro_scanned_block *out,
                                  faro_error *err)
{
    const uint32_t partition = s->partition;
    const uint64_t offset = offset_of(s, map, partition);
    const uint64_t size = offset_of(s, map, partition + 1) - offset;
    *out = (faro_scanned_block){
        .stored.id = {s->options->shuffle_id, s->options->maps[map].map_id, partition,
                      partition + 1},
        .checksum = index_of(s, map).checksums[partition - s->indexed.first],
        .files = files_of(s, map),
        .offset = offset,
    };
    if (partition < s->loaded.end) {
        size_t start =
            ((size_t *)s->starts.data)[map] + (offset - offset_of(s, map, s->loaded.first));
        out->stored.bytes = (faro_bytes){s->blocks.data + start, size};
        return FARO_OK;
    }
    out->stored.file = &s->streamed;
    out->stored.offset = offset;
    out->stored.size_bytes = size;
    return faro_map_files_open(&s->streamed, &out->files, FARO_MAP_DATA, err);
}

faro_status faro_scan_next(faro_scan *s, faro_scanned_block *out, bool *found, faro_error *err)
{
    faro_file_close(&s->streamed);
    *found = false;
    for (; s->options->map_count > 0 && s->partition < s->end_partition;
         s->partition++, s->map = 0) {
        if (s->partition >= s->indexed.end)
            FARO_TRY(load_indexes(s, err));
        if (s->map == 0 && s->partition >= s->loaded.end)
            FARO_TRY(load_blocks(s, err));
        while (s->map < s->options->map_count) {
            size_t map = s->map++;
            *found = offset_of(s, map, s->partition + 1) > offset_of(s, map, s->partition);
            if (*found)
                return describe_block(s, map, out, err);
        }
    }
    return FARO_OK;
}

void faro_scan_seek(faro_scan *s, uint32_t first_partition, uint32_t end_partition)
{
    faro_file_close(&s->streamed);
    s->partition = first_partition;
    s->end_partition = end_partition;
    s->map = 0;
    s->indexed = s->loaded = (faro_window){};
}

void faro_scan_close(faro_scan *s)
{
    faro_file_close(&s->streamed);
    faro_buffer_free(&s->indexes);
    faro_buffer_free(&s->blocks);
    faro_buffer_free(&s->starts);
}
