#include "net/service/state.h"

#include "base/clock.h"
#include "net/service/connection.h"
#include "net/socket.h"

#include <faro/log.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

constexpr size_t DEFAULT_MAX_CONNECTIONS = 8192;
constexpr uint64_t DEFAULT_IDLE_TIMEOUT_MS = 120'000;
constexpr time_t CHECK_IDLE_EVERY_S = 1;
constexpr time_t CHECK_EXPIRY_EVERY_S = 5;

/* A connection's socket and, at the height of a request, three files or links to peers. */
constexpr size_t DESCRIPTORS_PER_CONNECTION = 4;
constexpr size_t RESERVED_DESCRIPTORS = 64;

/* A connection blocks one thread at most, and these are left for the listeners and timers. */
constexpr size_t EXTRA_THREADS = 8;

static uint32_t accept_connections(faro_task *task, faro_spares *)
{
    faro_service *s = ((faro_service_task *)task)->service;
    while (!s->stopping) {
        struct sockaddr_storage address;
        int fd = accept4(task->fd, (struct sockaddr *)&address, &(socklen_t){sizeof address},
                         SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            faro_connection_accept(s, fd, &address, task == &s->metrics_listener.task);
            continue;
        }
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
            faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Cannot accept a connection: %s",
                     strerrordesc_np(errno));
            usleep(100'000); /* The connection is still waiting, and would wake us at once. */
        }
        return EPOLLIN;
    }
    return 0;
}

static uint32_t on_timer(faro_task *task, faro_spares *)
{
    faro_service *s = ((faro_service_task *)task)->service;
    uint64_t ticks;
    if (read(task->fd, &ticks, sizeof ticks) < 0)
        return EPOLLIN;
    if (task == &s->idle_timer.task)
        faro_connections_expire(s, faro_now_ns());
    else
        faro_registry_expire(s->registry);
    return EPOLLIN;
}

static faro_status start_timer(faro_service *s, faro_service_task *timer, time_t period_s,
                               faro_error *err)
{
    timer->task.fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    struct itimerspec period = {.it_interval.tv_sec = period_s, .it_value.tv_sec = period_s};
    if (timer->task.fd < 0 || timerfd_settime(timer->task.fd, 0, &period, nullptr) != 0)
        return faro_error_set_os(err, errno, "cannot start a timer");
    return faro_pool_add(s->pool, &timer->task, err);
}

static size_t connections_that_fit(size_t wanted)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t fit = faro_max(1, (limit.rlim_cur - faro_min(limit.rlim_cur, RESERVED_DESCRIPTORS)) /
                                 DESCRIPTORS_PER_CONNECTION);
    if (fit < wanted)
        faro_log(FARO_LOG_NET, FARO_LOG_INFO,
                 "Taking at most %zu connections, as the limit on open files is %ju", fit,
                 (uintmax_t)limit.rlim_cur);
    return faro_min(fit, wanted);
}

static faro_status check_options(const faro_service_options *o, faro_error *err)
{
    if ((o->secret.size > 0) == o->no_auth)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the service needs either a secret or leave to run without one");
    if (o->local_dir_count == 0 || !o->state_dir)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the service needs a local directory and a state directory");
    return FARO_OK;
}

static faro_status open_storage(faro_service *s, const faro_service_options *o, faro_error *err)
{
    FARO_TRY(faro_peer_set_open(&s->peers, o, err));
    faro_store_options store = {.memory_bytes = o->memory_bytes,
                                .off_heap_bytes = o->memory_bytes,
                                .persistent_roots = o->local_dirs,
                                .persistent_root_count = o->local_dir_count,
                                .persistent_limit_bytes = o->disk_limit_bytes,
                                .peers = faro_peer_set_interface(s->peers)};
    FARO_TRY(faro_store_open(&s->store, &store, err));
    faro_peer_set_exclude(s->peers, faro_store_id(s->store));
    FARO_TRY(faro_confinement_open(&s->confinement, o->local_dirs, o->local_dir_count, err));
    FARO_TRY(faro_registry_open(&s->registry, o->state_dir, &s->confinement, err));
    return faro_index_cache_open(&s->index_cache, o->index_cache_bytes, err);
}

static faro_status start(faro_service *s, const faro_service_options *o, faro_error *err)
{
    const char *host = o->host ? o->host : "127.0.0.1";
    faro_service_task *metrics = &s->metrics_listener;
    FARO_TRY(faro_socket_listen(&s->listener.task.fd, &s->listener.address, host, o->port, err));
    if (o->metrics)
        FARO_TRY(
            faro_socket_listen(&metrics->task.fd, &metrics->address, host, o->metrics_port, err));
    FARO_TRY(open_storage(s, o, err));
    FARO_TRY(faro_pool_open(&s->pool, s->max_connections + EXTRA_THREADS, err));
    FARO_TRY(start_timer(s, &s->idle_timer, CHECK_IDLE_EVERY_S, err));
    FARO_TRY(start_timer(s, &s->expiry_timer, CHECK_EXPIRY_EVERY_S, err));
    if (o->metrics)
        FARO_TRY(faro_pool_add(s->pool, &metrics->task, err));
    return faro_pool_add(s->pool, &s->listener.task, err);
}

faro_status faro_service_start(faro_service **out, const faro_service_options *options,
                               faro_error *err)
{
    *out = nullptr;
    FARO_TRY(check_options(options, err));
    faro_service *s = calloc(1, sizeof *s);
    if (!s)
        return faro_error_no_memory(err, sizeof *s);
    s->authenticate = !options->no_auth;
    s->key = faro_sasl_key_of(options->secret);
    s->max_connections = connections_that_fit(options->max_connections ? options->max_connections
                                                                       : DEFAULT_MAX_CONNECTIONS);
    s->idle_timeout_ns =
        (options->idle_timeout_ms ? options->idle_timeout_ms : DEFAULT_IDLE_TIMEOUT_MS) * 1'000'000;
    s->listener = s->metrics_listener =
        (faro_service_task){.task = {.fd = -1, .turn = accept_connections}, .service = s};
    s->idle_timer = s->expiry_timer =
        (faro_service_task){.task = {.fd = -1, .turn = on_timer}, .service = s};
    pthread_mutex_init(&s->connections_mutex, nullptr);
    faro_status rc = start(s, options, err);
    if (rc == FARO_OK)
        *out = s;
    else
        faro_service_close(s);
    return rc;
}

const char *faro_service_address(const faro_service *service)
{
    return service->listener.address.address;
}

const char *faro_service_metrics_address(const faro_service *service)
{
    return service->metrics_listener.address.address;
}

void faro_service_close(faro_service *service)
{
    if (!service)
        return;
    /* Clients are turned away first: a peer that is also stopping may be waiting for this one. */
    service->stopping = true;
    if (service->listener.task.fd >= 0)
        shutdown(service->listener.task.fd, SHUT_RDWR);
    faro_connections_expire(service, UINT64_MAX);
    faro_pool_close(service->pool);
    while (service->connections)
        faro_connection_close(service->connections);

    const faro_service_task *tasks[] = {&service->listener, &service->metrics_listener,
                                        &service->idle_timer, &service->expiry_timer};
    for (size_t i = 0; i < FARO_COUNT_OF(tasks); i++)
        if (tasks[i]->task.fd >= 0)
            close(tasks[i]->task.fd);
    faro_index_cache_close(service->index_cache);
    faro_registry_close(service->registry);
    faro_confinement_close(&service->confinement);
    faro_store_close(service->store);
    faro_peer_set_close(service->peers);
    pthread_mutex_destroy(&service->connections_mutex);
    free(service);
}
