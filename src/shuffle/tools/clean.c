/* Everything is listed before anything is deleted, so a path that is refused costs nothing. */
#include "base/bytes.h"
#include "shuffle/tools/arena.h"
#include "shuffle/tools/items.h"
#include "shuffle/tools/search.h"
#include "storage/disk_list.h"
#include "storage/scratch.h"
#include "storage/tree.h"

#include <faro/store.h>
#include <faro/tools.h>

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

typedef struct candidate {
    faro_leftover leftover;
    bool named;
} candidate;

typedef struct cleaning {
    faro_cleaning report; /* First, so that one converts to the other. */
    faro_arena arena;
    faro_buffer candidates;
    const char *named_path; /* The path that is being searched. */
    bool deletes;
} cleaning;

static faro_status add_candidate(cleaning *c, faro_leftover leftover, faro_error *err)
{
    candidate added = {leftover, strcmp(leftover.path, c->named_path) == 0};
    FARO_TRY(faro_arena_copy(&c->arena, &added.leftover.path, leftover.path, err));
    return faro_buffer_append(&c->candidates, &added, sizeof added, err);
}

static faro_status add_temp_file(cleaning *c, const char *path, uint64_t bytes, int64_t modified_ns,
                                 faro_error *err)
{
    faro_leftover file = {.kind = FARO_LEFTOVER_TEMP_FILE,
                          .path = path,
                          .usage = {1, bytes},
                          .age_s = faro_age_s(modified_ns)};
    return add_candidate(c, file, err);
}

static faro_status note_failure(cleaning *c, faro_leftover *leftover, int os_error,
                                const char *action, faro_error *err)
{
    faro_error failure;
    faro_error_set_os(&failure, os_error, "cannot %s %s", action, leftover->path);
    return faro_arena_copy(&c->arena, &leftover->failure, failure.message, err);
}

static faro_status count_entry(cleaning *c, faro_leftover *directory, const FTSENT *entry,
                               faro_error *err)
{
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        /* Files come and go in a directory that is in use, and it may be another user's. */
        if (entry->fts_errno == ENOENT || directory->kind == FARO_LEFTOVER_IN_USE)
            return FARO_OK;
        return note_failure(c, directory, entry->fts_errno, "list", err);
    }
    if (c->deletes && strcmp(entry->fts_name, FARO_STORE_FOLDER) == 0 &&
        (directory->kind == FARO_LEFTOVER_ABANDONED || strcmp(directory->path, c->named_path) == 0))
        return faro_error_set(err, FARO_ERR_INVALID, "%s holds the persistent store %s",
                              directory->path, entry->fts_path);
    if (entry->fts_info != FTS_F)
        return FARO_OK;
    uint64_t bytes = (uint64_t)entry->fts_statp->st_size;
    int64_t modified_ns = faro_modified_ns(entry->fts_statp);
    directory->usage.files++;
    directory->usage.bytes += bytes;
    directory->age_s = faro_min(directory->age_s, faro_age_s(modified_ns));
    if (directory->kind != FARO_LEFTOVER_SPARK || entry->fts_level != 2 ||
        !faro_is_temp_name(entry->fts_name))
        return FARO_OK;
    return add_temp_file(c, entry->fts_path, bytes, modified_ns, err);
}

/* All that deleting would free counts, not only blocks: a command stages its output here too. */
static faro_status measure(cleaning *c, faro_leftover *directory, faro_error *err)
{
    FTS *walk = fts_open((char *[]){(char *)directory->path, nullptr},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, nullptr);
    if (!walk)
        return faro_error_set_os(err, errno, "cannot list %s", directory->path);
    faro_status rc = FARO_OK;
    for (const FTSENT *entry; rc == FARO_OK && (entry = fts_read(walk));)
        rc = count_entry(c, directory, entry, err);
    if (rc == FARO_OK && errno != 0) /* At the end, fts_read clears it. */
        rc = note_failure(c, directory, errno, "list", err);
    fts_close(walk);
    return rc;
}

/* A scratch directory counts as in use unless its lock can be had. */
static faro_status find_kind(cleaning *c, faro_leftover *directory, faro_error *err)
{
    directory->kind = FARO_LEFTOVER_SPARK;
    if (!faro_scratch_is_name(basename(directory->path)))
        return FARO_OK;
    int lock_fd = -1;
    int os_error = faro_scratch_claim(directory->path, &lock_fd);
    directory->kind = os_error ? FARO_LEFTOVER_IN_USE : FARO_LEFTOVER_ABANDONED;
    if (!os_error)
        close(lock_fd);
    else if (os_error != EWOULDBLOCK && os_error != EACCES && os_error != ENOENT)
        return note_failure(c, directory, os_error, "lock", err);
    return FARO_OK;
}

static faro_status add_directory(void *context, const char *path, faro_error *err)
{
    cleaning *c = context;
    faro_leftover directory = {.path = path};
    struct stat status;
    if (lstat(path, &status) == 0)
        directory.age_s = faro_age_s(faro_modified_ns(&status));
    else if (errno == ENOENT)
        return FARO_OK; /* Its owner has just deleted it. */
    else
        FARO_TRY(note_failure(c, &directory, errno, "examine", err));
    FARO_TRY(find_kind(c, &directory, err));
    FARO_TRY(measure(c, &directory, err));
    return add_candidate(c, directory, err);
}

