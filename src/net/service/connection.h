/* One client's connection. Only the thread that has its turn touches it, but for `deadline_ns`.
 *
 * Requests are answered in order. Replies gather in `out`, small blocks included, so that a run of
 * them costs one send. A large block follows as the `body`, straight from its file. While the
 * socket will take no more, no request is read: that is all the back-pressure there is, and it
 * bounds what a slow client can make the service hold.
 *
 * A handler's failure closes the connection. What the client should hear of is a reply instead. */
#pragma once

#include "net/frame.h"
#include "net/message.h"
#include "net/service/resolver.h"
#include "net/service/state.h"

#include <sys/socket.h>

/* Bytes in a buffer, of which the first `done` have been dealt with. */
typedef struct faro_queue {
    faro_buffer buffer;
    size_t done;
} faro_queue;

typedef struct faro_connection {
    faro_task task;
    faro_service *service;
    struct faro_connection *prev, *next; /* Under the service's connections_mutex. */
    _Atomic uint64_t deadline_ns;        /* UINT64_MAX during a turn. */
    char address[64];
    bool is_http;
    bool closing; /* Close once everything is sent. */
    size_t held_bytes;

    faro_queue in;
    faro_queue out;
    faro_byte_range body; /* Of `block.file` or, if there is one, of `download`. */
    faro_open_block block;

    bool authenticated;
    faro_sasl_server sasl;
    char app[256]; /* That it authenticated as. */

    struct faro_stream *streams;
    int64_t last_stream_id;
    size_t stream_count;
    size_t stream_bytes;

    uint64_t trailer_bytes; /* Of an upload, still to arrive. */
    struct faro_incoming *incoming;
    struct faro_download *download;
} faro_connection;

/* Takes `fd`, and closes it if the connection is refused. */
void faro_connection_accept(faro_service *s, int fd, const struct sockaddr_storage *address,
                            bool is_http);

/* Ends those connections that are not in a turn, and whose deadline is before `now_ns`. */
void faro_connections_expire(faro_service *s, uint64_t now_ns);

/* For a connection that is in the caller's turn, or whose service has no threads left. */
void faro_connection_close(faro_connection *c);

[[nodiscard]] faro_status faro_reply(faro_connection *c, faro_net_frame frame, faro_error *err);
[[nodiscard]] faro_status faro_reply_message(faro_connection *c, int64_t request_id,
                                             faro_message message, faro_error *err);
[[nodiscard]] faro_status faro_reply_failure(faro_connection *c, int64_t request_id,
                                             const char *text, faro_error *err);

/* Replies with `header`, then a range of `c->block.file`. A failure leaves nothing of the reply. */
[[nodiscard]] faro_status faro_reply_range(faro_connection *c, faro_net_frame header,
                                           faro_byte_range range, faro_error *err);

/* Sends from the start of the body, and advances it. FARO_AGAIN means that the socket is full. */
[[nodiscard]] faro_status faro_send_body_from(faro_connection *c, const uint8_t *block,
                                              faro_error *err);
