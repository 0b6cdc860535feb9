#include "net/service/registry.h"

#include "net/service/database.h"

#include <faro/log.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

constexpr size_t MAX_EXECUTORS = 65'536;
constexpr size_t MAX_ID_BYTES = 255;
constexpr int32_t MAX_DIRECTORIES = 256;
constexpr size_t MAX_DIRECTORIES_BYTES = 32 << 10;

/* The length of the application's id, then both ids. */
typedef struct key {
    size_t size;
    uint8_t bytes[1 + 2 * MAX_ID_BYTES];
} key;

struct faro_executor {
    UT_hash_handle hh;
    atomic_size_t references;
    uint64_t serial;
    faro_disk *directories;
    int32_t subdirectories;
    faro_executor *next_to_check; /* For faro_registry_expire. */
    key key;
};

struct faro_registry {
    const faro_confinement *confinement;
    _Atomic uint64_t serials;

    /* Held over a change to both the database and the table, so that they agree. Lookups take only
     * the second, and so never wait for the state directory's disk. */
    pthread_mutex_t database_mutex;
    faro_database *database;
    bool unsaved; /* The database lacks something that the table has. */
    pthread_mutex_t table_mutex;
    faro_executor *table;
};

static faro_status make_key(key *out, faro_executor_id id, faro_error *err)
{
    out->size = 0;
    if (id.app.size > MAX_ID_BYTES || id.executor.size > MAX_ID_BYTES)
        return faro_error_set(err, FARO_ERR_LIMIT, "an id has more than %zu bytes", MAX_ID_BYTES);
    out->size = 1 + id.app.size + id.executor.size;
    out->bytes[0] = (uint8_t)id.app.size;
    memcpy(mempcpy(out->bytes + 1, id.app.data, id.app.size), id.executor.data, id.executor.size);
    return FARO_OK;
}

static faro_executor_id id_of(const faro_executor *e)
{
    size_t app_bytes = e->key.bytes[0];
    return (faro_executor_id){{e->key.bytes + 1, app_bytes},
                              {e->key.bytes + 1 + app_bytes, e->key.size - 1 - app_bytes}};
}

const faro_disk *faro_executor_directories(const faro_executor *e)
{
    return e->directories;
}

uint64_t faro_executor_serial(const faro_executor *e)
{
    return e->serial;
}

void faro_executor_release(faro_executor *e)
{
    if (e && --e->references == 0) {
        faro_disk_close(e->directories);
        free(e);
    }
}

static faro_status admit_directories(const faro_registry *r, const faro_registration *row,
                                     faro_disk **out, faro_error *err)
{
    if (row->directories.count < 1 || row->directories.count > MAX_DIRECTORIES ||
        row->directories.items.size > MAX_DIRECTORIES_BYTES || row->subdirectories < 1)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "an executor needs 1 to %d directories, of %zu bytes in all, and at "
                              "least one subdirectory",
                              MAX_DIRECTORIES, MAX_DIRECTORIES_BYTES);
    size_t count = (size_t)row->directories.count;
    faro_path *resolved = malloc(count * sizeof *resolved);
    if (!resolved)
        return faro_error_no_memory(err, count * sizeof *resolved);
    const char *roots[MAX_DIRECTORIES];
    faro_cursor items = faro_cursor_over(row->directories.items);
    faro_status rc = FARO_OK;
    for (size_t i = 0; rc == FARO_OK && i < count; i++) {
        rc = faro_confinement_admit(r->confinement, faro_next_string(&items), &resolved[i], err);
        roots[i] = resolved[i].text;
    }
    faro_disk_options options = {.mode = FARO_DISK_ATTACH,
                                 .roots = roots,
                                 .root_count = count,
                                 .subdirectories = (uint32_t)row->subdirectories};
    if (rc == FARO_OK)
        rc = faro_disk_open(out, &options, err);
    free(resolved);
    return rc;
}

static faro_status make_executor(faro_registry *r, const faro_registration *row,
                                 faro_executor **out, faro_error *err)
{
    faro_executor *e = calloc(1, sizeof *e);
    if (!e)
        return faro_error_no_memory(err, sizeof *e);
    e->references = 1;
    e->serial = ++r->serials;
    e->subdirectories = row->subdirectories;
    faro_status rc = make_key(&e->key, row->id, err);
    if (rc == FARO_OK)
        rc = admit_directories(r, row, &e->directories, err);
    if (rc == FARO_OK)
        *out = e;
    else
        free(e);
    return rc;
}

