/* Which directories belong to which executor. All functions but close are thread-safe.
 *
 * Nothing tells the service that an application has ended, so a registration expires when all its
 * directories are gone. Its row stays in the database for a month, because an executor registers
 * only once, and one that outlives a temp cleaner makes its directories again. */
#pragma once

#include "net/service/confine.h"
#include "net/wire.h"

typedef struct faro_registry faro_registry;

/* A registration. It never changes, and lasts until its last user releases it. */
typedef struct faro_executor faro_executor;

/* `confinement` must outlive the registry. */
[[nodiscard]] faro_status faro_registry_open(faro_registry **out, const char *state_dir,
                                             const faro_confinement *confinement, faro_error *err);
void faro_registry_close(faro_registry *r);

typedef struct faro_executor_id {
    faro_bytes app;
    faro_bytes executor;
} faro_executor_id;

/* Replaces any earlier registration. Once it has returned, killing the process loses nothing,
 * unless the state directory is failing: that is logged, and saving is tried again later. */
[[nodiscard]] faro_status faro_registry_add(faro_registry *r, faro_executor_id id,
                                            faro_array directories, int32_t subdirectories,
                                            faro_error *err);

/* On success the caller must release *out. */
[[nodiscard]] faro_status faro_registry_find(faro_registry *r, faro_executor_id id,
                                             faro_executor **out, faro_error *err);

/* Looks at every registration's directories, and at the database, so it may wait for a disk. One
 * caller at a time. */
void faro_registry_expire(faro_registry *r);

size_t faro_registry_count(faro_registry *r);

const faro_disk *faro_executor_directories(const faro_executor *e);

/* No other registration in this process has the same. */
uint64_t faro_executor_serial(const faro_executor *e);

/* Accepts null. */
void faro_executor_release(faro_executor *e);
