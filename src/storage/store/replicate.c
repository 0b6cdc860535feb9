/* Peers are tried in falling order of a hash of their address, seeded by the block's name. That is
 * as even as Spark's seeded shuffle, and the order does not change when peers come and go, so a
 * repeated put finds the copies that an earlier one made. */
#include "storage/store/replicate.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <faro/log.h>

#include <stdlib.h>

constexpr uint32_t DEFAULT_MAX_ATTEMPTS_FAILED = 2;
constexpr uint32_t DEFAULT_LIST_TTL_MS = 60'000;

struct faro_peer_cache {
    faro_peers peers;
    pthread_mutex_t mutex; /* Over the rest. */
    faro_peer *list;
    size_t count;
    size_t capacity;
    uint64_t expires_ns;
};

faro_status faro_peer_cache_open(faro_peer_cache **out, const faro_peers *peers, faro_error *err)
{
    faro_peer_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return faro_error_no_memory(err, sizeof *cache);
    cache->peers = *peers;
    if (!peers->max_attempts_failed)
        cache->peers.max_attempts_failed = DEFAULT_MAX_ATTEMPTS_FAILED;
    if (!peers->list_ttl_ms)
        cache->peers.list_ttl_ms = DEFAULT_LIST_TTL_MS;
    pthread_mutex_init(&cache->mutex, nullptr);
    *out = cache;
    return FARO_OK;
}

void faro_peer_cache_close(faro_peer_cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_destroy(&cache->mutex);
    free(cache->list);
    free(cache);
}

static faro_status refresh(faro_peer_cache *cache, faro_error *err)
{
    cache->count = 0;
    cache->expires_ns = 0;
    size_t count;
    while ((count = cache->peers.list(cache->peers.context, cache->list, cache->capacity)) >
           cache->capacity) {
        faro_peer *list = realloc(cache->list, count * sizeof *list);
        if (!list)
            return faro_error_no_memory(err, count * sizeof *list);
        cache->list = list;
        cache->capacity = count;
    }
    cache->count = count;
    cache->expires_ns = faro_now_ns() + (uint64_t)cache->peers.list_ttl_ms * 1'000'000;
    return FARO_OK;
}

static bool contains(const uint64_t *items, size_t count, uint64_t item)
{
    for (size_t i = 0; i < count; i++)
        if (items[i] == item)
            return true;
    return false;
}

/* Gives the best peer whose rank is not in `tried`, and adds it there. */
static faro_status pick(faro_peer_cache *cache, const char *name, faro_buffer *tried,
                        faro_peer *out, faro_error *err)
{
    uint64_t seed = XXH3_64bits(name, strlen(name));
    const faro_peer *best = nullptr;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < cache->count; i++) {
        const faro_peer *peer = &cache->list[i];
        uint64_t rank = XXH3_64bits_withSeed(peer->address, strlen(peer->address), seed);
        if (rank >= best_rank &&
            !contains((const void *)tried->data, tried->size / sizeof rank, rank)) {
            best = peer;
            best_rank = rank;
        }
    }
    if (!best)
        return FARO_ERR_NOT_FOUND;
    *out = *best;
    return faro_buffer_append(tried, &best_rank, sizeof best_rank, err);
}

static bool next_peer(faro_replication *r, bool afresh, faro_buffer *tried, faro_peer *out)
{
    faro_peer_cache *cache = r->store->peer_cache;
    pthread_mutex_lock(&cache->mutex);
    faro_status rc = FARO_OK;
    if (afresh || faro_now_ns() >= cache->expires_ns)
        rc = refresh(cache, &r->error);
    if (rc == FARO_OK)
        rc = pick(cache, r->replica.name, tried, out, &r->error);
    pthread_mutex_unlock(&cache->mutex);
    return rc == FARO_OK;
}

static void *replicate(void *argument)
{
    faro_replication *r = argument;
    const faro_peers *peers = &r->store->peer_cache->peers;
    faro_buffer tried = {};
    uint32_t failures = 0;
    faro_status rc = FARO_OK;
    faro_peer peer;
    while (r->copies < r->wanted && failures < peers->max_attempts_failed && !r->conflict &&
           next_peer(r, rc != FARO_OK, &tried, &peer)) {
        uint64_t holder = 0;
        rc = peers->upload(peers->context, &peer, &r->replica, &holder, &r->error);
        r->conflict = rc == FARO_ERR_CONFLICT;
        if (rc != FARO_OK)
            faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Failed to replicate %s to %s, failure #%u: %s",
                     r->replica.name, peer.address, failures++, r->error.message);
        else if (!contains(r->holders, r->copies, holder))
            r->holders[r->copies++] = holder;
    }
    faro_buffer_free(&tried);
    return nullptr;
}

void faro_replication_start(faro_replication *r, faro_store *s, const char *name, faro_level level,
                            const faro_source *source)
{
    r->store = s;
    r->replica = (faro_replica){.name = name,
                                .level = {level.flags, 1},
                                .content = source->content,
                                .data = source->data,
                                .fd = source->file.path ? source->file.fd : -1};
    r->wanted = level.copies;
    r->copies = 1;
    r->holders[0] = s->id;
    r->conflict = false;
    r->error.message[0] = '\0';
    r->threaded =
        level.copies > 1 && s->peer_cache && pthread_create(&r->thread, nullptr, replicate, r) == 0;
}

faro_status faro_replication_finish(faro_replication *r, uint32_t *copies, faro_error *err)
{
    if (r->threaded)
        pthread_join(r->thread, nullptr);
    else if (r->wanted > 1 && r->store->peer_cache)
        replicate(r); /* The system had no thread to give. */
    *copies = r->copies;
    if (r->conflict)
        return faro_error_set(err, FARO_ERR_CONFLICT, "%s", r->error.message);
    if (r->copies < r->wanted)
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN,
                 "Block %s replicated to only %u peer(s) instead of %u peers", r->replica.name,
                 r->copies - 1, r->wanted - 1);
    return FARO_OK;
}
