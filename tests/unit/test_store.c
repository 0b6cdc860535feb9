/* Levels, memory, eviction, locks and reports, over a disk that does not persist. */
#include "support/store_fixture.h"

#include <faro/log.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct fixture {
    const char *directory;
    faro_disk *disk;
    faro_store *store;
    journal master;
    journal task;
    journal log;
    atomic_int live_values;
} fixture;

/* The test's values are the bytes with a size in front, and claim twice the room. */
typedef struct values {
    size_t size;
    uint8_t bytes[];
} values;

static faro_status decode(void *context, faro_bytes bytes, void **out, uint64_t *size_bytes,
                          faro_error *err)
{
    if (bytes.size == 13)
        return faro_error_set(err, FARO_ERR_INVALID, "unlucky");
    values *v = malloc(sizeof *v + bytes.size);
    assert_non_null(v);
    v->size = bytes.size;
    memcpy(v->bytes, bytes.data, bytes.size);
    *out = v;
    *size_bytes = 2 * bytes.size;
    ((fixture *)context)->live_values++;
    return FARO_OK;
}

static faro_status encode(void *, const void *in, faro_upload *out, faro_error *err)
{
    const values *v = in;
    return faro_upload_write(out, (faro_bytes){v->bytes, v->size}, err);
}

static void release(void *context, void *v)
{
    ((fixture *)context)->live_values--;
    free(v);
}

static void record_line(void *context, faro_log_component, faro_log_level, const char *line)
{
    journal_add(context, line);
}

static void open_fixture(fixture *f, void **state, uint64_t limit_bytes)
{
    *f = (fixture){.directory = *state};
    faro_disk_options disk = {.roots = &f->directory, .root_count = 1, .limit_bytes = limit_bytes};
    assert_ok(faro_disk_open(&f->disk, &disk, &err));
    faro_store_options options = {.memory_bytes = 1000,
                                  .off_heap_bytes = 500,
                                  .disk = f->disk,
                                  .codec = {decode, encode, release, f},
                                  .master = journal_listener(&f->master)};
    assert_ok(faro_store_open(&f->store, &options, &err));
    faro_log_set_sink(record_line, &f->log);
}

static void close_fixture(fixture *f)
{
    faro_log_set_sink(nullptr, nullptr);
    faro_store_close(f->store);
    assert_int_equal(count_files(f->directory), 0);
    assert_int_equal(faro_disk_used_bytes(f->disk), 0);
    assert_int_equal(f->live_values, 0);
    faro_disk_close(f->disk);
}

static faro_status put(fixture *f, const char *name, size_t size, const char *level,
                       faro_error *err)
{
    faro_put_options options = {
        .level = level_named(level), .tell_master = true, .task = journal_listener(&f->task)};
    return faro_store_put(f->store, name, sample(name, size), &options, nullptr, err);
}

static unsigned flags_of(const fixture *f, const char *name)
{
    faro_block_info info;
    return faro_store_status(f->store, name, &info) ? info.status.level.flags : 0;
}

