/* Roots, names, blocks and the commit lock. */
#include "base/bytes.h"
#include "storage/disk_lock.h"
#include "storage/temp_file.h"
#include "storage/tree.h"
#include "support/disks.h"
#include "support/records.h"

#include <faro/block.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void names_go_where_spark_puts_them(void **state)
{
    static const struct {
        const char *name;
        size_t roots;
        uint32_t subdirectories;
        size_t root;
        const char *rest;
    } cases[] = {
        /* The names hash to 97, 97 * 31 + 98, 0xd83d * 31 + 0xde00 and INT32_MIN. */
        {"a", 1, 0, 0, "21/a"},
        {"a", 3, 0, 1, "20/a"},
        {"ab", 2, 1000, 1, "228/ab"},
        {"😀", 1, 0, 0, "23/😀"},
        {"polygenelubricants", 3, 0, 0, "00/polygenelubricants"},
    };
    for (size_t i = 0; i < FARO_COUNT_OF(cases); i++) {
        faro_disk *disk = open_disk_with_roots(
            *state, cases[i].roots, (faro_disk_options){.subdirectories = cases[i].subdirectories});
        const char *directory = faro_disk_directory(disk, cases[i].root);
        faro_path path;
        assert_ok(faro_disk_find(disk, cases[i].name, &path, &err));
        assert_string_equal(path.text, path_in(directory, cases[i].rest).text);
        assert_int_equal(count_entries(directory), 0);
        assert_ok(faro_disk_path(disk, cases[i].name, &path, &err));
        put_file(path.text, "its directory is there");
        faro_disk_close(disk);
    }
    assert_int_equal(count_files(*state), 0);
}

static void a_name_cannot_leave_its_directory(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 1, (faro_disk_options){});
    char too_long[257] = {};
    memset(too_long, 'x', 256);
    const char *const names[] = {"", ".", "..", "../x", "/etc/passwd", too_long};
    faro_path path;
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++)
        assert_fails(faro_disk_path(disk, names[i], &path, &err), FARO_ERR_INVALID, "file name");
    assert_ok(put_block(disk, too_long + 1, "the longest name", &err));
    faro_disk_close(disk);
}

static void a_bad_root_is_logged_and_skipped(void **state)
{
    put_file(path_in(*state, "0").text, "not a directory");
    const char *log = capture_log();
    faro_disk *disk = open_disk_with_roots(*state, 2, (faro_disk_options){.keep_files = true});
    assert_int_equal(faro_disk_directory_count(disk), 1);
    assert_contains(faro_disk_directory(disk, 0), "/1/blockmgr-");
    assert_contains(log, "ERROR Failed to create local dir in ");
    assert_contains(log, "/0. Ignoring this directory.\nINFO Created local directory at ");
    faro_disk_close(disk);
    assert_int_equal(count_entries(path_in(*state, "1").text), 1);

    faro_path bad = path_in(*state, "0/below");
    for (faro_disk_mode mode = FARO_DISK_CREATE; mode <= FARO_DISK_SCRATCH; mode++) {
        faro_disk_options options = {mode, .roots = (const char *[]){bad.text}, .root_count = 1};
        assert_fails(faro_disk_open(&disk, &options, &err), FARO_ERR_NO_LOCAL_DIR,
                     "0/below: Not a directory");
    }
    assert_contains(log, "ERROR Failed to create any local dir.\n");
}

static void assert_environment_gives(size_t count, const char *part_of_first)
{
    faro_disk *disk;
    assert_ok(faro_disk_open(&disk, &(faro_disk_options){}, &err));
    assert_int_equal(faro_disk_directory_count(disk), count);
    assert_contains(faro_disk_directory(disk, 0), part_of_first);
    faro_disk_close(disk);
}

