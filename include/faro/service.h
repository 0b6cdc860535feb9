/* The shuffle and block service: Spark's external shuffle service, and a persistent block store on
 * the same port. It is in the library faro_net, not in libfaro, and needs Linux 5.6. */
#ifndef FARO_SERVICE_H
#define FARO_SERVICE_H

#include <faro/store.h>

typedef struct faro_service faro_service;

#define FARO_DEFAULT_PORT 7337

typedef struct faro_service_options {
    const char *host; /* The name or address to listen on. NULL means 127.0.0.1. */
    uint16_t port;    /* 0 takes any free port. */
    bool metrics;     /* Whether to answer /metrics and /healthz, on `metrics_port` of `host`. */
    uint16_t metrics_port;

    /* Exactly one of these two must be set. */
    faro_bytes secret;
    bool no_auth;

    /* Executors' directories must lie under these. The block store is kept in them too. */
    const char *const *local_dirs;
    size_t local_dir_count;
    const char *state_dir; /* Holds the registrations. */

    /* HOST:PORT of the services that take copies. This one may be among them. */
    const char *const *peers;
    size_t peer_count;
    uint64_t memory_bytes;     /* For blocks of the store, in each of its two pools. */
    uint64_t disk_limit_bytes; /* For the store's files. 0: no limit. */

    uint64_t index_cache_bytes; /* 0 caches nothing. */
    uint32_t max_connections;   /* 0 means 8,192. Lowered to fit the process's descriptor limit. */
    uint32_t idle_timeout_ms;   /* 0 means Spark's 120 seconds. */
} faro_service_options;

/* Starts serving, on threads of its own that take no signals. `options` is not needed afterwards.
 * On success the caller owns *out. */
FARO_API FARO_NODISCARD faro_status faro_service_start(faro_service **out,
                                                       const faro_service_options *options,
                                                       faro_error *err);

/* Where it listens, as HOST:PORT. Borrowed until close. The second is empty without metrics. */
FARO_API const char *faro_service_address(const faro_service *service);
FARO_API const char *faro_service_metrics_address(const faro_service *service);

/* Lets the requests that are being worked on finish, and closes every connection. */
FARO_API void faro_service_close(faro_service *service);

#endif
