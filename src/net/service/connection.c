#include "net/service/connection.h"

#include "base/clock.h"
#include "net/service/dispatch.h"
#include "net/service/metrics.h"
#include "net/service/store_handler.h"
#include "net/service/streams.h"
#include "net/socket.h"

#include <faro/log.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <utlist.h>

constexpr size_t MAX_FRAME_BYTES = 8 << 20;
constexpr size_t MAX_UNAUTHENTICATED_FRAME_BYTES = 4 << 10;
constexpr uint64_t GREETING_TIMEOUT_NS = 10'000'000'000;

/* Up to here, copying a block beside its neighbours is cheaper than a sendfile of its own. */
constexpr size_t MAX_COPIED_BLOCK_BYTES = 16 << 10;

constexpr size_t SEND_AT_BYTES = 60 << 10;
constexpr size_t RECEIVE_BYTES = 16 << 10;
constexpr size_t RECEIVE_UPLOAD_BYTES = 256 << 10;
constexpr size_t MAX_SPARE_BYTES = 512 << 10;

/* After this much, a connection lets the others have a turn. */
constexpr size_t TURN_BYTES = 4 << 20;
constexpr size_t REQUEST_COST_BYTES = 4 << 10;

/* What a connection may hold between turns, and what all of them may hold beyond that. */
constexpr size_t ALLOWANCE_BYTES = 256 << 10;
constexpr size_t MAX_HELD_BYTES = 256 << 20;

/* Room for health checks when the service is full. */
constexpr size_t EXTRA_HTTP_CONNECTIONS = 16;

static faro_bytes pending(const faro_queue *q)
{
    return q->buffer.data ? (faro_bytes){q->buffer.data + q->done, q->buffer.size - q->done}
                          : (faro_bytes){};
}

static void compact(faro_queue *q)
{
    faro_bytes left = pending(q);
    if (left.size > 0 && q->done > 0)
        memmove(q->buffer.data, left.data, left.size);
    q->buffer.size = left.size;
    q->done = 0;
}

static void borrow(faro_queue *q, faro_buffer *spare)
{
    if (!q->buffer.data) {
        q->buffer = *spare;
        *spare = (faro_buffer){};
    }
}

/* Keeps no more than twice what is still pending. */
static void give_back(faro_queue *q, faro_buffer *spare)
{
    faro_bytes left = pending(q);
    faro_buffer kept = {};
    if (left.size > q->buffer.capacity / 2 ||
        faro_buffer_append(&kept, left.data, left.size, nullptr) != FARO_OK)
        return;
    q->buffer.size = 0;
    if (!spare->data && q->buffer.capacity <= MAX_SPARE_BYTES)
        *spare = q->buffer;
    else
        faro_buffer_free(&q->buffer);
    *q = (faro_queue){.buffer = kept};
}

faro_status faro_reply(faro_connection *c, faro_net_frame frame, faro_error *err)
{
    return faro_net_frame_encode(&c->out.buffer, frame, err);
}

faro_status faro_reply_message(faro_connection *c, int64_t request_id, faro_message message,
                               faro_error *err)
{
    faro_buffer body = {};
    faro_status rc = faro_message_encode(&body, message, err);
    faro_net_frame frame = {
        .type = FARO_RPC_RESPONSE, .id = request_id, .body = faro_buffer_bytes(&body)};
    if (rc == FARO_OK)
        rc = faro_reply(c, frame, err);
    faro_buffer_free(&body);
    return rc;
}

faro_status faro_reply_failure(faro_connection *c, int64_t request_id, const char *text,
                               faro_error *err)
{
    faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Refused a request from %s: %s", c->address, text);
    faro_net_frame frame = {
        .type = FARO_RPC_FAILURE, .id = request_id, .error = faro_bytes_of_text(text)};
    return faro_reply(c, frame, err);
}

faro_status faro_reply_range(faro_connection *c, faro_net_frame header, faro_byte_range range,
                             faro_error *err)
{
    faro_buffer *out = &c->out.buffer;
    size_t start = out->size;
    uint64_t size = range.end - range.start;
    header.following_bytes = (int64_t)size;
    FARO_TRY(faro_reply(c, header, err));
    if (size > MAX_COPIED_BLOCK_BYTES) {
        c->body = range;
        return FARO_OK;
    }
    faro_status rc = faro_buffer_reserve(out, size, err);
    if (rc == FARO_OK)
        rc = faro_file_read(&c->block.file, range.start, out->data + out->size, size, err);
    out->size = rc == FARO_OK ? out->size + size : start;
    return rc;
}

static bool has_body(const faro_connection *c)
{
    return c->body.start < c->body.end;
}

