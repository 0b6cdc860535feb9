/* Finds `blockmgr-*` directories, and tells temp files from the rest. */
#pragma once

#include <faro/block.h>

typedef faro_status faro_search_visitor(void *context, const char *directory, faro_error *err);

/* Gives the absolute path, without links. Refuses a path in a persistent store. */
[[nodiscard]] faro_status faro_search_resolve(faro_path *out, const char *given, faro_error *err);

/* Visits the directory at the absolute `path` if it is a `blockmgr-*` one, or else those below it.
 * What cannot be listed on the way is passed over: a shared /tmp is full of such directories.
 * No persistent store is entered. */
[[nodiscard]] faro_status faro_search(const char *path, faro_search_visitor *visit, void *context,
                                      faro_error *err);

bool faro_is_blockmgr_path(const char *path);

/* Whether `name` is `<block>.<UUID>`, a file on its way to being `*block`. */
bool faro_is_uncommitted_name(const char *name, faro_block_id *block);

/* The same, or a temp block. */
bool faro_is_temp_name(const char *name);

uint64_t faro_age_s(int64_t modified_ns);
