/* Damage to a map output or a spill gives an error or the right records, never wrong or fewer. */
#include "base/bytes.h"
#include "base/file.h"
#include "support/records.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr uint32_t PARTITIONS = 6;

/* A file, and a copy of its sound bytes to repair it from. */
typedef struct victim {
    faro_file file;
    uint8_t *sound;
    uint64_t size;
} victim;

static victim open_victim(const char *directory, const char *pattern)
{
    char full[4096];
    (void)snprintf(full, sizeof full, "%s/*/*/%s", directory, pattern);
    glob_t found;
    assert_int_equal(glob(full, 0, nullptr, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    victim v = {};
    assert_ok(faro_file_open(&v.file, found.gl_pathv[0], O_RDWR, &err));
    globfree(&found);
    assert_ok(faro_file_size(&v.file, &v.size, &err));
    v.sound = test_malloc(v.size);
    assert_ok(faro_file_read(&v.file, 0, v.sound, v.size, &err));
    return v;
}

static void close_victim(victim *v)
{
    faro_file_close(&v->file);
    test_free(v->sound);
}

static void flip(const victim *v, uint64_t offset, uint8_t bits)
{
    uint8_t byte = v->sound[offset] ^ bits;
    assert_ok(faro_file_write(&v->file, offset, &byte, 1, &err));
}

static void cut(const victim *v, uint64_t size)
{
    assert_int_equal(ftruncate(v->file.fd, (off_t)size), 0);
}

static void repair(const victim *v)
{
    assert_ok(faro_file_write(&v->file, 0, v->sound, v->size, &err));
}

/* Reads everything, which must fail, and then each partition alone, which must be right if not. */
static void assert_detected(faro_disk *disk, faro_reader_options options,
                            const record_set *expected)
{
    assert_fails(read_and_compare(disk, &options, expected, &err), FARO_ERR_CORRUPT,
                 "shuffle_0_0_0.");
    for (size_t first = 0, end = 0; options.first_partition < PARTITIONS;
         options.first_partition++, first = end) {
        while (end < expected->count && expected->partitions[end] == options.first_partition)
            end++;
        options.end_partition = options.first_partition + 1;
        const record_set part = {end - first, expected->partitions + first, nullptr,
                                 expected->values + first, false};
        faro_status rc = read_and_compare(disk, &options, &part, nullptr);
        assert_true(rc == FARO_OK || rc == FARO_ERR_CORRUPT);
    }
}

static void every_changed_byte_and_every_cut_is_detected(void **state)
{
    record_set input = records_generate((record_shape){12, 3, .value_bytes = 12}, 1);
    for (size_t i = 0; i < input.count; i++)
        input.partitions[i] =
            input.partitions[i] ? 2 + input.partitions[i] : 1; /* 0, 2, 5 are empty. */
    record_set expected = records_expected(&input, &(faro_ordering){});

    for (faro_format format = FARO_FORMAT_FRAMES; format <= FARO_FORMAT_NONE; format++) {
        faro_disk *disk = open_test_disk(*state);
        faro_writer_options options = faro_writer_defaults();
        options.partitions = PARTITIONS;
        options.format = format;
        options.checksum = format % 3;
        options.spill_records = format == FARO_FORMAT_FRAMES ? 5 : 0;
        assert_ok(
            write_map_output(disk, &options, records_batch(&input, 0, input.count), nullptr, &err));
        faro_map_output map;
        const faro_reader_options reading = reader_options_for(&options, &map);

        static const char *const files[] = {"*.data", "*.index", "*.checksum.*"};
        for (size_t i = 0; i < FARO_COUNT_OF(files); i++) {
            victim v = open_victim(*state, files[i]);
            for (uint64_t offset = 0; offset < v.size; offset++) {
                /* An offset's last byte takes every value, so it also comes to equal its
                 * neighbours. */
                unsigned step = i == 1 && offset % 8 == 7 && format == FARO_FORMAT_FRAMES ? 1 : 127;
                for (unsigned bits = 1; bits < 256; bits += step) {
                    flip(&v, offset, (uint8_t)bits);
                    assert_detected(disk, reading, &expected);
                }
                cut(&v, offset);
                assert_detected(disk, reading, &expected);
                repair(&v);
            }
            close_victim(&v);
        }
        assert_ok(read_and_compare(disk, &reading, &expected, &err));
        faro_disk_close(disk);
    }
    records_free(&expected);
    records_free(&input);
}

static void a_streamed_block_gives_no_wrong_record_before_its_error(void **state)
{
    record_set input = records_generate((record_shape){8000, 1, .value_bytes = 400}, 2);
    for (faro_format format = FARO_FORMAT_FRAMES; format <= FARO_FORMAT_NONE; format++) {
        faro_disk *disk = open_test_disk(*state);
        faro_writer_options options = faro_writer_defaults();
        options.partitions = 1;
        options.format = format;
        assert_ok(
            write_map_output(disk, &options, records_batch(&input, 0, input.count), nullptr, &err));
        victim v = open_victim(*state, "*.data");
        flip(&v, v.size / 2, 4);
        faro_map_output map;
        faro_reader_options reading = reader_options_for(&options, &map);
        reading.memory_bytes = FARO_MIN_MEMORY_BYTES;
        assert_fails(read_and_compare(disk, &reading, &input, &err), FARO_ERR_CORRUPT,
                     "partition 0 at offset 0 of");
        close_victim(&v);
        faro_disk_close(disk);
    }
    records_free(&input);
}

static void a_missing_file_is_named(void **state)
{
    record_set input = records_generate((record_shape){10, 1, .value_bytes = 9}, 3);
    static const char *const names[] = {"shuffle_0_0_0.data", "shuffle_0_0_0.index",
                                        "shuffle_0_0_0.checksum.ADLER32"};
    faro_disk *disk = open_test_disk(*state);
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++) {
        faro_writer_options options = faro_writer_defaults();
        options.partitions = 1;
        assert_ok(
            write_map_output(disk, &options, records_batch(&input, 0, input.count), nullptr, &err));
        assert_ok(faro_disk_remove(disk, names[i], &err));
        faro_map_output map;
        faro_reader_options reading = reader_options_for(&options, &map);
        assert_fails(read_and_compare(disk, &reading, &input, &err), FARO_ERR_NOT_FOUND, names[i]);
    }
    faro_disk_close(disk);
    records_free(&input);
}

/* Returns false once `offset` is past the end of the spill file. */
static bool damage_spill(const char *directory, const faro_writer_options *options,
                         const record_set *input, const record_set *expected, uint64_t offset,
                         bool by_cutting)
{
    faro_disk *disk = open_test_disk(directory);
    faro_writer *writer;
    faro_batch batch = records_batch(input, 0, input->count);
    assert_ok(faro_writer_open(&writer, disk, options, &err));
    assert_ok(faro_writer_add(writer, &batch, &err));
    victim v = open_victim(directory, "temp_shuffle_*");
    bool is_inside = offset < v.size;
    if (is_inside) {
        by_cutting ? cut(&v, offset) : flip(&v, offset, 0x10);
        faro_error error;
        faro_status rc = faro_writer_commit(writer, &error);
        if (rc == FARO_OK) {
            assert_true(options->format == FARO_FORMAT_FRAMES && !options->ordering.by_key);
            faro_map_output map;
            faro_reader_options reading = reader_options_for(options, &map);
            rc = read_and_compare(disk, &reading, expected, &error);
        }
        assert_int_equal(rc, FARO_ERR_CORRUPT);
        assert_contains(error.message, directory);
        assert_contains(error.message, "offset");
    }
    close_victim(&v);
    faro_writer_close(writer);
    faro_disk_close(disk);
    return is_inside;
}

static void a_damaged_spill_is_an_error_naming_the_file_and_offset(void **state)
{
    record_set input = records_generate((record_shape){8, 2, .distinct_keys = 9, 3, 6}, 4);
    for (int round = 0; round < 4; round++) {
        faro_writer_options options = faro_writer_defaults();
        options.partitions = 2;
        options.keyed = true;
        options.spill_records = 4;
        options.file_buffer_bytes = 1; /* So that the spills are in the file, not in its buffer. */
        options.format = round % 2 ? FARO_FORMAT_NONE : FARO_FORMAT_FRAMES;
        options.checksum = round == 1 ? FARO_CHECKSUM_NONE : FARO_CHECKSUM_CRC32C;
        options.bypass_threshold = round < 2 ? 2 : 0;
        options.ordering.by_key = round == 2;
        record_set expected = records_expected(&input, &options.ordering);
        uint64_t offset = 0;
        while (damage_spill(*state, &options, &input, &expected, offset, false))
            damage_spill(*state, &options, &input, &expected, offset++, true);
        assert_true(offset > 50);
        records_free(&expected);
    }
    records_free(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(every_changed_byte_and_every_cut_is_detected),
        temp_dir_test(a_streamed_block_gives_no_wrong_record_before_its_error),
        temp_dir_test(a_missing_file_is_named),
        temp_dir_test(a_damaged_spill_is_an_error_naming_the_file_and_offset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
