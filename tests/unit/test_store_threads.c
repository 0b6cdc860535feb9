/* Replication between stores in one process, and many threads on one store. */
#include "support/store_fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr size_t STORES = 5;

/* Every store lists all of them, itself too. */
typedef struct cluster {
    faro_disk *disks[STORES];
    faro_store *stores[STORES];
    atomic_bool down[STORES];
    atomic_uint uploads;
    atomic_uint listings;
    sem_t *uploading; /* If set, the local save cannot end before an upload has begun. */
} cluster;

static size_t list_peers(void *context, faro_peer *out, size_t capacity)
{
    ((cluster *)context)->listings += capacity >= STORES;
    for (size_t i = 0; i < STORES && i < capacity; i++)
        (void)snprintf(out[i].address, sizeof out[i].address, "%zu", i);
    return STORES;
}

static faro_status upload(void *context, const faro_peer *peer, const faro_replica *replica,
                          uint64_t *store_id, faro_error *err)
{
    cluster *c = context;
    size_t index = (size_t)(peer->address[0] - '0');
    c->uploads++;
    if (c->uploading)
        sem_post(c->uploading);
    if (c->down[index])
        return faro_error_set(err, FARO_ERR_NETWORK, "peer %zu is down", index);
    uint8_t loaded[4096];
    faro_bytes bytes = {replica->fd >= 0 ? loaded : replica->data, replica->content.size_bytes};
    if (replica->fd >= 0)
        assert_int_equal(pread(replica->fd, loaded, bytes.size, 0), bytes.size);
    *store_id = faro_store_id(c->stores[index]);
    faro_put_options options = {.level = replica->level};
    return faro_store_put(c->stores[index], replica->name, bytes, &options, nullptr, err);
}

static void open_cluster(cluster *c, void **state, uint32_t max_attempts_failed)
{
    *c = (cluster){};
    for (size_t i = 0; i < STORES; i++) {
        const char *root = *state;
        faro_disk_options disk = {.roots = &root, .root_count = 1, .subdirectories = 2};
        assert_ok(faro_disk_open(&c->disks[i], &disk, &err));
        faro_store_options options = {.memory_bytes = 8000,
                                      .disk = c->disks[i],
                                      .peers = {list_peers, upload, c, max_attempts_failed, 0}};
        assert_ok(faro_store_open(&c->stores[i], &options, &err));
    }
}

static void close_cluster(cluster *c)
{
    for (size_t i = 0; i < STORES; i++) {
        faro_store_close(c->stores[i]);
        faro_disk_close(c->disks[i]);
    }
}

static uint32_t put_copies(cluster *c, const char *name, const char *level)
{
    uint32_t copies;
    faro_put_options options = {.level = level_named(level)};
    assert_ok(faro_store_put(c->stores[0], name, sample(name, 100), &options, &copies, &err));
    uint32_t holders = 0;
    for (size_t i = 0; i < STORES; i++)
        holders += faro_store_status(c->stores[i], name, &(faro_block_info){});
    assert_int_equal(copies, holders);
    return copies;
}

static void copies_are_spread_counted_and_topped_up(void **state)
{
    cluster c;
    open_cluster(&c, state, STORES);
    for (unsigned i = 0; i < 60; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "rdd_1_%u", i);
        assert_int_equal(put_copies(&c, name, "MEMORY_ONLY_2"), 2);
    }
    for (size_t i = 1; i < STORES; i++)
        assert_in_range(faro_store_usage(c.stores[i]).blocks, 5, 30);
    assert_int_equal(c.listings, 1);

    c.down[1] = c.down[2] = c.down[3] = true;
    assert_int_equal(put_copies(&c, "x", "DISK_ONLY_3"), 2);
    c.down[1] = false;
    assert_int_equal(put_copies(&c, "x", "DISK_ONLY_3"), 3);
    assert_true(c.listings > 1);

    assert_ok(put_as_upload(c.stores[0], "uploaded", 4000, "DISK_ONLY_3", &err));
    assert_holds(c.stores[1], "uploaded", 4000);
    assert_holds(c.stores[4], "uploaded", 4000);
    close_cluster(&c);
}

static void replication_gives_up_at_the_second_failure(void **state)
{
    cluster c;
    open_cluster(&c, state, 0);
    for (size_t i = 0; i < STORES; i++)
        c.down[i] = true;
    assert_int_equal(put_copies(&c, "x", "DISK_ONLY_2"), 1);
    assert_int_equal(c.uploads, 2);
    close_cluster(&c);
}

static void different_bytes_on_a_peer_fail_the_put_and_leave_nothing(void **state)
{
    cluster c;
    open_cluster(&c, state, 0);
    for (size_t i = 1; i < STORES; i++)
        assert_ok(put_as_bytes(c.stores[i], "x", 10, "MEMORY_ONLY", &err));
    /* The copy that a store sends to itself is a put of its own, which would keep the block. */
    c.down[0] = true;
    assert_fails(put_as_bytes(c.stores[0], "x", 11, "DISK_ONLY_2", &err), FARO_ERR_CONFLICT, "x");
    assert_int_equal(faro_store_usage(c.stores[0]).blocks, 0);
    assert_int_equal(count_files(*state), 0);
    close_cluster(&c);
}

