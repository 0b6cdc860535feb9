#include "net/frame.h"

#include <inttypes.h>

static bool move_fields(faro_wire *w, faro_net_frame *f)
{
    switch (f->type) {
    case FARO_CHUNK_REQUEST:
    case FARO_CHUNK_SUCCESS:
    case FARO_CHUNK_FAILURE:
    case FARO_MERGED_META_SUCCESS:
        faro_wire_i64(w, &f->id);
        faro_wire_i32(w, &f->chunk);
        if (f->type == FARO_CHUNK_FAILURE)
            faro_wire_bytes(w, &f->error);
        else if (f->type != FARO_CHUNK_REQUEST)
            faro_wire_rest(w, &f->body);
        return true;
    case FARO_RPC_REQUEST:
    case FARO_RPC_RESPONSE:
        faro_wire_i64(w, &f->id);
        [[fallthrough]];
    case FARO_ONE_WAY_MESSAGE:
        /* Spark's decoder ignores this length, so nothing keeps its encoders honest. */
        faro_wire_i32(w, &(int32_t){(int32_t)f->body.size});
        faro_wire_rest(w, &f->body);
        return true;
    case FARO_RPC_FAILURE:
        faro_wire_i64(w, &f->id);
        faro_wire_bytes(w, &f->error);
        return true;
    case FARO_STREAM_REQUEST:
    case FARO_STREAM_RESPONSE:
    case FARO_STREAM_FAILURE:
        faro_wire_bytes(w, &f->name);
        if (f->type == FARO_STREAM_RESPONSE)
            faro_wire_i64(w, &f->following_bytes);
        else if (f->type == FARO_STREAM_FAILURE)
            faro_wire_bytes(w, &f->error);
        return true;
    case FARO_UPLOAD_STREAM:
        faro_wire_i64(w, &f->id);
        faro_wire_bytes(w, &f->body);
        faro_wire_i64(w, &f->following_bytes);
        return true;
    case FARO_MERGED_META_REQUEST:
        faro_wire_i64(w, &f->id);
        faro_wire_rest(w, &f->body);
        return true;
    }
    return false;
}

faro_status faro_net_frame_size(size_t *out, const uint8_t *start, size_t max_bytes,
                                faro_error *err)
{
    uint64_t size = faro_load_be64(start);
    *out = size;
    if (size > FARO_FRAME_LENGTH_BYTES && size <= max_bytes)
        return FARO_OK;
    /* A TLS record of type "handshake" and version 3.x. */
    if (start[0] == 0x16 && start[1] == 0x03)
        return faro_error_set(err, FARO_ERR_DENIED,
                              "it asks for encryption by TLS, which Faro lacks");
    return faro_error_set(err, FARO_ERR_LIMIT,
                          "a frame claims %" PRId64 " bytes, but must have 9 to %zu", (int64_t)size,
                          max_bytes);
}

faro_status faro_net_frame_decode(faro_net_frame *out, faro_bytes bytes, faro_error *err)
{
    *out = (faro_net_frame){};
    faro_wire w = faro_wire_reading(bytes);
    uint64_t size = faro_cursor_be64(&w.in);
    out->type = faro_cursor_u8(&w.in);
    if (!move_fields(&w, out))
        return faro_error_set(err, FARO_ERR_INVALID, "a frame has the unknown type %u", out->type);
    if (w.in.failed || w.in.left > 0 || size != bytes.size || out->following_bytes < 0)
        return faro_error_set(err, FARO_ERR_INVALID, "a frame of type %u is malformed", out->type);
    return FARO_OK;
}

faro_status faro_net_frame_encode(faro_buffer *out, faro_net_frame frame, faro_error *err)
{
    size_t start = out->size;
    faro_wire w = faro_wire_writing(out);
    faro_wire_i64(&w, &(int64_t){0});
    faro_wire_u8(&w, &(uint8_t){frame.type});
    move_fields(&w, &frame);
    if (w.in.failed) {
        out->size = start;
        return faro_error_no_memory(err, frame.body.size);
    }
    uint64_t size = out->size - start;
    if (frame.type == FARO_CHUNK_SUCCESS)
        size += (uint64_t)frame.following_bytes;
    if (size > FARO_MAX_FRAME_BYTES) {
        out->size = start;
        return faro_error_set(err, FARO_ERR_LIMIT,
                              "%" PRIu64 " bytes do not fit in a frame, and must be streamed",
                              size);
    }
    faro_store_be64(out->data + start, size);
    return FARO_OK;
}
