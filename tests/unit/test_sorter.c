#include "base/bytes.h"
#include "support/records.h"

#include <stdlib.h>
#include <sys/resource.h>

static const faro_ordering orderings[] = {
    {},
    {.by_key = true},
    {.compare = compare_sizes},
    {.aggregator = &concatenation},
    {.aggregator = &concatenation, .values_are_combiners = true},
    {.aggregator = &concatenation, .compare = compare_sizes},
};

static void sort_and_compare(faro_sorter *sorter, const record_set *input,
                             const faro_ordering *ordering)
{
    record_set expected = records_expected(input, ordering);
    faro_batch batch = records_batch(input, 0, input->count);
    assert_ok(faro_sorter_add(sorter, &batch, &err));
    size_t at = 0;
    do {
        assert_ok(faro_sorter_next(sorter, &batch, &err));
        if (!records_match(&expected, &at, &batch))
            fail_msg("record %zu of %zu is wrong", at, expected.count);
    } while (batch.count > 0);
    assert_int_equal(at, expected.count);
    records_free(&expected);
}

static faro_spill_metrics check_sort(const char *directory, const record_set *input,
                                     faro_sorter_options options)
{
    faro_disk *disk = open_test_disk(directory);
    faro_sorter *sorter;
    assert_ok(faro_sorter_open(&sorter, disk, &options, &err));
    sort_and_compare(sorter, input, &options.ordering);
    assert_int_equal(count_files(directory), 0);
    faro_spill_metrics metrics = faro_sorter_metrics(sorter);
    faro_sorter_close(sorter);
    faro_disk_close(disk);
    return metrics;
}

static void agrees_with_the_model_at_every_budget(void **state)
{
    static const uint64_t spill_records[] = {1, 7, 300, 0, 0, 0, 0};
    for (uint64_t round = 0, seed = 1; round < 84; round++) {
        faro_sorter_options options = {
            .ordering = orderings[round % FARO_COUNT_OF(orderings)],
            .spill_records = spill_records[round % FARO_COUNT_OF(spill_records)],
            .memory_bytes = round % 5 < 3 ? FARO_MIN_MEMORY_BYTES : 0,
            .spill_kind = random_next(&seed) % 2 ? FARO_RECORDS_STORED : FARO_RECORDS_OPAQUE,
        };
        record_shape shape = {
            .count =
                random_next(&seed) % (options.spill_records ? 60 * options.spill_records : 20000),
            .partitions = 1u << random_next(&seed) % 4 * 7,
            .distinct_keys = (size_t)1 << random_next(&seed) % 20,
            .key_bytes = 1 + random_next(&seed) % 40,
            .value_bytes = random_next(&seed) % 100,
            .skewed = round % 4 > 0,
        };
        record_set input = records_generate(shape, round);
        check_sort(*state, &input, options);
        records_free(&input);
    }
}

static void merges_2000_runs_within_a_few_descriptors(void **state)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, before.rlim_max}), 0);
    record_set input = records_generate((record_shape){6000, 3, .distinct_keys = 500, 12, 20}, 2);
    for (size_t megabytes = 1; megabytes <= 256; megabytes *= 256) {
        faro_sorter_options options = {
            {.aggregator = &concatenation}, megabytes << 20, .spill_records = 3};
        assert_int_equal(check_sort(*state, &input, options).spills, 2000);
    }
    records_free(&input);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
}

static void keeps_to_its_budget(void **state)
{
    constexpr size_t budget = 4 << 20;
    record_set input =
        records_generate((record_shape){150000, 1, .distinct_keys = 3000, 30, 150}, 3);
    for (size_t i = 0; i < FARO_COUNT_OF(orderings); i++) {
        faro_spill_metrics metrics = check_sort(
            *state, &input,
            (faro_sorter_options){orderings[i], budget, .spill_kind = FARO_RECORDS_STORED});
        assert_in_range(metrics.spills, 2, 10);
        assert_in_range(metrics.peak_memory_bytes, budget / 2, budget + budget / 16);
    }
    records_free(&input);
}

static void passes_records_larger_than_the_budget(void **state)
{
    record_set input = records_generate(
        (record_shape){300, 2, .distinct_keys = 50, 9, 30, .large_bytes = 3 << 20}, 4);
    for (size_t i = 0; i < FARO_COUNT_OF(orderings); i++) {
        faro_sorter_options options = {.ordering = orderings[i],
                                       .memory_bytes = FARO_MIN_MEMORY_BYTES};
        assert_true(check_sort(*state, &input, options).spills > 0);
        faro_bytes *values = input.values; /* Every other round, it is the keys that are large. */
        input.values = input.keys;
        input.keys = values;
    }
    records_free(&input);
}

