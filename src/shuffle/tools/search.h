/* Finds `blockmgr-*` directories, and tells temp files from the rest. */
#pragma once

#include <faro/tools.h>

typedef faro_status faro_search_visitor(void *context, const char *directory, faro_error *err);

/* Gives the absolute path, without links. Refuses a path in a persistent store. */
[[nodiscard]] faro_status faro_search_resolve(faro_path *out, const char *given, faro_error *err);

/* Visits the directory at the absolute `path` if it is a `blockmgr-*` one, or else those below it.
 * One on the way that the user may not enter is only added to *unsearched: a shared /tmp is full
 * of such directories. No persistent store is entered. */
[[nodiscard]] faro_status faro_search(const char *path, faro_search_visitor *visit, void *context,
                                      faro_unsearched *unsearched, faro_error *err);

/* If the absolute `path` is a subdirectory of a `blockmgr-*` directory, or a name in one, cuts it
 * back to that directory and returns true. */
bool faro_climb_to_blockmgr(faro_path *path);

/* Whether `name` is `<block>.<UUID>`, a file on its way to being `*block`. */
bool faro_is_uncommitted_name(const char *name, faro_block_id *block);

/* The same, or a temp block. */
bool faro_is_temp_name(const char *name);

uint64_t faro_age_s(int64_t modified_ns);