/* A client that goes away is FARO_ERR_CANCELLED, which is not worth a line in the log. */
static faro_status socket_failure(faro_error *err, const char *action)
{
    if (errno == EAGAIN || errno == EINTR)
        return FARO_AGAIN;
    if (errno == EPIPE || errno == ECONNRESET)
        return FARO_ERR_CANCELLED;
    return faro_socket_error(err, errno, action);
}

faro_status faro_send_body_from(faro_connection *c, const uint8_t *block, faro_error *err)
{
    size_t size = faro_min(c->body.end - c->body.start, TURN_BYTES);
    ssize_t sent = send(c->task.fd, block + c->body.start, size, MSG_NOSIGNAL);
    if (sent < 0)
        return socket_failure(err, "send");
    c->body.start += (size_t)sent;
    return FARO_OK;
}

static faro_status send_body(faro_connection *c, faro_error *err)
{
    if (c->download)
        return faro_download_send(c, err);
    size_t size = faro_min(c->body.end - c->body.start, TURN_BYTES);
    ssize_t sent = sendfile(c->task.fd, c->block.file.fd, &(off_t){(off_t)c->body.start}, size);
    if (sent < 0)
        return socket_failure(err, "send a block's file");
    if (sent == 0)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s was cut short while it was being sent",
                              c->block.file.path);
    c->body.start += (size_t)sent;
    return FARO_OK;
}

/* Makes one call on the socket. */
static faro_status send_some(faro_connection *c, size_t *spent, faro_error *err)
{
    faro_bytes bytes = pending(&c->out);
    if (bytes.size == 0) {
        uint64_t before = c->body.start;
        FARO_TRY(send_body(c, err));
        *spent += c->body.start - before;
        return FARO_OK;
    }
    int flags = MSG_NOSIGNAL | (has_body(c) ? MSG_MORE : 0);
    ssize_t sent = send(c->task.fd, bytes.data, bytes.size, flags);
    if (sent < 0)
        return socket_failure(err, "send");
    *spent += (size_t)sent;
    c->out.done += (size_t)sent;
    if ((size_t)sent < bytes.size)
        return FARO_AGAIN;
    compact(&c->out);
    return FARO_OK;
}

/* Sets *drained if the socket has nothing more for now. */
static faro_status receive_some(faro_connection *c, bool *drained, size_t *spent, faro_error *err)
{
    compact(&c->in);
    faro_buffer *in = &c->in.buffer;
    size_t size = c->trailer_bytes ? RECEIVE_UPLOAD_BYTES : faro_max(RECEIVE_BYTES, in->size);
    FARO_TRY(faro_buffer_reserve(in, size, err));
    ssize_t got = recv(c->task.fd, in->data + in->size, size, 0);
    if (got <= 0)
        return got == 0 ? FARO_ERR_CANCELLED : socket_failure(err, "receive");
    in->size += (size_t)got;
    *spent += (size_t)got;
    *drained = (size_t)got < size;
    return FARO_OK;
}

/* Deals with the next request, or the next part of an upload. FARO_AGAIN: more must arrive. */
static faro_status handle_next(faro_connection *c, faro_error *err)
{
    faro_bytes bytes = pending(&c->in);
    if (c->is_http)
        return faro_metrics_handle(c, bytes, err);
    if (c->trailer_bytes > 0 && bytes.size > 0) {
        bytes.size = faro_min(bytes.size, c->trailer_bytes);
        c->in.done += bytes.size;
        c->trailer_bytes -= bytes.size;
        return faro_incoming_add(c, bytes, err);
    }
    if (bytes.size < FARO_FRAME_LENGTH_BYTES)
        return FARO_AGAIN;
    size_t size;
    FARO_TRY(faro_net_frame_size(
        &size, bytes.data, c->authenticated ? MAX_FRAME_BYTES : MAX_UNAUTHENTICATED_FRAME_BYTES,
        err));
    if (bytes.size < size)
        return FARO_AGAIN;
    c->in.done += size;
    faro_net_frame frame;
    FARO_TRY(faro_net_frame_decode(&frame, (faro_bytes){bytes.data, size}, err));
    return faro_dispatch(c, &frame, err);
}

/* Works until it must wait, and then gives FARO_AGAIN with the events to wait for. */
static faro_status converse(faro_connection *c, uint32_t *events, faro_error *err)
{
    bool starved = false; /* No whole request is waiting. */
    bool drained = false;
    for (size_t spent = 0; spent < TURN_BYTES;) {
        size_t unsent = pending(&c->out).size;
        bool stopping = c->closing || c->service->stopping;
        if (has_body(c) || unsent >= SEND_AT_BYTES || c->out.done > 0 ||
            (unsent > 0 && (starved || stopping))) {
            *events = EPOLLOUT;
            FARO_TRY(send_some(c, &spent, err));
        } else if (stopping) {
            return FARO_ERR_CANCELLED;
        } else if (starved) {
            *events = EPOLLIN;
            FARO_TRY(drained ? FARO_AGAIN : receive_some(c, &drained, &spent, err));
            starved = false;
        } else {
            faro_status rc = handle_next(c, err);
            starved = rc == FARO_AGAIN;
            FARO_TRY(starved ? FARO_OK : rc);
            spent += REQUEST_COST_BYTES;
        }
    }
    *events = EPOLLOUT;
    return FARO_AGAIN;
}

