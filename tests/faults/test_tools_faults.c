/* Sweeps through the offline tools: a fault may cost them an answer, but never gives a wrong one.
 */
#include "base/status.h"
#include "faults/sweep.h"
#include "storage/tree.h"
#include "support/disks.h"
#include "support/records.h"
#include "support/store_fixture.h"

#include <faro/tools.h>

constexpr uint32_t PARTITIONS = 3;
constexpr size_t MAPS = 3;
constexpr int64_t DAMAGED_MAP = 1;

typedef struct job {
    const char *directory;
    record_set records;
    size_t seen;
    faro_shuffle_summary expected;
    faro_disk *live;
} job;

static faro_path_list where(job *j)
{
    return (faro_path_list){&j->directory, 1};
}

/* One shuffle on three disks, so that the files of a map output lie apart. */
static job write_shuffle(const char *directory, bool damaged)
{
    record_set set = records_generate(
        (record_shape){.count = 40, .partitions = PARTITIONS, .value_bytes = 30}, 1);
    faro_disk *disk = open_disk_with_roots(directory, 3, (faro_disk_options){.keep_files = true});
    faro_writer_options options = faro_writer_defaults();
    options.partitions = PARTITIONS;
    for (options.map_id = 0; options.map_id < (int64_t)MAPS; options.map_id++)
        assert_ok(
            write_map_output(disk, &options, records_batch(&set, 0, set.count), nullptr, &err));
    assert_ok(put_block(disk, "temp_local_0f8fad5b-d9cb-469f-a165-70867728950e", "text", &err));
    faro_segment block;
    faro_block_id id = {.kind = FARO_BLOCK_SHUFFLE, .map_id = DAMAGED_MAP, .reduce_id = 1};
    assert_ok(faro_disk_segment(disk, &id, &block, &err));
    if (damaged)
        flip_byte(block.path.text, block.offset + block.size_bytes / 2);
    faro_disk_close(disk);
    job j = {.directory = directory, .records = records_expected(&set, &(faro_ordering){})};
    records_free(&set);
    return j;
}

static void nothing_to_inspect(void *, faro_status)
{
}

static bool is_unreadable(const faro_fault *found)
{
    return found->status != FARO_ERR_CORRUPT && found->status != FARO_ERR_NOT_FOUND;
}

static faro_status verify(void *context, faro_error *err)
{
    faro_verification *report;
    FARO_TRY(faro_verify(&report, where(context), 1, err));
    bool blind = false;
    for (size_t i = 0; i < report->fault_count; i++)
        blind |= is_unreadable(&report->faults[i]);
    if (!blind) {
        assert_int_equal(report->fault_count, 1);
        assert_int_equal(report->faults->map_id, DAMAGED_MAP);
        assert_int_equal(report->sound_maps, MAPS - 1);
    }
    faro_verification_free(report);
    return FARO_OK;
}

static void damage_is_never_called_sound(void **state)
{
    job j = write_shuffle(*state, true);
    sweep_faults(&(sweep){&j, nullptr, verify, nothing_to_inspect});
    records_free(&j.records);
}

static faro_status inspect(void *context, faro_error *err)
{
    job *j = context;
    faro_inspection *report;
    FARO_TRY(faro_inspect(&report, where(j), err));
    if (report->warning_count == 0 && report->shuffles->unreadable_maps == 0) {
        if (j->expected.maps == 0) /* The first call has no fault. */
            j->expected = *report->shuffles;
        assert_int_equal(report->shuffle_count, 1);
        assert_int_equal(report->temp_file_count, 1);
        assert_int_equal(report->shuffles->maps, MAPS);
        assert_int_equal(report->shuffles->usage.bytes, j->expected.usage.bytes);
        assert_int_equal(report->shuffles->median_bytes, j->expected.median_bytes);
    }
    faro_inspection_free(report);
    return FARO_OK;
}

static void an_inspection_is_whole_or_says_what_it_lacks(void **state)
{
    job j = write_shuffle(*state, false);
    assert_ok(inspect(&j, &err));
    sweep_faults(&(sweep){&j, nullptr, inspect, nothing_to_inspect});
    records_free(&j.records);
}

static faro_status compare_batch(void *context, const faro_batch *batch, bool are_records,
                                 faro_error *)
{
    job *j = context;
    assert_true(are_records && records_match(&j->records, &j->seen, batch));
    return FARO_OK;
}

static faro_status cat(void *context, faro_error *err)
{
    job *j = context;
    j->seen = 0;
    faro_block_id id = {.kind = FARO_BLOCK_SHUFFLE_DATA};
    FARO_TRY(faro_cat(where(j), &id, false, compare_batch, j, err));
    assert_int_equal(j->seen, j->records.count);
    return FARO_OK;
}

static void a_block_is_printed_whole_or_the_cause_is_named(void **state)
{
    job j = write_shuffle(*state, false);
    sweep_faults(&(sweep){&j, nullptr, cat, nothing_to_inspect});
    records_free(&j.records);
}

/* Leaves one directory of each kind: Spark's, one that is in use, and an abandoned one. */
static void leave_directories(void *context)
{
    job *j = context;
    const faro_disk_mode modes[] = {FARO_DISK_CREATE, FARO_DISK_SCRATCH, FARO_DISK_SCRATCH};
    for (size_t i = 0; i < 3; i++) {
        faro_disk *disk = open_disk_with_roots(j->directory, 1,
                                               (faro_disk_options){modes[i], .keep_files = true});
        assert_ok(put_block(disk, "rdd_0_0", "text", &err));
        if (i == 1)
            j->live = disk;
        else
            faro_disk_close(disk);
    }
}

static faro_status clean(void *context, faro_error *err)
{
    faro_cleaning *report;
    FARO_TRY(faro_clean(&report, where(context), true, err));
    assert_int_equal(report->count, 3);
    for (const faro_leftover *l = report->leftovers; l < report->leftovers + 3; l++)
        assert_true(l->kind == FARO_LEFTOVER_ABANDONED ? l->deleted || l->failure : !l->deleted);
    faro_cleaning_free(report);
    return FARO_OK;
}

static void inspect_cleaned(void *context, faro_status)
{
    job *j = context;
    faro_cleaning *report;
    assert_ok(faro_clean(&report, where(j), true, &err));
    size_t kept = 0;
    for (size_t i = 0; i < report->count; i++)
        kept += !report->leftovers[i].deleted && report->leftovers[i].usage.bytes == 4;
    assert_int_equal(kept, 2);
    faro_cleaning_free(report);
    faro_disk_close(j->live);
    assert_int_equal(faro_tree_remove(path_in(j->directory, "0").text), 0);
}

static void cleaning_takes_only_what_is_abandoned(void **state)
{
    job j = {.directory = *state};
    sweep_faults(&(sweep){&j, leave_directories, clean, inspect_cleaned});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(damage_is_never_called_sound),
        temp_dir_test(an_inspection_is_whole_or_says_what_it_lacks),
        temp_dir_test(a_block_is_printed_whole_or_the_cause_is_named),
        temp_dir_test(cleaning_takes_only_what_is_abandoned),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
