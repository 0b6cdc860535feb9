/* Writers and the reader together, against the model. */
#include "base/bytes.h"
#include "support/records.h"

static const faro_format formats[] = {FARO_FORMAT_FRAMES, FARO_FORMAT_LZ4, FARO_FORMAT_FRAMES,
                                      FARO_FORMAT_ZSTD, FARO_FORMAT_NONE};

static uint64_t pick(uint64_t *seed, const uint64_t *choices, size_t count)
{
    return choices[random_next(seed) % count];
}
#define PICK(seed, ...)                                                                            \
    pick(seed, (const uint64_t[]){__VA_ARGS__}, FARO_COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static faro_writer_options random_options(uint64_t round, uint64_t *seed)
{
    faro_writer_options o = faro_writer_defaults();
    o.shuffle_id = (int32_t)round;
    o.partitions = (uint32_t)PICK(seed, 1, 2, 13, 200, 5000);
    o.format = formats[round % FARO_COUNT_OF(formats)];
    o.record_kind = (faro_record_kind)(random_next(seed) % 3);
    o.row_fields = 3;
    o.checksum = (faro_checksum)(random_next(seed) % 4);
    o.keyed = random_next(seed) % 2;
    o.memory_bytes = PICK(seed, 1 << 20, 1 << 20, 3 << 20, 64 << 20);
    o.spill_records = PICK(seed, 0, 0, 0, 1, 50);
    o.bypass_threshold = round % 2 ? 0 : 10000;
    o.file_buffer_bytes = PICK(seed, 1000, 32 << 10, 1 << 20);
    o.transfer_to = random_next(seed) % 2;
    return o;
}

/* Splits the input among maps, so that reading them in order must give it back in order. */
static void shuffle_and_compare(const char *directory, faro_writer_options options,
                                faro_ordering reading, uint64_t *seed)
{
    record_shape shape = {
        .count = random_next(seed) % (options.spill_records ? 100 * options.spill_records : 30000),
        .partitions = options.partitions,
        .distinct_keys = options.keyed ? PICK(seed, 5, 1000, 1000000) : 0,
        .key_bytes = 20,
        .value_bytes = PICK(seed, 0, 10, 300),
        .large_bytes = PICK(seed, 0, 0, 20000, 700000),
        .skewed = random_next(seed) % 2,
    };
    record_set input = records_generate(shape, *seed);
    faro_disk *disk = open_test_disk(directory);
    faro_map_output maps[4] = {};
    faro_reader_options reader = reader_options_for(&options, maps);
    reader.map_count = 1 + random_next(seed) % FARO_COUNT_OF(maps);
    for (size_t i = 0, first = 0; i < reader.map_count; i++) {
        size_t end = i + 1 == reader.map_count
                         ? input.count
                         : first + (input.count - first) / 2 * (random_next(seed) % 2);
        maps[i].map_id = options.map_id = (int64_t)i << 33;
        assert_ok(
            write_map_output(disk, &options, records_batch(&input, first, end), nullptr, &err));
        first = end;
    }

    reader.ordering = reading;
    reader.memory_bytes = PICK(seed, 1 << 20, 0);
    record_set expected = records_expected(&input, &reading);
    assert_ok(read_and_compare(disk, &reader, &expected, &err));
    assert_in_range(count_files(directory), reader.map_count, 3 * reader.map_count);
    records_free(&expected);
    records_free(&input);
    faro_disk_close(disk);
}

static void records_keep_their_order_within_a_partition(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 100; round++)
        shuffle_and_compare(*state, random_options(round, &seed), (faro_ordering){}, &seed);
}

static void maps_and_readers_sort_and_combine(void **state)
{
    static const faro_ordering sides[][2] = {
        {{}, {.by_key = true}},
        {{.by_key = true}, {.by_key = true}},
        {{}, {.aggregator = &concatenation}},
        {{.aggregator = &concatenation},
         {.aggregator = &concatenation, .values_are_combiners = true}},
    };
    for (uint64_t round = 0, seed = 2; round < 40; round++) {
        faro_writer_options options = random_options(round, &seed);
        options.keyed = true;
        options.ordering = sides[round / 2 % FARO_COUNT_OF(sides)][0];
        shuffle_and_compare(*state, options, sides[round / 2 % FARO_COUNT_OF(sides)][1], &seed);
    }
}

static void a_reader_seeks_to_any_range(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = faro_writer_defaults();
    options.partitions = 40;
    options.keyed = true;
    record_set input = records_generate((record_shape){3000, 30, .distinct_keys = 99, 9, 900}, 3);
    assert_ok(
        write_map_output(disk, &options, records_batch(&input, 0, input.count), nullptr, &err));

    for (uint64_t by_key = 0, seed = 4; by_key <= 1; by_key++) {
        faro_map_output map;
        faro_reader_options reading = reader_options_for(&options, &map);
        reading.ordering.by_key = by_key;
        record_set expected = records_expected(&input, &reading.ordering);
        faro_reader *reader;
        assert_ok(faro_reader_open(&reader, disk, &reading, &err));
        for (int round = 0; round < 30; round++) {
            faro_batch batch;
            faro_reader_seek(reader, 0, 40); /* Abandoned part of the way through. */
            assert_ok(faro_reader_next(reader, &batch, &err));

            uint32_t first = (uint32_t)(random_next(&seed) % 40);
            uint32_t end = first + (uint32_t)(random_next(&seed) % (41 - first));
            faro_reader_seek(reader, first, end);
            size_t at = 0;
            while (at < expected.count && expected.partitions[at] < first)
                at++;
            do {
                assert_ok(faro_reader_next(reader, &batch, &err));
                assert_true(records_match(&expected, &at, &batch));
                assert_true(batch.count == 0 || batch.partitions[0] < end);
            } while (batch.count > 0);
            assert_true(at == expected.count || expected.partitions[at] >= end);
        }
        faro_reader_seek(reader, 39, 41);
        assert_fails(faro_reader_next(reader, &(faro_batch){}, &err), FARO_ERR_CORRUPT,
                     "lists 40 partitions");
        faro_reader_close(reader);
        records_free(&expected);
    }
    records_free(&input);
    faro_disk_close(disk);
}

static void bare_records_come_back_as_one_stream(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = faro_writer_defaults();
    options.partitions = 2;
    options.bare_records = true;
    const faro_bytes values[] = {{(const uint8_t *)"fa", 2}, {}, {(const uint8_t *)"ro", 2}, {}};
    const faro_batch batch = {4, (const uint32_t[]){1, 1, 1, 0}, nullptr, values};
    const record_set expected = {.count = 1,
                                 .partitions = (uint32_t[]){1},
                                 .values = &(faro_bytes){(const uint8_t *)"faro", 4}};
    for (; options.map_id < 2; options.map_id++, options.bypass_threshold = 0) {
        assert_ok(write_map_output(disk, &options, batch, nullptr, &err));
        faro_map_output map;
        faro_reader_options reading = reader_options_for(&options, &map);
        reading.bare_records = true;
        assert_ok(read_and_compare(disk, &reading, &expected, &err));
    }
    faro_disk_close(disk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(records_keep_their_order_within_a_partition),
        temp_dir_test(maps_and_readers_sort_and_combine),
        temp_dir_test(a_reader_seeks_to_any_range),
        temp_dir_test(bare_records_come_back_as_one_stream),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
