/* Two fixed pages need no HTTP library. On the service's own connections they share its limits and
 * deadlines, and a health check shows that a thread is free to serve. libevent's evhttp would take
 * a loop and a thread of its own, which would answer while the service was stuck. */
#include "net/service/metrics.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

constexpr size_t MAX_REQUEST_BYTES = 8 << 10;

typedef struct metric {
    const char *name;
    const char *help;
} metric;

static const metric counters[FARO_COUNTER_COUNT] = {
    [FARO_COUNT_BLOCKS_SERVED] = {"shuffle_blocks_served_total", "Chunks sent to executors."},
    [FARO_COUNT_BYTES_SERVED] = {"shuffle_bytes_served_total", "Bytes of those chunks."},
    [FARO_COUNT_FETCH_FAILURES] = {"shuffle_fetch_failures_total",
                                   "Chunks that could not be sent."},
    [FARO_COUNT_FILES_REMOVED] = {"shuffle_files_removed_total", "Files deleted for drivers."},
    [FARO_COUNT_AUTH_FAILURES] = {"auth_failures_total", "Clients that lacked the secret."},
    [FARO_COUNT_CONNECTIONS_DROPPED] = {"connections_dropped_total",
                                        "Connections closed for a fault or a limit."},
    [FARO_COUNT_PUTS] = {"store_puts_total", "Puts acknowledged, those from peers included."},
    [FARO_COUNT_PUTS_SHORT_OF_COPIES] = {"store_puts_short_of_copies_total",
                                         "Puts that reached fewer copies than asked."},
    [FARO_COUNT_GETS] = {"store_gets_total", "Blocks read from the store."},
};

[[gnu::format(printf, 3, 4)]] static faro_status print(faro_buffer *out, faro_error *err,
                                                       const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return faro_buffer_append(out, text, strlen(text), err);
}

static faro_status print_metric(faro_buffer *out, metric m, const char *type, uint64_t value,
                                faro_error *err)
{
    return print(out, err, "# HELP faro_%s %s\n# TYPE faro_%s %s\nfaro_%s %" PRIu64 "\n", m.name,
                 m.help, m.name, type, m.name, value);
}

static faro_status print_metrics(faro_buffer *out, faro_service *s, faro_error *err)
{
    for (size_t i = 0; i < FARO_COUNTER_COUNT; i++)
        FARO_TRY(print_metric(out, counters[i], "counter", s->counters[i], err));
    faro_store_totals store = faro_store_usage(s->store);
    const struct {
        metric metric;
        uint64_t value;
    } gauges[] = {
        {{"connections", "Open connections."}, s->connection_count},
        {{"threads", "Threads that serve them."}, faro_pool_thread_count(s->pool)},
        {{"registered_executors", "Executors that are registered."},
         faro_registry_count(s->registry)},
        {{"index_cache_bytes", "Memory of the index cache."},
         faro_index_cache_used_bytes(s->index_cache)},
        {{"store_blocks", "Blocks in the store."}, store.blocks},
        {{"store_memory_bytes", "Their bytes in memory."}, store.memory_bytes},
        {{"store_disk_bytes", "Their bytes on disk."}, store.disk_bytes},
    };
    for (size_t i = 0; i < FARO_COUNT_OF(gauges); i++)
        FARO_TRY(print_metric(out, gauges[i].metric, "gauge", gauges[i].value, err));
    return FARO_OK;
}

/* Takes `word` if the request goes on with it, and then with a space or a query. */
static bool take_word(faro_cursor *request, const char *word)
{
    size_t length = strlen(word);
    bool found = request->left > length && memcmp(request->at, word, length) == 0 &&
                 (request->at[length] == ' ' || request->at[length] == '?');
    faro_cursor_take(request, found ? length + 1 : 0);
    return found;
}

faro_status faro_metrics_handle(faro_connection *c, faro_bytes request, faro_error *err)
{
    if (request.size == 0 || !memmem(request.data, request.size, "\r\n\r\n", 4))
        return request.size < MAX_REQUEST_BYTES
                   ? FARO_AGAIN
                   : faro_error_set(err, FARO_ERR_LIMIT, "its HTTP request is too long");
    faro_cursor line = faro_cursor_over(request);
    bool head = take_word(&line, "HEAD");
    bool allowed = head || take_word(&line, "GET");
    bool metrics = allowed && take_word(&line, "/metrics");
    bool found = metrics || (allowed && take_word(&line, "/healthz"));
    faro_buffer page = {};
    faro_status rc = metrics
                         ? print_metrics(&page, c->service, err)
                         : print(&page, err, "%s\n", found ? "ok" : "Try /metrics or /healthz.");
    if (rc == FARO_OK)
        rc = print(&c->out.buffer, err,
                   "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                   "Content-Length: %zu\r\nConnection: close\r\n\r\n",
                   found ? "200 OK" : "404 Not Found", page.size);
    if (rc == FARO_OK && !head)
        rc = faro_buffer_append(&c->out.buffer, page.data, page.size, err);
    faro_buffer_free(&page);
    c->closing = true;
    return rc;
}
