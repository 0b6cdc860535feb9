/* Temp files on roots that fail, under a temp cleaner, and within a limit. */
#include "storage/temp_file.h"
#include "storage/tree.h"
#include "support/disks.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* From now on the file can be read, but not written. */
static void break_writes(const faro_temp_file *t)
{
    faro_file reading;
    assert_ok(faro_file_open(&reading, t->file.path, O_RDONLY, &err));
    assert_int_equal(dup2(reading.fd, t->file.fd), t->file.fd);
    faro_file_close(&reading);
}

/* A plain file in its place makes every call on the root fail. */
static void kill_root(const char *directory, const char *root)
{
    faro_path path = path_in(directory, root);
    assert_int_equal(faro_tree_remove(path.text), 0);
    put_file(path.text, "");
}

static void a_file_is_carried_from_a_failing_root(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 2, (faro_disk_options){.limit_bytes = 100});
    const char *log = capture_log();
    faro_temp_file t;
    assert_ok(faro_temp_file_create(&t, disk, FARO_TEMP_SHUFFLE, &err));
    assert_ok(faro_temp_file_append(&t, "first ", 6, &err));
    size_t failed = t.root;
    break_writes(&t);
    assert_ok(faro_temp_file_append(&t, "second", 6, &err));
    assert_contains(t.file.path, faro_disk_directory(disk, 1 - failed));
    assert_file_holds(t.file.path, "first second");
    assert_int_equal(count_files(*state), 1);
    assert_int_equal(faro_disk_used_bytes(disk), 12);
    assert_contains(log, "WARN Setting aside local directory ");

    for (int i = 0; i < 40; i++) {
        faro_temp_file other;
        assert_ok(faro_temp_file_create(&other, disk, FARO_TEMP_LOCAL, &err));
        assert_int_not_equal(other.root, failed);
        faro_temp_file_close(&other);
    }

    /* With no sound root left, one that was set aside is tried at once. */
    break_writes(&t);
    assert_ok(faro_temp_file_append(&t, " third", 6, &err));
    assert_int_equal(t.root, failed);
    assert_file_holds(t.file.path, "first second third");
    faro_temp_file_close(&t);
    assert_int_equal(faro_disk_used_bytes(disk), 0);
    faro_disk_close(disk);
}

static size_t files_made_on_root(faro_disk *disk, size_t root)
{
    size_t count = 0;
    for (int i = 0; i < 64; i++) {
        faro_temp_file t;
        assert_ok(faro_temp_file_create(&t, disk, FARO_TEMP_LOCAL, &err));
        count += t.root == root;
        faro_temp_file_close(&t);
    }
    return count;
}

static void a_root_is_tried_again_later(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 2, (faro_disk_options){.retry_after_ms = 20});
    kill_root(*state, "0");
    assert_int_equal(files_made_on_root(disk, 0), 0);
    assert_int_equal(unlink(path_in(*state, "0").text), 0);
    usleep(25'000);
    assert_true(files_made_on_root(disk, 0) > 0);

    kill_root(*state, "0");
    kill_root(*state, "1");
    faro_temp_file t;
    assert_fails(faro_temp_file_create(&t, disk, FARO_TEMP_LOCAL, &err), FARO_ERR_IO,
                 "all 2 local directories failed");
    assert_null(t.file.path);
    faro_disk_close(disk);
}

/* The name "a" belongs on the second of two roots. */
static void only_a_scratch_block_leaves_its_root(void **state)
{
    faro_disk *fixed = open_disk_with_roots(*state, 2, (faro_disk_options){});
    faro_disk *scratch = open_disk_with_roots(
        *state, 2, (faro_disk_options){FARO_DISK_SCRATCH, .retry_after_ms = 1});
    kill_root(*state, "1");
    assert_fails(put_block(fixed, "a", "text", &err), FARO_ERR_IO, faro_disk_directory(fixed, 1));

    assert_ok(faro_disk_remove(scratch, "a", &err));
    assert_ok(put_block(scratch, "a", "old", &err));
    faro_path path;
    assert_ok(faro_disk_path(scratch, "a", &path, &err));
    assert_contains(path.text, faro_disk_directory(scratch, 0));
    assert_file_holds(path.text, "old");

    assert_int_equal(unlink(path_in(*state, "1").text), 0);
    usleep(2000);
    assert_ok(put_block(scratch, "a", "new", &err));
    assert_false(path_exists(path.text));
    assert_ok(faro_disk_find(scratch, "a", &path, &err));
    assert_contains(path.text, faro_disk_directory(scratch, 1));
    assert_file_holds(path.text, "new");
    faro_disk_close(scratch);
    faro_disk_close(fixed);
}

