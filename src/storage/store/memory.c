#include "storage/store/memory.h"

#include "storage/store/files.h"
#include "storage/store/table.h"

#include <faro/log.h>

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

static faro_memory_pool *pool_of(faro_store *s, const faro_stored_block *b)
{
    return &s->pools[(b->level.flags & FARO_LEVEL_OFF_HEAP) != 0];
}

faro_status faro_resident_allocate(faro_resident *out, uint64_t size_bytes, faro_error *err)
{
    void *data = malloc(faro_max(size_bytes, 1));
    if (!data)
        return faro_error_no_memory(err, size_bytes);
    *out = (faro_resident){.present = true, .data = data, .size_bytes = size_bytes};
    return FARO_OK;
}

faro_status faro_resident_decode(faro_resident *out, const faro_store *s, faro_bytes bytes,
                                 faro_error *err)
{
    faro_resident copy = {.present = true, .as_values = true};
    FARO_TRY(s->codec.decode(s->codec.context, bytes, &copy.data, &copy.size_bytes, err));
    *out = copy;
    return FARO_OK;
}

void faro_resident_free(const faro_store *s, faro_resident *copy)
{
    if (copy->as_values)
        s->codec.release(s->codec.context, copy->data);
    else
        free(copy->data);
    *copy = (faro_resident){};
}

void faro_memory_touch(faro_store *s, faro_stored_block *b)
{
    faro_memory_pool *pool = pool_of(s, b);
    if (b->memory.present && b->next) {
        DL_DELETE(pool->blocks, b);
        DL_APPEND(pool->blocks, b);
    }
}

faro_resident faro_memory_use(faro_store *s, faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    faro_memory_touch(s, b);
    faro_resident copy = b->memory;
    pthread_mutex_unlock(&s->mutex);
    return copy;
}

faro_resident faro_memory_install(faro_store *s, faro_stored_block *b, faro_resident copy)
{
    faro_memory_pool *pool = pool_of(s, b);
    pthread_mutex_lock(&s->mutex);
    bool first = !b->memory.present;
    if (first) {
        b->memory = copy;
        DL_APPEND(pool->blocks, b);
    }
    faro_resident installed = b->memory;
    pthread_mutex_unlock(&s->mutex);
    if (!first) {
        uint64_t size_bytes = copy.size_bytes;
        faro_resident_free(s, &copy);
        faro_memory_unreserve(s, b, size_bytes);
    }
    return installed;
}

void faro_memory_unreserve(faro_store *s, const faro_stored_block *b, uint64_t size_bytes)
{
    pthread_mutex_lock(&s->mutex);
    pool_of(s, b)->used_bytes -= size_bytes;
    pthread_mutex_unlock(&s->mutex);
}

/* Frees the copy, and hands its share of the pool to the caller. */
static uint64_t take_out(faro_store *s, faro_stored_block *b)
{
    pthread_mutex_lock(&s->mutex);
    faro_resident copy = b->memory;
    b->memory = (faro_resident){};
    DL_DELETE(pool_of(s, b)->blocks, b);
    pthread_mutex_unlock(&s->mutex);
    uint64_t size_bytes = copy.size_bytes;
    faro_resident_free(s, &copy);
    return size_bytes;
}

void faro_memory_remove(faro_store *s, faro_stored_block *b)
{
    if (b->memory.present)
        faro_memory_unreserve(s, b, take_out(s, b));
}

/* Write-locks enough blocks to cover the shortfall, or none. A block never evicts its own RDD,
 * or one that is larger than memory would cycle all its blocks through it on every pass. */
static faro_stored_block *lock_victims(const faro_memory_pool *pool, int32_t rdd,
                                       uint64_t shortfall)
{
    faro_stored_block *victims = nullptr;
    faro_stored_block **tail = &victims;
    uint64_t found = 0;
    for (faro_stored_block *b = pool->blocks; b && found < shortfall; b = b->next) {
        if (b->writing || b->readers > 0 || (rdd >= 0 && b->rdd == rdd))
            continue;
        found += b->memory.size_bytes;
        b->next_victim = nullptr;
        *tail = b;
        tail = &b->next_victim;
    }
    if (found < shortfall)
        return nullptr;
    for (faro_stored_block *b = victims; b; b = b->next_victim)
        b->writing = true;
    return victims;
}

