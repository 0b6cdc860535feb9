/* Services and their clients in one process, so that ThreadSanitizer sees all of them. */
#include "net/link.h"
#include "net/socket.h"
#include "support/store_fixture.h"

#include <faro/client.h>
#include <faro/service.h>

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t SERVICES = 3;
constexpr size_t THREADS = 6;
constexpr size_t PIECE_BYTES = 50'000;

static const char secret[] = "a secret";

/* Each service has those that were started before it as its peers. */
typedef struct cluster {
    faro_path roots[SERVICES];
    faro_service *services[SERVICES];
    const char *addresses[SERVICES];
} cluster;

typedef struct worker {
    const cluster *cluster;
    unsigned number;
    pthread_t thread;
} worker;

static faro_status collect(void *buffer, faro_bytes piece, faro_error *err)
{
    return faro_buffer_append(buffer, piece.data, piece.size, err);
}

static void put_and_get(faro_client *client, const char *name, size_t pieces, const char *level)
{
    faro_bytes piece = sample(name, PIECE_BYTES);
    int fd = memfd_create("block", MFD_CLOEXEC);
    for (size_t i = 0; i < pieces; i++)
        assert_int_equal(write(fd, piece.data, piece.size), piece.size);
    uint32_t copies;
    assert_ok(faro_client_put(client, name, fd, level_named(level), &copies, &err));
    close(fd);
    assert_int_equal(copies, level_named(level).copies);

    faro_buffer got = {};
    assert_ok(faro_client_get(client, name, collect, &got, &err));
    assert_int_equal(got.size, pieces * piece.size);
    for (size_t i = 0; i < pieces; i++)
        assert_memory_equal(got.data + i * piece.size, piece.data, piece.size);
    faro_buffer_free(&got);
}

/* Registers an executor that the other threads also register, and opens a stream of its blocks. */
static void act_as_executor(const cluster *c)
{
    faro_peer address;
    faro_link link;
    faro_message reply;
    faro_link_settings settings = faro_link_settings_of(faro_bytes_of_text(secret), 60'000);
    assert_ok(faro_address_parse(&address, c->addresses[0], &err));
    faro_message request = {.tag = FARO_REGISTER_EXECUTOR,
                            .app = faro_bytes_of_text("faro"),
                            .executor = faro_bytes_of_text("1"),
                            .count = 64};
    faro_buffer storage = {};
    assert_ok(faro_array_add_string(&request.names, &storage, faro_bytes_of_text(c->roots[0].text),
                                    &err));
    /* The reply is empty, which the store's link does not expect. */
    assert_ok(faro_link_open(&link, &address, &settings, &reply, &err));
    assert_fails(faro_link_call(&link, request, FARO_STORED, &reply, &err), FARO_ERR_NETWORK,
                 "reply");

    storage.size = 0;
    request.tag = FARO_OPEN_BLOCKS;
    request.names = (faro_array){};
    assert_ok(faro_array_add_string(&request.names, &storage, faro_bytes_of_text("rdd_1_1"), &err));
    assert_ok(faro_link_open(&link, &address, &settings, &reply, &err));
    assert_ok(faro_link_call(&link, request, FARO_STREAM_HANDLE, &reply, &err));
    assert_int_equal(reply.count, 1);
    faro_link_close(&link);
    faro_buffer_free(&storage);
}

static void *work(void *argument)
{
    const worker *w = argument;
    faro_client_options options = {.servers = &w->cluster->addresses[SERVICES - 1],
                                   .server_count = 1,
                                   .secret = faro_bytes_of_text(secret)};
    faro_client *client;
    assert_ok(faro_client_open(&client, &options, &err));
    for (unsigned step = 0; step < 8; step++) {
        char name[32];
        (void)snprintf(name, sizeof name, "shared %u", step);
        put_and_get(client, name, step, "MEMORY_AND_DISK");
        (void)snprintf(name, sizeof name, "own %u", w->number);
        put_and_get(client, name, step, step % 2 ? "DISK_ONLY_3" : "MEMORY_AND_DISK_2");
        assert_ok(faro_client_remove(client, name, &err));
        act_as_executor(w->cluster);
    }
    faro_client_close(client);
    return nullptr;
}

static void many_clients_share_a_cluster(void **state)
{
    cluster c;
    for (size_t i = 0; i < SERVICES; i++) {
        (void)snprintf(c.roots[i].text, sizeof c.roots[i].text, "%s/%zu", (char *)*state, i);
        const char *root = c.roots[i].text;
        faro_service_options options = {.secret = faro_bytes_of_text(secret),
                                        .local_dirs = &root,
                                        .local_dir_count = 1,
                                        .state_dir = root,
                                        .peers = c.addresses,
                                        .peer_count = i,
                                        .memory_bytes = 10 * PIECE_BYTES};
        assert_ok(faro_service_start(&c.services[i], &options, &err));
        c.addresses[i] = faro_service_address(c.services[i]);
        assert_contains(c.addresses[i], "127.0.0.1:");
    }
    worker workers[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i] = (worker){.cluster = &c, .number = i};
        assert_int_equal(pthread_create(&workers[i].thread, nullptr, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, nullptr);
    for (size_t i = 0; i < SERVICES; i++)
        faro_service_close(c.services[i]);
}

static void a_service_needs_a_secret_or_leave_to_do_without(void **state)
{
    const char *root = *state;
    faro_service_options options = {.local_dirs = &root, .local_dir_count = 1, .state_dir = root};
    faro_service *service;
    assert_fails(faro_service_start(&service, &options, &err), FARO_ERR_INVALID, "secret");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        temp_dir_test(many_clients_share_a_cluster),
        temp_dir_test(a_service_needs_a_secret_or_leave_to_do_without),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
