#include "net/message.h"

static void move_ids(faro_wire *w, faro_message *m)
{
    faro_wire_bytes(w, &m->app);
    faro_wire_bytes(w, &m->executor);
}

static bool move_spark_fields(faro_wire *w, faro_message *m)
{
    switch (m->tag) {
    case FARO_OPEN_BLOCKS:
    case FARO_REMOVE_BLOCKS:
        move_ids(w, m);
        faro_wire_arrays(w, &m->names, 1);
        return true;
    case FARO_REGISTER_EXECUTOR:
        move_ids(w, m);
        faro_wire_arrays(w, &m->names, 1);
        faro_wire_i32(w, &m->count);
        faro_wire_bytes(w, &m->text);
        return true;
    case FARO_STREAM_HANDLE:
        faro_wire_i64(w, &m->id);
        [[fallthrough]];
    case FARO_BLOCKS_REMOVED:
        faro_wire_i32(w, &m->count);
        return true;
    case FARO_FETCH_SHUFFLE_BLOCKS:
        move_ids(w, m);
        faro_wire_i32(w, &m->shuffle);
        faro_wire_array(w, &m->maps, sizeof(int64_t));
        faro_wire_arrays(w, &m->reduces, sizeof(int32_t));
        faro_wire_u8(w, &m->flag);
        w->in.failed |= m->maps.count != m->reduces.count;
        return true;
    case FARO_GET_LOCAL_DIRS:
        faro_wire_bytes(w, &m->app);
        faro_wire_arrays(w, &m->executors, 1);
        return true;
    case FARO_LOCAL_DIRS:
        faro_wire_arrays(w, &m->executors, 1);
        faro_wire_array(w, &m->counts, sizeof(int32_t));
        faro_wire_arrays(w, &m->names, 1);
        return true;
    case FARO_DIAGNOSE_CORRUPTION:
        move_ids(w, m);
        faro_wire_i32(w, &m->shuffle);
        faro_wire_i64(w, &m->id);
        faro_wire_i32(w, &m->reduce);
        faro_wire_i64(w, &m->checksum);
        faro_wire_bytes(w, &m->text);
        return true;
    case FARO_CORRUPTION_CAUSE:
        faro_wire_u8(w, &m->flag);
        return true;
    case FARO_SASL:
        faro_wire_bytes(w, &m->app);
        faro_wire_bytes(w, &m->data);
        return true;
    case FARO_AUTH_ENGINE:
        faro_wire_bytes(w, &m->app);
        faro_wire_rest(w, &m->data);
        return true;
    default:
        return false;
    }
}

static void move_block(faro_wire *w, faro_message *m)
{
    int64_t size_bytes = (int64_t)m->content.size_bytes;
    faro_wire_bytes(w, &m->text);
    faro_wire_u8(w, &m->level.flags);
    faro_wire_u8(w, &m->level.copies);
    faro_wire_i64(w, &size_bytes);
    faro_wire_fixed(w, m->content.digest, sizeof m->content.digest);
    m->content.size_bytes = (uint64_t)size_bytes;
}

static bool move_store_fields(faro_wire *w, faro_message *m)
{
    switch (m->tag) {
    case FARO_HELLO:
    case FARO_STORED:
        faro_wire_i32(w, &m->count);
        return true;
    case FARO_WELCOME:
        faro_wire_i64(w, &m->id);
        [[fallthrough]];
    case FARO_LISTING:
        faro_wire_arrays(w, &m->names, 1);
        return true;
    case FARO_PUT:
        move_block(w, m);
        faro_wire_rest(w, &m->data);
        return true;
    case FARO_DESCRIPTION:
        move_block(w, m);
        faro_wire_u8(w, &m->flag);
        return true;
    case FARO_REFUSAL:
        faro_wire_u8(w, &m->flag);
        [[fallthrough]];
    case FARO_GET:
    case FARO_STAT:
    case FARO_REMOVE:
        faro_wire_bytes(w, &m->text);
        return true;
    case FARO_LIST:
        return true;
    default:
        return false;
    }
}

static bool move_fields(faro_wire *w, faro_message *m)
{
    return move_spark_fields(w, m) || move_store_fields(w, m);
}

faro_status faro_message_decode(faro_message *out, faro_bytes bytes, faro_error *err)
{
    faro_wire w = faro_wire_reading(bytes);
    *out = (faro_message){.tag = faro_cursor_u8(&w.in)};
    if (!move_fields(&w, out))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "message type %u is not supported: Faro takes no uploads from Spark "
                              "and does no push-based shuffle",
                              out->tag);
    if (w.in.failed || w.in.left > 0)
        return faro_error_set(err, FARO_ERR_INVALID, "a message of type %u is malformed", out->tag);
    return FARO_OK;
}

faro_status faro_message_encode(faro_buffer *out, faro_message message, faro_error *err)
{
    faro_wire w = faro_wire_writing(out);
    faro_wire_u8(&w, &(uint8_t){message.tag});
    move_fields(&w, &message);
    return w.in.failed ? faro_error_no_memory(err, out->size) : FARO_OK;
}
