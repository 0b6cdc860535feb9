/* The service's threads. Each waits in epoll for any one task, and gives it a turn.
 *
 * A turn never waits for a socket, but it may wait for a disk, a lock or a peer. That holds up only
 * its own task: when no thread is idle, a watcher asks the kernel how many are able to run, and
 * starts more if the others are blocked. So warm data costs no hand-over between threads, and cold
 * data, including the pages that sendfile has to read, is waited for on a thread of its own.
 *
 * An event library's loop belongs to one thread. Every read of a file would then be handed to a
 * worker and back, or one cold page would stall all the connections of that loop. */
#pragma once

#include "base/buffer.h"

#include <pthread.h>

typedef struct faro_pool faro_pool;

/* Buffers that a thread lends to each task in turn, so that idle tasks need none. */
typedef struct faro_spares {
    faro_buffer in;
    faro_buffer out;
} faro_spares;

typedef struct faro_task {
    int fd;
    /* Runs on one thread at a time. Returns the epoll events that it waits for next, or 0 if the
     * task wants no more turns, in which case it may have freed itself. */
    uint32_t (*turn)(struct faro_task *task, faro_spares *spares);
    pthread_mutex_t handover; /* The pool's own. */
} faro_task;

[[nodiscard]] faro_status faro_pool_open(faro_pool **out, size_t max_threads, faro_error *err);

/* The first turn comes when the descriptor can be read. Thread-safe. */
[[nodiscard]] faro_status faro_pool_add(faro_pool *pool, faro_task *task, faro_error *err);

size_t faro_pool_thread_count(faro_pool *pool);

/* Waits for the turns in progress. The tasks remain their owners'. */
void faro_pool_close(faro_pool *pool);
