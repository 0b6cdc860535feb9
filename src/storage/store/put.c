/* The one save path, as in Spark's BlockStoreUpdater:
 *
 *     lock the block -> start replication -> memory, then disk -> report -> wait for replication
 *
 * The wait is under a read lock, where Spark keeps its write lock. Otherwise two stores that were
 * given the same block at once would each wait for the other to take its copy. */
#include "base/clock.h"
#include "storage/store/files.h"
#include "storage/store/memory.h"
#include "storage/store/replicate.h"
#include "storage/store/store.h"
#include "storage/store/table.h"

#include <faro/log.h>

#include <inttypes.h>
#include <limits.h>

typedef struct put {
    faro_store *store;
    const char *name;
    const faro_put_options *options;
    faro_source *source;
    faro_stored_block *block; /* Locked, or null. */
    bool is_new;
    bool damaged;   /* It has a file that cannot be relied on. */
    bool must_save; /* The block is new or must change, and so is write-locked. */
} put;

static bool is_valid_name(const char *name)
{
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++, length++)
        if (*c < 0x20 || *c == 0x7f || *c == '/')
            return false;
    return length > 0 && length <= NAME_MAX && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static faro_status check_request(const put *p, faro_error *err)
{
    faro_level level = p->options->level;
    if (!is_valid_name(p->name))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "a block's name must be a file name of 1 to %d bytes, without '/' "
                              "or control characters",
                              NAME_MAX);
    if (!faro_level_is_valid(level))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the storage level of block %s is not valid: flags %u, %u copies",
                              p->name, level.flags, level.copies);
    if ((level.flags & FARO_LEVEL_DISK) && !p->store->disk)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "block %s asks for %s, but the store has no disk", p->name,
                              faro_level_print(level).text);
    if (p->store->decommissioned && strncmp(p->name, "broadcast_", strlen("broadcast_")) != 0)
        return faro_error_set(err, FARO_ERR_DENIED,
                              "Block %s cannot be saved on decommissioned executor", p->name);
    return FARO_OK;
}

/* A put never lowers a level, and must make good whatever it promises. */
static faro_level raised_level(const put *p)
{
    faro_level old = p->block->level;
    faro_level asked = p->options->level;
    return (faro_level){(uint8_t)(old.flags | (asked.flags & FARO_LEVEL_DISK)),
                        (uint8_t)faro_max(old.copies, asked.copies)};
}

static bool is_damaged(const put *p)
{
    const faro_stored_block *b = p->block;
    faro_file file = {};
    bool damaged =
        b->file.present &&
        (b->file.unsynced || faro_files_open_checked(p->store, b, &file, nullptr) != FARO_OK);
    faro_file_close(&file);
    return damaged;
}

static bool must_change(put *p)
{
    faro_level level = raised_level(p);
    p->damaged = is_damaged(p);
    return p->damaged || level.flags != p->block->level.flags ||
           level.copies != p->block->level.copies;
}

/* An existing block is examined under a read lock, so a repeated put waits for no reader. */
static faro_status lock_block(put *p, faro_error *err)
{
    for (faro_lock_mode mode = FARO_LOCK_READ;; mode = FARO_LOCK_WRITE) {
        FARO_TRY(faro_table_lock_or_add(p->store, p->name, mode, &p->block, err));
        p->is_new = !p->block->stored;
        p->damaged = false;
        bool differs = !p->is_new && !p->block->unidentified &&
                       !faro_content_equal(p->block->content, p->source->content);
        p->must_save = p->is_new || (!differs && must_change(p));
        if (!differs && (!p->must_save || p->is_new || mode == FARO_LOCK_WRITE))
            return FARO_OK;
        faro_table_unlock(p->store, p->block);
        if (differs)
            return faro_error_set(err, FARO_ERR_CONFLICT,
                                  "block %s already exists with different bytes", p->name);
    }
}

static faro_status copy_source(faro_resident *out, const put *p, faro_error *err)
{
    const faro_source *source = p->source;
    FARO_TRY(faro_resident_allocate(out, source->content.size_bytes, err));
    if (source->temp)
        return faro_file_read(&source->file, 0, out->data, out->size_bytes, err);
    if (out->size_bytes > 0)
        memcpy(out->data, source->data, out->size_bytes);
    return FARO_OK;
}

static faro_status decode_source(faro_resident *out, const put *p, faro_error *err)
{
    faro_resident loaded = {};
    faro_status rc = p->source->temp ? copy_source(&loaded, p, err) : FARO_OK;
    faro_bytes bytes = {loaded.present ? loaded.data : p->source->data,
                        p->source->content.size_bytes};
    if (rc == FARO_OK)
        rc = faro_resident_decode(out, p->store, bytes, err);
    faro_resident_free(p->store, &loaded);
    return rc;
}

/* Sets *refused if the failure is memory's own, so that disk may still take the block. */
static faro_status save_to_memory(const put *p, bool *refused, faro_error *err)
{
    faro_store *s = p->store;
    faro_resident copy = {.size_bytes = p->source->content.size_bytes};
    if (faro_store_keeps_values(s, p->block->level))
        FARO_TRY(decode_source(&copy, p, err));
    uint64_t size_bytes = copy.size_bytes;
    faro_status rc = faro_memory_reserve(s, p->block, size_bytes, p->options->task, err);
    *refused = rc != FARO_OK;
    if (rc == FARO_OK && !copy.present)
        rc = copy_source(&copy, p, err);
    if (rc == FARO_OK) {
        faro_memory_install(s, p->block, copy);
        return FARO_OK;
    }
    faro_resident_free(s, &copy);
    if (!*refused)
        faro_memory_unreserve(s, p->block, size_bytes);
    return rc;
}

