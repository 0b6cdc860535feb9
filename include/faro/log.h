/* Logging through the host. Until a sink is set, nothing is logged. */
#ifndef FARO_LOG_H
#define FARO_LOG_H

#include <faro/core.h>

typedef enum faro_log_level {
    FARO_LOG_DEBUG,
    FARO_LOG_INFO,
    FARO_LOG_WARN,
    FARO_LOG_ERROR,
    FARO_LOG_OFF
} faro_log_level;

typedef enum faro_log_component {
    FARO_LOG_DISK,    /* The disk block manager and its temp files. */
    FARO_LOG_SHUFFLE, /* Writers, the sorter and the reader. */
    FARO_LOG_STORE,   /* The block store. */
    FARO_LOG_NET,     /* The service and its client. */
    FARO_LOG_COMPONENT_COUNT
} faro_log_component;

/* Called on the thread that logs, possibly on several at once. `line` is borrowed and holds no
 * control characters: any in a path or a name arrive as \xNN. */
typedef void faro_log_sink(void *context, faro_log_component component, faro_log_level level,
                           const char *line);

/* Sets the process's sink, or removes it if NULL. Call it while no other thread is in Faro. */
FARO_API void faro_log_set_sink(faro_log_sink *sink, void *context);

/* Drops a component's lines below `level`. The default is FARO_LOG_INFO. Thread-safe. */
FARO_API void faro_log_set_level(faro_log_component component, faro_log_level level);

/* Sends a line to the sink, for code that is built on the library. Thread-safe. */
FARO_API void faro_log(faro_log_component component, faro_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
