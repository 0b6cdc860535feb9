/* Deletes unfinished files when the process ends: at exit, and on SIGINT, SIGTERM, SIGHUP, SIGPIPE
 * and SIGXFSZ, after which the signal ends the process as it would have. A signal that the host
 * ignores or handles itself is left to it. Nothing is installed until the first hook is added.
 * If a signal finds every descriptor taken, the last four are closed to make room for deleting.
 * All functions are thread-safe. */
#ifndef FARO_SHUTDOWN_H
#define FARO_SHUTDOWN_H

#include <faro/core.h>

typedef struct faro_shutdown_hook faro_shutdown_hook;

/* Has the file or directory tree at `path`, which need not exist yet, deleted at shutdown. No
 * symbolic link at or below `path` is followed. On success the caller owns *out. */
FARO_API FARO_NODISCARD faro_status faro_shutdown_hook_add(faro_shutdown_hook **out,
                                                           const char *path, faro_error *err);

/* Frees the hook and leaves its path alone. Accepts NULL. */
FARO_API void faro_shutdown_hook_remove(faro_shutdown_hook *hook);

/* Deletes the path now, as shutdown would have, and frees the hook. Accepts NULL. */
FARO_API void faro_shutdown_hook_run(faro_shutdown_hook *hook);

/* Holds shutdown off, for two seconds at most, until the same thread calls faro_shutdown_allow.
 * Put the pair around a step that creates a hooked path, and around renames that must not be left
 * half done. Pairs nest. If a signal's shutdown has begun, this never returns, so an empty pair
 * keeps a thread from reporting the errors that the deletions cause. */
FARO_API void faro_shutdown_defer(void);
FARO_API void faro_shutdown_allow(void);

#endif
