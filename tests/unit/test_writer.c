/* A writer's life, its files and its dealings with a host. */
#include "base/bytes.h"
#include "base/file.h"
#include "support/records.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static faro_writer_options options_for(uint32_t partitions, bool bypass)
{
    faro_writer_options options = faro_writer_defaults();
    options.partitions = partitions;
    options.bypass_threshold = bypass ? partitions : 0;
    return options;
}

static faro_writer *open_filled(faro_disk *disk, const faro_writer_options *options,
                                const record_set *input)
{
    faro_writer *writer;
    assert_ok(faro_writer_open(&writer, disk, options, &err));
    faro_batch batch = records_batch(input, 0, input->count);
    assert_ok(faro_writer_add(writer, &batch, &err));
    assert_int_equal(batch.count, 0);
    return writer;
}

static void assert_reads_back(faro_disk *disk, const faro_writer_options *written,
                              const record_set *input)
{
    faro_map_output map;
    faro_reader_options options = reader_options_for(written, &map);
    record_set expected = records_expected(input, &(faro_ordering){});
    assert_ok(read_and_compare(disk, &options, &expected, &err));
    records_free(&expected);
}

static size_t read_file(const char *path, void *out, size_t capacity)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return SIZE_MAX;
    size_t size = fread(out, 1, capacity, file);
    assert_int_equal(fclose(file), 0);
    return size;
}

static size_t read_block(faro_disk *disk, const char *name, void *out, size_t capacity)
{
    faro_path path;
    assert_ok(faro_disk_find(disk, name, &path, &err));
    return read_file(path.text, out, capacity);
}

static void bypass_applies_as_in_spark(void **)
{
    uint32_t threshold = faro_writer_defaults().bypass_threshold;
    assert_true(faro_should_bypass_merge_sort(false, 200, threshold));
    assert_false(faro_should_bypass_merge_sort(false, 201, threshold));
    assert_false(faro_should_bypass_merge_sort(true, 1, threshold));
}

static void writes_sparks_three_files(void **state)
{
    const faro_bytes values[] = {{(const uint8_t *)"b", 1}, {(const uint8_t *)"aa", 2}, {}};
    const record_set input = {
        .count = 3, .partitions = (uint32_t[]){2, 0, 2}, .values = (faro_bytes *)values};
    for (int bypass = 0; bypass <= 1; bypass++) {
        faro_disk *disk = open_test_disk(*state);
        faro_writer_options options = options_for(3, bypass);
        options.shuffle_id = 4;
        options.map_id = 5000000000;
        options.format = FARO_FORMAT_NONE;
        faro_writer *writer = open_filled(disk, &options, &input);
        assert_ok(faro_writer_commit(writer, &err));
        const faro_map_status *status = faro_writer_stop(writer, true);
        assert_non_null(status);
        assert_int_equal(status->map_id, 5000000000);
        assert_contains(status->location, "/shuffle_4_5000000000_0.data");
        assert_memory_equal(status->sizes_bytes, ((uint64_t[]){6, 0, 9}), 24);
        assert_null(faro_writer_stop(writer, true));

        uint8_t file[64];
        assert_int_equal(read_file(status->location, file, sizeof file), 15);
        assert_memory_equal(file, "\0\0\0\2aa\0\0\0\1b\0\0\0\0", 15);
        assert_int_equal(read_block(disk, "shuffle_4_5000000000_0.index", file, sizeof file), 32);
        assert_memory_equal(file, ((uint8_t[32]){[15] = 6, [23] = 6, [31] = 15}), 32);
        assert_int_equal(
            read_block(disk, "shuffle_4_5000000000_0.checksum.ADLER32", file, sizeof file), 24);
        assert_int_equal(faro_load_be64(file), 0x012f00c5);
        assert_int_equal(faro_load_be64(file + 8), 1);

        faro_writer_metrics metrics = faro_writer_get_metrics(writer);
        assert_int_equal(metrics.bypass, bypass);
        assert_int_equal(metrics.records, 3);
        assert_int_equal(metrics.record_bytes, 3);
        assert_int_equal(metrics.stored_bytes, 15);
        assert_int_equal(metrics.memory.spills, 0);
        assert_true(metrics.write_time_ns > 0);
        faro_writer_close(writer);
        assert_int_equal(count_files(*state), 3);
        faro_disk_close(disk);
    }
}

