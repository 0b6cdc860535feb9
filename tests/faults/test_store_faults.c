/* Sweeps through the block store: what it acknowledged stays, and what failed leaves nothing. */
#include "base/bytes.h"
#include "base/status.h"
#include "faults/sweep.h"
#include "storage/tree.h"
#include "support/disks.h"
#include "support/records.h"
#include "support/store_fixture.h"

#include <string.h>

constexpr size_t BLOCK_BYTES = 1000;

typedef struct planned_put {
    const char *name;
    const char *level;
    bool as_upload;
} planned_put;

/* Memory holds two blocks, so later ones evict earlier ones to disk. The last is a repeat. */
static const planned_put plan[] = {
    {"broadcast_1", "MEMORY_AND_DISK_SER", false}, {"broadcast_2", "MEMORY_AND_DISK_SER_2", true},
    {"broadcast_3", "DISK_ONLY_2", false},         {"broadcast_4", "DISK_ONLY", true},
    {"broadcast_5", "MEMORY_AND_DISK", true},      {"broadcast_1", "MEMORY_AND_DISK_SER", true},
};
constexpr size_t PUTS = FARO_COUNT_OF(plan);
constexpr size_t BLOCKS = PUTS - 1;
constexpr size_t REMOVED = 3;

typedef struct job {
    const char *directory;
    bool persistent;
    faro_disk *disk;
    faro_store *store;
    size_t puts_done;
    bool remove_began;
} job;

static size_t list_one_peer(void *, faro_peer *out, size_t capacity)
{
    if (capacity > 0)
        *out = (faro_peer){"peer"};
    return 1;
}

static faro_status accept_replica(void *, const faro_peer *, const faro_replica *,
                                  uint64_t *store_id, faro_error *)
{
    *store_id = 1;
    return FARO_OK;
}

static faro_status open_store(job *j, faro_error *err)
{
    const faro_store_options options = {
        .memory_bytes = 2 * BLOCK_BYTES,
        .disk = j->disk,
        .persistent_roots = j->persistent ? &j->directory : nullptr,
        .persistent_root_count = j->persistent,
        .peers = {.list = list_one_peer, .upload = accept_replica},
    };
    j->store = nullptr;
    return faro_store_open(&j->store, &options, err);
}

static void prepare_empty(void *context)
{
    job *j = context;
    j->disk = j->persistent ? nullptr : open_test_disk(j->directory);
    j->puts_done = 0;
    j->remove_began = false;
    assert_ok(open_store(j, &err));
}

static faro_status put_the_rest(job *j, faro_error *err)
{
    for (; j->puts_done < PUTS; j->puts_done++) {
        const planned_put *p = &plan[j->puts_done];
        FARO_TRY((p->as_upload ? put_as_upload : put_as_bytes)(j->store, p->name, BLOCK_BYTES,
                                                               p->level, err));
    }
    return FARO_OK;
}

static faro_status count_block(void *count, const char *, const faro_block_info *, faro_error *)
{
    ++*(size_t *)count;
    return FARO_OK;
}

static faro_status put_get_list_and_remove(void *context, faro_error *err)
{
    job *j = context;
    FARO_TRY(put_the_rest(j, err));
    for (size_t i = 0; i < BLOCKS; i++) {
        faro_view view;
        FARO_TRY(faro_store_get(j->store, plan[i].name, nullptr, &view, err));
        assert_int_equal(faro_bytes_compare(view.bytes, sample(plan[i].name, BLOCK_BYTES)), 0);
        faro_view_release(&view);
    }
    size_t count = 0;
    FARO_TRY(faro_store_list(j->store, count_block, &count, err));
    assert_int_equal(count, BLOCKS);
    j->remove_began = true;
    return faro_store_remove(j->store, plan[REMOVED].name, nullptr, err);
}

