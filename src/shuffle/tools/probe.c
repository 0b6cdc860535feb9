#include "shuffle/tools/probe.h"

#include "base/bytes.h"
#include "codec/stream_decoder.h"
#include "column/frame.h"

#include <fcntl.h>
#include <inttypes.h>

/* One block would do, unless its first bytes are the damaged ones. */
constexpr unsigned VOTING_BLOCKS = 5;

/* Reading in order needs little, and there is a reader for each thread. */
constexpr size_t READER_MEMORY_BYTES = 16 << 20;

static const char *path_of(const faro_surveyed_file *file)
{
    return file ? file->path : nullptr;
}

static faro_status missing(const faro_surveyed_map *map, const char *what, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_NOT_FOUND,
                          "%s has no %s file (if the executor has more local directories, "
                          "give them all)",
                          faro_surveyed_map_file(map)->path, what);
}

static faro_status check_index_size(const faro_surveyed_file *index, faro_error *err)
{
    if (index->size_bytes == 0 || index->size_bytes % sizeof(uint64_t) != 0)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s has %" PRIu64 " bytes, which no index has",
                              index->path, index->size_bytes);
    if (index->size_bytes / sizeof(uint64_t) - 1 > FARO_MAX_PARTITIONS)
        return faro_error_set(err, FARO_ERR_LIMIT, "%s lists more than %" PRIu32 " partitions",
                              index->path, FARO_MAX_PARTITIONS);
    return FARO_OK;
}

static faro_status load_offsets(faro_probe *p, const faro_surveyed_file *index, faro_error *err)
{
    FARO_TRY(check_index_size(index, err));
    uint64_t entries = index->size_bytes / sizeof *p->offsets;
    p->partitions = (uint32_t)(entries - 1);
    p->offsets = malloc(index->size_bytes);
    if (!p->offsets)
        return faro_error_no_memory(err, index->size_bytes);
    faro_file file;
    FARO_TRY(faro_file_open(&file, index->path, O_RDONLY, err));
    faro_status rc = faro_file_read(&file, 0, p->offsets, index->size_bytes, err);
    faro_file_close(&file);
    for (size_t i = 0; rc == FARO_OK && i < entries; i++)
        p->offsets[i] = faro_load_be64(&p->offsets[i]);
    return rc;
}

static faro_status check_sizes(faro_probe *p, const faro_surveyed_map *map, faro_error *err)
{
    const faro_surveyed_file *data = map->files[FARO_MAP_DATA];
    if (!data && p->offsets[p->partitions] > 0)
        return missing(map, "data", err);
    for (uint32_t i = p->partitions; data && i > 0 && p->offsets[i] > data->size_bytes; i--)
        p->failed_partition = i - 1;

    faro_map_files files = {
        .shuffle_id = map->shuffle_id, .map = p->output, .algorithm = p->checksum};
    uint64_t first_offset = 0;
    return faro_map_files_read_index(&files, &(faro_index_slice){.offsets = &first_offset}, err);
}

static faro_format format_by_signature(faro_bytes start, uint32_t partition)
{
    uint8_t head[FARO_FRAME_MARK_MAX_BYTES];
    size_t head_bytes = faro_frame_put_head(head, partition);
    if (start.size > head_bytes && memcmp(start.data, head, head_bytes) == 0)
        return FARO_FORMAT_FRAMES;
    return faro_stream_recognize(start);
}

/* Files do not name their codec. Uncompressed bytes can look like a signature by chance, so it
 * takes half of the votes, and a tie goes to the codec, whose decoder will find the damage. */
static faro_status find_format(faro_probe *p, faro_error *err)
{
    p->format = FARO_FORMAT_NONE;
    if (!p->output.data_path)
        return FARO_OK;
    faro_file data;
    FARO_TRY(faro_file_open(&data, p->output.data_path, O_RDONLY, err));
    unsigned votes[FARO_FORMAT_LZF + 1] = {};
    faro_status rc = FARO_OK;
    for (uint32_t i = 0, voters = 0; rc == FARO_OK && i < p->partitions && voters < VOTING_BLOCKS;
         i++) {
        uint8_t start[FARO_STREAM_SIGNATURE_BYTES] = {};
        size_t size = faro_min(sizeof start, faro_probe_block_bytes(p, i));
        if (size == 0)
            continue;
        rc = faro_file_read(&data, p->offsets[i], start, size, err);
        votes[format_by_signature((faro_bytes){start, size}, i)]++;
        voters++;
    }
    faro_file_close(&data);
    for (faro_format format = 0; format <= FARO_FORMAT_LZF; format++)
        if (format != FARO_FORMAT_NONE && votes[format] > 0 && votes[format] >= votes[p->format])
            p->format = format;
    return rc;
}

faro_status faro_probe_open(faro_probe *p, const faro_surveyed_map *map, faro_error *err)
{
    const faro_surveyed_file *checksum = map->files[FARO_MAP_CHECKSUM];
    *p = (faro_probe){
        .output = {map->map_id, path_of(map->files[FARO_MAP_DATA]),
                   path_of(map->files[FARO_MAP_INDEX]), path_of(checksum)},
        .checksum = checksum ? checksum->algorithm : FARO_CHECKSUM_NONE,
        .failed_partition = FARO_WHOLE_OUTPUT,
    };
    if (!p->output.index_path)
        return missing(map, "index", err);
    FARO_TRY(load_offsets(p, map->files[FARO_MAP_INDEX], err));
    FARO_TRY(check_sizes(p, map, err));
    FARO_TRY(find_format(p, err));
    return faro_probe_open_reader(p, map, true, &p->reader, err);
}

faro_status faro_probe_open_reader(const faro_probe *p, const faro_surveyed_map *map,
                                   bool bare_records, faro_reader **out, faro_error *err)
{
    const faro_reader_options options = {
        .shuffle_id = map->shuffle_id,
        .maps = &p->output,
        .map_count = 1,
        .format = p->format,
        .checksum = p->checksum,
        .bare_records = bare_records,
        .memory_bytes = READER_MEMORY_BYTES,
    };
    return faro_reader_open(out, nullptr, &options, err);
}

faro_status faro_probe_decode(const faro_probe *p, uint32_t first, uint32_t end,
                              uint64_t *decoded_bytes, faro_error *err)
{
    uint64_t before = faro_reader_get_metrics(p->reader).decoded_bytes;
    faro_reader_seek(p->reader, first, end);
    for (faro_batch batch = {.count = 1}; batch.count > 0;)
        FARO_TRY(faro_reader_next(p->reader, &batch, err));
    *decoded_bytes = faro_reader_get_metrics(p->reader).decoded_bytes - before;
    return FARO_OK;
}

void faro_probe_close(faro_probe *p)
{
    faro_reader_close(p->reader);
    free(p->offsets);
    *p = (faro_probe){};
}