/* A directory that cannot be examined, such as one on a failing disk, may still be there. */
static bool directories_are_gone(const faro_executor *e)
{
    for (size_t i = 0; i < faro_disk_directory_count(e->directories); i++)
        if (access(faro_disk_directory(e->directories, i), F_OK) == 0 || errno != ENOENT)
            return false;
    return true;
}

static faro_executor *look_up(faro_registry *r, const key *k)
{
    faro_executor *e;
    pthread_mutex_lock(&r->table_mutex);
    HASH_FIND(hh, r->table, k->bytes, k->size, e);
    if (e)
        e->references++;
    pthread_mutex_unlock(&r->table_mutex);
    return e;
}

/* The table takes a reference of its own. */
static faro_status install(faro_registry *r, faro_executor *e, faro_error *err)
{
    faro_executor *old;
    pthread_mutex_lock(&r->table_mutex);
    HASH_REPLACE(hh, r->table, key.bytes, e->key.size, e, old);
    bool added = e->hh.tbl;
    e->references += added;
    pthread_mutex_unlock(&r->table_mutex);
    faro_executor_release(old);
    return added ? FARO_OK : faro_error_no_memory(err, sizeof *e);
}

static faro_status save(const faro_registry *r, const faro_executor *e, faro_error *err)
{
    faro_registration row = {.id = id_of(e), .subdirectories = e->subdirectories};
    faro_buffer storage = {};
    faro_status rc = FARO_OK;
    for (size_t i = 0; rc == FARO_OK && i < faro_disk_directory_count(e->directories); i++)
        rc = faro_array_add_string(&row.directories, &storage,
                                   faro_bytes_of_text(faro_disk_directory(e->directories, i)), err);
    if (rc == FARO_OK)
        rc = faro_database_save(r->database, &row, err);
    faro_buffer_free(&storage);
    return rc;
}

/* Writes the table afresh if a save has failed, or a temp cleaner has taken the database. The
 * caller's database_mutex keeps the table still. */
static void restore_database(faro_registry *r)
{
    if (!r->unsaved && !faro_database_is_lost(r->database))
        return;
    faro_error error;
    faro_status rc = faro_database_reopen(r->database, &error);
    for (const faro_executor *e = r->table; rc == FARO_OK && e; e = e->hh.next)
        rc = save(r, e, &error);
    r->unsaved = rc != FARO_OK;
    if (r->unsaved)
        faro_log(FARO_LOG_NET, FARO_LOG_ERROR, "Registrations would not survive a restart: %s",
                 error.message);
}

/* An executor that cannot register exits, so a failing state directory does not refuse it. */
static faro_status save_and_install(faro_registry *r, faro_executor *e, faro_error *err)
{
    if (faro_registry_count(r) >= MAX_EXECUTORS)
        return faro_error_set(err, FARO_ERR_LIMIT,
                              "%zu executors are registered, which is the limit", MAX_EXECUTORS);
    FARO_TRY(install(r, e, err));
    r->unsaved |= save(r, e, nullptr) != FARO_OK;
    restore_database(r);
    return FARO_OK;
}

faro_status faro_registry_add(faro_registry *r, faro_executor_id id, faro_array directories,
                              int32_t subdirectories, faro_error *err)
{
    faro_executor *e;
    FARO_TRY(make_executor(r, &(faro_registration){id, directories, subdirectories}, &e, err));
    pthread_mutex_lock(&r->database_mutex);
    faro_status rc = save_and_install(r, e, err);
    pthread_mutex_unlock(&r->database_mutex);
    faro_executor_release(e);
    return rc;
}

typedef struct saved_row {
    faro_registration row;
    faro_buffer storage;
} saved_row;

static faro_status copy_row(void *context, const faro_registration *row, faro_error *err)
{
    saved_row *saved = context;
    faro_bytes items = row->directories.items;
    FARO_TRY(faro_buffer_append(&saved->storage, items.data, items.size, err));
    saved->row.directories =
        (faro_array){row->directories.count, faro_buffer_bytes(&saved->storage)};
    saved->row.subdirectories = row->subdirectories;
    return FARO_OK;
}

/* Brings back an expired registration whose directories exist again. They are looked at outside
 * the mutex, as their disk may be slow. */
static faro_status revive(faro_registry *r, faro_executor_id id, faro_executor **out,
                          faro_error *err)
{
    saved_row saved = {.row.id = id};
    pthread_mutex_lock(&r->database_mutex);
    faro_status rc = faro_database_load(r->database, &id, copy_row, &saved, err);
    pthread_mutex_unlock(&r->database_mutex);
    faro_executor *e = nullptr;
    if (rc == FARO_OK && saved.storage.size > 0)
        rc = make_executor(r, &saved.row, &e, err);
    faro_buffer_free(&saved.storage);
    if (e && !directories_are_gone(e)) {
        pthread_mutex_lock(&r->database_mutex);
        *out = look_up(r, &e->key);
        if (!*out) {
            rc = save_and_install(r, e, err);
            *out = look_up(r, &e->key);
        }
        pthread_mutex_unlock(&r->database_mutex);
    }
    faro_executor_release(e);
    return rc;
}

