#include "shuffle/tools/search.h"

#include "base/status.h"
#include "storage/disk_list.h"
#include "storage/scratch.h"
#include "storage/tree.h"

#include <faro/store.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* YARN's are the deepest: <local dir>/usercache/<user>/appcache/<application>/blockmgr-*. */
constexpr unsigned MAX_DEPTH = 8;

faro_status faro_search_resolve(faro_path *out, const char *given, faro_error *err)
{
    static_assert(sizeof out->text >= PATH_MAX);
    if (!realpath(given, out->text))
        return faro_error_set_os(err, errno, "cannot open %s", given);
    if (strstr(out->text, "/" FARO_STORE_FOLDER "/") ||
        strcmp(basename(out->text), FARO_STORE_FOLDER) == 0)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "%s belongs to a persistent store, not to a shuffle directory",
                              given);
    return FARO_OK;
}

static bool is_blockmgr_path(const char *path)
{
    return strncmp(basename(path), FARO_BLOCKMGR_PREFIX, sizeof FARO_BLOCKMGR_PREFIX - 1) == 0;
}

bool faro_climb_to_blockmgr(faro_path *path)
{
    faro_path above = *path;
    for (int level = 0; level < 2 && *above.text; level++) {
        char *slash = strrchr(above.text, '/');
        *slash = '\0';
        if (faro_is_subdirectory_name(slash + 1) && is_blockmgr_path(above.text)) {
            *path = above;
            return true;
        }
    }
    return false;
}

typedef struct search {
    faro_path path; /* Of the directory at hand. */
    faro_search_visitor *visit;
    void *context;
    faro_unsearched *unsearched;
} search;

static faro_status search_in(search *s, int parent_fd, const char *name, unsigned depth,
                             faro_error *err)
{
    faro_directory_reader reader = {.fd = faro_directory_open(parent_fd, name)};
    int os_error = reader.fd < 0 ? errno : 0;
    if (os_error == ENOTDIR || os_error == ELOOP || os_error == ENOENT)
        return depth ? FARO_OK : faro_error_set_os(err, os_error, "cannot list %s", s->path.text);
    if (is_blockmgr_path(s->path.text)) {
        if (!os_error)
            close(reader.fd);
        return s->visit(s->context, s->path.text, err);
    }
    if (depth && os_error == EACCES) {
        if (s->unsearched->count++ == 0)
            s->unsearched->first = s->path;
        return FARO_OK;
    }
    if (os_error)
        return faro_error_set_os(err, os_error, "cannot list %s", s->path.text);

    size_t length = strlen(s->path.text);
    size_t room = sizeof s->path.text - length;
    faro_status rc = FARO_OK;
    for (const struct dirent64 *entry;
         rc == FARO_OK && depth < MAX_DEPTH && (entry = faro_directory_next(&reader));) {
        if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
            strcmp(entry->d_name, FARO_STORE_FOLDER) != 0 &&
            snprintf(s->path.text + length, room, "%s%s", length > 1 ? "/" : "", entry->d_name) <
                (int)room)
            rc = search_in(s, reader.fd, entry->d_name, depth + 1, err);
        s->path.text[length] = '\0';
    }
    close(reader.fd);
    if (rc == FARO_OK && reader.os_error)
        return faro_error_set_os(err, reader.os_error, "cannot list %s", s->path.text);
    return rc;
}

faro_status faro_search(const char *path, faro_search_visitor *visit, void *context,
                        faro_unsearched *unsearched, faro_error *err)
{
    search s = {.visit = visit, .context = context, .unsearched = unsearched};
    (void)snprintf(s.path.text, sizeof s.path.text, "%s", path);
    return search_in(&s, AT_FDCWD, path, 0, err);
}

bool faro_is_uncommitted_name(const char *name, faro_block_id *block)
{
    const char *dot = strrchr(name, '.');
    if (!dot || !faro_uuid_is_valid(dot + 1))
        return false;
    faro_block_name target;
    (void)snprintf(target.text, sizeof target.text, "%.*s", (int)(dot - name), name);
    return faro_block_id_parse(block, target.text, nullptr) == FARO_OK;
}

bool faro_is_temp_name(const char *name)
{
    faro_block_id id;
    if (faro_is_uncommitted_name(name, &id))
        return true;
    return faro_block_id_parse(&id, name, nullptr) == FARO_OK &&
           (id.kind == FARO_BLOCK_TEMP_LOCAL || id.kind == FARO_BLOCK_TEMP_SHUFFLE);
}

uint64_t faro_age_s(int64_t modified_ns)
{
    int64_t age_s = time(nullptr) - modified_ns / 1'000'000'000;
    return age_s > 0 ? (uint64_t)age_s : 0;
}
