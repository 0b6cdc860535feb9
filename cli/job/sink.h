/* Buffered output to a descriptor, which several threads may take turns at. */
#pragma once

#include "frame/buffer.h"

#include <pthread.h>

/* Lets numbered pieces of work, done in parallel, write in order. */
typedef struct sink_turns {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    _Atomic size_t current;
    _Atomic bool abandoned;
} sink_turns;

/* Makes every wait for a turn fail with FARO_ERR_CANCELLED. */
void sink_turns_abandon(sink_turns *turns);

/* Start zeroed, and set the fields down to `hold_bytes`. */
typedef struct sink {
    int fd;
    const char *name;  /* For messages. */
    sink_turns *turns; /* nullptr if the descriptor is not shared. */
    size_t turn;
    size_t hold_bytes; /* How much to gather before waiting for the turn. */

    cli_buffer buffer;
    size_t room;            /* What may be added before it is time to think of writing. */
    uint64_t offered_bytes; /* All the room that has been made. */
} sink;

/* Makes `room` at least `size`. */
[[nodiscard]] faro_status sink_make_room(sink *s, size_t size, faro_error *err);

/* Gives a place to write up to `size` bytes. Say where they end with sink_advance. */
[[nodiscard]] static inline faro_status sink_reserve(sink *s, size_t size, uint8_t **out,
                                                     faro_error *err)
{
    if (size >= s->room)
        CLI_TRY(sink_make_room(s, size, err));
    *out = s->buffer.data + s->buffer.size;
    return FARO_OK;
}

static inline void sink_advance(sink *s, const uint8_t *end)
{
    size_t size = (size_t)(end - s->buffer.data) - s->buffer.size;
    s->buffer.size += size;
    s->room -= size;
}

[[nodiscard]] faro_status sink_put_all(sink *s, const faro_bytes *pieces, size_t count,
                                       faro_error *err);

/* Writes at once, past the buffer and out of turn. */
[[nodiscard]] faro_status sink_write(const sink *s, faro_bytes bytes, faro_error *err);

/* Writes what is left, and passes the turn on. */
[[nodiscard]] faro_status sink_finish(sink *s, faro_error *err);

void sink_free(sink *s);
