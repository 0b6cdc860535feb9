#include "storage/store/table.h"

#include "base/buffer.h"
#include "storage/store/memory.h"

#include <faro/block.h>

#include <stdlib.h>

static faro_stored_block *find(const faro_store *s, const char *name)
{
    faro_stored_block *b;
    HASH_FIND(hh, s->blocks, name, strlen(name), b);
    return b;
}

/* A waiter holds no pointer to the block, so the block may be freed while it waits. */
static faro_stored_block *wait_and_lock(faro_store *s, const char *name, faro_lock_mode mode)
{
    faro_stored_block *b;
    while ((b = find(s, name)) && (b->writing || (mode == FARO_LOCK_WRITE && b->readers > 0)))
        pthread_cond_wait(&s->unlocked, &s->mutex);
    if (b && mode == FARO_LOCK_WRITE)
        b->writing = true;
    else if (b)
        b->readers++;
    return b;
}

faro_stored_block *faro_table_lock(faro_store *s, const char *name, faro_lock_mode mode)
{
    pthread_mutex_lock(&s->mutex);
    faro_stored_block *b = wait_and_lock(s, name, mode);
    pthread_mutex_unlock(&s->mutex);
    return b;
}

static int32_t rdd_of(const char *name)
{
    faro_block_id id;
    bool is_rdd =
        strncmp(name, "rdd_", 4) == 0 && faro_block_id_parse(&id, name, nullptr) == FARO_OK;
    return is_rdd ? (int32_t)id.id : -1;
}

static faro_stored_block *add(faro_store *s, const char *name)
{
    size_t length = strlen(name);
    faro_stored_block *b = malloc(sizeof *b + length + 1);
    if (!b)
        return nullptr;
    *b = (faro_stored_block){.writing = true, .rdd = rdd_of(name)};
    memcpy(b->name, name, length + 1);
    HASH_ADD_KEYPTR(hh, s->blocks, b->name, length, b);
    if (b->hh.tbl)
        return b;
    free(b);
    return nullptr;
}

faro_status faro_table_lock_or_add(faro_store *s, const char *name, faro_lock_mode mode,
                                   faro_stored_block **out, faro_error *err)
{
    pthread_mutex_lock(&s->mutex);
    *out = wait_and_lock(s, name, mode);
    if (!*out)
        *out = add(s, name);
    pthread_mutex_unlock(&s->mutex);
    return *out ? FARO_OK : faro_error_no_memory(err, sizeof **out);
}

void faro_table_unlock(faro_store *s, faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    if (b->writing)
        b->writing = false;
    else
        b->readers--;
    if (b->readers == 0)
        pthread_cond_broadcast(&s->unlocked);
    pthread_mutex_unlock(&s->mutex);
}

void faro_table_downgrade(faro_store *s, faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    if (b->writing) {
        b->writing = false;
        b->readers = 1;
        pthread_cond_broadcast(&s->unlocked);
    }
    pthread_mutex_unlock(&s->mutex);
}

void faro_table_erase(faro_store *s, faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    HASH_DELETE(hh, s->blocks, b);
    pthread_cond_broadcast(&s->unlocked);
    pthread_mutex_unlock(&s->mutex);
    free(b);
}

void faro_table_set_file(faro_store *s, faro_stored_block *b, faro_block_file file)
{
    pthread_mutex_lock(&s->mutex);
    s->disk_bytes += file.content.size_bytes - b->file.content.size_bytes;
    b->file = file;
    pthread_mutex_unlock(&s->mutex);
}

/* As Spark's getCurrentBlockStatus. */
static faro_block_info info_of(const faro_stored_block *b)
{
    unsigned flags = b->level.flags & FARO_LEVEL_OFF_HEAP;
    flags |= b->file.present ? FARO_LEVEL_DISK : 0;
    flags |= b->memory.present ? FARO_LEVEL_MEMORY : 0;
    flags |= b->memory.as_values ? FARO_LEVEL_DESERIALIZED : 0;
    uint8_t copies = b->file.present || b->memory.present ? b->level.copies : 1;
    return (faro_block_info){
        .level = b->level,
        .content = b->content,
        .status = {{(uint8_t)flags, copies}, b->memory.size_bytes, b->file.content.size_bytes},
        .unidentified = b->unidentified,
    };
}

faro_block_info faro_table_info(faro_store *s, const faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    faro_block_info info = info_of(b);
    pthread_mutex_unlock(&s->mutex);
    return info;
}

void faro_table_report(const faro_store *s, const faro_stored_block *b, faro_block_status status,
                       bool tell_master, faro_listener task)
{
    if (tell_master && b->tell_master && s->master.report)
        s->master.report(s->master.context, b->name, status);
    if (task.report)
        task.report(task.context, b->name, status);
}

bool faro_store_status(faro_store *store, const char *name, faro_block_info *out)
{
    pthread_mutex_lock(&store->mutex);
    faro_stored_block *b = find(store, name);
    bool found = b && b->stored;
    *out = found ? info_of(b) : (faro_block_info){};
    if (found)
        faro_memory_touch(store, b);
    pthread_mutex_unlock(&store->mutex);
    return found;
}

/* Each block's info, then its name. */
static faro_status take_snapshot(const faro_store *s, faro_buffer *out, faro_error *err)
{
    for (const faro_stored_block *b = s->blocks; b; b = b->hh.next) {
        if (!b->stored)
            continue;
        faro_block_info info = info_of(b);
        FARO_TRY(faro_buffer_append(out, &info, sizeof info, err));
        FARO_TRY(faro_buffer_append(out, b->name, strlen(b->name) + 1, err));
    }
    return FARO_OK;
}

faro_status faro_store_list(faro_store *store, faro_store_visitor *visit, void *context,
                            faro_error *err)
{
    faro_buffer snapshot = {};
    pthread_mutex_lock(&store->mutex);
    faro_status rc = take_snapshot(store, &snapshot, err);
    pthread_mutex_unlock(&store->mutex);
    for (size_t at = 0; rc == FARO_OK && at < snapshot.size;) {
        faro_block_info info;
        memcpy(&info, snapshot.data + at, sizeof info);
        const char *name = (const char *)snapshot.data + at + sizeof info;
        rc = visit(context, name, &info, err);
        at += sizeof info + strlen(name) + 1;
    }
    faro_buffer_free(&snapshot);
    return rc;
}

faro_store_totals faro_store_usage(faro_store *store)
{
    pthread_mutex_lock(&store->mutex);
    faro_store_totals totals = {
        .blocks = HASH_COUNT(store->blocks),
        .memory_bytes = store->pools[0].used_bytes + store->pools[1].used_bytes,
        .disk_bytes = store->disk_bytes,
    };
    pthread_mutex_unlock(&store->mutex);
    return totals;
}
