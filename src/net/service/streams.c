#include "net/service/streams.h"

#include "net/service/dispatch.h"

#include <faro/block.h>
#include <faro/log.h>

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

/* For each connection. Spark has a few streams open for each running task. */
constexpr size_t MAX_STREAMS = 4096;
constexpr size_t MAX_STREAM_BYTES = 32 << 20;

typedef struct faro_stream {
    struct faro_stream *prev, *next;
    int64_t id;
    faro_executor *executor;
    faro_error *unknown; /* In its place: Spark reports an unknown executor chunk by chunk. */
    size_t size_bytes;
    uint32_t served;
    uint32_t count;
    faro_block_ref blocks[];
} faro_stream;

static void free_stream(faro_stream *stream)
{
    faro_executor_release(stream->executor);
    free(stream->unknown);
    free(stream);
}

static void close_stream(faro_connection *c, faro_stream *stream)
{
    DL_DELETE(c->streams, stream);
    c->stream_count--;
    c->stream_bytes -= stream->size_bytes;
    free_stream(stream);
}

void faro_streams_close(faro_connection *c)
{
    while (c->streams)
        close_stream(c, c->streams);
}

static faro_status parse_names(faro_stream *stream, faro_array names, faro_error *err)
{
    for (faro_cursor items = faro_cursor_over(names.items); items.left > 0;) {
        faro_bytes text = faro_next_string(&items);
        faro_block_name name;
        faro_block_id id;
        if (!faro_text_from(name.text, sizeof name.text, text) ||
            faro_block_id_parse(&id, name.text, nullptr) != FARO_OK ||
            (id.kind != FARO_BLOCK_SHUFFLE && id.kind != FARO_BLOCK_RDD))
            return faro_error_set(err, FARO_ERR_INVALID, "Unexpected block id format: %.*s",
                                  FARO_QUOTE(text));
        uint32_t reduce = (uint32_t)id.reduce_id;
        stream->blocks[stream->count++] =
            id.kind == FARO_BLOCK_RDD
                ? (faro_block_ref){.id = (int32_t)id.id, .first = (uint32_t)id.part, .is_rdd = true}
                : (faro_block_ref){id.map_id, id.shuffle_id, reduce, reduce + 1, false};
    }
    return FARO_OK;
}

static faro_status parse_ranges(faro_stream *stream, const faro_message *m, faro_error *err)
{
    faro_cursor reduces = faro_cursor_over(m->reduces.items);
    bool batch = m->flag;
    for (faro_cursor maps = faro_cursor_over(m->maps.items); maps.left > 0;) {
        int64_t map_id = (int64_t)faro_cursor_be64(&maps);
        uint32_t count = faro_cursor_be32(&reduces);
        if (batch && count != 2)
            return faro_error_set(err, FARO_ERR_INVALID, "a batch needs a start and an end");
        for (uint32_t i = 0; i < (batch ? 1 : count); i++) {
            uint32_t first = faro_cursor_be32(&reduces);
            uint32_t end = batch ? faro_cursor_be32(&reduces) : first + 1;
            stream->blocks[stream->count++] =
                (faro_block_ref){map_id, m->shuffle, first, end, false};
        }
    }
    return FARO_OK;
}

static size_t count_chunks(const faro_message *m)
{
    if (m->tag == FARO_OPEN_BLOCKS)
        return (size_t)m->names.count;
    size_t maps = (size_t)m->maps.count;
    return m->flag ? maps : m->reduces.items.size / sizeof(int32_t) - maps;
}

static faro_status find_executor(faro_service *s, faro_stream *stream, const faro_message *m,
                                 faro_error *err)
{
    faro_executor_id id = {m->app, m->executor};
    faro_status rc = faro_registry_find(s->registry, id, &stream->executor, err);
    if (rc != FARO_ERR_NOT_FOUND)
        return rc;
    stream->unknown = malloc(sizeof *err);
    if (!stream->unknown)
        return faro_error_no_memory(err, sizeof *err);
    *stream->unknown = *err;
    stream->size_bytes += sizeof *err;
    return FARO_OK;
}

