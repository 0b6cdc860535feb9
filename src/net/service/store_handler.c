#include "net/service/store_handler.h"

#include "storage/store/content.h"

#include <faro/block.h>
#include <faro/log.h>

#include <stdlib.h>

typedef struct faro_incoming {
    int64_t request_id;
    bool is_put;
    faro_block_name name;
    faro_level level;
    faro_content content;
    faro_upload *upload; /* Null once `error` is set. */
    faro_error error;
} faro_incoming;

/* The block is locked only while bytes are handed to the socket, so that a slow reader cannot hold
 * up its eviction or removal. Each time, it is looked up afresh. */
typedef struct faro_download {
    faro_block_name name;
    faro_content content;
} faro_download;

static faro_status refuse(faro_connection *c, int64_t request_id, faro_error cause, faro_error *err)
{
    faro_message refusal = {.tag = FARO_REFUSAL,
                            .flag = (uint8_t)cause.status,
                            .text = faro_bytes_of_text(cause.message)};
    return faro_reply_message(c, request_id, refusal, err);
}

static faro_status parse_name(faro_block_name *out, faro_bytes text, faro_error *err)
{
    if (faro_text_from(out->text, sizeof out->text, text))
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_INVALID, "a block's name must have at most 255 bytes");
}

static faro_status check_arrival(faro_content found, faro_content expected, faro_error *err)
{
    if (faro_content_equal(found, expected))
        return FARO_OK;
    return faro_error_set(
        err, FARO_ERR_CORRUPT,
        "the block was damaged on its way, or its file changed while it was sent");
}

static faro_status acknowledge(faro_connection *c, int64_t request_id, faro_level level,
                               uint32_t copies, faro_error *err)
{
    faro_count(c->service, FARO_COUNT_PUTS, 1);
    faro_count(c->service, FARO_COUNT_PUTS_SHORT_OF_COPIES, copies < level.copies);
    return faro_reply_message(c, request_id,
                              (faro_message){.tag = FARO_STORED, .count = (int32_t)copies}, err);
}

static faro_status put(faro_connection *c, int64_t request_id, const char *name,
                       const faro_message *m, faro_error *err)
{
    uint32_t copies;
    FARO_TRY(check_arrival(faro_content_of(m->data), m->content, err));
    FARO_TRY(faro_store_put(c->service->store, name, m->data,
                            &(faro_put_options){.level = m->level}, &copies, err));
    return acknowledge(c, request_id, m->level, copies, err);
}

static faro_status put_incoming(faro_connection *c, faro_incoming *in, faro_error *err)
{
    FARO_TRY(check_arrival(faro_upload_content(in->upload), in->content, err));
    faro_upload *upload = in->upload;
    in->upload = nullptr;
    uint32_t copies;
    FARO_TRY(faro_store_put_upload(c->service->store, in->name.text, upload,
                                   &(faro_put_options){.level = in->level}, &copies, err));
    return acknowledge(c, in->request_id, in->level, copies, err);
}

static faro_status finish_incoming(faro_connection *c, faro_error *err)
{
    faro_incoming *in = c->incoming;
    faro_status rc = FARO_OK;
    if (!in->is_put)
        rc = faro_reply_failure(c, in->request_id, "Faro takes no uploads from Spark", err);
    else if (!in->upload || put_incoming(c, in, &in->error) != FARO_OK)
        rc = refuse(c, in->request_id, in->error, err);
    faro_store_transfers_close(c);
    return rc;
}

