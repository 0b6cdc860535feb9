#include <faro/log.h>

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static faro_log_sink *log_sink;
static void *log_context;
static _Atomic faro_log_level levels[FARO_LOG_COMPONENT_COUNT] = {
    [FARO_LOG_DISK] = FARO_LOG_INFO,
    [FARO_LOG_SHUFFLE] = FARO_LOG_INFO,
    [FARO_LOG_STORE] = FARO_LOG_INFO,
    [FARO_LOG_NET] = FARO_LOG_INFO,
};

void faro_log_set_sink(faro_log_sink *sink, void *context)
{
    log_sink = sink;
    log_context = context;
}

void faro_log_set_level(faro_log_component component, faro_log_level level)
{
    atomic_store_explicit(&levels[component], level, memory_order_relaxed);
}

void faro_log(faro_log_component component, faro_log_level level, const char *format, ...)
{
    if (!log_sink || level < atomic_load_explicit(&levels[component], memory_order_relaxed))
        return;

    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* Names come from users and peers. A line break in one must not start a forged log line. */
    char line[4 * sizeof text];
    char *out = line;
    for (const unsigned char *in = (const unsigned char *)text; *in; in++) {
        if (*in < 0x20 || *in == 0x7f)
            out += snprintf(out, 5, "\\x%02x", *in);
        else
            *out++ = (char)*in;
    }
    *out = '\0';
    log_sink(log_context, component, level, line);
}
