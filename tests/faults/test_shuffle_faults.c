/* Sweeps through both writers, the merges, the commit and the reader. */
#include "base/bytes.h"
#include "faults/sweep.h"
#include "support/records.h"

#include <faro/log.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct job {
    const char *directory;
    faro_disk_options disk_options;
    faro_disk *disk;
    faro_writer_options writing;
    faro_ordering reading;
    record_set input;
    record_set expected;
} job;

static bool logged_a_failed_delete;

static void note_failed_deletes(void *, faro_log_component, faro_log_level, const char *line)
{
    logged_a_failed_delete |= strstr(line, "Failed to delete") != nullptr;
}

static void open_disk(void *context)
{
    job *j = context;
    logged_a_failed_delete = false;
    assert_ok(faro_disk_open(&j->disk, &j->disk_options, &err));
}

static faro_status write_output(void *context, faro_error *err)
{
    job *j = context;
    return write_map_output(j->disk, &j->writing, records_batch(&j->input, 0, j->input.count),
                            nullptr, err);
}

static faro_status read_output(void *context, faro_error *err)
{
    job *j = context;
    faro_map_output map;
    faro_reader_options options = reader_options_for(&j->writing, &map);
    options.ordering = j->reading;
    options.memory_bytes = FARO_MIN_MEMORY_BYTES;
    options.spill_records = 25;
    return read_and_compare(j->disk, &options, &j->expected, err);
}

/* A scratch directory holds a marker beside its subdirectories. */
static void assert_no_stray_files(const job *j, size_t outputs)
{
    size_t markers = j->disk_options.mode == FARO_DISK_SCRATCH ? j->disk_options.root_count : 0;
    if (!(fault_hit_a_delete() && logged_a_failed_delete)) {
        assert_in_range(count_files(j->directory), 3 * outputs, 3 * outputs + markers);
        if (outputs == 0 && !fault_hit_a_delete())
            assert_int_equal(faro_disk_used_bytes(j->disk), 0);
    }
}

/* A write that failed leaves nothing, and can be repeated. */
static void inspect_write(void *context, faro_status outcome)
{
    job *j = context;
    assert_no_stray_files(j, outcome == FARO_OK);
    if (outcome != FARO_OK)
        assert_ok(write_output(j, &err));
    assert_ok(read_output(j, &err));
    faro_disk_close(j->disk);
    assert_int_equal(count_files(j->directory), 0);
}

static void inspect_read(void *context, faro_status)
{
    job *j = context;
    assert_no_stray_files(j, 1);
    faro_disk_close(j->disk);
}

static void open_disk_with_output(void *context)
{
    open_disk(context);
    assert_ok(write_output(context, &err));
}

static job job_for(const char *const *directory, record_shape shape)
{
    job j = {.directory = *directory,
             .disk_options = {.roots = directory,
                              .root_count = 1,
                              .subdirectories = 2,
                              .limit_bytes = 1 << 30},
             .writing = faro_writer_defaults(),
             .input = records_generate(shape, 1)};
    j.writing.partitions = shape.partitions;
    j.writing.keyed = j.input.keyed;
    j.writing.memory_bytes = FARO_MIN_MEMORY_BYTES;
    return j;
}

static void run_sweep(job *j, sweep s)
{
    j->expected =
        records_expected(&j->input, j->reading.aggregator ? &j->reading : &j->writing.ordering);
    s.context = j;
    sweep_faults(&s);
    records_free(&j->expected);
    records_free(&j->input);
}

static const sweep writes = {
    .prepare = open_disk, .attempt = write_output, .inspect = inspect_write};
static const sweep reads = {
    .prepare = open_disk_with_output, .attempt = read_output, .inspect = inspect_read};

static void both_writers_in_each_format(void **state)
{
    static const struct {
        faro_format format;
        faro_record_kind kind;
        uint32_t bypass_threshold;
    } cases[] = {
        {FARO_FORMAT_FRAMES, FARO_RECORDS_ROWS, 200}, {FARO_FORMAT_FRAMES, FARO_RECORDS_ROWS, 0},
        {FARO_FORMAT_FRAMES, FARO_RECORDS_OPAQUE, 0}, {FARO_FORMAT_LZ4, FARO_RECORDS_OPAQUE, 200},
        {FARO_FORMAT_ZSTD, FARO_RECORDS_OPAQUE, 0},
    };
    for (size_t i = 0; i < FARO_COUNT_OF(cases); i++) {
        job j = job_for((const char **)state,
                        (record_shape){60, 3, .value_bytes = 40, .large_bytes = 40000});
        j.writing.format = cases[i].format;
        j.writing.record_kind = cases[i].kind;
        j.writing.row_fields = 1;
        j.writing.bypass_threshold = cases[i].bypass_threshold;
        j.writing.spill_records = 25;
        j.writing.row_checksum = true;
        j.writing.estimate_sizes_as = FARO_FORMAT_LZ4;
        run_sweep(&j, writes);
    }
}

static void splicing_in_two_passes(void **state)
{
    job j = job_for((const char **)state, (record_shape){160, 2, .value_bytes = 4});
    j.writing.spill_records = 4;
    run_sweep(&j, writes);
}

static void splicing_inside_the_kernel(void **state)
{
    job j = job_for((const char **)state, (record_shape){3, 1, .large_bytes = 300000});
    j.writing.record_kind = FARO_RECORDS_STORED;
    j.writing.memory_bytes = 4 << 20;
    j.writing.spill_records = 2;
    run_sweep(&j, writes);
}