faro_status faro_incoming_begin(faro_connection *c, const faro_net_frame *frame, faro_error *err)
{
    faro_incoming *in = malloc(sizeof *in);
    if (!in)
        return faro_error_no_memory(err, sizeof *in);
    faro_message m;
    bool is_put = faro_message_decode(&m, frame->body, nullptr) == FARO_OK && m.tag == FARO_PUT;
    *in = (faro_incoming){
        .request_id = frame->id, .is_put = is_put, .level = m.level, .content = m.content};
    c->incoming = in;
    c->trailer_bytes = (uint64_t)frame->following_bytes;
    if (is_put && parse_name(&in->name, m.text, &in->error) == FARO_OK &&
        faro_upload_open(&in->upload, c->service->store, &in->error) != FARO_OK)
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Cannot take an upload: %s", in->error.message);
    return c->trailer_bytes == 0 ? finish_incoming(c, err) : FARO_OK;
}

faro_status faro_incoming_add(faro_connection *c, faro_bytes bytes, faro_error *err)
{
    faro_incoming *in = c->incoming;
    if (in->upload && faro_upload_write(in->upload, bytes, &in->error) != FARO_OK) {
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Cannot take an upload: %s", in->error.message);
        faro_upload_close(in->upload);
        in->upload = nullptr;
    }
    return c->trailer_bytes == 0 ? finish_incoming(c, err) : FARO_OK;
}

void faro_store_transfers_close(faro_connection *c)
{
    if (c->incoming)
        faro_upload_close(c->incoming->upload);
    free(c->incoming);
    free(c->download);
    c->incoming = nullptr;
    c->download = nullptr;
}

static faro_message describe(const char *name, const faro_block_info *info)
{
    return (faro_message){.tag = FARO_DESCRIPTION,
                          .text = faro_bytes_of_text(name),
                          .level = info->level,
                          .content = info->content,
                          .flag = info->unidentified};
}

/* A descriptor of the connection's own keeps the bytes, whatever then happens to the block. */
static faro_status adopt_file(faro_connection *c, const char *name, int fd, faro_error *err)
{
    faro_file_close(&c->block.file);
    c->block.key = (faro_map_key){};
    return faro_file_duplicate(&c->block.file, fd, name, err);
}

static faro_status view_block(const faro_connection *c, const char *name, faro_view *out,
                              faro_error *err)
{
    /* Two large downloads would otherwise evict and reload each other for every piece. */
    faro_get_options options = {.as_file = true, .leave_on_disk = c->download};
    faro_status rc = faro_store_get(c->service->store, name, &options, out, err);
    if (rc == FARO_OK || (rc == FARO_ERR_NOT_FOUND && err->os_error == 0))
        return rc;
    faro_log(FARO_LOG_NET, FARO_LOG_ERROR, "Cannot read block %s: %s", name, err->message);
    /* A block that has lost its file is not the same as one that was never here. */
    return err->status = rc == FARO_ERR_NOT_FOUND ? FARO_ERR_CORRUPT : rc;
}

faro_status faro_download_send(faro_connection *c, faro_error *err)
{
    const char *name = c->download->name.text;
    faro_view view;
    FARO_TRY(view_block(c, name, &view, err));
    faro_status rc;
    if (!faro_content_equal(view.info.content, c->download->content))
        rc =
            faro_error_set(err, FARO_ERR_CONFLICT, "block %s was replaced while it was sent", name);
    else if (view.fd >= 0)
        rc = adopt_file(c, name, view.fd, err);
    else
        rc = faro_send_body_from(c, view.bytes.data, err);
    if (view.fd >= 0 || c->body.start == c->body.end)
        faro_store_transfers_close(c);
    faro_view_release(&view);
    return rc;
}

static faro_status reply_with_view(faro_connection *c, int64_t request_id,
                                   const faro_block_name *name, const faro_view *view,
                                   faro_error *err)
{
    faro_byte_range all = {0, view->info.content.size_bytes};
    faro_net_frame header = {.type = FARO_STREAM_RESPONSE,
                             .name = faro_bytes_of_text(name->text),
                             .following_bytes = (int64_t)all.end};
    FARO_TRY(faro_reply_message(c, request_id, describe(name->text, &view->info), err));
    if (view->fd >= 0) {
        FARO_TRY(adopt_file(c, name->text, view->fd, err));
        return faro_reply_range(c, header, all, err);
    }
    FARO_TRY(faro_reply(c, header, err));
    if (all.end == 0)
        return FARO_OK;
    c->download = malloc(sizeof *c->download);
    if (!c->download)
        return faro_error_no_memory(err, sizeof *c->download);
    *c->download = (faro_download){*name, view->info.content};
    c->body = all;
    return FARO_OK;
}

