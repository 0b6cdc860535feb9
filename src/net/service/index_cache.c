#include "net/service/index_cache.h"

#include "base/bytes.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

typedef struct file_identity {
    uint64_t inode;
    int64_t size_bytes;
    int64_t changed_s;
    int64_t changed_ns;
} file_identity;

typedef struct entry {
    UT_hash_handle hh;
    struct entry *prev, *next;
    faro_map_key key;
    file_identity data;
    uint8_t *index;
    size_t index_bytes;
} entry;

struct faro_index_cache {
    uint64_t limit_bytes;
    pthread_mutex_t mutex; /* Over the rest. */
    uint64_t used_bytes;
    entry *table;
    entry *by_use; /* From least recently used. */
};

static file_identity identity_of(const struct stat *s)
{
    return (file_identity){s->st_ino, s->st_size, s->st_ctim.tv_sec, s->st_ctim.tv_nsec};
}

static entry *find(const faro_index_cache *cache, faro_map_key key)
{
    entry *e;
    HASH_FIND(hh, cache->table, &key, sizeof key, e);
    return e;
}

static void evict(faro_index_cache *cache, entry *e)
{
    if (!e)
        return;
    HASH_DELETE(hh, cache->table, e);
    DL_DELETE(cache->by_use, e);
    cache->used_bytes -= sizeof *e + e->index_bytes;
    free(e->index);
    free(e);
}

faro_status faro_index_cache_open(faro_index_cache **out, uint64_t limit_bytes, faro_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return faro_error_no_memory(err, sizeof **out);
    (*out)->limit_bytes = limit_bytes;
    pthread_mutex_init(&(*out)->mutex, nullptr);
    return FARO_OK;
}

void faro_index_cache_close(faro_index_cache *cache)
{
    if (!cache)
        return;
    HASH_CLEAR(hh, cache->table);
    for (entry *e = cache->by_use, *next; e; e = next) {
        next = e->next;
        free(e->index);
        free(e);
    }
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

bool faro_index_cache_find(faro_index_cache *cache, faro_map_key key, const struct stat *data,
                           uint32_t first, uint32_t end, faro_byte_range *out)
{
    file_identity identity = identity_of(data);
    pthread_mutex_lock(&cache->mutex);
    entry *e = find(cache, key);
    bool found = e && memcmp(&e->data, &identity, sizeof identity) == 0 && end < e->index_bytes / 8;
    if (found) {
        *out = (faro_byte_range){faro_load_be64(e->index + (size_t)first * 8),
                                 faro_load_be64(e->index + (size_t)end * 8)};
        DL_DELETE(cache->by_use, e);
        DL_APPEND(cache->by_use, e);
    }
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

bool faro_index_cache_admits(const faro_index_cache *cache, uint64_t index_bytes)
{
    return sizeof(entry) + index_bytes <= cache->limit_bytes / 16;
}

void faro_index_cache_add(faro_index_cache *cache, faro_map_key key, const struct stat *data,
                          uint8_t *index, size_t index_bytes)
{
    entry *e = malloc(sizeof *e);
    bool added = false;
    if (e) {
        *e = (entry){
            .key = key, .data = identity_of(data), .index = index, .index_bytes = index_bytes};
        pthread_mutex_lock(&cache->mutex);
        evict(cache, find(cache, key));
        while (cache->by_use && cache->used_bytes + sizeof *e + index_bytes > cache->limit_bytes)
            evict(cache, cache->by_use);
        HASH_ADD(hh, cache->table, key, sizeof key, e);
        added = e->hh.tbl;
        if (added) {
            DL_APPEND(cache->by_use, e);
            cache->used_bytes += sizeof *e + index_bytes;
        }
        pthread_mutex_unlock(&cache->mutex);
    }
    if (!added) {
        free(index);
        free(e);
    }
}

void faro_index_cache_forget(faro_index_cache *cache, faro_map_key key)
{
    pthread_mutex_lock(&cache->mutex);
    evict(cache, find(cache, key));
    pthread_mutex_unlock(&cache->mutex);
}

uint64_t faro_index_cache_used_bytes(faro_index_cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    uint64_t used_bytes = cache->used_bytes;
    pthread_mutex_unlock(&cache->mutex);
    return used_bytes;
}
