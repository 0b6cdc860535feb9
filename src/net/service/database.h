/* The registrations on disk: one SQLite table in the state directory. Not thread-safe. */
#pragma once

#include "net/service/registry.h"

typedef struct faro_database faro_database;

typedef struct faro_registration {
    faro_executor_id id;
    faro_array directories;
    int32_t subdirectories;
} faro_registration;

/* Locks the directory against other services. */
[[nodiscard]] faro_status faro_database_open(faro_database **out, const char *directory,
                                             faro_error *err);
void faro_database_close(faro_database *db);

/* Whether its file is gone, so that what is saved would not be found again. */
bool faro_database_is_lost(const faro_database *db);

/* Makes whatever is missing. After a failure, it may still be used, and counts as lost. */
[[nodiscard]] faro_status faro_database_reopen(faro_database *db, faro_error *err);

[[nodiscard]] faro_status faro_database_save(faro_database *db, const faro_registration *row,
                                             faro_error *err);

/* Marks the row as expired, and deletes those that have been for a month. */
[[nodiscard]] faro_status faro_database_expire(faro_database *db, faro_executor_id id,
                                               faro_error *err);

/* The row is borrowed. It must not use the database. */
typedef faro_status faro_registration_visitor(void *context, const faro_registration *row,
                                              faro_error *err);

/* Visits the row of `id`, expired or not. With no `id`, visits all that have not expired. */
[[nodiscard]] faro_status faro_database_load(faro_database *db, const faro_executor_id *id,
                                             faro_registration_visitor *visit, void *context,
                                             faro_error *err);
