/* The store's peer interface, over links to other services. Its calls are thread-safe. */
#pragma once

#include <faro/service.h>

#include "net/wire.h"

typedef struct faro_peer_set faro_peer_set;

/* On success the caller owns *out, which must outlive the store that uses it. */
[[nodiscard]] faro_status faro_peer_set_open(faro_peer_set **out,
                                             const faro_service_options *options, faro_error *err);
void faro_peer_set_close(faro_peer_set *set);

faro_peers faro_peer_set_interface(faro_peer_set *set);

/* Names the local store, so that no block is sent to it. Call it before the first put. */
void faro_peer_set_exclude(faro_peer_set *set, uint64_t store_id);

/* The peers' addresses, as strings. Borrowed until close. */
faro_array faro_peer_set_addresses(const faro_peer_set *set);
