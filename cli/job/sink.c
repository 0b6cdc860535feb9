#include "job/sink.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Large enough for the file cache's large pages, and small enough to stay in the CPU's cache. */
constexpr size_t WRITE_BYTES = 256 << 10;

/* A small output goes through the same few pages, as touching fresh ones costs more than calls. */
constexpr size_t FIRST_WRITE_BYTES = 16 << 10;

static void announce(sink_turns *turns, size_t current, bool abandoned)
{
    pthread_mutex_lock(&turns->mutex);
    turns->current = current;
    turns->abandoned |= abandoned;
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->mutex);
}

void sink_turns_abandon(sink_turns *turns)
{
    announce(turns, SIZE_MAX, true);
}

static bool has_turn(const sink *s)
{
    return !s->turns || s->turns->current == s->turn;
}

static faro_status wait_for_turn(const sink *s, faro_error *err)
{
    sink_turns *turns = s->turns;
    if (!turns)
        return FARO_OK;
    pthread_mutex_lock(&turns->mutex);
    while (!has_turn(s) && !turns->abandoned)
        pthread_cond_wait(&turns->changed, &turns->mutex);
    pthread_mutex_unlock(&turns->mutex);
    return turns->abandoned ? faro_error_set(err, FARO_ERR_CANCELLED, "cancelled") : FARO_OK;
}

faro_status sink_write(const sink *s, faro_bytes bytes, faro_error *err)
{
    while (bytes.size > 0) {
        ssize_t count = write(s->fd, bytes.data, bytes.size);
        if (count >= 0)
            bytes = (faro_bytes){bytes.data + count, bytes.size - (size_t)count};
        else if (errno == EAGAIN) /* Standard output may come to us non-blocking. */
            poll(&(struct pollfd){.fd = s->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return faro_error_set_os(err, errno, "cannot write to %s", s->name);
    }
    return FARO_OK;
}

static faro_status flush(sink *s, faro_error *err)
{
    CLI_TRY(wait_for_turn(s, err));
    faro_bytes bytes = {s->buffer.data, s->buffer.size};
    s->buffer.size = s->room = 0;
    return sink_write(s, bytes, err);
}

faro_status sink_make_room(sink *s, size_t size, faro_error *err)
{
    size_t room =
        cli_max(size + 1, s->offered_bytes < WRITE_BYTES ? FIRST_WRITE_BYTES : WRITE_BYTES);
    if (s->buffer.size > 0 && (has_turn(s) || s->buffer.size + room > s->hold_bytes))
        CLI_TRY(flush(s, err));
    CLI_TRY(cli_buffer_reserve(&s->buffer, room, err));
    s->room = room;
    s->offered_bytes += room;
    return FARO_OK;
}

faro_status sink_put_all(sink *s, const faro_bytes *pieces, size_t count, faro_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].size >= WRITE_BYTES) {
            CLI_TRY(flush(s, err));
            CLI_TRY(sink_write(s, pieces[i], err));
            continue;
        }
        uint8_t *out;
        CLI_TRY(sink_reserve(s, pieces[i].size, &out, err));
        sink_advance(s, cli_put(out, pieces[i].data, pieces[i].size));
    }
    return FARO_OK;
}

faro_status sink_finish(sink *s, faro_error *err)
{
    CLI_TRY(flush(s, err));
    if (s->turns)
        announce(s->turns, s->turn + 1, false);
    return FARO_OK;
}

void sink_free(sink *s)
{
    cli_buffer_free(&s->buffer);
    s->room = 0;
}
