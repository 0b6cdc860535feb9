#pragma once

#include <faro/shutdown.h>

/* Deletes `path`. It runs in a signal handler, so it may only make system calls. */
typedef void faro_shutdown_action(const char *path);

/* As faro_shutdown_hook_add, for a path that takes more than deleting a tree. */
[[nodiscard]] faro_status faro_shutdown_hook_add_action(faro_shutdown_hook **out, const char *path,
                                                        faro_shutdown_action *action,
                                                        faro_error *err);

/* Whether exit has run the hooks. Other threads still run then, and must make nothing more. */
bool faro_shutdown_has_run(void);
