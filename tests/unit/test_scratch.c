/* What is left of a scratch disk when its process ends, in each way that it can. */
#include "base/bytes.h"
#include "storage/tree.h"
#include "support/disks.h"

#include <faro/shutdown.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static faro_disk *open_scratch(const char *directory, bool hook)
{
    return open_disk_with_roots(directory, 1,
                                (faro_disk_options){FARO_DISK_SCRATCH, .shutdown_hook = hook});
}

static int wait_for(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void leave_a_killed_run(const char *directory)
{
    pid_t child = fork();
    if (child == 0) {
        if (put_block(open_scratch(directory, true), "a", "left", nullptr) == FARO_OK)
            raise(SIGKILL);
        _exit(1);
    }
    assert_true(WIFSIGNALED(wait_for(child)));
}

static void nothing_is_made_until_it_is_needed(void **state)
{
    faro_path root = path_in(*state, "0");
    faro_disk *disk = open_scratch(*state, false);
    assert_int_equal(count_entries(root.text), 0);
    assert_ok(put_block(disk, "a", "text", &err));
    struct stat status;
    assert_int_equal(stat(faro_disk_directory(disk, 0), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    faro_disk_close(disk);
    assert_int_equal(count_entries(root.text), 0);
}

static void the_next_run_sweeps_only_the_dead(void **state)
{
    faro_disk *live = open_scratch(*state, false);
    faro_disk *sparks = open_disk_with_roots(*state, 1, (faro_disk_options){});
    assert_ok(put_block(live, "a", "live", &err));
    assert_ok(put_block(sparks, "a", "unlocked", &err));
    size_t before = count_files(*state);
    leave_a_killed_run(*state);
    assert_true(count_files(*state) > before);
    faro_disk_close(open_scratch(*state, false));
    assert_int_equal(count_files(*state), before);
    faro_disk_close(live);
    faro_disk_close(sparks);
    assert_int_equal(count_entries(path_in(*state, "0").text), 0);
}

static void a_register_that_is_taken_is_not_used(void **state)
{
    char name[32];
    snprintf(name, sizeof name, "0/.faro-%u", geteuid());
    faro_path elsewhere = path_in(*state, "elsewhere");
    assert_int_equal(faro_tree_make(elsewhere.text), 0);
    assert_int_equal(faro_tree_make(path_in(*state, "0").text), 0);
    assert_int_equal(symlink(elsewhere.text, path_in(*state, name).text), 0);
    leave_a_killed_run(*state);
    assert_int_equal(count_entries(elsewhere.text), 0);
    assert_int_equal(count_entries(path_in(*state, "0").text), 2);
    faro_disk_close(open_scratch(*state, false));
    assert_int_equal(count_entries(path_in(*state, "0").text), 1);
}

static bool run_many_times(const char *directory)
{
    bool sound = true;
    for (int i = 0; sound && i < 150; i++) {
        faro_disk *disk = open_scratch(directory, false);
        faro_path path;
        sound = put_block(disk, "a", "text", nullptr) == FARO_OK &&
                faro_disk_find(disk, "a", &path, nullptr) == FARO_OK && sched_yield() == 0 &&
                path_exists(path.text);
        faro_disk_close(disk);
    }
    return sound;
}

static void runs_that_start_together_leave_each_other_alone(void **state)
{
    pid_t children[4];
    for (size_t i = 0; i < FARO_COUNT_OF(children); i++) {
        children[i] = fork();
        if (children[i] == 0)
            _exit(run_many_times(*state) ? 0 : 1);
    }
    for (size_t i = 0; i < FARO_COUNT_OF(children); i++)
        assert_int_equal(wait_for(children[i]), 0);
    assert_int_equal(count_entries(path_in(*state, "0").text), 0);
}

static void *make_files(void *disk)
{
    for (unsigned i = 0;; i++) {
        char name[32];
        snprintf(name, sizeof name, "test_%u", i % 100);
        if (put_block(disk, name, "text", nullptr) == FARO_ERR_CANCELLED)
            return nullptr;
    }
}

/* Ends by `signal_number`, or by exit if that is 0, while three threads are making files. */
[[noreturn]] static void end_while_busy(const char *directory, int signal_number, unsigned delay_us)
{
    if (signal_number)
        signal(signal_number, SIG_DFL);
    faro_disk *disk = open_scratch(directory, true);
    static faro_shutdown_hook *hook;
    faro_path output = path_in(directory, "0/output");
    assert_ok(faro_shutdown_hook_add(&hook, output.text, &err));
    put_file(output.text, "half");
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, nullptr, make_files, disk), 0);
        pthread_detach(thread);
    }
    usleep(delay_us);
    if (!signal_number)
        exit(0);
    kill(getpid(), signal_number);
    for (;;)
        pause();
}

static void the_hook_leaves_nothing_while_threads_make_files(void **state)
{
    const int endings[] = {0, SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (unsigned round = 0; round < 25; round++) {
        int ending = endings[round % FARO_COUNT_OF(endings)];
        fflush(nullptr);
        pid_t child = fork();
        if (child == 0)
            end_while_busy(*state, ending, round * 300);
        assert_int_equal(wait_for(child), ending);
        assert_int_equal(count_entries(path_in(*state, "0").text), 0);
    }
}

/* With no descriptor to spare, a directory cannot even be listed. */
static void the_hook_works_with_every_descriptor_taken(void **state)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        assert_ok(put_block(open_scratch(*state, true), "a", "text", &err));
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
        while (dup(STDERR_FILENO) >= 0)
            continue;
        raise(SIGTERM);
        _exit(1);
    }
    assert_int_equal(wait_for(child), SIGTERM);
    assert_int_equal(count_entries(path_in(*state, "0").text), 0);
}

static void an_ignored_signal_and_a_childs_end_delete_nothing(void **state)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGHUP, SIG_IGN);
        signal(SIGTERM, SIG_DFL);
        assert_ok(put_block(open_scratch(*state, true), "a", "text", &err));
        raise(SIGHUP);
        pid_t grandchild = fork();
        if (grandchild == 0)
            raise(SIGTERM);
        _exit(wait_for(grandchild) == SIGTERM ? 0 : 1);
    }
    assert_int_equal(wait_for(child), 0);
    assert_int_equal(count_entries(path_in(*state, "0").text), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(nothing_is_made_until_it_is_needed),
        temp_dir_test(the_next_run_sweeps_only_the_dead),
        temp_dir_test(a_register_that_is_taken_is_not_used),
        temp_dir_test(runs_that_start_together_leave_each_other_alone),
        temp_dir_test(the_hook_leaves_nothing_while_threads_make_files),
        temp_dir_test(the_hook_works_with_every_descriptor_taken),
        temp_dir_test(an_ignored_signal_and_a_childs_end_delete_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
