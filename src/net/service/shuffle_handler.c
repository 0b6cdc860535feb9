#include "net/service/shuffle_handler.h"

#include "net/service/streams.h"

#include <faro/block.h>
#include <faro/log.h>

/* A short request must not be able to ask for a vast reply. */
constexpr size_t MAX_DIRECTORY_LIST_BYTES = 8 << 20;

static faro_status register_executor(faro_connection *c, int64_t request_id, const faro_message *m,
                                     faro_error *err)
{
    faro_executor_id id = {m->app, m->executor};
    FARO_TRY(faro_registry_add(c->service->registry, id, m->names, m->count, err));
    faro_log(FARO_LOG_NET, FARO_LOG_INFO, "Registered executor %.*s of %.*s from %s",
             FARO_QUOTE(m->executor), FARO_QUOTE(m->app), c->address);
    return faro_reply(c, (faro_net_frame){.type = FARO_RPC_RESPONSE, .id = request_id}, err);
}

static bool is_served(faro_block_kind kind)
{
    return kind == FARO_BLOCK_RDD || kind == FARO_BLOCK_SHUFFLE_DATA ||
           kind == FARO_BLOCK_SHUFFLE_INDEX || kind == FARO_BLOCK_SHUFFLE_CHECKSUM;
}

static bool remove_file(faro_service *s, const faro_executor *executor, faro_bytes text)
{
    faro_block_name name;
    faro_block_id id;
    if (!faro_text_from(name.text, sizeof name.text, text) ||
        faro_block_id_parse(&id, name.text, nullptr) != FARO_OK || !is_served(id.kind)) {
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Not deleting %.*s, which is not a block's file",
                 FARO_QUOTE(text));
        return false;
    }
    faro_error error;
    faro_status rc = faro_confined_remove(faro_executor_directories(executor), name.text, &error);
    if (rc != FARO_OK && rc != FARO_ERR_NOT_FOUND)
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Failed to delete block: %s", error.message);
    if (id.kind == FARO_BLOCK_SHUFFLE_INDEX)
        faro_index_cache_forget(s->index_cache, (faro_map_key){faro_executor_serial(executor),
                                                               id.shuffle_id, id.map_id});
    return rc == FARO_OK;
}

static faro_message remove_blocks(faro_connection *c, const faro_executor *executor,
                                  const faro_message *m)
{
    faro_file_close(&c->block.file);
    faro_message reply = {.tag = FARO_BLOCKS_REMOVED};
    for (faro_cursor names = faro_cursor_over(m->names.items); names.left > 0;)
        reply.count += remove_file(c->service, executor, faro_next_string(&names));
    faro_count(c->service, FARO_COUNT_FILES_REMOVED, (uint64_t)reply.count);
    return reply;
}

static faro_message diagnose(const faro_service *s, const faro_executor *executor,
                             const faro_message *m)
{
    faro_block_ref block = {m->id, m->shuffle, (uint32_t)m->reduce, (uint32_t)m->reduce + 1, false};
    return (faro_message){.tag = FARO_CORRUPTION_CAUSE,
                          .flag = faro_diagnose_block(s->index_cache, executor, block, m->text,
                                                      (uint64_t)m->checksum)};
}

static faro_status add_directories(faro_message *reply, faro_buffer *counts, faro_buffer *names,
                                   const faro_disk *directories, faro_error *err)
{
    size_t count = faro_disk_directory_count(directories);
    uint8_t encoded[sizeof(int32_t)];
    faro_store_be32(encoded, (uint32_t)count);
    FARO_TRY(faro_buffer_append(counts, encoded, sizeof encoded, err));
    reply->counts = (faro_array){reply->counts.count + 1, faro_buffer_bytes(counts)};
    for (size_t i = 0; i < count; i++)
        FARO_TRY(faro_array_add_string(
            &reply->names, names, faro_bytes_of_text(faro_disk_directory(directories, i)), err));
    if (names->size > MAX_DIRECTORY_LIST_BYTES)
        return faro_error_set(err, FARO_ERR_LIMIT, "the directories take more than %zu bytes",
                              MAX_DIRECTORY_LIST_BYTES);
    return FARO_OK;
}

static faro_status list_directories(faro_connection *c, int64_t request_id, const faro_message *m,
                                    faro_error *err)
{
    faro_message reply = {.tag = FARO_LOCAL_DIRS, .executors = m->executors};
    faro_buffer counts = {}, names = {};
    faro_status rc = FARO_OK;
    for (faro_cursor ids = faro_cursor_over(m->executors.items); rc == FARO_OK && ids.left > 0;) {
        faro_executor *executor;
        faro_executor_id id = {m->app, faro_next_string(&ids)};
        rc = faro_registry_find(c->service->registry, id, &executor, err);
        if (rc == FARO_OK)
            rc = add_directories(&reply, &counts, &names, faro_executor_directories(executor), err);
        faro_executor_release(executor);
    }
    if (rc == FARO_OK)
        rc = faro_reply_message(c, request_id, reply, err);
    faro_buffer_free(&counts);
    faro_buffer_free(&names);
    return rc;
}

faro_status faro_shuffle_handle(faro_connection *c, int64_t request_id, const faro_message *m,
                                faro_error *err)
{
    faro_service *s = c->service;
    faro_message reply;
    faro_executor *executor;
    switch (m->tag) {
    case FARO_REGISTER_EXECUTOR:
        return register_executor(c, request_id, m, err);
    case FARO_GET_LOCAL_DIRS:
        return list_directories(c, request_id, m, err);
    case FARO_OPEN_BLOCKS:
    case FARO_FETCH_SHUFFLE_BLOCKS:
        FARO_TRY(faro_stream_open(c, m, &reply, err));
        break;
    case FARO_REMOVE_BLOCKS:
    case FARO_DIAGNOSE_CORRUPTION:
        FARO_TRY(faro_registry_find(s->registry, (faro_executor_id){m->app, m->executor}, &executor,
                                    err));
        reply =
            m->tag == FARO_REMOVE_BLOCKS ? remove_blocks(c, executor, m) : diagnose(s, executor, m);
        faro_executor_release(executor);
        break;
    default:
        return faro_error_set(err, FARO_ERR_INVALID, "message type %u is not a request", m->tag);
    }
    return faro_reply_message(c, request_id, reply, err);
}