static void a_temp_cleaner_does_no_harm(void **state)
{
    for (faro_disk_mode mode = FARO_DISK_CREATE; mode <= FARO_DISK_ATTACH; mode++) {
        faro_disk *disk =
            open_disk_with_roots(*state, 1, (faro_disk_options){mode, .limit_bytes = 100});
        faro_temp_file t;
        assert_ok(faro_temp_file_create(&t, disk, FARO_TEMP_LOCAL, &err));
        assert_ok(faro_temp_file_append(&t, "survives", 8, &err));
        assert_int_equal(faro_tree_remove(path_in(*state, "0").text), 0);
        assert_ok(faro_temp_file_publish(&t, "a", &err));
        faro_path path;
        assert_ok(faro_disk_find(disk, "a", &path, &err));
        assert_file_holds(path.text, "survives");
        assert_int_equal(faro_disk_used_bytes(disk), 8);

        assert_int_equal(faro_tree_remove(path_in(*state, "0").text), 0);
        assert_ok(faro_temp_file_create_at(&t, disk, path.text, &err));
        faro_temp_file_close(&t);
        faro_disk_close(disk);
        assert_int_equal(count_files(*state), 0);
    }
}

static void the_limit_follows_replacing_and_removing(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 1, (faro_disk_options){.limit_bytes = 10});
    assert_ok(put_block(disk, "a", "1234567", &err));
    assert_fails(put_block(disk, "b", "1234", &err), FARO_ERR_NO_SPACE, "disk limit of 10 bytes");
    assert_ok(put_block(disk, "a", "123", &err));
    assert_ok(put_block(disk, "b", "1234567", &err));
    assert_int_equal(faro_disk_used_bytes(disk), 10);
    assert_ok(faro_disk_remove(disk, "b", &err));
    assert_ok(faro_disk_remove(disk, "b", &err));
    assert_int_equal(faro_disk_used_bytes(disk), 3);
    assert_int_equal(count_files(*state), 1);
    faro_disk_close(disk);
}

static void *append_until_refused(void *file)
{
    while (faro_temp_file_append(file, "1234567", 7, nullptr) == FARO_OK)
        continue;
    return nullptr;
}

static void threads_together_keep_to_the_limit(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 2, (faro_disk_options){.limit_bytes = 70'003});
    faro_temp_file files[4];
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        assert_ok(faro_temp_file_create(&files[i], disk, FARO_TEMP_SHUFFLE, &err));
        assert_int_equal(pthread_create(&threads[i], nullptr, append_until_refused, &files[i]), 0);
    }
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], nullptr);
    uint64_t total = 0;
    for (size_t i = 0; i < 4; i++) {
        uint64_t size = 0;
        assert_ok(faro_file_size(&files[i].file, &size, &err));
        total += size;
        faro_temp_file_close(&files[i]);
    }
    assert_int_equal(total, 70'000);
    assert_int_equal(faro_disk_used_bytes(disk), 0);
    faro_disk_close(disk);
}

static void a_file_that_stays_is_logged(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 1, (faro_disk_options){});
    faro_temp_file t;
    assert_ok(faro_temp_file_create(&t, disk, FARO_TEMP_SHUFFLE, &err));
    kill_root(*state, "0");
    const char *log = capture_log();
    faro_temp_file_close(&t);
    assert_contains(log, "WARN Failed to delete temporary shuffle file at ");
    faro_disk_close(disk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(a_file_is_carried_from_a_failing_root),
        temp_dir_test(a_root_is_tried_again_later),
        temp_dir_test(only_a_scratch_block_leaves_its_root),
        temp_dir_test(a_temp_cleaner_does_no_harm),
        temp_dir_test(the_limit_follows_replacing_and_removing),
        temp_dir_test(threads_together_keep_to_the_limit),
        temp_dir_test(a_file_that_stays_is_logged),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
