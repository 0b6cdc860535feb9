#include "base/bytes.h"
#include "support/check.h"

#include <faro/block.h>

#define UUID "0f8fad5b-d9cb-469f-a165-70867728950e"

static const struct {
    const char *name;
    faro_block_id id;
} examples[] = {
    {"shuffle_1_2_3", {FARO_BLOCK_SHUFFLE, .shuffle_id = 1, .map_id = 2, .reduce_id = 3}},
    {"shuffle_1_2_3_9",
     {FARO_BLOCK_SHUFFLE_BATCH, .shuffle_id = 1, .map_id = 2, .reduce_id = 3, .end_reduce_id = 9}},
    {"shuffle_2147483647_9223372036854775807_0.data",
     {FARO_BLOCK_SHUFFLE_DATA, .shuffle_id = INT32_MAX, .map_id = INT64_MAX}},
    {"shuffle_0_7_0.index", {FARO_BLOCK_SHUFFLE_INDEX, .map_id = 7}},
    {"shuffle_0_0_0.checksum.CRC32C", {FARO_BLOCK_SHUFFLE_CHECKSUM, .text = "CRC32C"}},
    {"shufflePush_1_-1_2_3",
     {FARO_BLOCK_SHUFFLE_PUSH, .shuffle_id = 1, .merge_id = -1, .map_id = 2, .reduce_id = 3}},
    {"shuffleChunk_1_4_3_2",
     {FARO_BLOCK_SHUFFLE_CHUNK, .shuffle_id = 1, .merge_id = 4, .reduce_id = 3, .part = 2}},
    {"shuffleMerged_1_0_3", {FARO_BLOCK_MERGED, .shuffle_id = 1, .reduce_id = 3}},
    {"shuffleMerged_app_1_0001_1_0_3.data",
     {FARO_BLOCK_MERGED_DATA, .text = "app_1_0001", .shuffle_id = 1, .reduce_id = 3}},
    {"shuffleMerged_app-7_0_0_0.index", {FARO_BLOCK_MERGED_INDEX, .text = "app-7"}},
    {"shuffleMerged_a_0_0_0.meta", {FARO_BLOCK_MERGED_META, .text = "a"}},
    {"rdd_7_199", {FARO_BLOCK_RDD, .id = 7, .part = 199}},
    {"broadcast_12", {FARO_BLOCK_BROADCAST, .id = 12}},
    {"broadcast_12_piece0", {FARO_BLOCK_BROADCAST, .id = 12, .text = "piece0"}},
    {"taskresult_99", {FARO_BLOCK_TASK_RESULT, .id = 99}},
    {"input-3-1700000000000", {FARO_BLOCK_STREAM, .id = 3, .part = 1700000000000}},
    {"python-stream-1-2", {FARO_BLOCK_PYTHON_STREAM, .id = 1, .part = 2}},
    {"cache_abc_0123", {FARO_BLOCK_CACHE, .text = "abc_0123"}},
    {"temp_local_" UUID, {FARO_BLOCK_TEMP_LOCAL, .text = UUID}},
    {"temp_shuffle_" UUID, {FARO_BLOCK_TEMP_SHUFFLE, .text = UUID}},
    {"python_worker_log_5_1_s_w", {FARO_BLOCK_PYTHON_LOG, .id = 5, .text = "1_s_w"}},
    {"test_log_5_driver", {FARO_BLOCK_TEST_LOG, .id = 5, .text = "driver"}},
    {"test_log_x", {FARO_BLOCK_TEST, .text = "log_x"}},
    {"test_", {FARO_BLOCK_TEST, .text = ""}},
};

static void every_kind_parses_and_prints(void **)
{
    for (size_t i = 0; i < FARO_COUNT_OF(examples); i++) {
        const faro_block_id *want = &examples[i].id;
        faro_block_id got;
        assert_ok(faro_block_id_parse(&got, examples[i].name, &err));
        assert_string_equal(faro_block_kind_name(got.kind), faro_block_kind_name(want->kind));
        assert_true(got.shuffle_id == want->shuffle_id && got.map_id == want->map_id &&
                    got.reduce_id == want->reduce_id && got.end_reduce_id == want->end_reduce_id &&
                    got.merge_id == want->merge_id && got.id == want->id && got.part == want->part);
        assert_string_equal(got.text, want->text);
        faro_block_name name;
        assert_ok(faro_block_id_print(&name, want, &err));
        assert_string_equal(name.text, examples[i].name);
    }
}

static void other_spellings_are_refused(void **)
{
    static const char *const names[] = {
        "",
        "rdd_1",
        "rdd_01_2",
        "rdd_-1_2",
        "rdd_1_2 ",
        "RDD_1_2",
        "rdd_2147483648_0",
        "taskresult_9223372036854775808",
        "shufflePush_1_-0_2_3",
        "broadcast_1_",
        "broadcast_1x",
        "temp_local_123",
        "test_../x",
        ("shuffle_0_0_0.data." UUID),
        ("shuffle_0_0_0.checksum.CRC32." UUID),
    };
    faro_block_id id;
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++)
        assert_fails(faro_block_id_parse(&id, names[i], &err), FARO_ERR_INVALID, "Failed to parse");
}

static void a_name_fits_a_file_name(void **)
{
    faro_block_id id = {.kind = FARO_BLOCK_TEST};
    faro_block_name name;
    memset(id.text, 'x', 250);
    assert_ok(faro_block_id_print(&name, &id, &err));
    assert_int_equal(strlen(name.text), 255);
    id.text[250] = 'x';
    assert_fails(faro_block_id_print(&name, &id, &err), FARO_ERR_INVALID, "not a valid name");
    id = (faro_block_id){.kind = FARO_BLOCK_RDD, .id = -1};
    assert_fails(faro_block_id_print(&name, &id, &err), FARO_ERR_INVALID, "rdd_-1_0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_parses_and_prints),
        cmocka_unit_test(other_spellings_are_refused),
        cmocka_unit_test(a_name_fits_a_file_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