static faro_status write_values(faro_store *s, faro_stored_block *b, faro_error *err)
{
    faro_upload *upload;
    FARO_TRY(faro_upload_open(&upload, s, err));
    faro_status rc = s->codec.encode(s->codec.context, b->memory.data, upload, err);
    faro_source source = {};
    if (rc == FARO_OK)
        rc = faro_source_of_upload(&source, upload, err);
    if (rc == FARO_OK)
        rc = faro_files_write(s, b, b->level, &source, err);
    faro_file_close(&source.file);
    faro_upload_close(upload);
    return rc;
}

static faro_status write_victim(faro_store *s, faro_stored_block *b, faro_error *err)
{
    if (!(b->level.flags & FARO_LEVEL_DISK) || b->file.present)
        return FARO_OK;
    faro_log(FARO_LOG_STORE, FARO_LOG_INFO, "Writing block %s to disk", b->name);
    if (b->memory.as_values)
        return write_values(s, b, err);
    faro_source source = {.content = b->content, .data = b->memory.data};
    return faro_files_write(s, b, b->level, &source, err);
}

/* Takes a victim that is safe to drop out of memory, and unlocks it. Returns the bytes freed. */
static uint64_t drop(faro_store *s, faro_stored_block *b, faro_listener task)
{
    faro_log(FARO_LOG_STORE, FARO_LOG_INFO, "Dropping block %s from memory", b->name);
    uint64_t freed = take_out(s, b);
    faro_block_status status = faro_table_info(s, b).status;
    status.memory_bytes = freed;
    faro_table_report(s, b, status, true, task);
    if (b->file.present)
        faro_table_unlock(s, b);
    else
        faro_table_erase(s, b);
    return freed;
}

/* A victim that cannot be written stays in memory, as do those after it. */
static faro_status evict(faro_store *s, faro_stored_block *victims, faro_listener task,
                         uint64_t *held_bytes, faro_error *err)
{
    faro_status rc = FARO_OK;
    for (faro_stored_block *b = victims, *next; b; b = next) {
        next = b->next_victim;
        if (rc == FARO_OK)
            rc = write_victim(s, b, err);
        if (rc == FARO_OK)
            *held_bytes += drop(s, b, task);
        else
            faro_table_unlock(s, b);
    }
    return rc;
}

/* What the victims free passes straight to the newcomer, so no other put can take it first. */
faro_status faro_memory_reserve(faro_store *s, const faro_stored_block *b, uint64_t size_bytes,
                                faro_listener task, faro_error *err)
{
    faro_memory_pool *pool = pool_of(s, b);
    pthread_mutex_lock(&s->mutex);
    uint64_t held_bytes = faro_min(size_bytes, pool->limit_bytes - pool->used_bytes);
    faro_stored_block *victims = nullptr;
    if (held_bytes < size_bytes && size_bytes <= pool->limit_bytes)
        victims = lock_victims(pool, b->rdd, size_bytes - held_bytes);
    bool possible = held_bytes == size_bytes || victims;
    if (possible)
        pool->used_bytes += held_bytes;
    pthread_mutex_unlock(&s->mutex);

    if (!possible)
        return faro_error_set(err, FARO_ERR_LIMIT,
                              "block %s needs %" PRIu64 " bytes of memory, which cannot be freed "
                              "among the store's %" PRIu64,
                              b->name, size_bytes, pool->limit_bytes);
    if (!victims)
        return FARO_OK;
    faro_status rc = evict(s, victims, task, &held_bytes, err);
    faro_memory_unreserve(s, b, rc == FARO_OK ? held_bytes - size_bytes : held_bytes);
    return rc;
}
