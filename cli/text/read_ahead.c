#include "text/read_ahead.h"

#include "frame/buffer.h"

#include <pthread.h>
#include <stdlib.h>

constexpr size_t BLOCK_BYTES = 256 << 10;
constexpr size_t BLOCKS = 8;

struct text_read_ahead {
    text_produce_fn *produce;
    void *context;
    pthread_t thread;

    pthread_mutex_t mutex; /* For the fields down to `error`. */
    pthread_cond_t changed;
    uint64_t produced_bytes;
    uint64_t taken_bytes;
    bool ended;
    bool stopping;
    faro_error error;

    uint8_t ring[BLOCKS * BLOCK_BYTES];
};

static void *keep_producing(void *self)
{
    text_read_ahead *r = self;
    pthread_mutex_lock(&r->mutex);
    while (!r->ended && !r->stopping) {
        if (r->produced_bytes - r->taken_bytes + BLOCK_BYTES > sizeof r->ring) {
            pthread_cond_wait(&r->changed, &r->mutex);
            continue;
        }
        uint8_t *block = r->ring + r->produced_bytes % sizeof r->ring;
        pthread_mutex_unlock(&r->mutex);
        size_t got = 0;
        faro_error error;
        faro_status rc = r->produce(r->context, block, BLOCK_BYTES, &got, &error);
        pthread_mutex_lock(&r->mutex);
        if (rc != FARO_OK)
            r->error = error;
        r->produced_bytes += got;
        r->ended = rc != FARO_OK || got < BLOCK_BYTES;
        pthread_cond_signal(&r->changed);
    }
    pthread_mutex_unlock(&r->mutex);
    return nullptr;
}

text_read_ahead *text_read_ahead_start(text_produce_fn *produce, void *context)
{
    text_read_ahead *r = calloc(1, sizeof *r);
    if (!r)
        return nullptr;
    r->produce = produce;
    r->context = context;
    pthread_mutex_init(&r->mutex, nullptr);
    pthread_cond_init(&r->changed, nullptr);
    if (pthread_create(&r->thread, nullptr, keep_producing, r) == 0)
        return r;
    free(r);
    return nullptr;
}

faro_status text_read_ahead_take(text_read_ahead *r, uint8_t *out, size_t size, size_t *got,
                                 faro_error *err)
{
    pthread_mutex_lock(&r->mutex);
    for (*got = 0; *got < size && (r->taken_bytes < r->produced_bytes || !r->ended);) {
        size_t at = r->taken_bytes % sizeof r->ring;
        size_t ready = cli_min(r->produced_bytes - r->taken_bytes, sizeof r->ring - at);
        size_t count = cli_min(ready, size - *got);
        if (count == 0) {
            pthread_cond_wait(&r->changed, &r->mutex);
            continue;
        }
        pthread_mutex_unlock(&r->mutex);
        memcpy(out + *got, r->ring + at, count);
        *got += count;
        pthread_mutex_lock(&r->mutex);
        r->taken_bytes += count;
        pthread_cond_signal(&r->changed);
    }
    faro_status rc = *got < size ? r->error.status : FARO_OK;
    if (rc != FARO_OK)
        *err = r->error;
    pthread_mutex_unlock(&r->mutex);
    return rc;
}

void text_read_ahead_stop(text_read_ahead *r)
{
    if (!r)
        return;
    pthread_mutex_lock(&r->mutex);
    r->stopping = true;
    pthread_cond_signal(&r->changed);
    pthread_mutex_unlock(&r->mutex);
    pthread_join(r->thread, nullptr);
    free(r);
}