static void roots_come_from_the_environment(void **state)
{
    assert_int_equal(chdir(*state), 0);
    clearenv();
    setenv("TMPDIR", "tmp,dir", 1);
    assert_environment_gives(1, "/tmp,dir/blockmgr-");
    setenv("SPARK_LOCAL_DIRS", "a:b,c,,", 1);
    assert_environment_gives(2, "/a:b/blockmgr-");
    setenv("SPARK_EXECUTOR_DIRS", "d,e:f:g/h", 1);
    assert_environment_gives(3, "/d,e/blockmgr-");

    faro_disk *disk;
    setenv("CONTAINER_ID", "container_1", 1);
    assert_fails(faro_disk_open(&disk, &(faro_disk_options){}, &err), FARO_ERR_NO_LOCAL_DIR,
                 "Yarn Local dirs can't be empty");
    setenv("LOCAL_DIRS", "yarn1,yarn2,yarn3,yarn4", 1);
    assert_environment_gives(4, "/yarn");
    clearenv();
    assert_int_equal(chdir("/"), 0);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static void a_shuffle_service_gets_its_permissions(void **state)
{
    mode_t old = umask(027);
    for (int shared = 0; shared < 2; shared++) {
        faro_disk *disk =
            open_disk_with_roots(*state, 1, (faro_disk_options){.shared_with_service = shared});
        assert_ok(put_block(disk, "a", "text", &err));
        const char *directory = faro_disk_directory(disk, 0);
        assert_int_equal(mode_of(path_in(directory, "21").text), shared ? 0770 : 0750);
        assert_int_equal(mode_of(path_in(directory, "21/a").text), shared ? 0644 : 0640);
        faro_disk_close(disk);
    }
    umask(old);
}

static faro_status add_size(void *total, const faro_disk_file *file, faro_error *)
{
    *(uint64_t *)total += 1000 + file->size_bytes;
    return FARO_OK;
}

static void files_and_blocks_are_listed(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 3, (faro_disk_options){});
    assert_ok(put_block(disk, "rdd_1_2", "1", &err));
    assert_ok(put_block(disk, "broadcast_3", "22", &err));
    assert_ok(put_block(disk, "notes.txt", "4444", &err));
    faro_block_id id;
    faro_path path;
    assert_ok(faro_disk_create_temp_block(disk, FARO_BLOCK_TEMP_LOCAL, &id, &path, &err));
    assert_int_equal(id.kind, FARO_BLOCK_TEMP_LOCAL);
    put_file(path.text, "88888888");

    uint64_t files = 0;
    uint64_t blocks = 0;
    assert_ok(faro_disk_list_files(disk, add_size, &files, &err));
    assert_ok(faro_disk_list_blocks(disk, add_size, &blocks, &err));
    assert_int_equal(files, 4015);
    assert_int_equal(blocks, 3011);
    faro_segment segment;
    assert_ok(faro_disk_segment(disk, &id, &segment, &err));
    assert_string_equal(segment.path.text, path.text);
    assert_int_equal(segment.size_bytes, 8);
    faro_disk_close(disk);
}

static faro_status segment_of(faro_disk *disk, const char *name, faro_segment *out, faro_error *err)
{
    faro_block_id id;
    FARO_TRY(faro_block_id_parse(&id, name, err));
    return faro_disk_segment(disk, &id, out, err);
}

