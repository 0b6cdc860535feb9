/* The offline tools on Faro's own writers. tests/tools has the details, through the command. */
#include "support/disks.h"
#include "support/records.h"

#include <faro/tools.h>

#include <string.h>
#include <unistd.h>

constexpr uint32_t PARTITIONS = 7;

typedef struct expectation {
    record_set records;
    size_t seen;
} expectation;

static faro_status compare_batch(void *context, const faro_batch *batch, bool are_records,
                                 faro_error *)
{
    expectation *e = context;
    assert_true(are_records && records_match(&e->records, &e->seen, batch));
    return FARO_OK;
}

/* Shuffle k has three maps of the same records, in format k. */
static faro_disk *write_shuffles(const char *directory, const record_set *set)
{
    faro_disk *disk = open_disk_with_roots(directory, 2, (faro_disk_options){});
    faro_writer_options options = faro_writer_defaults();
    options.partitions = PARTITIONS;
    for (options.format = 0; options.format <= FARO_FORMAT_NONE; options.format++) {
        options.shuffle_id = (int32_t)options.format;
        for (options.map_id = 0; options.map_id < 3; options.map_id++)
            assert_ok(
                write_map_output(disk, &options, records_batch(set, 0, set->count), nullptr, &err));
    }
    return disk;
}

static void every_format_is_recognised_read_and_checked(void **state)
{
    record_set set = records_generate(
        (record_shape){.count = 500, .partitions = PARTITIONS, .value_bytes = 50}, 1);
    faro_disk *disk = write_shuffles(*state, &set);
    faro_path_list where = {(const char *[]){*state}, 1};

    faro_inspection *inspection;
    assert_ok(faro_inspect(&inspection, where, &err));
    assert_int_equal(inspection->shuffle_count, 4);
    expectation e = {.records = records_expected(&set, &(faro_ordering){})};
    for (int32_t i = 0; i < 4; i++) {
        assert_int_equal(inspection->shuffles[i].format, i);
        assert_int_equal(inspection->shuffles[i].maps, 3);
        faro_block_id id = {.kind = FARO_BLOCK_SHUFFLE_DATA, .shuffle_id = i};
        e.seen = 0;
        assert_ok(faro_cat(where, &id, false, compare_batch, &e, &err));
        assert_int_equal(e.seen, set.count);
    }
    faro_inspection_free(inspection);

    faro_segment last;
    faro_block_id id = {.kind = FARO_BLOCK_SHUFFLE, .map_id = 2, .reduce_id = PARTITIONS - 1};
    assert_ok(faro_disk_segment(disk, &id, &last, &err));
    assert_int_equal(truncate(last.path.text, (off_t)last.offset), 0);
    faro_verification *verification;
    assert_ok(faro_verify(&verification, where, 3, &err));
    assert_int_equal(verification->sound_maps, 11);
    assert_int_equal(verification->fault_count, 1);
    assert_int_equal(verification->faults->partition, PARTITIONS - 1);
    assert_string_equal(verification->faults->path, last.path.text);
    faro_verification_free(verification);

    faro_disk_close(disk);
    records_free(&e.records);
    records_free(&set);
}

static void a_scratch_directory_goes_once_it_is_closed(void **state)
{
    faro_disk *disk =
        open_disk_with_roots(*state, 1, (faro_disk_options){FARO_DISK_SCRATCH, .keep_files = true});
    assert_ok(put_block(disk, "rdd_0_0", "text", &err));
    for (int closed = 0; closed < 2; closed++) {
        if (closed)
            faro_disk_close(disk);
        faro_cleaning *cleaning;
        assert_ok(faro_clean(&cleaning, (faro_path_list){(const char *[]){*state}, 1}, true, &err));
        assert_int_equal(cleaning->count, 1);
        assert_int_equal(cleaning->leftovers->usage.bytes, 4);
        assert_int_equal(cleaning->leftovers->deleted, closed);
        faro_cleaning_free(cleaning);
    }
    assert_int_equal(count_entries(path_in(*state, "0").text), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(every_format_is_recognised_read_and_checked),
        temp_dir_test(a_scratch_directory_goes_once_it_is_closed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
