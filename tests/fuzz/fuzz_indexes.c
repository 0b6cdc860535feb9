/* The three files of a map output, through all that reads them: the reader, the lookup of a
 * segment, and the tools.
 *
 *   input: format, checksum, first partition, count, layout, index size, checksum file size,
 *          then the index, the checksum file and the data */
#include "fuzz/harness.h"
#include "shuffle/map_files.h"
#include "support/records.h"

#include <faro/tools.h>

#include <fcntl.h>
#include <unistd.h>

constexpr uint64_t DECODED_LIMIT_BYTES = 1 << 20;

static faro_disk *scratch_disk(void)
{
    static faro_disk *disk;
    const faro_disk_options options = {
        .mode = FARO_DISK_SCRATCH, .subdirectories = 1, .shutdown_hook = true};
    REQUIRE(disk || faro_disk_open(&disk, &options, nullptr) == FARO_OK);
    return disk;
}

static faro_path path_of(faro_map_file which, faro_checksum algorithm)
{
    faro_map_file_name name = faro_map_files_name(&(faro_map_files){.algorithm = algorithm}, which);
    faro_path path;
    REQUIRE(faro_disk_path(scratch_disk(), name.text, &path, nullptr) == FARO_OK);
    return path;
}

static void write_file(const char *path, faro_bytes bytes)
{
    faro_file file;
    REQUIRE(faro_file_open(&file, path, O_WRONLY | O_CREAT | O_EXCL, nullptr) == FARO_OK);
    REQUIRE(faro_file_write(&file, 0, bytes.data, bytes.size, nullptr) == FARO_OK);
    faro_file_close(&file);
}

static bool is_clean_end(faro_status rc)
{
    return rc == FARO_OK || rc == FARO_ERR_CORRUPT || rc == FARO_ERR_NOT_FOUND;
}

static void read_records(const faro_reader_options *options)
{
    faro_reader *reader;
    faro_error err;
    REQUIRE(faro_reader_open(&reader, scratch_disk(), options, &err) == FARO_OK);
    uint32_t partition = options->first_partition;
    faro_batch batch;
    do {
        REQUIRE(is_clean_end(faro_reader_next(reader, &batch, &err)));
        for (size_t i = 0; i < batch.count; i++) {
            REQUIRE(batch.partitions[i] >= partition &&
                    batch.partitions[i] < options->end_partition);
            partition = batch.partitions[i];
            /* Looks at every byte, for the sanitizer. */
            faro_checksum_update(FARO_CHECKSUM_CRC32C, 0, batch.values[i].data,
                                 batch.values[i].size);
        }
    } while (batch.count > 0 &&
             faro_reader_get_metrics(reader).decoded_bytes < DECODED_LIMIT_BYTES);
    faro_reader_close(reader);
}

static void look_from_outside(const faro_reader_options *options, size_t data_bytes)
{
    faro_block_id id = {.kind = FARO_BLOCK_SHUFFLE_BATCH,
                        .reduce_id = (int32_t)options->first_partition,
                        .end_reduce_id = (int32_t)options->end_partition};
    faro_segment segment;
    faro_error err;
    faro_status rc = faro_disk_segment(scratch_disk(), &id, &segment, &err);
    REQUIRE(is_clean_end(rc));
    REQUIRE(rc != FARO_OK ||
            (segment.offset <= data_bytes && segment.size_bytes <= data_bytes - segment.offset));

    const char *directory = faro_disk_directory(scratch_disk(), 0);
    faro_inspection *report;
    REQUIRE(faro_inspect(&report, (faro_path_list){&directory, 1}, &err) == FARO_OK);
    REQUIRE(report->shuffle_count == 1 && report->shuffles->largest[0].bytes <= data_bytes);
    faro_inspection_free(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    faro_reader_options options = {.maps = &(faro_map_output){}, .map_count = 1};
    options.format = faro_cursor_u8(&in) % (FARO_FORMAT_LZF + 1U);
    options.checksum = faro_cursor_u8(&in) % (FARO_CHECKSUM_NONE + 1U);
    options.first_partition = faro_cursor_u8(&in);
    options.end_partition = options.first_partition + faro_cursor_u8(&in);
    uint8_t layout = faro_cursor_u8(&in);
    options.keyed = layout % 3 == 1;
    options.bare_records = layout % 3 == 2;
    size_t index_bytes = faro_cursor_u8(&in);
    size_t checksum_bytes = faro_cursor_u8(&in);
    faro_bytes contents[FARO_MAP_FILE_COUNT];
    contents[FARO_MAP_INDEX] = faro_cursor_take(&in, index_bytes);
    contents[FARO_MAP_CHECKSUM] = faro_cursor_take(&in, checksum_bytes);
    contents[FARO_MAP_DATA] = fuzz_rest(&in);

    for (faro_map_file which = 0; which < FARO_MAP_FILE_COUNT; which++)
        if (contents[which].size > 0 || which == FARO_MAP_INDEX)
            write_file(path_of(which, options.checksum).text, contents[which]);
    read_records(&options);
    look_from_outside(&options, contents[FARO_MAP_DATA].size);
    for (faro_map_file which = 0; which < FARO_MAP_FILE_COUNT; which++)
        unlink(path_of(which, options.checksum).text);
    return 0;
}

/* Appends the file, if there is one, deletes it and gives its size. */
static size_t take_file(faro_buffer *out, const char *path)
{
    faro_file file;
    uint64_t size = 0;
    if (faro_file_open(&file, path, O_RDONLY, nullptr) != FARO_OK)
        return 0;
    REQUIRE(faro_file_size(&file, &size, nullptr) == FARO_OK);
    REQUIRE(faro_buffer_reserve(out, size, nullptr) == FARO_OK);
    REQUIRE(faro_file_read(&file, 0, out->data + out->size, size, nullptr) == FARO_OK);
    out->size += size;
    faro_file_close(&file);
    unlink(path);
    return size;
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    for (uint8_t i = 0; i < 32; i++) {
        faro_writer_options o = faro_writer_defaults();
        o.partitions = 6;
        o.format = i % 4U;
        o.checksum = i / 4U % 4;
        o.keyed = i / 16;
        record_shape shape = {.count = i % 9U, .partitions = 6, .value_bytes = 30, .key_bytes = 9};
        shape.distinct_keys = o.keyed ? 3 : 0;
        record_set set = records_generate(shape, i);
        faro_batch batch = records_batch(&set, 0, set.count);
        REQUIRE(write_map_output(scratch_disk(), &o, batch, nullptr, nullptr) == FARO_OK);
        records_free(&set);

        faro_buffer seed = {};
        fuzz_append(&seed, (uint8_t[]){i % 4, i / 4 % 4, i % 3, 4, o.keyed, 7 * 8, 0}, 7);
        take_file(&seed, path_of(FARO_MAP_INDEX, o.checksum).text);
        size_t checksum_bytes = take_file(&seed, path_of(FARO_MAP_CHECKSUM, o.checksum).text);
        take_file(&seed, path_of(FARO_MAP_DATA, o.checksum).text);
        seed.data[6] = (uint8_t)checksum_bytes;
        add(faro_buffer_bytes(&seed));
        faro_buffer_free(&seed);
    }
}