faro_status faro_registry_find(faro_registry *r, faro_executor_id id, faro_executor **out,
                               faro_error *err)
{
    key k;
    *out = nullptr;
    FARO_TRY(make_key(&k, id, err));
    *out = look_up(r, &k);
    if (!*out)
        FARO_TRY(revive(r, id, out, err));
    if (*out)
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_NOT_FOUND,
                          "Executor is not registered (appId=%.*s, execId=%.*s)",
                          FARO_QUOTE(id.app), FARO_QUOTE(id.executor));
}

static void expire(faro_registry *r, faro_executor *e)
{
    faro_executor_id id = id_of(e);
    faro_error error;
    pthread_mutex_lock(&r->database_mutex);
    faro_executor *current = look_up(r, &e->key);
    if (current == e) {
        pthread_mutex_lock(&r->table_mutex);
        HASH_DELETE(hh, r->table, e);
        e->references--;
        pthread_mutex_unlock(&r->table_mutex);
        faro_log(FARO_LOG_NET, FARO_LOG_INFO, "Executor %.*s of %.*s has expired",
                 FARO_QUOTE(id.executor), FARO_QUOTE(id.app));
        if (faro_database_expire(r->database, id, &error) != FARO_OK)
            faro_log(FARO_LOG_NET, FARO_LOG_WARN, "%s", error.message);
    }
    pthread_mutex_unlock(&r->database_mutex);
    faro_executor_release(current);
}

void faro_registry_expire(faro_registry *r)
{
    faro_executor *to_check = nullptr;
    pthread_mutex_lock(&r->table_mutex);
    for (faro_executor *e = r->table; e; e = e->hh.next) {
        e->references++;
        e->next_to_check = to_check;
        to_check = e;
    }
    pthread_mutex_unlock(&r->table_mutex);
    for (faro_executor *e = to_check, *next; e; e = next) {
        next = e->next_to_check;
        if (directories_are_gone(e))
            expire(r, e);
        faro_executor_release(e);
    }
    pthread_mutex_lock(&r->database_mutex);
    restore_database(r);
    pthread_mutex_unlock(&r->database_mutex);
}

size_t faro_registry_count(faro_registry *r)
{
    pthread_mutex_lock(&r->table_mutex);
    size_t count = HASH_COUNT(r->table);
    pthread_mutex_unlock(&r->table_mutex);
    return count;
}

/* The roots may have changed since the row was written. */
static faro_status restore(void *context, const faro_registration *row, faro_error *err)
{
    faro_registry *r = context;
    faro_executor *e;
    faro_error error;
    if (make_executor(r, row, &e, &error) != FARO_OK) {
        faro_log(FARO_LOG_NET, FARO_LOG_WARN, "Not serving executor %.*s of %.*s: %s",
                 FARO_QUOTE(row->id.executor), FARO_QUOTE(row->id.app), error.message);
        return FARO_OK;
    }
    faro_status rc = install(r, e, err);
    faro_executor_release(e);
    return rc;
}

faro_status faro_registry_open(faro_registry **out, const char *state_dir,
                               const faro_confinement *confinement, faro_error *err)
{
    faro_registry *r = calloc(1, sizeof *r);
    if (!r)
        return faro_error_no_memory(err, sizeof *r);
    r->confinement = confinement;
    pthread_mutex_init(&r->database_mutex, nullptr);
    pthread_mutex_init(&r->table_mutex, nullptr);
    faro_status rc = faro_database_open(&r->database, state_dir, err);
    if (rc == FARO_OK)
        rc = faro_database_load(r->database, nullptr, restore, r, err);
    if (rc != FARO_OK) {
        faro_registry_close(r);
        return rc;
    }
    faro_registry_expire(r);
    *out = r;
    return FARO_OK;
}

void faro_registry_close(faro_registry *r)
{
    if (!r)
        return;
    faro_executor *e = r->table;
    HASH_CLEAR(hh, r->table);
    for (faro_executor *next; e; e = next) {
        next = e->hh.next;
        faro_executor_release(e);
    }
    faro_database_close(r->database);
    pthread_mutex_destroy(&r->database_mutex);
    pthread_mutex_destroy(&r->table_mutex);
    free(r);
}
