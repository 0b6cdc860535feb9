#include "net/service/database.h"

#include "storage/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* A commit reaches the kernel at once, and the disk later: Spark does not sync the files that a
 * registration leads to either, and gives up on a registration that takes five seconds. */
static const char schema[] = "PRAGMA journal_mode = WAL;"
                             "PRAGMA synchronous = NORMAL;"
                             "PRAGMA cache_size = 64;"
                             "CREATE TABLE IF NOT EXISTS executors_v1 ("
                             "  app TEXT, executor TEXT,"
                             "  directory_count INTEGER, directories BLOB, subdirectories INTEGER,"
                             "  expired_at INTEGER,"
                             "  PRIMARY KEY (app, executor)) STRICT;"
                             "CREATE INDEX IF NOT EXISTS by_expiry ON executors_v1 (expired_at);";

struct faro_database {
    faro_path directory;
    faro_file lock;
    faro_path path;
    sqlite3 *sqlite;
};

static faro_status check(const faro_database *db, int code, faro_error *err)
{
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return FARO_OK;
    return faro_error_set(err, code == SQLITE_NOMEM ? FARO_ERR_NO_MEMORY : FARO_ERR_IO,
                          "cannot use %s: %s", db->path.text, sqlite3_errstr(code));
}

static void disconnect(faro_database *db)
{
    sqlite3_close(db->sqlite);
    db->sqlite = nullptr;
    faro_file_close(&db->lock);
}

static faro_status connect_to_file(faro_database *db, faro_error *err)
{
    const char *directory = db->directory.text;
    int os_error = faro_tree_make(directory);
    if (os_error)
        return faro_error_set_os(err, os_error, "cannot make directory %s", directory);
    FARO_TRY(faro_file_open(&db->lock, directory, O_RDONLY | O_DIRECTORY, err));
    if (flock(db->lock.fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? faro_error_set(err, FARO_ERR_CONFLICT,
                                                     "%s is in use by another service", directory)
                                    : faro_error_set_os(err, errno, "cannot lock %s", directory);
    FARO_TRY(check(db, sqlite3_open(db->path.text, &db->sqlite), err));
    sqlite3_busy_timeout(db->sqlite, 2000);
    return check(db, sqlite3_exec(db->sqlite, schema, nullptr, nullptr, nullptr), err);
}

faro_status faro_database_reopen(faro_database *db, faro_error *err)
{
    disconnect(db);
    faro_status rc = connect_to_file(db, err);
    if (rc != FARO_OK)
        disconnect(db);
    return rc;
}

bool faro_database_is_lost(const faro_database *db)
{
    return !db->sqlite || access(db->path.text, F_OK) != 0;
}

faro_status faro_database_open(faro_database **out, const char *directory, faro_error *err)
{
    faro_database *db = calloc(1, sizeof *db);
    if (!db)
        return faro_error_no_memory(err, sizeof *db);
    (void)snprintf(db->directory.text, sizeof db->directory.text, "%s", directory);
    /* The "./" keeps SQLite from taking a directory called "file:..." for a URI. */
    int length = snprintf(db->path.text, sizeof db->path.text, "%s%s/registry.db",
                          *directory == '/' ? "" : "./", directory);
    faro_status rc = length < (int)sizeof db->path.text
                         ? faro_database_reopen(db, err)
                         : faro_error_set_os(err, ENAMETOOLONG, "cannot use %s", directory);
    if (rc == FARO_OK)
        *out = db;
    else
        free(db);
    return rc;
}

void faro_database_close(faro_database *db)
{
    if (db)
        disconnect(db);
    free(db);
}

static faro_bytes column_bytes(sqlite3_stmt *statement, int column)
{
    const uint8_t *data = sqlite3_column_blob(statement, column);
    return (faro_bytes){data ? data : (const uint8_t *)"",
                        (size_t)sqlite3_column_bytes(statement, column)};
}

/* Binds `row` to as many of the parameters ?1 to ?5 as the statement has. */
static faro_status run(faro_database *db, const char *sql, const faro_registration *row,
                       faro_registration_visitor *visit, void *context, faro_error *err)
{
    if (!db->sqlite)
        return check(db, SQLITE_CANTOPEN, err);
    sqlite3_stmt *s;
    FARO_TRY(check(db, sqlite3_prepare_v2(db->sqlite, sql, -1, &s, nullptr), err));
    faro_bytes app = row->id.app, executor = row->id.executor, items = row->directories.items;
    sqlite3_bind_text(s, 1, (const char *)app.data, (int)app.size, SQLITE_STATIC);
    sqlite3_bind_text(s, 2, (const char *)executor.data, (int)executor.size, SQLITE_STATIC);
    sqlite3_bind_int(s, 3, row->directories.count);
    sqlite3_bind_blob(s, 4, items.data, (int)items.size, SQLITE_STATIC);
    sqlite3_bind_int(s, 5, row->subdirectories);
    faro_status rc = FARO_OK;
    int code = SQLITE_OK;
    while (rc == FARO_OK && (code = sqlite3_step(s)) == SQLITE_ROW && visit) {
        faro_registration found = {{column_bytes(s, 0), column_bytes(s, 1)},
                                   {sqlite3_column_int(s, 2), column_bytes(s, 3)},
                                   sqlite3_column_int(s, 4)};
        rc = visit(context, &found, err);
    }
    sqlite3_finalize(s);
    return rc == FARO_OK ? check(db, code, err) : rc;
}

faro_status faro_database_save(faro_database *db, const faro_registration *row, faro_error *err)
{
    return run(db, "REPLACE INTO executors_v1 VALUES (?1, ?2, ?3, ?4, ?5, NULL)", row, nullptr,
               nullptr, err);
}

faro_status faro_database_expire(faro_database *db, faro_executor_id id, faro_error *err)
{
    faro_registration row = {.id = id};
    FARO_TRY(
        run(db, "UPDATE executors_v1 SET expired_at = unixepoch() WHERE app = ?1 AND executor = ?2",
            &row, nullptr, nullptr, err));
    return run(db, "DELETE FROM executors_v1 WHERE expired_at < unixepoch('now', '-1 month')", &row,
               nullptr, nullptr, err);
}

faro_status faro_database_load(faro_database *db, const faro_executor_id *id,
                               faro_registration_visitor *visit, void *context, faro_error *err)
{
    const char *sql = id ? "SELECT * FROM executors_v1 WHERE app = ?1 AND executor = ?2"
                         : "SELECT * FROM executors_v1 WHERE expired_at IS NULL";
    faro_registration row = {.id = id ? *id : (faro_executor_id){}};
    return run(db, sql, &row, visit, context, err);
}
