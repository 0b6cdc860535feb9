/* A persistent store: restarts, damage, lost roots, temp cleaners, the disk limit and kill -9. */
#include "base/file.h"
#include "storage/tree.h"
#include "support/store_fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static faro_path path_in(void **state, const char *below)
{
    faro_path path;
    (void)snprintf(path.text, sizeof path.text, "%s/%s", (const char *)*state, below);
    return path;
}

/* Each letter of `roots` is a folder in the test's directory. */
static faro_status try_open(faro_store **out, void **state, const char *roots, uint64_t limit_bytes,
                            faro_error *err)
{
    faro_path paths[3];
    const char *names[3];
    size_t count = strlen(roots);
    for (size_t i = 0; i < count; i++) {
        paths[i] = path_in(state, (char[]){roots[i], '\0'});
        names[i] = paths[i].text;
    }
    faro_store_options options = {.memory_bytes = 1000,
                                  .persistent_roots = names,
                                  .persistent_root_count = count,
                                  .persistent_limit_bytes = limit_bytes};
    return faro_store_open(out, &options, err);
}

static faro_store *open_store(void **state, const char *roots)
{
    faro_store *store;
    assert_ok(try_open(&store, state, roots, 0, &err));
    return store;
}

/* The one file of any root whose name matches. */
static faro_path file_of(void **state, const char *name)
{
    char pattern[300];
    (void)snprintf(pattern, sizeof pattern, "*/faro-store/*/%s", name);
    glob_t found;
    assert_int_equal(glob(path_in(state, pattern).text, 0, nullptr, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    faro_path path;
    (void)snprintf(path.text, sizeof path.text, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void write_text(faro_path path, const char *text)
{
    faro_file file;
    assert_ok(faro_file_open(&file, path.text, O_WRONLY | O_CREAT | O_TRUNC, &err));
    assert_ok(faro_file_write(&file, 0, text, strlen(text), &err));
    faro_file_close(&file);
}

static void assert_level(faro_store *store, const char *name, const char *level)
{
    faro_block_info info;
    assert_true(faro_store_status(store, name, &info));
    assert_string_equal(faro_level_print(info.level).text, level);
}

static void blocks_and_levels_survive_a_restart_with_other_roots(void **state)
{
    faro_store *store = open_store(state, "ab");
    assert_ok(put_as_bytes(store, "cached", 100, "MEMORY_AND_DISK_2", &err));
    assert_ok(put_as_upload(store, "uploaded", 5000, "DISK_ONLY", &err));
    assert_ok(put_as_bytes(store, "empty", 0, "DISK_ONLY", &err));
    assert_ok(put_as_bytes(store, "fleeting", 100, "MEMORY_ONLY", &err));
    assert_ok(put_as_bytes(store, "raised", 100, "MEMORY_ONLY_SER", &err));
    assert_ok(put_as_bytes(store, "raised", 100, "DISK_ONLY_3", &err));
    assert_ok(put_as_bytes(store, "removed", 100, "DISK_ONLY", &err));
    assert_ok(faro_store_remove(store, "removed", nullptr, &err));
    faro_store_close(store);

    store = open_store(state, "cba");
    assert_int_equal(faro_store_usage(store).blocks, 4);
    assert_int_equal(faro_store_usage(store).disk_bytes, 5200);
    assert_holds(store, "cached", 100);
    assert_holds(store, "uploaded", 5000);
    assert_holds(store, "empty", 0);
    assert_level(store, "cached", "MEMORY_AND_DISK_2");
    assert_level(store, "raised", "MEMORY_AND_DISK_SER_3");
    assert_fails(put_as_bytes(store, "cached", 99, "DISK_ONLY", &err), FARO_ERR_CONFLICT, "cached");
    faro_store_close(store);
}

static void an_upload_is_moved_into_place_not_copied(void **state)
{
    faro_store *store = open_store(state, "abc");
    faro_upload *upload;
    assert_ok(faro_upload_open(&upload, store, &err));
    assert_ok(faro_upload_write(upload, sample("x", 5000), &err));
    struct stat before, after;
    assert_int_equal(stat(file_of(state, "temp_local_*").text, &before), 0);
    faro_put_options options = {.level = level_named("DISK_ONLY")};
    assert_ok(faro_store_put_upload(store, "x", upload, &options, nullptr, &err));
    assert_int_equal(stat(file_of(state, "x").text, &after), 0);
    assert_int_equal(before.st_ino, after.st_ino);
    faro_store_close(store);
}

static void assert_damage_is_found_and_repaired(void **state, faro_path path)
{
    faro_store *store = open_store(state, "a");
    faro_view view;
    assert_fails(faro_store_get(store, "x", nullptr, &view, &err), FARO_ERR_CORRUPT, path.text);
    assert_ok(put_as_bytes(store, "x", 8, "DISK_ONLY", &err));
    assert_holds(store, "x", 8);
    faro_store_close(store);
}

static void any_changed_byte_or_cut_is_detected(void **state)
{
    faro_store *store = open_store(state, "a");
    assert_ok(put_as_bytes(store, "x", 8, "DISK_ONLY", &err));
    faro_store_close(store);
    faro_path path = file_of(state, "x");
    for (unsigned at = 0; at < 8 + 40; at++) {
        flip_byte(path.text, at);
        assert_damage_is_found_and_repaired(state, path);
        assert_int_equal(truncate(path.text, at), 0);
        assert_damage_is_found_and_repaired(state, path);
    }
}

static void a_missing_root_hides_only_its_own_blocks(void **state)
{
    faro_store *store = open_store(state, "a");
    assert_ok(put_as_bytes(store, "on a", 10, "DISK_ONLY", &err));
    faro_store_close(store);
    store = open_store(state, "b");
    assert_ok(put_as_bytes(store, "on b", 10, "DISK_ONLY", &err));
    assert_ok(put_as_bytes(store, "twice", 10, "DISK_ONLY", &err));
    faro_store_close(store);

    assert_int_equal(rename(path_in(state, "b").text, path_in(state, "away").text), 0);
    write_text(path_in(state, "b"), "not a directory");
    assert_fails(try_open(&store, state, "b", 0, &err), FARO_ERR_NO_LOCAL_DIR, "Not a directory");
    store = open_store(state, "ba");
    assert_int_equal(faro_store_usage(store).blocks, 1);
    assert_holds(store, "on a", 10);
    assert_ok(put_as_bytes(store, "twice", 20, "DISK_ONLY", &err));
    faro_store_close(store);

    assert_int_equal(unlink(path_in(state, "b").text), 0);
    assert_int_equal(rename(path_in(state, "away").text, path_in(state, "b").text), 0);
    store = open_store(state, "ba");
    assert_holds(store, "on b", 10);
    assert_holds(store, "twice", 20);
    assert_contains(file_of(state, "twice").text, "/a/faro-store/");
    faro_store_close(store);
}

static void a_root_that_dies_mid_run_is_left_behind(void **state)
{
    faro_store *store = open_store(state, "ab");
    faro_upload *uploads[8];
    for (size_t i = 0; i < 8; i++) {
        assert_ok(faro_upload_open(&uploads[i], store, &err));
        assert_ok(faro_upload_write(uploads[i], sample((char[]){(char)('0' + i), 0}, 99), &err));
    }
    assert_int_equal(faro_tree_remove(path_in(state, "a").text), 0);
    write_text(path_in(state, "a"), "not a directory");
    for (size_t i = 0; i < 8; i++) {
        char name[] = {(char)('0' + i), 0};
        faro_put_options options = {.level = level_named("DISK_ONLY")};
        assert_ok(faro_store_put_upload(store, name, uploads[i], &options, nullptr, &err));
        assert_holds(store, name, 99);
    }
    faro_store_close(store);
    assert_int_equal(count_files(path_in(state, "b").text), 8 + 1);
}

static void directories_that_a_temp_cleaner_took_are_made_again(void **state)
{
    faro_store *store = open_store(state, "a");
    assert_ok(put_as_bytes(store, "lost", 10, "DISK_ONLY", &err));
    faro_upload *upload;
    assert_ok(faro_upload_open(&upload, store, &err));
    assert_ok(faro_upload_write(upload, sample("x", 5000), &err));
    assert_int_equal(faro_tree_remove(path_in(state, "a").text), 0);

    faro_put_options options = {.level = level_named("DISK_ONLY")};
    assert_ok(faro_store_put_upload(store, "x", upload, &options, nullptr, &err));
    faro_view view;
    assert_fails(faro_store_get(store, "lost", nullptr, &view, &err), FARO_ERR_NOT_FOUND, "lost");
    assert_ok(put_as_bytes(store, "lost", 10, "DISK_ONLY", &err));
    faro_store *second;
    assert_fails(try_open(&second, state, "a", 0, &err), FARO_ERR_CONFLICT, "in use");
    faro_store_close(store);

    store = open_store(state, "a");
    assert_holds(store, "x", 5000);
    assert_holds(store, "lost", 10);
    faro_store_close(store);
}

static void another_format_is_refused(void **state)
{
    faro_store_close(open_store(state, "a"));
    write_text(path_in(state, "a/faro-store/FORMAT"), "faro-store 2\n");
    faro_store *store;
    assert_fails(try_open(&store, state, "a", 0, &err), FARO_ERR_INVALID, "\"faro-store 2\"");
}

static void the_disk_limit_holds_across_restarts(void **state)
{
    faro_store *store;
    assert_ok(try_open(&store, state, "a", 1000, &err));
    assert_ok(put_as_bytes(store, "x", 600, "DISK_ONLY", &err));
    faro_store_close(store);
    assert_fails(try_open(&store, state, "a", 500, &err), FARO_ERR_LIMIT,
                 "more than its disk limit");

    assert_ok(try_open(&store, state, "a", 1000, &err));
    assert_fails(put_as_bytes(store, "y", 600, "MEMORY_AND_DISK", &err), FARO_ERR_NO_SPACE,
                 "limit");
    assert_fails(put_as_upload(store, "y", 600, "DISK_ONLY", &err), FARO_ERR_NO_SPACE, "limit");
    assert_int_equal(count_files(*state), 2);
    assert_int_equal(faro_store_usage(store).memory_bytes, 0);
    assert_ok(faro_store_remove(store, "x", nullptr, &err));
    assert_ok(put_as_upload(store, "y", 960, "DISK_ONLY", &err));
    faro_store_close(store);
}

/* Puts blocks for ever, and writes a byte for each that is acknowledged. */
[[noreturn]] static void keep_putting(void **state, unsigned first, int acknowledgements)
{
    faro_store *store = open_store(state, "ab");
    for (unsigned i = first;; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "block %u", i);
        faro_status rc =
            (i % 2 ? put_as_upload : put_as_bytes)(store, name, 30'000, "DISK_ONLY", nullptr);
        if (rc != FARO_OK || write(acknowledgements, "", 1) != 1)
            _exit(1);
    }
}

static void kill_9_loses_no_acknowledged_block_and_leaves_no_stray_file(void **state)
{
    unsigned acknowledged = 0;
    for (unsigned round = 0; round < 8; round++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0)
            keep_putting(state, acknowledged, ends[1]);
        close(ends[1]);
        char byte;
        assert_int_equal(read(ends[0], &byte, 1), 1);
        usleep(round * 300);
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        for (acknowledged++; read(ends[0], &byte, 1) == 1;)
            acknowledged++;
        close(ends[0]);

        faro_store *store = open_store(state, "ab");
        uint64_t blocks = faro_store_usage(store).blocks;
        assert_in_range(blocks, acknowledged, acknowledged + 1);
        assert_int_equal(count_files(*state), blocks + 2);
        for (unsigned i = 0; i < blocks; i++) {
            char name[32];
            (void)snprintf(name, sizeof name, "block %u", i);
            assert_holds(store, name, 30'000);
        }
        faro_store_close(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(blocks_and_levels_survive_a_restart_with_other_roots),
        temp_dir_test(an_upload_is_moved_into_place_not_copied),
        temp_dir_test(any_changed_byte_or_cut_is_detected),
        temp_dir_test(a_missing_root_hides_only_its_own_blocks),
        temp_dir_test(a_root_that_dies_mid_run_is_left_behind),
        temp_dir_test(directories_that_a_temp_cleaner_took_are_made_again),
        temp_dir_test(another_format_is_refused),
        temp_dir_test(the_disk_limit_holds_across_restarts),
        temp_dir_test(kill_9_loses_no_acknowledged_block_and_leaves_no_stray_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