faro_status faro_stream_open(faro_connection *c, const faro_message *request, faro_message *reply,
                             faro_error *err)
{
    size_t bytes = sizeof(faro_stream) + count_chunks(request) * sizeof(faro_block_ref);
    if (c->stream_count == MAX_STREAMS || c->stream_bytes + bytes > MAX_STREAM_BYTES)
        return faro_error_set(err, FARO_ERR_NETWORK, "it has too many streams or blocks open");
    faro_stream *stream = malloc(bytes);
    if (!stream)
        return faro_error_no_memory(err, bytes);
    *stream = (faro_stream){.id = ++c->last_stream_id, .size_bytes = bytes};
    faro_status rc = request->tag == FARO_OPEN_BLOCKS ? parse_names(stream, request->names, err)
                                                      : parse_ranges(stream, request, err);
    if (rc == FARO_OK)
        rc = find_executor(c->service, stream, request, err);
    *reply = (faro_message){
        .tag = FARO_STREAM_HANDLE, .id = stream->id, .count = (int32_t)stream->count};
    if (rc != FARO_OK || stream->count == 0) {
        free_stream(stream);
        return rc;
    }
    DL_APPEND(c->streams, stream);
    c->stream_count++;
    c->stream_bytes += stream->size_bytes;
    return FARO_OK;
}

/* The name of a streamed chunk is "<stream>_<chunk>". */
static faro_status parse_chunk_name(faro_net_frame *frame, faro_error *err)
{
    char text[48], *end = text;
    long chunk = -1;
    if (faro_text_from(text, sizeof text, frame->name))
        frame->id = strtoll(text, &end, 10);
    if (*end == '_')
        chunk = strtol(end + 1, &end, 10);
    frame->chunk = (int32_t)chunk;
    if (*end || chunk < 0 || chunk > INT32_MAX)
        return faro_error_set(err, FARO_ERR_INVALID, "%.*s is not the name of a chunk",
                              FARO_QUOTE(frame->name));
    return FARO_OK;
}

static faro_status resolve_next(faro_connection *c, faro_stream *stream, faro_byte_range *out,
                                faro_error *err)
{
    faro_block_ref block = stream->blocks[stream->served++];
    if (stream->executor)
        return faro_resolve_block(&c->block, c->service->index_cache, stream->executor, block, out,
                                  err);
    *err = *stream->unknown;
    return FARO_ERR_NOT_FOUND;
}

static faro_status send_chunk(faro_connection *c, faro_net_frame header, faro_error *err)
{
    if (header.type == FARO_STREAM_RESPONSE)
        FARO_TRY(parse_chunk_name(&header, err));
    faro_stream *stream;
    DL_SEARCH_SCALAR(c->streams, stream, id, header.id);
    if (!stream)
        return faro_error_set(err, FARO_ERR_NOT_FOUND,
                              "stream %" PRId64 " is not open on this connection", header.id);
    if ((uint32_t)header.chunk != stream->served)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "Received out-of-order chunk index %" PRId32 " (expected %" PRIu32
                              ")",
                              header.chunk, stream->served);
    faro_byte_range range;
    faro_status rc = resolve_next(c, stream, &range, err);
    if (stream->served == stream->count)
        close_stream(c, stream);
    FARO_TRY(rc);
    FARO_TRY(faro_reply_range(c, header, range, err));
    faro_count(c->service, FARO_COUNT_BLOCKS_SERVED, 1);
    faro_count(c->service, FARO_COUNT_BYTES_SERVED, range.end - range.start);
    return FARO_OK;
}

faro_status faro_stream_serve(faro_connection *c, const faro_net_frame *request, faro_error *err)
{
    bool streamed = request->type == FARO_STREAM_REQUEST;
    faro_net_frame reply = *request;
    reply.type = streamed ? FARO_STREAM_RESPONSE : FARO_CHUNK_SUCCESS;
    faro_status rc = send_chunk(c, reply, err);
    if (rc == FARO_OK || faro_is_overload(err))
        return rc;
    faro_count(c->service, FARO_COUNT_FETCH_FAILURES, 1);
    faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Failed a fetch from %s: %s", c->address, err->message);
    reply.type = streamed ? FARO_STREAM_FAILURE : FARO_CHUNK_FAILURE;
    reply.error = faro_bytes_of_text(err->message);
    return faro_reply(c, reply, err);
}