static void levels_have_sparks_names_and_flags(void **)
{
    static const struct {
        const char *name;
        faro_level level;
    } cases[] = {
        {"DISK_ONLY", {8, 1}},          {"DISK_ONLY_3", {8, 3}},
        {"MEMORY_ONLY", {5, 1}},        {"MEMORY_ONLY_SER_2", {4, 2}},
        {"MEMORY_AND_DISK_2", {13, 2}}, {"MEMORY_AND_DISK_SER", {12, 1}},
        {"OFF_HEAP", {14, 1}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        faro_level level = level_named(cases[i].name);
        assert_memory_equal(&level, &cases[i].level, sizeof level);
        assert_string_equal(faro_level_print(level).text, cases[i].name);
    }
    assert_int_equal(level_named("disk_only_39").copies, 39);
    faro_level level;
    assert_fails(faro_level_parse(&level, "DISK_ONLY_40", &err), FARO_ERR_INVALID, "DISK_ONLY_40");
    assert_fails(faro_level_parse(&level, "NONE", &err), FARO_ERR_INVALID, "not a storage level");
}

static void bad_requests_are_refused(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    char long_name[257] = {};
    memset(long_name, 'x', 256);
    const char *names[] = {"", ".", "..", "a/b", "a\nb", long_name};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_fails(put(&f, names[i], 1, "DISK_ONLY", &err), FARO_ERR_INVALID, "name");
    assert_ok(put(&f, long_name + 1, 1, "DISK_ONLY", &err));
    faro_put_options none = {.level = {0, 1}};
    assert_fails(faro_store_put(f.store, "a", sample("a", 1), &none, nullptr, &err),
                 FARO_ERR_INVALID, "level");
    faro_store_decommission(f.store);
    assert_fails(put(&f, "rdd_1_1", 1, "DISK_ONLY", &err), FARO_ERR_DENIED, "decommissioned");
    assert_ok(put(&f, "broadcast_1", 1, "DISK_ONLY", &err));
    close_fixture(&f);
}

static void memory_comes_first_and_is_read_in_place(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    assert_ok(put(&f, "a", 100, "MEMORY_AND_DISK_SER", &err));
    assert_ok(put(&f, "empty", 0, "MEMORY_ONLY_SER", &err));
    assert_int_equal(count_files(f.directory), 0);
    faro_view first, second;
    assert_ok(faro_store_get(f.store, "a", nullptr, &first, &err));
    assert_ok(faro_store_get(f.store, "a", nullptr, &second, &err));
    assert_ptr_equal(first.bytes.data, second.bytes.data);
    faro_view_release(&first);
    faro_view_release(&second);
    assert_holds(f.store, "a", 100);
    assert_holds(f.store, "empty", 0);

    assert_ok(put(&f, "big", 1001, "MEMORY_AND_DISK_SER", &err));
    assert_contains(f.log.text, "Persisting block big to disk instead.");
    assert_holds(f.store, "big", 1001);
    assert_fails(put(&f, "huge", 1001, "MEMORY_ONLY_SER", &err), FARO_ERR_LIMIT, "1001 bytes");
    assert_contains(f.log.text, "Putting block huge failed");
    assert_string_equal(f.master.text, "a 4x1 100 0;empty 4x1 0 0;big 8x1 0 1001;");
    assert_string_equal(f.task.text, f.master.text);

    faro_path path;
    struct stat status;
    assert_ok(faro_disk_find(f.disk, "big", &path, &err));
    assert_int_equal(stat(path.text, &status), 0);
    assert_int_equal(status.st_size, 1001);
    close_fixture(&f);
}

static void eviction_takes_the_least_recently_used(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    assert_ok(put(&f, "a", 300, "MEMORY_ONLY_SER", &err));
    assert_ok(put(&f, "b", 300, "MEMORY_AND_DISK_SER_2", &err));
    assert_ok(put(&f, "c", 300, "MEMORY_ONLY_SER", &err));
    assert_ok(put(&f, "other pool", 400, "OFF_HEAP", &err));
    assert_holds(f.store, "a", 300);
    journal_clear(&f.master);
    assert_ok(put(&f, "d", 700, "MEMORY_ONLY_SER", &err));
    assert_string_equal(f.master.text, "b 8x2 300 300;c 0x1 300 0;d 4x1 700 0;");

    /* Reading b brings it back, which evicts a but is not itself reported. */
    journal_clear(&f.master);
    assert_holds(f.store, "b", 300);
    assert_string_equal(f.master.text, "a 0x1 300 0;");
    assert_int_equal(flags_of(&f, "b"), FARO_LEVEL_MEMORY | FARO_LEVEL_DISK);
    assert_int_equal(flags_of(&f, "other pool"), FARO_LEVEL_MEMORY | FARO_LEVEL_OFF_HEAP);
    assert_int_equal(faro_store_usage(f.store).memory_bytes, 1400);
    close_fixture(&f);
}

static void eviction_is_all_or_nothing_and_spares_locked_blocks_and_the_same_rdd(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    faro_view kept;
    faro_put_options keep = {.level = level_named("MEMORY_ONLY_SER"), .keep = &kept};
    assert_ok(faro_store_put(f.store, "locked", sample("locked", 300), &keep, nullptr, &err));
    assert_ok(put(&f, "rdd_1_0", 300, "MEMORY_ONLY_SER", &err));
    assert_ok(put(&f, "rdd_2_0", 300, "MEMORY_ONLY_SER", &err));
    assert_fails(put(&f, "rdd_1_1", 500, "MEMORY_ONLY_SER", &err), FARO_ERR_LIMIT, "rdd_1_1");
    assert_int_equal(faro_store_usage(f.store).blocks, 3);

    faro_view_release(&kept);
    journal_clear(&f.master);
    journal_clear(&f.task);
    assert_ok(put(&f, "rdd_1_1", 500, "MEMORY_ONLY_SER", &err));
    assert_string_equal(f.master.text, "rdd_2_0 0x1 300 0;rdd_1_1 4x1 500 0;");
    assert_string_equal(f.task.text, "locked 0x1 300 0;rdd_2_0 0x1 300 0;rdd_1_1 4x1 500 0;");
    close_fixture(&f);
}

static void a_victim_that_the_disk_refuses_is_not_lost(void **state)
{
    fixture f;
    open_fixture(&f, state, 500);
    assert_ok(put(&f, "a", 900, "MEMORY_AND_DISK_SER", &err));
    assert_fails(put(&f, "b", 600, "MEMORY_ONLY_SER", &err), FARO_ERR_NO_SPACE, "disk limit");
    assert_ok(put(&f, "b", 400, "MEMORY_AND_DISK_SER", &err));
    assert_holds(f.store, "a", 900);
    assert_holds(f.store, "b", 400);
    assert_string_equal(f.master.text, "a 4x1 900 0;b 0x1 0 0;b 8x1 0 400;");
    close_fixture(&f);
}

static void values_are_decoded_sized_and_encoded_again(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    assert_ok(put(&f, "a", 400, "MEMORY_AND_DISK", &err));
    assert_ok(put(&f, "b", 400, "MEMORY_ONLY", &err));
    assert_ok(put(&f, "c", 600, "MEMORY_AND_DISK", &err));
    assert_string_equal(f.master.text, "a 5x1 800 0;a 8x1 800 400;b 5x1 800 0;c 8x1 0 600;");
    for (size_t size = 400; size <= 600; size += 200) {
        const char *name = size == 400 ? "a" : "c";
        faro_view view;
        assert_ok(faro_store_get(f.store, name, nullptr, &view, &err));
        const values *v = view.values;
        assert_int_equal(v->size, size);
        assert_memory_equal(v->bytes, sample(name, size).data, size);
        faro_view_release(&view);
    }
    assert_int_equal(flags_of(&f, "a"), 13);
    assert_fails(put(&f, "d", 13, "MEMORY_AND_DISK", &err), FARO_ERR_INVALID, "unlucky");
    assert_int_equal(flags_of(&f, "d"), 0);
    close_fixture(&f);
}

static void uploads_take_the_same_path_and_leave_no_temp_file(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    assert_ok(put_as_upload(f.store, "m", 500, "MEMORY_ONLY_SER", &err));
    assert_int_equal(count_files(f.directory), 0);
    assert_ok(put_as_upload(f.store, "d", 5000, "MEMORY_AND_DISK_SER", &err));
    assert_ok(put_as_upload(f.store, "d", 5000, "MEMORY_AND_DISK_SER", &err));
    assert_fails(put_as_upload(f.store, "d", 50, "DISK_ONLY", &err), FARO_ERR_CONFLICT,
                 "different");
    assert_fails(put_as_upload(f.store, "x", 5000, "MEMORY_ONLY_SER", &err), FARO_ERR_LIMIT, "x");
    assert_int_equal(count_files(f.directory), 1);
    assert_holds(f.store, "m", 500);
    assert_holds(f.store, "d", 5000);
    close_fixture(&f);
}

static void a_repeated_put_must_have_the_same_bytes_and_repairs_damage(void **state)
{
    fixture f;
    open_fixture(&f, state, 1200);
    assert_ok(put(&f, "a", 600, "DISK_ONLY", &err));
    faro_view view;
    assert_ok(faro_store_get(f.store, "a", nullptr, &view, &err));
    assert_ok(put(&f, "a", 600, "MEMORY_ONLY_SER", &err));
    faro_view_release(&view);
    assert_contains(f.log.text, "Block a already exists on this machine; not re-adding it");
    assert_string_equal(f.master.text, "a 8x1 0 600;");
    faro_put_options options = {.level = level_named("DISK_ONLY")};
    assert_fails(faro_store_put(f.store, "a", sample("b", 600), &options, nullptr, &err),
                 FARO_ERR_CONFLICT, "different bytes");

    faro_path path;
    assert_ok(faro_disk_find(f.disk, "a", &path, &err));
    flip_byte(path.text, 599);
    assert_fails(faro_store_get(f.store, "a", nullptr, &view, &err), FARO_ERR_CORRUPT, path.text);
    assert_fails(faro_store_get(f.store, "a", &(faro_get_options){.as_file = true}, &view, &err),
                 FARO_ERR_CORRUPT, path.text);
    assert_ok(put(&f, "a", 600, "DISK_ONLY", &err));
    assert_holds(f.store, "a", 600);
    assert_int_equal(unlink(path.text), 0);
    assert_ok(put(&f, "a", 600, "DISK_ONLY", &err));
    assert_int_equal(faro_disk_used_bytes(f.disk), 600);

    /* With the disk full, a level can still be raised, and a failed repair removes nothing. */
    assert_ok(put(&f, "b", 600, "DISK_ONLY", &err));
    assert_ok(put(&f, "a", 600, "DISK_ONLY_2", &err));
    assert_holds(f.store, "a", 600);
    flip_byte(path.text, 0);
    assert_fails(put(&f, "a", 600, "DISK_ONLY", &err), FARO_ERR_NO_SPACE, "disk limit");
    assert_int_equal(count_files(f.directory), 2);
    close_fixture(&f);
}

static void the_master_hears_of_a_removal_only_if_both_flags_are_set(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    faro_put_options silent = {.level = level_named("DISK_ONLY")};
    assert_ok(faro_store_put(f.store, "silent", sample("silent", 5), &silent, nullptr, &err));
    assert_ok(put(&f, "a", 10, "DISK_ONLY", &err));
    assert_ok(put(&f, "b", 20, "MEMORY_ONLY_SER", &err));
    journal_clear(&f.master);
    assert_ok(faro_store_report_all(f.store, &err));
    assert_string_equal(f.master.text, "a 8x1 0 10;b 4x1 20 0;");

    journal_clear(&f.master);
    faro_remove_options tell = {.tell_master = true};
    assert_ok(faro_store_remove(f.store, "silent", &tell, &err));
    assert_ok(faro_store_remove(f.store, "a", &tell, &err));
    assert_ok(faro_store_remove(f.store, "b", nullptr, &err));
    assert_fails(faro_store_remove(f.store, "b", nullptr, &err), FARO_ERR_NOT_FOUND, "no block b");
    assert_string_equal(f.master.text, "a 8x0 0 10;");
    assert_int_equal(count_files(f.directory), 0);
    close_fixture(&f);
}

static void *remove_a(void *store)
{
    assert_ok(faro_store_remove(store, "a", nullptr, &err));
    return nullptr;
}

static void removal_waits_for_readers_without_holding_back_new_ones(void **state)
{
    fixture f;
    open_fixture(&f, state, 0);
    assert_ok(put(&f, "a", 100, "MEMORY_ONLY_SER", &err));
    faro_view view;
    assert_ok(faro_store_get(f.store, "a", nullptr, &view, &err));
    pthread_t remover;
    assert_int_equal(pthread_create(&remover, nullptr, remove_a, f.store), 0);
    usleep(30'000);
    assert_holds(f.store, "a", 100);
    faro_view_release(&view);
    pthread_join(remover, nullptr);
    assert_fails(faro_store_get(f.store, "a", nullptr, &view, &err), FARO_ERR_NOT_FOUND, "a");
    close_fixture(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_have_sparks_names_and_flags),
        temp_dir_test(bad_requests_are_refused),
        temp_dir_test(memory_comes_first_and_is_read_in_place),
        temp_dir_test(eviction_takes_the_least_recently_used),
        temp_dir_test(eviction_is_all_or_nothing_and_spares_locked_blocks_and_the_same_rdd),
        temp_dir_test(a_victim_that_the_disk_refuses_is_not_lost),
        temp_dir_test(values_are_decoded_sized_and_encoded_again),
        temp_dir_test(uploads_take_the_same_path_and_leave_no_temp_file),
        temp_dir_test(a_repeated_put_must_have_the_same_bytes_and_repairs_damage),
        temp_dir_test(the_master_hears_of_a_removal_only_if_both_flags_are_set),
        temp_dir_test(removal_waits_for_readers_without_holding_back_new_ones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