static void a_map_without_records_has_no_data_file(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = options_for(2, true);
    assert_ok(write_map_output(disk, &options, (faro_batch){}, nullptr, &err));
    uint8_t file[64];
    assert_int_equal(read_block(disk, "shuffle_0_0_0.data", file, sizeof file), SIZE_MAX);
    assert_int_equal(read_block(disk, "shuffle_0_0_0.index", file, sizeof file), 24);
    assert_memory_equal(file, (uint8_t[24]){}, 24);
    assert_reads_back(disk, &options, &(record_set){});
    faro_disk_close(disk);
}

static void stopping_without_success_leaves_nothing(void **state)
{
    record_set input = records_generate((record_shape){1000, 5, .value_bytes = 50}, 1);
    faro_disk *disk = open_test_disk(*state);
    for (int round = 0; round < 4; round++) {
        faro_writer_options options = options_for(5, round % 2);
        options.spill_records = 100;
        faro_writer *writer = open_filled(disk, &options, &input);
        assert_int_equal(count_files(*state), 1);
        if (round >= 2) {
            faro_writer_cancel(writer);
            assert_fails(faro_writer_commit(writer, &err), FARO_ERR_CANCELLED, "cancelled");
        }
        assert_null(faro_writer_stop(writer, round >= 2));
        assert_int_equal(count_files(*state), 0);
        assert_fails(faro_writer_commit(writer, &err), FARO_ERR_INVALID, "stopped");
        faro_writer_close(writer);
    }
    faro_disk_close(disk);
    records_free(&input);
}

static void the_first_attempt_stands(void **state)
{
    record_set first = records_generate((record_shape){100, 1, .value_bytes = 50}, 1);
    record_set second = records_generate((record_shape){200, 1, .value_bytes = 50}, 2);
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = options_for(1, true);
    faro_writer_metrics metrics;
    assert_ok(
        write_map_output(disk, &options, records_batch(&first, 0, first.count), &metrics, &err));

    for (int damaged = 0; damaged <= 1; damaged++) {
        faro_writer *writer = open_filled(disk, &options, &second);
        assert_ok(faro_writer_commit(writer, &err));
        const faro_map_status *status = faro_writer_stop(writer, true);
        assert_int_equal(status->earlier_attempt_stands, !damaged);
        assert_int_equal(status->sizes_bytes[0] == metrics.stored_bytes, !damaged);
        assert_reads_back(disk, &options, damaged ? &second : &first);
        assert_int_equal(count_files(*state), 3);
        assert_int_equal(truncate(status->location, 10), 0); /* So that it is no longer whole. */
        faro_writer_close(writer);
    }
    faro_disk_close(disk);
    records_free(&first);
    records_free(&second);
}

static void spills_only_what_does_not_fit(void **state)
{
    record_set input =
        records_generate((record_shape){60000, 200, .value_bytes = 200}, 3); /* 6 MB. */
    faro_disk *disk = open_test_disk(*state);
    for (int round = 0; round < 4; round++) {
        faro_writer_options options = options_for(200, round % 2);
        options.map_id = round;
        options.record_kind = FARO_RECORDS_STORED;
        options.memory_bytes = round < 2 ? 2 << 20 : 12 << 20;
        faro_writer_metrics metrics;
        assert_ok(write_map_output(disk, &options, records_batch(&input, 0, input.count), &metrics,
                                   &err));
        assert_in_range(metrics.memory.spills, round < 2 ? 3 : 0, round < 2 ? 12 : 0);
        assert_in_range(metrics.memory.peak_memory_bytes, 1 << 20, options.memory_bytes);
        assert_reads_back(disk, &options, &input);
    }
    faro_disk_close(disk);
    records_free(&input);
}

/* A bufferful has only a row or two for each partition. */
static void spills_do_not_split_small_blocks_of_rows(void **state)
{
    record_set input = records_generate((record_shape){40000, 5000, .value_bytes = 300}, 6);
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = options_for(5000, false);
    options.record_kind = FARO_RECORDS_ROWS;
    options.row_fields = 3;
    const faro_batch batch = records_batch(&input, 0, input.count);
    faro_writer_metrics roomy, tight;
    assert_ok(write_map_output(disk, &options, batch, &roomy, &err));
    assert_int_equal(roomy.memory.spills, 0);

    options.map_id = 1;
    options.memory_bytes = 3 << 20;
    assert_ok(write_map_output(disk, &options, batch, &tight, &err));
    assert_in_range(tight.memory.spills, 3, 8);
    assert_in_range(tight.memory.peak_memory_bytes, 1 << 20, options.memory_bytes);
    assert_int_equal(tight.stored_bytes, roomy.stored_bytes);
    assert_reads_back(disk, &options, &input);
    faro_disk_close(disk);
    records_free(&input);
}

