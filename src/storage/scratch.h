/* Scratch directories: `blockmgr-*` directories that are garbage once their process is gone. */
#pragma once

#include "storage/uuid.h"

constexpr char FARO_BLOCKMGR_PREFIX[] = "blockmgr-";

/* A UUID that marks the directory named after it as a scratch directory. */
[[nodiscard]] faro_status faro_scratch_uuid(faro_uuid *out, faro_error *err);

/* Whether a directory called `name` is a scratch directory. */
bool faro_scratch_is_name(const char *name);

/* Makes the directory at the absolute `path` and locks it. *lock_fd holds the lock until it is
 * closed. Returns 0 or an errno. */
[[nodiscard]] int faro_scratch_create(const char *path, int *lock_fd);

/* Deletes the caller's own directory. Async-signal-safe. Returns 0 or an errno. */
[[nodiscard]] int faro_scratch_remove(const char *path);

/* Takes the lock of a directory whose owner is dead. Returns 0, EWOULDBLOCK if the owner is or may
 * be alive, or another errno. */
[[nodiscard]] int faro_scratch_claim(const char *path, int *lock_fd);

/* Deletes a directory that the caller has claimed. Returns 0 or an errno. */
[[nodiscard]] int faro_scratch_remove_claimed(const char *path);

/* Deletes the scratch directories that this user's dead processes left in `root`. */
void faro_scratch_sweep(const char *root);