/* Each radix pass can split off only one of these. */
static void sorts_keys_that_are_prefixes_of_each_other(void **state)
{
    record_set input = records_generate((record_shape){3000, 1, .distinct_keys = 1, 0, 8}, 5);
    for (size_t i = 0; i < input.count; i++) {
        free((void *)input.keys[i].data);
        input.keys[i] = (faro_bytes){calloc(1, 1500), i * 7919 % 1500};
    }
    check_sort(*state, &input, (faro_sorter_options){.ordering.by_key = true});
    records_free(&input);
}

static void can_be_filled_again(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    const faro_sorter_options options = {.ordering.aggregator = &concatenation,
                                         .memory_bytes = 2 << 20};
    faro_sorter *sorter;
    assert_ok(faro_sorter_open(&sorter, disk, &options, &err));
    static const size_t counts[] = {10, 0, 9000, 3, 40000, 500, 500};
    for (size_t i = 0; i < FARO_COUNT_OF(counts); i++) {
        record_set input =
            records_generate((record_shape){counts[i], 2, .distinct_keys = 20000, 20, 20}, i);
        sort_and_compare(sorter, &input, &options.ordering);
        records_free(&input);
    }
    faro_sorter_close(sorter);
    faro_disk_close(disk);
}

static faro_status start_with_mark(void *, const faro_fold *fold, faro_error *)
{
    for (size_t i = 0; i < fold->count; i++)
        *(uint64_t *)fold->combiners[i]->state += 1000;
    return FARO_OK;
}

static faro_status count_or_refuse(void *, const faro_fold *fold, faro_error *err)
{
    for (size_t i = 0; i < fold->count; i++) {
        if (fold->inputs[i].size > 0)
            return faro_error_set(err, FARO_ERR_INVALID, "not a countable value");
        *(uint64_t *)fold->combiners[i]->state += 1;
    }
    return FARO_OK;
}

static void creates_from_first_values_and_passes_on_failures(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    const faro_aggregator counter = {8, start_with_mark, count_or_refuse, count_or_refuse, nullptr};
    faro_sorter *sorter;
    assert_ok(faro_sorter_open(&sorter, disk,
                               &(faro_sorter_options){.ordering.aggregator = &counter}, &err));
    faro_bytes values[] = {{}, {}, {}, {(const uint8_t *)"x", 1}};
    faro_batch batch = {.count = 3, .values = values};
    assert_ok(faro_sorter_add(sorter, &batch, &err));
    assert_ok(faro_sorter_next(sorter, &batch, &err));
    assert_int_equal(batch.count, 1);
    assert_int_equal(faro_load_le64(batch.values[0].data), 1002);
    assert_fails(faro_sorter_add(sorter, &batch, &err), FARO_ERR_INVALID, "being read");
    assert_ok(faro_sorter_next(sorter, &batch, &err));

    batch = (faro_batch){.count = 4, .values = values};
    assert_fails(faro_sorter_add(sorter, &batch, &err), FARO_ERR_INVALID, "not a countable value");
    faro_sorter_close(sorter);
    faro_disk_close(disk);
}

static void refuses_a_record_past_the_limit_and_can_be_cancelled(void **state)
{
    faro_disk *disk = open_test_disk(*state);
    faro_sorter *sorter;
    assert_ok(faro_sorter_open(&sorter, disk, &(faro_sorter_options){}, &err));
    faro_bytes value = {(const uint8_t *)"", FARO_MAX_RECORD_BYTES + 1};
    faro_batch batch = {.count = 1, .values = &value};
    assert_fails(faro_sorter_add(sorter, &batch, &err), FARO_ERR_LIMIT, "over the limit");
    faro_sorter_cancel(sorter);
    assert_fails(faro_sorter_next(sorter, &batch, &err), FARO_ERR_CANCELLED, "cancelled");
    faro_sorter_close(sorter);
    faro_disk_close(disk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(agrees_with_the_model_at_every_budget),
        temp_dir_test(merges_2000_runs_within_a_few_descriptors),
        temp_dir_test(keeps_to_its_budget),
        temp_dir_test(passes_records_larger_than_the_budget),
        temp_dir_test(sorts_keys_that_are_prefixes_of_each_other),
        temp_dir_test(can_be_filled_again),
        temp_dir_test(creates_from_first_values_and_passes_on_failures),
        temp_dir_test(refuses_a_record_past_the_limit_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
