/* A blocking connection to a service's block store, for the client and for replication. It has one
 * request in flight, and one thread uses it at a time. Messages of failures leave out the address,
 * which the caller knows. */
#pragma once

#include "net/message.h"
#include "net/sasl.h"

typedef struct faro_link_settings {
    bool authenticate;
    faro_sasl_key key;
    uint32_t timeout_ms;
} faro_link_settings;

/* Zeroed, it is closed. A failure of the connection closes it; a refusal by the store does not. */
typedef struct faro_link {
    bool open;
    int fd;
    uint32_t timeout_ms;
    uint64_t store_id;
    int64_t request_id;
    faro_buffer buffer; /* What replies point into, until the next call. */
} faro_link;

faro_link_settings faro_link_settings_of(faro_bytes secret, uint32_t timeout_ms);

/* Connects, authenticates and gives the server's greeting. */
[[nodiscard]] faro_status faro_link_open(faro_link *link, const faro_peer *address,
                                         const faro_link_settings *settings, faro_message *welcome,
                                         faro_error *err);

/* Whether it is open, and the server has not closed it while it was idle. */
bool faro_link_is_usable(const faro_link *link);

/* A refusal becomes the status and message that the store gave. */
[[nodiscard]] faro_status faro_link_call(faro_link *link, faro_message request, faro_tag expected,
                                         faro_message *reply, faro_error *err);

[[nodiscard]] faro_status faro_link_put(faro_link *link, const faro_replica *block,
                                        uint32_t *copies, faro_error *err);

/* Asks for a block. The caller must then read all of its bytes, or close the link. */
[[nodiscard]] faro_status faro_link_get(faro_link *link, const char *name, faro_content *content,
                                        faro_error *err);

/* Reads 1 to `max_bytes` of a block. */
[[nodiscard]] faro_status faro_link_read(faro_link *link, uint64_t max_bytes, faro_bytes *piece,
                                         faro_error *err);

void faro_link_close(faro_link *link);