static faro_status account(faro_connection *c, faro_error *err)
{
    size_t held = c->in.buffer.capacity + c->out.buffer.capacity + c->stream_bytes;
    held -= faro_min(held, ALLOWANCE_BYTES);
    if (held == c->held_bytes)
        return FARO_OK;
    size_t total = c->service->held_bytes += held - c->held_bytes;
    bool grew = held > c->held_bytes;
    c->held_bytes = held;
    if (grew && total > MAX_HELD_BYTES)
        return faro_error_set(err, FARO_ERR_LIMIT, "connections hold more than %zu bytes in all",
                              MAX_HELD_BYTES);
    return FARO_OK;
}

static void log_dropped(faro_service *s, const char *address, const char *reason)
{
    faro_count(s, FARO_COUNT_CONNECTIONS_DROPPED, 1);
    faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Closing the connection from %s: %s", address, reason);
}

static uint32_t take_turn(faro_task *task, faro_spares *spares)
{
    faro_connection *c = (faro_connection *)task;
    uint64_t deadline_ns = atomic_exchange(&c->deadline_ns, UINT64_MAX);
    faro_error error;
    error.message[0] = '\0';
    uint32_t events = 0;
    borrow(&c->in, &spares->in);
    borrow(&c->out, &spares->out);
    faro_status rc = converse(c, &events, &error);
    give_back(&c->in, &spares->in);
    give_back(&c->out, &spares->out);
    if (rc == FARO_AGAIN)
        rc = c->service->stopping ? FARO_ERR_CANCELLED : account(c, &error);
    if (rc != FARO_OK) {
        if (rc != FARO_ERR_CANCELLED)
            log_dropped(c->service, c->address, error.message);
        faro_connection_close(c);
        return 0;
    }
    /* A file that stayed open could be replaced unnoticed, and would keep its space if deleted. */
    if (!has_body(c))
        faro_file_close(&c->block.file);
    /* Until it has authenticated, no activity wins a client more time. */
    c->deadline_ns = c->authenticated ? faro_now_ns() + c->service->idle_timeout_ns : deadline_ns;
    return events;
}

void faro_connection_accept(faro_service *s, int fd, const struct sockaddr_storage *address,
                            bool is_http)
{
    char text[sizeof s->connections->address];
    faro_address_print(text, sizeof text, address);
    bool full = s->connection_count >= s->max_connections + (is_http ? EXTRA_HTTP_CONNECTIONS : 0);
    faro_connection *c = full ? nullptr : calloc(1, sizeof *c);
    if (!c) {
        log_dropped(s, text, full ? "there are too many connections" : "out of memory");
        close(fd);
        return;
    }
    c->task = (faro_task){.fd = fd, .turn = take_turn};
    c->service = s;
    c->is_http = is_http;
    c->authenticated = !s->authenticate && !is_http;
    memcpy(c->address, text, sizeof text);
    pthread_mutex_lock(&s->connections_mutex);
    DL_APPEND(s->connections, c);
    s->connection_count++;
    c->deadline_ns = faro_now_ns() + faro_min(s->idle_timeout_ns,
                                              c->authenticated ? UINT64_MAX : GREETING_TIMEOUT_NS);
    pthread_mutex_unlock(&s->connections_mutex);

    faro_error error;
    if (faro_pool_add(s->pool, &c->task, &error) != FARO_OK) {
        log_dropped(s, text, error.message);
        faro_connection_close(c);
    }
}

/* Shutting the socket down gives the connection a turn, in which it closes itself. */
void faro_connections_expire(faro_service *s, uint64_t now_ns)
{
    pthread_mutex_lock(&s->connections_mutex);
    for (const faro_connection *c = s->connections; c; c = c->next)
        if (c->deadline_ns < now_ns)
            shutdown(c->task.fd, SHUT_RDWR);
    pthread_mutex_unlock(&s->connections_mutex);
}

void faro_connection_close(faro_connection *c)
{
    faro_service *s = c->service;
    pthread_mutex_lock(&s->connections_mutex);
    DL_DELETE(s->connections, c);
    s->connection_count--;
    pthread_mutex_unlock(&s->connections_mutex);
    s->held_bytes -= c->held_bytes;
    close(c->task.fd);
    faro_streams_close(c);
    faro_store_transfers_close(c);
    faro_file_close(&c->block.file);
    faro_buffer_free(&c->in.buffer);
    faro_buffer_free(&c->out.buffer);
    free(c);
}