static void a_shuffle_block_is_a_segment(void **state)
{
    faro_disk *disk = open_disk_with_roots(*state, 2, (faro_disk_options){});
    faro_writer_options options = faro_writer_defaults();
    options.partitions = 4;
    options.format = FARO_FORMAT_NONE;
    const faro_bytes values[] = {{(const uint8_t *)"ab", 2}, {(const uint8_t *)"cde", 3}};
    faro_batch batch = {2, (const uint32_t[]){0, 2}, nullptr, values};
    assert_ok(write_map_output(disk, &options, batch, nullptr, &err));

    faro_segment s;
    assert_ok(segment_of(disk, "shuffle_0_0_2", &s, &err));
    assert_true(s.offset == 6 && s.size_bytes == 7);
    assert_ok(segment_of(disk, "shuffle_0_0_1", &s, &err));
    assert_int_equal(s.size_bytes, 0);
    assert_ok(segment_of(disk, "shuffle_0_0_0_4", &s, &err));
    assert_true(s.offset == 0 && s.size_bytes == 13);
    assert_int_equal(truncate(s.path.text, 12), 0);
    assert_fails(segment_of(disk, "shuffle_0_0_2", &s, &err), FARO_ERR_CORRUPT, "has 12");
    assert_fails(segment_of(disk, "shuffle_0_0_4", &s, &err), FARO_ERR_NOT_FOUND, "4 partitions");
    assert_fails(segment_of(disk, "shuffle_0_1_0", &s, &err), FARO_ERR_NOT_FOUND, ".index");
    assert_fails(segment_of(disk, "shuffle_0_0_3_2", &s, &err), FARO_ERR_INVALID, "not a range");
    faro_disk_close(disk);
}

constexpr int LOCK_ROUNDS = 200;

typedef struct contest {
    faro_disk *disk;
    volatile int *counter;
} contest;

static void *count_under_lock(void *argument)
{
    const contest *c = argument;
    for (int i = 0; i < LOCK_ROUNDS; i++) {
        faro_disk_lock lock;
        if (faro_disk_lock_acquire(&lock, c->disk, "shuffle_0_0_0.index", nullptr) != FARO_OK)
            break;
        int seen = *c->counter;
        usleep(10);
        *c->counter = seen + 1;
        faro_disk_lock_release(&lock);
    }
    return nullptr;
}

static void count_on_two_threads(contest *c)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, count_under_lock, c), 0);
    count_under_lock(c);
    pthread_join(thread, nullptr);
}

static void the_lock_holds_across_threads_and_processes(void **state)
{
    int *counter =
        mmap(nullptr, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    contest c = {open_disk_with_roots(*state, 2, (faro_disk_options){.mode = FARO_DISK_ATTACH}),
                 counter};
    count_on_two_threads(&c);
    faro_disk_close(c.disk);
    if (child == 0)
        _exit(0);
    assert_int_equal(waitpid(child, nullptr, 0), child);
    assert_int_equal(*counter, 4 * LOCK_ROUNDS);
    assert_int_equal(count_files(*state), 0);

    c.disk = open_disk_with_roots(*state, 2, (faro_disk_options){.mode = FARO_DISK_SCRATCH});
    count_on_two_threads(&c);
    faro_disk_close(c.disk);
    assert_int_equal(*counter, 6 * LOCK_ROUNDS);
    munmap(counter, sizeof *counter);
}

static void deleting_follows_no_link(void **state)
{
    faro_path outside = path_in(*state, "outside");
    assert_int_equal(faro_tree_make(outside.text), 0);
    put_file(path_in(outside.text, "precious").text, "kept");
    faro_disk *disk = open_disk_with_roots(*state, 1, (faro_disk_options){});
    assert_int_equal(symlink(outside.text, path_in(faro_disk_directory(disk, 0), "00").text), 0);
    uint64_t files = 0;
    assert_ok(faro_disk_list_files(disk, add_size, &files, &err));
    assert_int_equal(files, 0);
    faro_disk_close(disk);
    assert_int_equal(count_entries(path_in(*state, "0").text), 0);
    assert_file_holds(path_in(outside.text, "precious").text, "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(names_go_where_spark_puts_them),
        temp_dir_test(a_name_cannot_leave_its_directory),
        temp_dir_test(a_bad_root_is_logged_and_skipped),
        temp_dir_test(a_shuffle_service_gets_its_permissions),
        temp_dir_test(files_and_blocks_are_listed),
        temp_dir_test(a_shuffle_block_is_a_segment),
        temp_dir_test(the_lock_holds_across_threads_and_processes),
        temp_dir_test(deleting_follows_no_link),
        temp_dir_test(roots_come_from_the_environment),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