static faro_status get(faro_connection *c, int64_t request_id, const faro_block_name *name,
                       faro_error *err)
{
    faro_view view;
    FARO_TRY(view_block(c, name->text, &view, err));
    size_t before = c->out.buffer.size;
    faro_status rc = reply_with_view(c, request_id, name, &view, err);
    faro_view_release(&view);
    if (rc != FARO_OK)
        c->out.buffer.size = before;
    faro_count(c->service, FARO_COUNT_GETS, rc == FARO_OK);
    return rc;
}

typedef struct listing {
    faro_array descriptions;
    faro_buffer storage;
    faro_buffer scratch;
} listing;

static faro_status add_to_listing(void *context, const char *name, const faro_block_info *info,
                                  faro_error *err)
{
    listing *l = context;
    l->scratch.size = 0;
    FARO_TRY(faro_message_encode(&l->scratch, describe(name, info), err));
    return faro_array_add_string(&l->descriptions, &l->storage, faro_buffer_bytes(&l->scratch),
                                 err);
}

static faro_status list(faro_connection *c, int64_t request_id, faro_error *err)
{
    listing l = {};
    faro_status rc = faro_store_list(c->service->store, add_to_listing, &l, err);
    if (rc == FARO_OK)
        rc = faro_reply_message(c, request_id,
                                (faro_message){.tag = FARO_LISTING, .names = l.descriptions}, err);
    faro_buffer_free(&l.storage);
    faro_buffer_free(&l.scratch);
    return rc;
}

static faro_status greet(faro_connection *c, int64_t request_id, int32_t version, faro_error *err)
{
    if (version != FARO_PROTOCOL_VERSION)
        return faro_error_set(err, FARO_ERR_INVALID, "it speaks version %d of the protocol, not %d",
                              FARO_PROTOCOL_VERSION, version);
    faro_message welcome = {.tag = FARO_WELCOME,
                            .id = (int64_t)faro_store_id(c->service->store),
                            .names = faro_peer_set_addresses(c->service->peers)};
    return faro_reply_message(c, request_id, welcome, err);
}

static faro_status handle(faro_connection *c, int64_t request_id, const faro_message *m,
                          faro_error *err)
{
    faro_store *store = c->service->store;
    faro_block_name name;
    faro_block_info info;
    FARO_TRY(parse_name(&name, m->text, err));
    switch (m->tag) {
    case FARO_HELLO:
        return greet(c, request_id, m->count, err);
    case FARO_PUT:
        return put(c, request_id, name.text, m, err);
    case FARO_GET:
        return get(c, request_id, &name, err);
    case FARO_STAT:
        if (!faro_store_status(store, name.text, &info))
            return faro_error_set(err, FARO_ERR_NOT_FOUND, "there is no block %s", name.text);
        return faro_reply_message(c, request_id, describe(name.text, &info), err);
    case FARO_LIST:
        return list(c, request_id, err);
    case FARO_REMOVE:
        FARO_TRY(faro_store_remove(store, name.text, nullptr, err));
        return faro_reply_message(c, request_id,
                                  (faro_message){.tag = FARO_BLOCKS_REMOVED, .count = 1}, err);
    default:
        return faro_error_set(err, FARO_ERR_INVALID, "message type %u is not a request", m->tag);
    }
}

faro_status faro_store_handle(faro_connection *c, int64_t request_id, const faro_message *m,
                              faro_error *err)
{
    return handle(c, request_id, m, err) == FARO_OK ? FARO_OK : refuse(c, request_id, *err, err);
}