static void merging_and_combining_in_two_passes(void **state)
{
    job j = job_for((const char **)state, (record_shape){45, 2, .distinct_keys = 4, 10, 20});
    j.writing.ordering.aggregator = &concatenation;
    j.writing.spill_records = 3;
    run_sweep(&j, writes);
}

static void a_second_attempt(void **state)
{
    job j = job_for((const char **)state, (record_shape){10, 2, .value_bytes = 20});
    run_sweep(&j, (sweep){.prepare = open_disk_with_output,
                          .attempt = write_output,
                          .inspect = inspect_read});
}

static void the_reader_in_each_format(void **state)
{
    for (faro_format format = FARO_FORMAT_FRAMES; format <= FARO_FORMAT_NONE; format++) {
        job j =
            job_for((const char **)state, (record_shape){40, 3, .value_bytes = 40,
                                                         .large_bytes = 200000, .skewed = true});
        j.writing.format = format;
        run_sweep(&j, reads);
    }
}

static void the_reader_combining_beyond_memory(void **state)
{
    job j = job_for((const char **)state, (record_shape){120, 2, .distinct_keys = 6, 10, 20});
    j.reading.aggregator = &concatenation;
    run_sweep(&j, reads);
}

static faro_status open_and_write(void *context, faro_error *err)
{
    job *j = context;
    logged_a_failed_delete = false;
    j->disk = nullptr;
    faro_status rc = faro_disk_open(&j->disk, &j->disk_options, err);
    return rc == FARO_OK ? write_output(j, err) : rc;
}

static void inspect_open_and_write(void *context, faro_status outcome)
{
    job *j = context;
    if (j->disk)
        inspect_write(j, outcome);
}

static void opening_the_disk(void **state)
{
    for (faro_disk_mode mode = FARO_DISK_CREATE; mode <= FARO_DISK_SCRATCH; mode++) {
        job j = job_for((const char **)state, (record_shape){10, 2, .value_bytes = 20});
        j.disk_options.mode = mode;
        run_sweep(&j, (sweep){.attempt = open_and_write, .inspect = inspect_open_and_write});
    }
}

/* One of two roots stops taking writes at each step in turn. A scratch disk must carry on. One with
 * Spark's layout may fail only for a final file, naming the root. */
static void one_root_filling_up(void **state)
{
    char paths[2][512];
    const char *roots[] = {paths[0], paths[1]};
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < 2; i++)
            (void)snprintf(paths[i], sizeof paths[i], "%s/root%d", (const char *)*state, i);
        job j = job_for((const char **)state,
                        (record_shape){60, 3, .distinct_keys = 50, 9, 40, .large_bytes = 40000});
        j.disk_options.roots = roots;
        j.disk_options.root_count = 2;
        j.disk_options.mode = round & 1 ? FARO_DISK_SCRATCH : FARO_DISK_CREATE;
        j.writing.ordering.by_key = round & 2;
        j.writing.record_kind = FARO_RECORDS_STORED;
        j.writing.spill_records = 25;
        j.expected = records_expected(&j.input, &j.writing.ordering);
        fault f = {FAULT_IO, .persistent = true, .os_error = round & 2 ? EIO : ENOSPC,
                   .under = roots[round / 4]};
        for (bool fired = true; fired;) {
            open_disk(&j);
            faro_error err = {};
            f.step++;
            fault_arm(f);
            faro_status rc = write_output(&j, &err);
            fired = fault_disarm();
            if (rc != FARO_OK) {
                if (j.disk_options.mode == FARO_DISK_SCRATCH || strstr(err.message, "temp_shuffle"))
                    fail_msg("step %u did not move to the other root: %s", f.step, err.message);
                assert_contains(err.message, f.under);
            }
            inspect_write(&j, rc);
        }
        records_free(&j.expected);
        records_free(&j.input);
    }
}

static void the_disk_limit_is_never_passed(void **state)
{
    job j = job_for((const char **)state, (record_shape){200, 3, .value_bytes = 100});
    j.writing.spill_records = 50;
    j.writing.file_buffer_bytes = 512;
    faro_error err = {};
    faro_status rc = FARO_ERR_NO_SPACE;
    for (j.disk_options.limit_bytes = 1; rc != FARO_OK; j.disk_options.limit_bytes += 499) {
        open_disk(&j);
        rc = write_output(&j, &err);
        if (rc != FARO_OK) {
            assert_int_equal(rc, FARO_ERR_NO_SPACE);
            assert_contains(err.message, "limit");
        }
        assert_true(faro_disk_used_bytes(j.disk) <= j.disk_options.limit_bytes);
        assert_no_stray_files(&j, rc == FARO_OK);
        faro_disk_close(j.disk);
    }
    assert_true(j.disk_options.limit_bytes > 5000);
    records_free(&j.input);
}

int main(void)
{
    faro_log_set_sink(note_failed_deletes, nullptr);
    const struct CMUnitTest tests[] = {
        temp_dir_test(the_disk_limit_is_never_passed),
        temp_dir_test(both_writers_in_each_format),
        temp_dir_test(splicing_in_two_passes),
        temp_dir_test(splicing_inside_the_kernel),
        temp_dir_test(merging_and_combining_in_two_passes),
        temp_dir_test(a_second_attempt),
        temp_dir_test(the_reader_in_each_format),
        temp_dir_test(the_reader_combining_beyond_memory),
        temp_dir_test(opening_the_disk),
        temp_dir_test(one_root_filling_up),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