/* Plays a host that has `pool_bytes` to give, a megabyte at a time, and now and then wants it back.
 */
static void add_under_host(faro_writer *writer, const record_set *input, size_t pool_bytes)
{
    size_t granted = 0;
    for (size_t first = 0; first < input->count; first += 1000) {
        faro_batch batch = records_batch(input, first, first + 1000);
        faro_status rc;
        while ((rc = faro_writer_add(writer, &batch, nullptr)) == FARO_NEED_MEMORY) {
            size_t grant = faro_min(pool_bytes - granted, 1 << 20);
            granted += grant;
            if (pool_bytes == 0)
                assert_ok(faro_writer_spill(writer, &err));
            else
                faro_writer_grant(writer, grant);
        }
        assert_int_equal(rc, FARO_OK);
        if (first == input->count / 2) {
            assert_ok(faro_writer_spill(writer, &err));
            granted = 0;
        }
    }
}

static void keeps_to_what_the_host_grants(void **state)
{
    record_set input =
        records_generate((record_shape){100000, 3000, .value_bytes = 200}, 4); /* 10 MB. */
    faro_disk *disk = open_test_disk(*state);
    static const struct {
        size_t pool_bytes;
        size_t most_spills;
    } hosts[] = {{0, 100}, {4 << 20, 10}, {64 << 20, 1}};
    for (size_t round = 0; round < 3 * FARO_COUNT_OF(hosts); round++) {
        faro_writer_options options = options_for(3000, round % 3 == 1);
        options.record_kind = round % 3 == 2 ? FARO_RECORDS_ROWS : FARO_RECORDS_OPAQUE;
        options.row_fields = 3;
        options.map_id = (int64_t)round;
        options.host_grants_memory = true;
        faro_writer *writer;
        assert_ok(faro_writer_open(&writer, disk, &options, &err));
        add_under_host(writer, &input, hosts[round / 3].pool_bytes);
        assert_ok(faro_writer_commit(writer, &err));
        faro_spill_metrics memory = faro_writer_get_metrics(writer).memory;
        const bool merges = options.record_kind == FARO_RECORDS_ROWS; /* Which spills the rest. */
        assert_in_range(memory.spills, 1, hosts[round / 3].most_spills + merges);
        assert_in_range(memory.peak_memory_bytes, 1,
                        faro_max(hosts[round / 3].pool_bytes, 2 << 20));
        faro_writer_close(writer);
        assert_reads_back(disk, &options, &input);
    }
    faro_disk_close(disk);
    records_free(&input);
}

static void exports_in_turns_to_the_hosts_path(void **state)
{
    static const uint8_t zeros[50000];
    faro_bytes values[1000];
    uint32_t partitions[1000];
    for (uint32_t i = 0; i < 1000; i++) {
        values[i] = (faro_bytes){zeros, sizeof zeros};
        partitions[i] = i % 4;
    }
    faro_disk *disk = open_test_disk(*state);
    for (int round = 0; round < 4; round++) {
        faro_writer_options options = options_for(4, round % 2);
        options.format = FARO_FORMAT_NONE;
        options.memory_bytes = round < 2 ? 4 << 20 : 64 << 20;
        faro_writer *writer =
            open_filled(disk, &options, &(record_set){1000, partitions, nullptr, values, false});
        faro_path path;
        assert_ok(faro_disk_path(disk, "the_hosts_name", &path, &err));
        assert_int_equal(faro_writer_export(writer, path.text, nullptr), FARO_AGAIN);
        assert_ok(faro_writer_export(writer, path.text, &err));
        assert_int_equal(faro_writer_stop(writer, true)->sizes_bytes[3], 250 * (4 + sizeof zeros));
        faro_writer_close(writer);

        faro_file file;
        uint64_t size;
        assert_ok(faro_file_open(&file, path.text, O_RDONLY, &err));
        assert_ok(faro_file_size(&file, &size, &err));
        assert_int_equal(size, 1000 * (4 + sizeof zeros));
        faro_file_close(&file);
        assert_int_equal(count_files(*state), 1);
        assert_int_equal(unlink(path.text), 0);
    }
    faro_disk_close(disk);
}

