#include "net/link.h"

#include "base/file.h"
#include "net/frame.h"
#include "net/socket.h"

#include <errno.h>
#include <unistd.h>

/* A server that is down should hold up the next one no longer than this. */
constexpr uint32_t GREETING_TIMEOUT_MS = 5000;

/* The most that goes in a message, or is read or written at once. Larger blocks are uploaded. */
constexpr size_t PIECE_BYTES = 256 << 10;

constexpr size_t MAX_GREETING_BYTES = 1 << 20;

/* A server may have to sync a block, and pass it on, before it can reply. */
constexpr uint64_t SLOWEST_BYTES_PER_MS = 10'000;

static faro_status close_on_failure(faro_link *link, faro_status rc)
{
    if (rc != FARO_OK)
        faro_link_close(link);
    return rc;
}

static faro_status send_all(const faro_link *link, faro_bytes bytes, faro_error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(link->fd, bytes.data + done, bytes.size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return faro_socket_error(err, errno, "send");
        done += (size_t)sent;
    }
    return FARO_OK;
}

/* The buffer grows as bytes arrive, not by what a length claims. */
static faro_status receive_some(faro_link *link, uint64_t max_bytes, faro_error *err)
{
    faro_buffer *b = &link->buffer;
    size_t size = faro_min(max_bytes, PIECE_BYTES);
    FARO_TRY(faro_buffer_reserve(b, size, err));
    ssize_t got = TEMP_FAILURE_RETRY(recv(link->fd, b->data + b->size, size, 0));
    if (got < 0)
        return faro_socket_error(err, errno, "receive");
    if (got == 0)
        return faro_error_set(err, FARO_ERR_NETWORK, "it closed the connection");
    b->size += (size_t)got;
    return FARO_OK;
}

static faro_status fill_to(faro_link *link, size_t size, faro_error *err)
{
    while (link->buffer.size < size)
        FARO_TRY(receive_some(link, size - link->buffer.size, err));
    return FARO_OK;
}

static faro_status unexpected(faro_error *err)
{
    return faro_error_set(err, FARO_ERR_NETWORK, "its reply is not that of a Faro service");
}

static faro_status receive_frame(faro_link *link, faro_net_frame_type expected, faro_net_frame *out,
                                 faro_error *err)
{
    link->buffer.size = 0;
    size_t size;
    size_t max_bytes = link->store_id ? FARO_MAX_FRAME_BYTES : MAX_GREETING_BYTES;
    FARO_TRY(fill_to(link, FARO_FRAME_LENGTH_BYTES, err));
    if (faro_net_frame_size(&size, link->buffer.data, max_bytes, nullptr) != FARO_OK)
        return unexpected(err);
    FARO_TRY(fill_to(link, size, err));
    if (faro_net_frame_decode(out, faro_buffer_bytes(&link->buffer), nullptr) != FARO_OK)
        return unexpected(err);
    if (out->type == FARO_RPC_FAILURE)
        return faro_error_set(err, FARO_ERR_DENIED, "%.*s", FARO_QUOTE(out->error));
    bool matches = out->type == FARO_STREAM_RESPONSE || out->id == link->request_id;
    return out->type == expected && matches ? FARO_OK : unexpected(err);
}

/* With `following_bytes`, the message heads an upload. */
static faro_status send_message(faro_link *link, faro_message message, uint64_t following_bytes,
                                faro_error *err)
{
    faro_buffer body = {};
    faro_status rc = faro_message_encode(&body, message, err);
    faro_net_frame frame = {.type = following_bytes ? FARO_UPLOAD_STREAM : FARO_RPC_REQUEST,
                            .id = ++link->request_id,
                            .body = faro_buffer_bytes(&body),
                            .following_bytes = (int64_t)following_bytes};
    link->buffer.size = 0;
    if (rc == FARO_OK)
        rc = faro_net_frame_encode(&link->buffer, frame, err);
    faro_buffer_free(&body);
    return rc == FARO_OK ? send_all(link, faro_buffer_bytes(&link->buffer), err) : rc;
}

static faro_status receive_reply(faro_link *link, faro_tag expected, faro_message *reply,
                                 faro_error *err)
{
    faro_net_frame frame = {};
    FARO_TRY(close_on_failure(link, receive_frame(link, FARO_RPC_RESPONSE, &frame, err)));
    bool sound = faro_message_decode(reply, frame.body, nullptr) == FARO_OK;
    if (sound && reply->tag == FARO_REFUSAL && reply->flag >= FARO_ERR_INVALID)
        return faro_error_set(err, (faro_status)reply->flag, "%.*s", (int)reply->text.size,
                              (const char *)reply->text.data);
    return sound && reply->tag == expected ? FARO_OK : close_on_failure(link, unexpected(err));
}

faro_status faro_link_call(faro_link *link, faro_message request, faro_tag expected,
                           faro_message *reply, faro_error *err)
{
    FARO_TRY(close_on_failure(link, send_message(link, request, 0, err)));
    return receive_reply(link, expected, reply, err);
}

static faro_status exchange_tokens(faro_link *link, const char *token, faro_bytes *reply,
                                   faro_error *err)
{
    faro_message message = {
        .tag = FARO_SASL, .app = faro_bytes_of_text("faro"), .data = faro_bytes_of_text(token)};
    faro_net_frame frame = {};
    FARO_TRY(send_message(link, message, 0, err));
    FARO_TRY(receive_frame(link, FARO_RPC_RESPONSE, &frame, err));
    *reply = frame.body;
    return FARO_OK;
}

