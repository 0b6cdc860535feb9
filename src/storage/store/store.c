#include "storage/store/store.h"

#include "storage/store/archive.h"
#include "storage/store/files.h"
#include "storage/store/memory.h"
#include "storage/store/recover.h"
#include "storage/store/replicate.h"
#include "storage/store/table.h"
#include "storage/uuid.h"

#include <faro/log.h>

#include <stdlib.h>

static faro_status check_options(const faro_store_options *o, faro_error *err)
{
    if (o->disk && o->persistent_root_count > 0)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "a store takes either a disk or persistent roots, not both");
    if (!o->codec.decode != !o->codec.encode || !o->codec.decode != !o->codec.release)
        return faro_error_set(err, FARO_ERR_INVALID, "a codec needs decode, encode and release");
    if (!o->peers.list != !o->peers.upload)
        return faro_error_set(err, FARO_ERR_INVALID, "peers need both list and upload");
    return FARO_OK;
}

static faro_status start(faro_store *s, const faro_store_options *options, faro_error *err)
{
    FARO_TRY(faro_random_bytes(&s->id, sizeof s->id, err));
    if (options->peers.list)
        FARO_TRY(faro_peer_cache_open(&s->peer_cache, &options->peers, err));
    if (options->persistent_root_count == 0)
        return FARO_OK;
    FARO_TRY(faro_archive_open(&s->archive, options, err));
    s->disk = faro_archive_disk(s->archive);
    return faro_store_recover(s, err);
}

faro_status faro_store_open(faro_store **out, const faro_store_options *options, faro_error *err)
{
    *out = nullptr;
    FARO_TRY(check_options(options, err));
    faro_store *s = calloc(1, sizeof *s);
    if (!s)
        return faro_error_no_memory(err, sizeof *s);
    s->codec = options->codec;
    s->master = options->master;
    s->disk = options->disk;
    s->pools[0].limit_bytes = options->memory_bytes;
    s->pools[1].limit_bytes = options->off_heap_bytes;
    pthread_mutex_init(&s->mutex, nullptr);
    pthread_cond_init(&s->unlocked, nullptr);

    faro_error own = {};
    faro_status rc = start(s, options, err ? err : &own);
    if (rc == FARO_OK)
        *out = s;
    else
        faro_store_close(s);
    return rc;
}

void faro_store_discard(faro_store *s, faro_stored_block *b)
{
    faro_error error;
    if (faro_files_remove(s, b, &error) != FARO_OK) {
        faro_log(FARO_LOG_STORE, FARO_LOG_WARN, "Failed to delete block %s: %s", b->name,
                 error.message);
        faro_table_set_file(s, b, (faro_block_file){});
    }
    faro_memory_remove(s, b);
    faro_table_erase(s, b);
}

void faro_store_close(faro_store *store)
{
    if (!store)
        return;
    while (store->blocks) {
        if (store->archive) /* The file stays. */
            faro_table_set_file(store, store->blocks, (faro_block_file){});
        faro_store_discard(store, store->blocks);
    }
    faro_archive_close(store->archive);
    faro_peer_cache_close(store->peer_cache);
    pthread_cond_destroy(&store->unlocked);
    pthread_mutex_destroy(&store->mutex);
    free(store);
}

uint64_t faro_store_id(const faro_store *store)
{
    return store->id;
}

void faro_store_decommission(faro_store *store)
{
    store->decommissioned = true;
}

faro_status faro_store_remove(faro_store *store, const char *name,
                              const faro_remove_options *options, faro_error *err)
{
    faro_stored_block *b = faro_table_lock(store, name, FARO_LOCK_WRITE);
    if (!b)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "there is no block %s", name);
    faro_log(FARO_LOG_STORE, FARO_LOG_DEBUG, "Removing block %s", name);
    faro_block_status last = faro_table_info(store, b).status;
    last.level.copies = 0;
    faro_status rc = faro_files_remove(store, b, err);
    if (rc != FARO_OK) {
        faro_table_unlock(store, b);
        return rc;
    }
    if (options)
        faro_table_report(store, b, last, options->tell_master, options->task);
    faro_store_discard(store, b);
    return FARO_OK;
}

/* The listing's own status may be stale, and must not overtake the report of a later change. */
static faro_status report_block(void *context, const char *name, const faro_block_info *,
                                faro_error *)
{
    faro_store *s = context;
    faro_stored_block *b = faro_table_lock(s, name, FARO_LOCK_READ);
    if (b) {
        faro_table_report(s, b, faro_table_info(s, b).status, true, (faro_listener){});
        faro_table_unlock(s, b);
    }
    return FARO_OK;
}

faro_status faro_store_report_all(faro_store *store, faro_error *err)
{
    return faro_store_list(store, report_block, store, err);
}