static void estimates_sparks_sizes_and_sums_rows_as_it_does(void **state)
{
    record_set input =
        records_generate((record_shape){20000, 20, .value_bytes = 100, .skewed = true}, 5);
    faro_disk *disk = open_test_disk(*state);
    faro_writer_options options = options_for(21, true);
    options.format = FARO_FORMAT_LZ4;
    faro_writer *spark = open_filled(disk, &options, &input);
    options.map_id = 1;
    options.format = FARO_FORMAT_FRAMES;
    options.estimate_sizes_as = FARO_FORMAT_LZ4;
    options.row_checksum = true;
    faro_writer *faro = open_filled(disk, &options, &input);
    assert_ok(faro_writer_commit(spark, &err));
    assert_ok(faro_writer_commit(faro, &err));
    const uint64_t *sizes = faro_writer_stop(spark, true)->sizes_bytes;
    const faro_map_status *status = faro_writer_stop(faro, true);

    uint64_t total = 0;
    for (uint32_t partition = 0; partition < 21; partition++) {
        assert_in_range(status->estimated_sizes_bytes[partition], sizes[partition] * 9 / 10,
                        sizes[partition] * 11 / 10);
        uint64_t xor = 0, sum = 0;
        for (size_t i = 0; i < input.count; i++) {
            uint64_t hash = input.partitions[i] == partition
                                ? XXH64(input.values[i].data, input.values[i].size, 0)
                                : 0;
            xor ^= hash;
            sum += hash;
        }
        total = 31 * total + (xor ^ (sum << 27 | sum >> 37));
    }
    assert_int_equal(status->row_checksum, total);
    faro_writer_close(spark);
    faro_writer_close(faro);
    faro_disk_close(disk);
    records_free(&input);
}

static void a_workspace_keeps_memory_within_the_budget(void **state)
{
    record_set input = records_generate((record_shape){100000, 50, .value_bytes = 200}, 6);
    faro_disk *disk = open_test_disk(*state);
    faro_workspace workspace = {};
    static const size_t budgets[] = {64 << 20, 64 << 20, 9 << 20, 9 << 20};
    for (size_t round = 0; round < FARO_COUNT_OF(budgets); round++) {
        faro_writer_options options = options_for(50, round % 2);
        options.map_id = (int64_t)round;
        options.memory_bytes = budgets[round];
        options.workspace = &workspace;
        assert_ok(
            write_map_output(disk, &options, records_batch(&input, 0, input.count), nullptr, &err));
        assert_in_range(workspace.kept_bytes, 2 << 20, faro_min(budgets[round], 16 << 20));
        assert_reads_back(disk, &options, &input);
    }
    faro_workspace_free(&workspace);
    assert_int_equal(workspace.kept_bytes, 0);
    faro_disk_close(disk);
    records_free(&input);
}

static void refuses_what_makes_no_sense(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    faro_writer *writer;
    faro_writer_options options = options_for(0, true);
    assert_fails(faro_writer_open(&writer, disk, &options, &err), FARO_ERR_INVALID,
                 "at least one partition");
    options.partitions = FARO_MAX_PARTITIONS + 1;
    assert_fails(faro_writer_open(&writer, disk, &options, &err), FARO_ERR_LIMIT, "over the limit");
    options.partitions = 2;
    options.format = FARO_FORMAT_SNAPPY;
    assert_fails(faro_writer_open(&writer, disk, &options, &err), FARO_ERR_INVALID, "format");
    options.format = FARO_FORMAT_FRAMES;
    const faro_bytes nothing = {};
    faro_batch batch = {1, (uint32_t[]){2}, nullptr, &nothing};
    assert_fails(write_map_output(disk, &options, batch, nullptr, &err), FARO_ERR_INVALID,
                 "partition 2, but there are only 2");
    batch = (faro_batch){1, nullptr, &nothing, &nothing};
    assert_fails(write_map_output(disk, &options, batch, nullptr, &err), FARO_ERR_INVALID,
                 "not keyed");
    assert_int_equal(count_files(*state), 0);
    faro_disk_close(disk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bypass_applies_as_in_spark),
        temp_dir_test(writes_sparks_three_files),
        temp_dir_test(a_map_without_records_has_no_data_file),
        temp_dir_test(stopping_without_success_leaves_nothing),
        temp_dir_test(the_first_attempt_stands),
        temp_dir_test(spills_only_what_does_not_fit),
        temp_dir_test(spills_do_not_split_small_blocks_of_rows),
        temp_dir_test(keeps_to_what_the_host_grants),
        temp_dir_test(exports_in_turns_to_the_hosts_path),
        temp_dir_test(estimates_sparks_sizes_and_sums_rows_as_it_does),
        temp_dir_test(a_workspace_keeps_memory_within_the_budget),
        temp_dir_test(refuses_what_makes_no_sense),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