static faro_status authenticate(faro_link *link, const faro_sasl_key *key, faro_error *err)
{
    faro_sasl_nonce nonce;
    faro_sasl_token response, proof;
    faro_bytes token;
    FARO_TRY(faro_sasl_nonce_random(&nonce, err));
    FARO_TRY(exchange_tokens(link, "", &token, err));
    FARO_TRY(faro_sasl_respond(key, token, &nonce, &response, &proof, err));
    FARO_TRY(exchange_tokens(link, response.text, &token, err));
    if (faro_bytes_compare(token, faro_bytes_of_text(proof.text)) != 0)
        return faro_error_set(err, FARO_ERR_DENIED, "it could not prove that it has the secret");
    return FARO_OK;
}

faro_link_settings faro_link_settings_of(faro_bytes secret, uint32_t timeout_ms)
{
    return (faro_link_settings){secret.size > 0, faro_sasl_key_of(secret), timeout_ms};
}

faro_status faro_link_open(faro_link *link, const faro_peer *address,
                           const faro_link_settings *settings, faro_message *welcome,
                           faro_error *err)
{
    *link = (faro_link){.timeout_ms = settings->timeout_ms};
    FARO_TRY(faro_socket_connect(&link->fd, address,
                                 faro_min(settings->timeout_ms, GREETING_TIMEOUT_MS), err));
    link->open = true;
    if (settings->authenticate)
        FARO_TRY(close_on_failure(link, authenticate(link, &settings->key, err)));
    faro_message hello = {.tag = FARO_HELLO, .count = FARO_PROTOCOL_VERSION};
    FARO_TRY(close_on_failure(link, faro_link_call(link, hello, FARO_WELCOME, welcome, err)));
    link->store_id = (uint64_t)welcome->id;
    faro_socket_set_timeout(link->fd, link->timeout_ms);
    return FARO_OK;
}

bool faro_link_is_usable(const faro_link *link)
{
    char byte;
    return link->open && recv(link->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

static faro_status load_piece(faro_link *link, const faro_replica *block, uint64_t offset,
                              faro_bytes *out, faro_error *err)
{
    size_t size = faro_min(block->content.size_bytes - offset, PIECE_BYTES);
    if (block->fd < 0) {
        *out = (faro_bytes){size ? block->data + offset : nullptr, size};
        return FARO_OK;
    }
    link->buffer.size = 0;
    FARO_TRY(faro_buffer_reserve(&link->buffer, size, err));
    *out = (faro_bytes){link->buffer.data, size};
    faro_file file = {.path = (char[]){"the block's file"}, .fd = block->fd};
    return faro_file_read(&file, offset, link->buffer.data, size, err);
}

static faro_status send_block(faro_link *link, const faro_replica *block, faro_error *err)
{
    uint64_t size_bytes = block->content.size_bytes;
    faro_message put = {.tag = FARO_PUT,
                        .text = faro_bytes_of_text(block->name),
                        .level = block->level,
                        .content = block->content};
    if (size_bytes <= PIECE_BYTES) {
        FARO_TRY(load_piece(link, block, 0, &put.data, err));
        return send_message(link, put, 0, err);
    }
    FARO_TRY(send_message(link, put, size_bytes, err));
    for (uint64_t offset = 0; offset < size_bytes; offset += PIECE_BYTES) {
        faro_bytes piece;
        FARO_TRY(load_piece(link, block, offset, &piece, err));
        FARO_TRY(send_all(link, piece, err));
    }
    return FARO_OK;
}

faro_status faro_link_put(faro_link *link, const faro_replica *block, uint32_t *copies,
                          faro_error *err)
{
    FARO_TRY(close_on_failure(link, send_block(link, block, err)));
    uint64_t extra_ms = block->content.size_bytes / SLOWEST_BYTES_PER_MS * block->level.copies;
    faro_socket_set_timeout(link->fd, link->timeout_ms + extra_ms);
    faro_message reply = {};
    faro_status rc = receive_reply(link, FARO_STORED, &reply, err);
    if (link->open)
        faro_socket_set_timeout(link->fd, link->timeout_ms);
    *copies = (uint32_t)reply.count;
    return rc;
}

faro_status faro_link_get(faro_link *link, const char *name, faro_content *content, faro_error *err)
{
    faro_message request = {.tag = FARO_GET, .text = faro_bytes_of_text(name)}, reply = {};
    FARO_TRY(faro_link_call(link, request, FARO_DESCRIPTION, &reply, err));
    *content = reply.content;
    faro_net_frame frame = {};
    faro_status rc = receive_frame(link, FARO_STREAM_RESPONSE, &frame, err);
    if (rc == FARO_OK && (uint64_t)frame.following_bytes != content->size_bytes)
        rc = unexpected(err);
    return close_on_failure(link, rc);
}

faro_status faro_link_read(faro_link *link, uint64_t max_bytes, faro_bytes *piece, faro_error *err)
{
    link->buffer.size = 0;
    FARO_TRY(close_on_failure(link, receive_some(link, max_bytes, err)));
    *piece = faro_buffer_bytes(&link->buffer);
    return FARO_OK;
}

void faro_link_close(faro_link *link)
{
    if (link->open)
        close(link->fd);
    faro_buffer_free(&link->buffer);
    *link = (faro_link){};
}