/* Whether `path` is `blockmgr-*` / subdirectory / temp file, and the directory is not scratch. */
static bool is_sparks_temp_file(faro_path path)
{
    return faro_is_temp_name(basename(path.text)) && faro_climb_to_blockmgr(&path) &&
           !faro_scratch_is_name(basename(path.text));
}

static faro_status add_path(cleaning *c, const char *given, faro_error *err)
{
    /* With a slash at the end, as a shell completes it, even lstat would follow a link. */
    faro_path path;
    size_t length = strlen(given);
    while (length > 1 && given[length - 1] == '/')
        length--;
    (void)snprintf(path.text, sizeof path.text, "%.*s", (int)length, given);
    struct stat status;
    if (lstat(path.text, &status) != 0)
        return faro_error_set_os(err, errno, "cannot open %s", given);
    if (S_ISLNK(status.st_mode))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "%s is a symbolic link, which is not followed: give the real path",
                              given);
    FARO_TRY(faro_search_resolve(&path, given, err));
    FARO_TRY(faro_arena_copy(&c->arena, &c->named_path, path.text, err));
    if (S_ISDIR(status.st_mode))
        return faro_search(path.text, add_directory, c, &c->report.unsearched, err);
    if (!S_ISREG(status.st_mode) || !is_sparks_temp_file(path))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "%s is neither a directory nor a temp file in one of Spark's", given);
    return add_temp_file(c, path.text, (uint64_t)status.st_size, faro_modified_ns(&status), err);
}

/* The lock is taken again and held, as its state may have changed since the listing. */
static int delete_abandoned(faro_leftover *leftover)
{
    int lock_fd = -1;
    int os_error = faro_scratch_claim(leftover->path, &lock_fd);
    if (os_error == EWOULDBLOCK) {
        leftover->kind = FARO_LEFTOVER_IN_USE;
        return 0;
    }
    if (!os_error) {
        os_error = faro_scratch_remove_claimed(leftover->path);
        close(lock_fd);
    }
    leftover->deleted = !os_error || os_error == ENOENT;
    return leftover->deleted ? 0 : os_error;
}

static faro_status delete_if_allowed(cleaning *c, faro_leftover *leftover, bool named,
                                     faro_error *err)
{
    int os_error = 0;
    if (leftover->kind == FARO_LEFTOVER_ABANDONED) {
        os_error = delete_abandoned(leftover);
    } else if (named && leftover->kind != FARO_LEFTOVER_IN_USE) {
        os_error = faro_tree_remove(leftover->path);
        leftover->deleted = !os_error;
    } else if (leftover->kind == FARO_LEFTOVER_TEMP_FILE) {
        /* Its directory sorts before it, and may have been deleted. */
        leftover->deleted = access(leftover->path, F_OK) != 0 && errno == ENOENT;
    }
    return os_error ? note_failure(c, leftover, os_error, "delete", err) : FARO_OK;
}

/* Of a path that was found twice, the one that was named comes first. */
static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    int order = strcmp(a->leftover.path, b->leftover.path);
    return order ? order : FARO_ORDER(b->named, a->named);
}

static faro_status clean(cleaning *c, faro_path_list where, faro_error *err)
{
    for (size_t i = 0; i < where.count; i++)
        FARO_TRY(add_path(c, where.paths[i], err));
    FARO_SORT_ITEMS(c->candidates, candidate, compare_candidates);
    const candidate *found = FARO_ITEMS(c->candidates, candidate);
    size_t count = FARO_ITEM_COUNT(c->candidates, candidate);
    faro_leftover *leftovers = faro_arena_allocate(&c->arena, count * sizeof *leftovers, err);
    if (!leftovers)
        return FARO_ERR_NO_MEMORY;
    c->report.leftovers = leftovers;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && strcmp(found[i - 1].leftover.path, found[i].leftover.path) == 0)
            continue;
        faro_leftover *leftover = &leftovers[c->report.count++];
        *leftover = found[i].leftover;
        if (c->deletes)
            FARO_TRY(delete_if_allowed(c, leftover, found[i].named, err));
    }
    return FARO_OK;
}

faro_status faro_clean(faro_cleaning **out, faro_path_list where, bool delete_them, faro_error *err)
{
    *out = nullptr;
    cleaning *c = calloc(1, sizeof *c);
    if (!c)
        return faro_error_no_memory(err, sizeof *c);
    c->deletes = delete_them;
    faro_status rc = clean(c, where, err);
    if (rc == FARO_OK)
        *out = &c->report;
    else
        faro_cleaning_free(&c->report);
    return rc;
}

void faro_cleaning_free(faro_cleaning *report)
{
    cleaning *c = (cleaning *)report;
    if (!c)
        return;
    faro_arena_free(&c->arena);
    faro_buffer_free(&c->candidates);
    free(c);
}
