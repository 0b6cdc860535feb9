#include "net/service/pool.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

constexpr size_t MIN_THREADS = 2;
constexpr size_t STACK_BYTES = 512 << 10;
constexpr int RETIRE_AFTER_MS = 10'000;
constexpr useconds_t WATCH_EVERY_US = 5000;

typedef struct worker {
    struct worker *prev, *next;
    pid_t id;
} worker;

struct faro_pool {
    int epoll_fd;
    int stop_fd; /* Readable, and so waking every thread, once the pool is closing. */
    size_t cpus;
    size_t max_threads;
    atomic_size_t idle; /* Threads that wait in epoll, or are starting. */
    atomic_bool watching;

    pthread_mutex_t mutex; /* Over the rest. */
    pthread_cond_t changed;
    bool stopping;
    bool has_watcher;
    pthread_t watcher;
    size_t threads;
    worker *workers;
};

static int start_thread(pthread_t *out, void *(*run)(void *), faro_pool *pool)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* Above all SIGPIPE, which sendfile has no flag to suppress. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int os_error = pthread_create(out, &attributes, run, pool);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
    return os_error;
}

static void leave_idle(faro_pool *pool)
{
    if (--pool->idle == 0 && !pool->watching && !atomic_exchange(&pool->watching, true)) {
        pthread_mutex_lock(&pool->mutex);
        pthread_cond_broadcast(&pool->changed);
        pthread_mutex_unlock(&pool->mutex);
    }
}

/* Returns whether the thread has left the pool, which it must not touch again. */
static bool retire(faro_pool *pool, worker *self)
{
    pthread_mutex_lock(&pool->mutex);
    bool leaving = pool->stopping || (pool->threads > MIN_THREADS && pool->idle > 0);
    if (leaving) {
        DL_DELETE(pool->workers, self);
        pool->threads--;
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->mutex);
    return leaving;
}

/* The next turn may be given out before epoll_ctl has returned. The mutex makes that turn wait, and
 * shows its thread all that this one wrote. */
static int watch_task(const faro_pool *pool, int operation, faro_task *task, uint32_t events)
{
    struct epoll_event event = {.events = events | EPOLLONESHOT, .data.ptr = task};
    pthread_mutex_lock(&task->handover);
    int os_error = epoll_ctl(pool->epoll_fd, operation, task->fd, &event) == 0 ? 0 : errno;
    pthread_mutex_unlock(&task->handover);
    return os_error;
}

static void give_turn(const faro_pool *pool, faro_task *task, faro_spares *spares)
{
    pthread_mutex_lock(&task->handover);
    pthread_mutex_unlock(&task->handover);
    uint32_t events = task->turn(task, spares);
    if (events)
        watch_task(pool, EPOLL_CTL_MOD, task, events);
}

static void *work(void *argument)
{
    faro_pool *pool = argument;
    worker self = {.id = gettid()};
    pthread_mutex_lock(&pool->mutex);
    DL_APPEND(pool->workers, &self);
    pthread_mutex_unlock(&pool->mutex);
    for (faro_spares spares = {};; pool->idle++) {
        struct epoll_event event = {};
        epoll_wait(pool->epoll_fd, &event, 1, RETIRE_AFTER_MS);
        leave_idle(pool);
        if (event.data.ptr) {
            give_turn(pool, event.data.ptr, &spares);
            continue;
        }
        faro_buffer_free(&spares.in);
        faro_buffer_free(&spares.out);
        if (retire(pool, &self))
            return nullptr;
    }
}

static int add_workers(faro_pool *pool, size_t count)
{
    for (; count > 0 && pool->threads < pool->max_threads; count--) {
        pthread_t thread;
        pool->idle++;
        int os_error = start_thread(&thread, work, pool);
        if (os_error) {
            pool->idle--;
            return os_error;
        }
        pthread_detach(thread);
        pool->threads++;
    }
    return 0;
}

/* Time cannot tell a thread that waits for a disk from one that waits for a CPU, and more threads
 * only make the second wait longer. */
static bool is_runnable(pid_t id)
{
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", id);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = pread(fd, text, sizeof text - 1, 0);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    const char *end_of_name = strrchr(text, ')');
    return end_of_name && strncmp(end_of_name, ") R", 3) == 0;
}

/* It grows by half at a time, so that a crowd at one dead disk is soon got past. */
static void replace_blocked_workers(faro_pool *pool)
{
    size_t runnable = 0;
    for (const worker *w = pool->workers; w && runnable < pool->cpus; w = w->next)
        runnable += is_runnable(w->id);
    if (runnable < pool->cpus && pool->idle == 0)
        add_workers(pool, faro_max(1, pool->threads / 2));
}

static void *watch(void *argument)
{
    faro_pool *pool = argument;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        /* Cleared before `idle` is read, so the last thread to leave it cannot go unnoticed. */
        pool->watching = false;
        if (pool->idle > 0)
            while (!pool->watching && !pool->stopping)
                pthread_cond_wait(&pool->changed, &pool->mutex);
        pool->watching = true;
        pthread_mutex_unlock(&pool->mutex);
        usleep(WATCH_EVERY_US);
        pthread_mutex_lock(&pool->mutex);
        if (pool->idle == 0 && !pool->stopping)
            replace_blocked_workers(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
    return nullptr;
}

static int start(faro_pool *pool)
{
    pool->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (pool->epoll_fd < 0)
        return errno;
    pool->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (pool->stop_fd < 0 || epoll_ctl(pool->epoll_fd, EPOLL_CTL_ADD, pool->stop_fd,
                                       &(struct epoll_event){.events = EPOLLIN}) != 0)
        return errno;
    pthread_mutex_lock(&pool->mutex);
    int os_error = add_workers(pool, MIN_THREADS);
    pthread_mutex_unlock(&pool->mutex);
    if (!os_error)
        os_error = start_thread(&pool->watcher, watch, pool);
    pool->has_watcher = !os_error;
    return os_error;
}

faro_status faro_pool_open(faro_pool **out, size_t max_threads, faro_error *err)
{
    faro_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return faro_error_no_memory(err, sizeof *pool);
    cpu_set_t cpus;
    pool->cpus = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    pool->max_threads = max_threads;
    pool->stop_fd = -1;
    pthread_mutex_init(&pool->mutex, nullptr);
    pthread_cond_init(&pool->changed, nullptr);
    int os_error = start(pool);
    if (os_error) {
        faro_pool_close(pool);
        return faro_error_set_os(err, os_error, "cannot start the service's threads");
    }
    *out = pool;
    return FARO_OK;
}

faro_status faro_pool_add(faro_pool *pool, faro_task *task, faro_error *err)
{
    task->handover = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    int os_error = watch_task(pool, EPOLL_CTL_ADD, task, EPOLLIN);
    return os_error ? faro_error_set_os(err, os_error, "cannot watch a descriptor") : FARO_OK;
}

size_t faro_pool_thread_count(faro_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    size_t threads = pool->threads;
    pthread_mutex_unlock(&pool->mutex);
    return threads;
}

void faro_pool_close(faro_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    if (pool->stop_fd >= 0)
        eventfd_write(pool->stop_fd, 1);
    while (pool->threads > 0)
        pthread_cond_wait(&pool->changed, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    if (pool->has_watcher)
        pthread_join(pool->watcher, nullptr);
    if (pool->stop_fd >= 0)
        close(pool->stop_fd);
    if (pool->epoll_fd >= 0)
        close(pool->epoll_fd);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
