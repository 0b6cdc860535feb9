/* Processes that die in the middle of a commit, or race each other to one. */
#include "faults/fault.h"
#include "support/records.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Attempts have equal sizes and no frames, so only the commit itself keeps them from mixing. */
static record_set attempt_records(uint8_t attempt)
{
    record_set set = records_generate((record_shape){20, 1, .value_bytes = 0, .large_bytes = 8}, 7);
    for (size_t i = 0; i < set.count; i++)
        if (set.values[i].size)
            *(uint8_t *)set.values[i].data = attempt;
    return set;
}

static faro_writer_options writing(void)
{
    faro_writer_options options = faro_writer_defaults();
    options.partitions = 1;
    options.format = FARO_FORMAT_NONE;
    return options;
}

/* Exits with 0 if this attempt won, and with 1 if an earlier one stood. */
[[noreturn]] static void attempt_in_child(faro_disk *parents, uint8_t attempt, fault f, int gate)
{
    const char *directory = faro_disk_directory(parents, 0);
    const faro_writer_options options = writing();
    record_set input = attempt_records(attempt);
    faro_batch batch = records_batch(&input, 0, input.count);
    faro_disk *disk;
    faro_writer *writer;
    if (faro_disk_open(&disk, &(faro_disk_options){FARO_DISK_ATTACH, &directory, .root_count = 1},
                       nullptr) != FARO_OK ||
        faro_writer_open(&writer, disk, &options, nullptr) != FARO_OK ||
        faro_writer_add(writer, &batch, nullptr) != FARO_OK ||
        (gate >= 0 && read(gate, &attempt, 1) < 0))
        _exit(2);
    fault_arm(f);
    if (faro_writer_commit(writer, nullptr) != FARO_OK)
        _exit(2);
    _exit(faro_writer_stop(writer, true)->earlier_attempt_stands);
}

static int wait_for(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_attempt(faro_disk *disk, uint8_t attempt, fault f)
{
    pid_t child = fork();
    if (child == 0)
        attempt_in_child(disk, attempt, f, -1);
    return wait_for(child);
}

/* FARO_OK means that readers see exactly this attempt. */
static faro_status read_attempt(faro_disk *disk, uint8_t attempt)
{
    const faro_writer_options written = writing();
    faro_map_output map;
    faro_reader_options options = reader_options_for(&written, &map);
    record_set expected = attempt_records(attempt);
    faro_status rc = read_and_compare(disk, &options, &expected, nullptr);
    records_free(&expected);
    return rc;
}

static void a_kill_at_any_step_leaves_one_whole_attempt_or_none(void **state)
{
    unsigned whole = 0, none = 0;
    for (int over_debris = 0; over_debris <= 1; over_debris++) {
        for (int outcome = -SIGKILL, step = 1; outcome == -SIGKILL; step++) {
            faro_disk *disk = open_test_disk(*state);
            if (over_debris) { /* An index without its data, as Spark's order of renames can leave.
                                */
                assert_int_equal(run_attempt(disk, 1, (fault){}), 0);
                assert_ok(faro_disk_remove(disk, "shuffle_0_0_0.data", &err));
            }
            outcome = run_attempt(disk, 2, (fault){FAULT_KILL, .step = (unsigned)step});
            assert_true(outcome == -SIGKILL || outcome == 0);
            faro_status seen = read_attempt(disk, 2);
            assert_true(seen == FARO_OK || seen == FARO_ERR_NOT_FOUND);
            *(seen == FARO_OK ? &whole : &none) += 1;

            /* The next attempt is not held up by the dead one's lock, and defers only to a whole
             * one. */
            assert_int_equal(run_attempt(disk, 3, (fault){}), seen == FARO_OK);
            assert_int_equal(read_attempt(disk, seen == FARO_OK ? 2 : 3), FARO_OK);
            faro_disk_close(disk);
        }
    }
    assert_true(whole >= 2 && none > 20);
}

static void of_racing_processes_exactly_one_wins(void **state)
{
    constexpr uint8_t RACERS = 4;
    for (int round = 0; round < 25; round++) {
        faro_disk *disk = open_test_disk(*state);
        int gate[2];
        assert_int_equal(pipe(gate), 0);
        pid_t children[RACERS];
        for (uint8_t i = 0; i < RACERS; i++) {
            children[i] = fork();
            if (children[i] == 0) {
                close(gate[1]);
                attempt_in_child(disk, i, (fault){}, gate[0]);
            }
        }
        close(gate[0]);
        close(gate[1]);

        int winners = 0;
        uint8_t winner = 0;
        for (uint8_t i = 0; i < RACERS; i++) {
            int outcome = wait_for(children[i]);
            assert_in_range(outcome, 0, 1);
            winners += outcome == 0;
            winner = outcome == 0 ? i : winner;
        }
        assert_int_equal(winners, 1);
        assert_int_equal(read_attempt(disk, winner), FARO_OK);
        assert_int_equal(count_files(*state), 3);
        faro_disk_close(disk);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(a_kill_at_any_step_leaves_one_whole_attempt_or_none),
        temp_dir_test(of_racing_processes_exactly_one_wins),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