static void wait_for_upload(void *semaphore, const char *, faro_block_status)
{
    sem_wait(semaphore);
}

static void replication_runs_while_the_local_save_does(void **state)
{
    cluster c;
    open_cluster(&c, state, 0);
    sem_t uploading;
    sem_init(&uploading, 0, 0);
    c.uploading = &uploading;
    faro_put_options options = {.level = level_named("DISK_ONLY_2"),
                                .task = {wait_for_upload, &uploading}};
    uint32_t copies;
    assert_ok(faro_store_put(c.stores[0], "x", sample("x", 10), &options, &copies, &err));
    assert_int_equal(copies, 2);
    close_cluster(&c);
    sem_destroy(&uploading);
}

typedef struct worker {
    faro_store *store;
    uint64_t seed;
    unsigned steps;
    pthread_t thread;
} worker;

static faro_status check_listed(void *, const char *, const faro_block_info *info, faro_error *)
{
    assert_true(faro_level_is_valid(info->level));
    return FARO_OK;
}

static void read_if_there(faro_store *store, const char *name, size_t size)
{
    faro_view view;
    faro_status rc = faro_store_get(store, name, nullptr, &view, nullptr);
    if (rc == FARO_ERR_NOT_FOUND)
        return;
    assert_int_equal(rc, FARO_OK);
    assert_int_equal(view.bytes.size, size);
    assert_memory_equal(view.bytes.data, sample(name, size).data, size);
    faro_view_release(&view);
}

static void *work(void *argument)
{
    static const char *const levels[] = {"MEMORY_ONLY_SER", "MEMORY_AND_DISK_SER", "DISK_ONLY",
                                         "MEMORY_AND_DISK_2"};
    worker *w = argument;
    for (unsigned step = 0; step < w->steps; step++) {
        uint64_t dice = random_next(&w->seed);
        unsigned block = (unsigned)(dice % 12);
        char name[32];
        (void)snprintf(name, sizeof name, "rdd_%u_%u", block % 4, block);
        size_t size = 300 * (size_t)block;
        const char *level = levels[dice / 16 % 4];
        faro_status rc = FARO_OK;
        switch (dice / 64 % 8) {
        case 0:
            rc = put_as_upload(w->store, name, size, level, nullptr);
            break;
        case 1:
        case 2:
            rc = put_as_bytes(w->store, name, size, level, nullptr);
            break;
        case 3:
            rc = faro_store_remove(w->store, name, nullptr, nullptr);
            break;
        case 4:
            rc = faro_store_list(w->store, check_listed, nullptr, nullptr);
            break;
        default:
            read_if_there(w->store, name, size);
        }
        assert_true(rc == FARO_OK || rc == FARO_ERR_LIMIT || rc == FARO_ERR_NOT_FOUND);
        assert_true(faro_store_usage(w->store).memory_bytes <= 8000);
    }
    return nullptr;
}

static faro_status remove_listed(void *store, const char *name, const faro_block_info *,
                                 faro_error *err)
{
    return faro_store_remove(store, name, nullptr, err);
}

static void hammer(faro_store *const *stores, size_t count, unsigned steps)
{
    worker workers[6];
    for (size_t i = 0; i < 6; i++) {
        workers[i] = (worker){.store = stores[i % count], .seed = i + 1, .steps = steps};
        assert_int_equal(pthread_create(&workers[i].thread, nullptr, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < 6; i++)
        pthread_join(workers[i].thread, nullptr);
    for (size_t i = 0; i < count; i++) {
        assert_ok(faro_store_list(stores[i], remove_listed, stores[i], &err));
        faro_store_totals totals = faro_store_usage(stores[i]);
        assert_int_equal(totals.blocks + totals.memory_bytes + totals.disk_bytes, 0);
    }
}

static void threads_share_stores_that_replicate_to_each_other(void **state)
{
    cluster c;
    open_cluster(&c, state, 0);
    hammer(c.stores, 2, 1500);
    close_cluster(&c);
}

static void threads_share_a_persistent_store(void **state)
{
    const char *root = *state;
    faro_store_options options = {
        .memory_bytes = 8000, .persistent_roots = &root, .persistent_root_count = 1};
    faro_store *store;
    assert_ok(faro_store_open(&store, &options, &err));
    hammer(&store, 1, 200);
    faro_store_close(store);
    assert_int_equal(count_files(root), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(copies_are_spread_counted_and_topped_up),
        temp_dir_test(replication_gives_up_at_the_second_failure),
        temp_dir_test(different_bytes_on_a_peer_fail_the_put_and_leave_nothing),
        temp_dir_test(replication_runs_while_the_local_save_does),
        temp_dir_test(threads_share_stores_that_replicate_to_each_other),
        temp_dir_test(threads_share_a_persistent_store),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
