/* Copies a block to peers on a thread of its own, as Spark's BlockManager.replicate does. */
#pragma once

#include "storage/store/state.h"

typedef struct faro_peer_cache faro_peer_cache;

[[nodiscard]] faro_status faro_peer_cache_open(faro_peer_cache **out, const faro_peers *peers,
                                               faro_error *err);
void faro_peer_cache_close(faro_peer_cache *cache);

/* Its fields are private. */
typedef struct faro_replication {
    faro_store *store;
    faro_replica replica;
    uint32_t wanted;
    uint32_t copies;
    uint64_t holders[FARO_LEVEL_MAX_COPIES]; /* The ids of the stores that have them. */
    bool threaded;
    pthread_t thread;
    bool conflict;
    faro_error error; /* The last failure. */
} faro_replication;

/* `name` and the source's bytes must last until the replication is finished. */
void faro_replication_start(faro_replication *r, faro_store *s, const char *name, faro_level level,
                            const faro_source *source);

/* Waits, and counts this store among the copies. Fails only if a peer holds different bytes. */
[[nodiscard]] faro_status faro_replication_finish(faro_replication *r, uint32_t *copies,
                                                  faro_error *err);