static void describe_block(const put *p, faro_level level)
{
    faro_stored_block *b = p->block;
    pthread_mutex_lock(&p->store->mutex);
    b->level = level;
    b->content = p->source->content;
    b->stored = b->memory.present || b->file.present;
    b->unidentified = false;
    pthread_mutex_unlock(&p->store->mutex);
}

static faro_status save(const put *p, faro_error *err)
{
    faro_stored_block *b = p->block;
    bool afresh = p->is_new || b->unidentified;
    faro_level level = afresh ? p->options->level : raised_level(p);
    if (b->unidentified) /* Its file is replaced in any case. */
        level.flags |= FARO_LEVEL_DISK;
    bool has_disk = level.flags & FARO_LEVEL_DISK;
    if (afresh)
        b->tell_master = p->options->tell_master;
    if (p->is_new)
        describe_block(p, level);

    if (p->is_new && (level.flags & FARO_LEVEL_MEMORY)) {
        bool refused = false;
        faro_status rc = save_to_memory(p, &refused, err);
        if (rc != FARO_OK && !(refused && has_disk))
            return rc;
        if (refused)
            faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Persisting block %s to disk instead.",
                     p->name);
    }
    /* A persistent store's file also records the level. */
    if (has_disk && (p->store->archive || p->damaged || !(b->memory.present || b->file.present)))
        FARO_TRY(faro_files_write(p->store, b, level, p->source, err));
    describe_block(p, level);
    return FARO_OK;
}

/* Gives up the write lock after a failure. A block that merely did not fit is not reported. */
static void abandon(put *p, faro_status cause)
{
    if (!p->is_new) {
        faro_table_unlock(p->store, p->block);
    } else {
        if (cause != FARO_ERR_LIMIT)
            faro_table_report(p->store, p->block, (faro_block_status){.level.copies = 1}, true,
                              p->options->task);
        faro_store_discard(p->store, p->block);
    }
    p->block = nullptr;
}

/* Leaves the block read-locked, or null after a failure. */
static faro_status save_locally(put *p, faro_error *err)
{
    if (!p->is_new)
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN,
                 "Block %s already exists on this machine; not re-adding it", p->name);
    if (!p->must_save) {
        faro_table_downgrade(p->store, p->block); /* Another put may have just made the change. */
        return FARO_OK;
    }
    uint64_t start_ns = faro_now_ns();
    faro_status rc = save(p, err);
    if (rc != FARO_OK) {
        abandon(p, rc);
        return rc;
    }
    faro_table_report(p->store, p->block, faro_table_info(p->store, p->block).status,
                      p->options->tell_master, p->options->task);
    faro_log(FARO_LOG_STORE, FARO_LOG_DEBUG, "Put block %s locally took %" PRIu64 " ms", p->name,
             (faro_now_ns() - start_ns) / 1'000'000);
    faro_table_downgrade(p->store, p->block);
    return FARO_OK;
}

/* Takes back a block that was saved by a put that then failed, unless another put relies on it. */
static void undo(put *p, faro_status cause)
{
    faro_table_unlock(p->store, p->block);
    p->block = p->is_new ? faro_table_lock(p->store, p->name, FARO_LOCK_WRITE) : nullptr;
    if (p->block) {
        p->is_new = !p->block->acknowledged;
        abandon(p, cause);
    }
}

static faro_status acknowledge(const put *p, faro_error *err)
{
    if (p->options->keep)
        FARO_TRY(faro_view_open(p->options->keep, p->store, p->block,
                                &(faro_get_options){.task = p->options->task}, err));
    pthread_mutex_lock(&p->store->mutex);
    p->block->acknowledged = true;
    faro_memory_touch(p->store, p->block);
    pthread_mutex_unlock(&p->store->mutex);
    if (!p->options->keep)
        faro_table_unlock(p->store, p->block);
    return FARO_OK;
}

static faro_status run(put *p, uint32_t *copies, faro_error *err)
{
    FARO_TRY(check_request(p, err));
    FARO_TRY(lock_block(p, err));
    faro_replication replication;
    faro_replication_start(&replication, p->store, p->name, p->options->level, p->source);
    faro_status rc = save_locally(p, err);
    faro_status replicated = faro_replication_finish(&replication, copies, rc ? nullptr : err);
    if (rc == FARO_OK) {
        rc = replicated == FARO_OK ? acknowledge(p, err) : replicated;
        if (rc != FARO_OK)
            undo(p, rc);
    }
    if (rc != FARO_OK)
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Putting block %s failed: %s", p->name,
                 err->message);
    return rc;
}

static faro_status put_source(faro_store *s, const char *name, faro_source *source,
                              const faro_put_options *options, uint32_t *copies, faro_error *err)
{
    if (options->keep)
        *options->keep = (faro_view){};
    put p = {.store = s, .name = name, .options = options, .source = source};
    faro_error own;
    uint32_t made = 0;
    faro_status rc = run(&p, &made, err ? err : &own);
    if (copies)
        *copies = rc == FARO_OK ? made : 0;
    return rc;
}

faro_status faro_store_put(faro_store *store, const char *name, faro_bytes bytes,
                           const faro_put_options *options, uint32_t *copies, faro_error *err)
{
    faro_source source = {.content = faro_content_of(bytes), .data = bytes.data};
    return put_source(store, name, &source, options, copies, err);
}

faro_status faro_store_put_upload(faro_store *store, const char *name, faro_upload *upload,
                                  const faro_put_options *options, uint32_t *copies,
                                  faro_error *err)
{
    faro_source source;
    faro_status rc = faro_source_of_upload(&source, upload, err);
    if (rc == FARO_OK)
        rc = put_source(store, name, &source, options, copies, err);
    faro_file_close(&source.file);
    faro_upload_close(upload);
    return rc;
}