static void assert_state(const job *j, faro_status outcome)
{
    for (size_t i = 0; i < BLOCKS; i++) {
        bool exists = faro_store_status(j->store, plan[i].name, &(faro_block_info){});
        if (i == REMOVED && j->remove_began)
            assert_true(!exists || outcome != FARO_OK || fault_hit_a_delete());
        else if (!fault_hit_a_delete() || i < j->puts_done)
            assert_int_equal(exists, i < j->puts_done);
        if (exists &&
            !(i == REMOVED && j->remove_began)) /* Which may be half done, to be repeated. */
            assert_holds(j->store, plan[i].name, BLOCK_BYTES);
    }
}

static void empty_and_close(job *j)
{
    for (size_t i = 0; i < BLOCKS; i++)
        if (faro_store_status(j->store, plan[i].name, &(faro_block_info){}))
            assert_ok(faro_store_remove(j->store, plan[i].name, nullptr, &err));
    assert_int_equal(
        faro_store_usage(j->store).memory_bytes + faro_store_usage(j->store).disk_bytes, 0);
    faro_store_close(j->store);
    if (!fault_hit_a_delete())
        assert_int_equal(count_files(j->directory),
                         j->persistent); /* Which has its format's file. */
    faro_disk_close(j->disk);
}

static void inspect_store(void *context, faro_status outcome)
{
    job *j = context;
    assert_state(j, outcome);
    if (j->persistent) {
        faro_store_close(j->store);
        assert_ok(open_store(j, &err));
        assert_state(j, outcome);
    }
    assert_ok(put_the_rest(j, &err));
    empty_and_close(j);
}

static void every_operation(void **state)
{
    for (int persistent = 0; persistent <= 1; persistent++) {
        job j = {.directory = *state, .persistent = persistent};
        sweep_faults(&(sweep){&j, prepare_empty, put_get_list_and_remove, inspect_store});
    }
}

static faro_status reopen(void *context, faro_error *err)
{
    return open_store(context, err);
}

/* An open that met a fault may have seen less, but must not have harmed anything. */
static void inspect_reopened(void *context, faro_status)
{
    job *j = context;
    faro_store_close(j->store);
    assert_ok(open_store(j, &err));
    assert_state(j, FARO_OK);
    faro_store_close(j->store);
}

static void finding_blocks_again(void **state)
{
    job j = {.directory = *state, .persistent = true};
    prepare_empty(&j);
    assert_ok(put_the_rest(&j, &err));
    faro_store_close(j.store);
    sweep_faults(&(sweep){&j, nullptr, reopen, inspect_reopened});
}

typedef struct two_roots {
    faro_path roots[2];
    faro_store *store;
} two_roots;

static faro_status open_roots(two_roots *t, size_t first, size_t count, faro_error *err)
{
    const char *roots[] = {t->roots[0].text, t->roots[1].text};
    const faro_store_options options = {.persistent_roots = roots + first,
                                        .persistent_root_count = count};
    return faro_store_open(&t->store, &options, err);
}

/* Each root gets the name while the other is away, the second with a longer block. */
static void put_on_each_root(void *context)
{
    two_roots *t = context;
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(faro_tree_remove(t->roots[i].text), 0);
        assert_ok(open_roots(t, i, 1, &err));
        assert_ok(put_as_bytes(t->store, "block", BLOCK_BYTES + i, "DISK_ONLY", &err));
        faro_store_close(t->store);
    }
}

static faro_status open_both_roots(void *context, faro_error *err)
{
    return open_roots(context, 0, 2, err);
}

static void inspect_later_file(void *context, faro_status)
{
    two_roots *t = context;
    faro_store_close(t->store);
    assert_ok(open_both_roots(t, &err));
    assert_holds(t->store, "block", BLOCK_BYTES + 1);
    faro_store_close(t->store);
}

static void the_later_of_two_files_is_never_deleted(void **state)
{
    two_roots t = {.roots = {path_in(*state, "0"), path_in(*state, "1")}};
    sweep_faults(&(sweep){&t, put_on_each_root, open_both_roots, inspect_later_file});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(every_operation),
        temp_dir_test(finding_blocks_again),
        temp_dir_test(the_later_of_two_files_is_never_deleted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
