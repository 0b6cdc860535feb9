#include "net/service/peers.h"

#include "net/link.h"
#include "net/socket.h"

#include <pthread.h>
#include <stdlib.h>

/* Well below a client's, which waits for a put to get past a silent peer. */
constexpr uint32_t PEER_TIMEOUT_MS = 30'000;

constexpr size_t MAX_IDLE_LINKS = 4;

typedef struct peer {
    faro_peer address;
    size_t idle_count; /* Under the set's mutex. */
    faro_link idle[MAX_IDLE_LINKS];
} peer;

struct faro_peer_set {
    faro_link_settings settings;
    uint64_t own_store_id;
    faro_array addresses;
    faro_buffer address_storage;
    pthread_mutex_t mutex;
    size_t count;
    peer peers[];
};

faro_status faro_peer_set_open(faro_peer_set **out, const faro_service_options *options,
                               faro_error *err)
{
    size_t bytes = sizeof(faro_peer_set) + options->peer_count * sizeof(peer);
    faro_peer_set *set = calloc(1, bytes);
    if (!set)
        return faro_error_no_memory(err, bytes);
    set->settings = faro_link_settings_of(options->secret, PEER_TIMEOUT_MS);
    set->count = options->peer_count;
    pthread_mutex_init(&set->mutex, nullptr);
    faro_status rc = FARO_OK;
    for (size_t i = 0; rc == FARO_OK && i < set->count; i++) {
        faro_peer *address = &set->peers[i].address;
        rc = faro_address_parse(address, options->peers[i], err);
        if (rc == FARO_OK)
            rc = faro_array_add_string(&set->addresses, &set->address_storage,
                                       faro_bytes_of_text(address->address), err);
    }
    if (rc == FARO_OK)
        *out = set;
    else
        faro_peer_set_close(set);
    return rc;
}

void faro_peer_set_close(faro_peer_set *set)
{
    if (!set)
        return;
    for (peer *p = set->peers; p < set->peers + set->count; p++)
        while (p->idle_count > 0)
            faro_link_close(&p->idle[--p->idle_count]);
    faro_buffer_free(&set->address_storage);
    pthread_mutex_destroy(&set->mutex);
    free(set);
}

static size_t list(void *context, faro_peer *out, size_t capacity)
{
    const faro_peer_set *set = context;
    for (size_t i = 0; i < set->count && i < capacity; i++)
        out[i] = set->peers[i].address;
    return set->count;
}

static faro_status take_link(faro_peer_set *set, peer *p, faro_link *out, faro_error *err)
{
    pthread_mutex_lock(&set->mutex);
    *out = p->idle_count > 0 ? p->idle[--p->idle_count] : (faro_link){};
    pthread_mutex_unlock(&set->mutex);
    if (faro_link_is_usable(out))
        return FARO_OK;
    faro_link_close(out);
    return faro_link_open(out, &p->address, &set->settings, &(faro_message){}, err);
}

static void return_link(faro_peer_set *set, peer *p, faro_link *link)
{
    faro_buffer_free(&link->buffer);
    pthread_mutex_lock(&set->mutex);
    bool kept = link->open && p->idle_count < MAX_IDLE_LINKS;
    if (kept)
        p->idle[p->idle_count++] = *link;
    pthread_mutex_unlock(&set->mutex);
    if (!kept)
        faro_link_close(link);
}

static faro_status upload(void *context, const faro_peer *target, const faro_replica *replica,
                          uint64_t *store_id, faro_error *err)
{
    faro_peer_set *set = context;
    peer *p = set->peers;
    while (strcmp(p->address.address, target->address) != 0)
        p++;
    faro_link link;
    FARO_TRY(take_link(set, p, &link, err));
    *store_id = link.store_id;
    uint32_t copies;
    faro_status rc =
        link.store_id == set->own_store_id ? FARO_OK : faro_link_put(&link, replica, &copies, err);
    return_link(set, p, &link);
    return rc;
}

faro_peers faro_peer_set_interface(faro_peer_set *set)
{
    /* The list is fixed and short, so every peer is worth a try. */
    return (faro_peers){
        .list = list, .upload = upload, .context = set, .max_attempts_failed = UINT32_MAX};
}

void faro_peer_set_exclude(faro_peer_set *set, uint64_t store_id)
{
    set->own_store_id = store_id;
}

faro_array faro_peer_set_addresses(const faro_peer_set *set)
{
    return set->addresses;
}
