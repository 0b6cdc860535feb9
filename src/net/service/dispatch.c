#include "net/service/dispatch.h"

#include "net/service/shuffle_handler.h"
#include "net/service/store_handler.h"
#include "net/service/streams.h"

#include <errno.h>

bool faro_is_overload(const faro_error *cause)
{
    return cause->status == FARO_ERR_NO_MEMORY || cause->status == FARO_ERR_NETWORK ||
           cause->os_error == EMFILE || cause->os_error == ENFILE;
}

static faro_status turn_away(faro_connection *c, int64_t request_id, const char *reason,
                             faro_error *err)
{
    faro_count(c->service, FARO_COUNT_AUTH_FAILURES, 1);
    c->closing = true;
    return faro_reply_failure(c, request_id, reason, err);
}

static faro_status authenticate(faro_connection *c, int64_t request_id, const faro_message *m,
                                faro_error *err)
{
    if (m->tag != FARO_SASL)
        return turn_away(c, request_id, "this service requires authentication with its secret",
                         err);
    if (!c->sasl.challenged) {
        if (!faro_text_from(c->app, sizeof c->app, m->app))
            return turn_away(c, request_id, "the application's id is malformed", err);
        FARO_TRY(faro_sasl_nonce_random(&c->sasl.nonce, err));
    }
    faro_sasl_token token;
    faro_status rc = faro_sasl_server_step(&c->sasl, &c->service->key, m->data, &token, err);
    if (rc == FARO_ERR_DENIED)
        return turn_away(c, request_id, err->message, err);
    if (rc != FARO_OK && rc != FARO_AGAIN)
        return rc;
    c->authenticated = rc == FARO_OK;
    faro_net_frame reply = {
        .type = FARO_RPC_RESPONSE, .id = request_id, .body = faro_bytes_of_text(token.text)};
    return faro_reply(c, reply, err);
}

static faro_status handle_message(faro_connection *c, int64_t request_id, const faro_message *m,
                                  faro_error *err)
{
    if (m->tag == FARO_SASL)
        return faro_error_set(err, FARO_ERR_DENIED, "%s",
                              c->service->authenticate
                                  ? "this connection has already authenticated"
                                  : "this service runs without authentication (--no-auth)");
    if (m->tag >= FARO_HELLO)
        return faro_store_handle(c, request_id, m, err);
    if (c->service->authenticate && faro_bytes_compare(m->app, faro_bytes_of_text(c->app)) != 0)
        return faro_error_set(err, FARO_ERR_DENIED,
                              "Client for %s not authorized for application %.*s.", c->app,
                              FARO_QUOTE(m->app));
    return faro_shuffle_handle(c, request_id, m, err);
}

static faro_status handle_rpc(faro_connection *c, const faro_net_frame *frame, faro_error *err)
{
    faro_message m;
    faro_status rc = faro_message_decode(&m, frame->body, err);
    /* Given a reply, Spark would try again by SASL, and go on in plain text. */
    if (m.tag == FARO_AUTH_ENGINE)
        return faro_error_set(err, FARO_ERR_DENIED,
                              "it asks for encryption (spark.network.crypto.enabled), which Faro "
                              "lacks");
    if (!c->authenticated)
        return rc == FARO_OK ? authenticate(c, frame->id, &m, err) : rc;
    if (rc == FARO_OK)
        rc = handle_message(c, frame->id, &m, err);
    if (rc == FARO_OK || faro_is_overload(err))
        return rc;
    return faro_reply_failure(c, frame->id, err->message, err);
}

faro_status faro_dispatch(faro_connection *c, const faro_net_frame *frame, faro_error *err)
{
    if (frame->type == FARO_RPC_REQUEST)
        return handle_rpc(c, frame, err);
    if (!c->authenticated)
        return faro_error_set(err, FARO_ERR_DENIED, "it has not authenticated");
    switch (frame->type) {
    case FARO_CHUNK_REQUEST:
    case FARO_STREAM_REQUEST:
        return faro_stream_serve(c, frame, err);
    case FARO_UPLOAD_STREAM:
        return faro_incoming_begin(c, frame, err);
    case FARO_ONE_WAY_MESSAGE:
        return FARO_OK;
    case FARO_MERGED_META_REQUEST:
        return faro_reply_failure(c, frame->id, "Faro does no push-based shuffle", err);
    default:
        return faro_error_set(err, FARO_ERR_INVALID, "a frame of type %u is not a request",
                              frame->type);
    }
}
