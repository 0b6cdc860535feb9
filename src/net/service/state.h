/* The inside of a faro_service. */
#pragma once

#include "net/sasl.h"
#include "net/service/index_cache.h"
#include "net/service/peers.h"
#include "net/service/pool.h"
#include "net/service/registry.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum faro_counter {
    FARO_COUNT_BLOCKS_SERVED,
    FARO_COUNT_BYTES_SERVED,
    FARO_COUNT_FETCH_FAILURES,
    FARO_COUNT_FILES_REMOVED,
    FARO_COUNT_AUTH_FAILURES,
    FARO_COUNT_CONNECTIONS_DROPPED,
    FARO_COUNT_PUTS,
    FARO_COUNT_PUTS_SHORT_OF_COPIES,
    FARO_COUNT_GETS,
    FARO_COUNTER_COUNT
} faro_counter;

/* A listener or a timer. */
typedef struct faro_service_task {
    faro_task task;
    faro_service *service;
    faro_peer address;
} faro_service_task;

struct faro_service {
    bool authenticate;
    faro_sasl_key key;
    size_t max_connections;
    uint64_t idle_timeout_ns;

    faro_confinement confinement;
    faro_registry *registry;
    faro_index_cache *index_cache;
    faro_peer_set *peers;
    faro_store *store;
    faro_pool *pool;
    faro_service_task listener, metrics_listener, idle_timer, expiry_timer;

    atomic_bool stopping;
    atomic_size_t held_bytes; /* By connections between their turns, beyond their allowances. */
    _Atomic uint64_t counters[FARO_COUNTER_COUNT];

    pthread_mutex_t connections_mutex;
    struct faro_connection *connections;
    atomic_size_t connection_count;
};

static inline void faro_count(faro_service *s, faro_counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&s->counters[counter], amount, memory_order_relaxed);
}
