/* What the tests of the disk layer share. */
#pragma once

#include "support/check.h"

#include <faro/disk.h>

/* `<directory>/<name>`. */
faro_path path_in(const char *directory, const char *name);

bool path_exists(const char *path);

/* Entries of any type, at the first level only. */
size_t count_entries(const char *directory);

void put_file(const char *path, const char *text);
void assert_file_holds(const char *path, const char *text);

/* A manager whose roots are `<directory>/0`, `<directory>/1` and so on, four at most. */
faro_disk *open_disk_with_roots(const char *directory, size_t roots, faro_disk_options options);

/* Writes `text` through a temp file and publishes it as the block called `name`. */
faro_status put_block(faro_disk *disk, const char *name, const char *text, faro_error *err);

/* Starts to gather log lines of every level afresh, and gives the text that they go to. */
const char *capture_log(void);
