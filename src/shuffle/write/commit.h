/* Publishes a map output so that readers see all of one attempt or nothing.
 *
 * The index is the commit point. Under a lock that holds across processes, what an unfinished
 * attempt left is removed, index first; then the data and the checksums are renamed into place, and
 * the index last. Whenever a process dies, there is either no index or one with both its files. */
#pragma once

#include "shuffle/map_files.h"
#include "storage/temp_file.h"

typedef struct faro_attempt {
    faro_map_files files;
    faro_temp_file *data; /* Closed if there were no records. */
    uint32_t partitions;
    uint64_t *sizes_bytes;
    uint32_t *checksums;
} faro_attempt;

/* If a whole earlier attempt is there, it stands: sets `*earlier_stands`, replaces the sizes and
 * checksums with that attempt's, and leaves `data` unpublished. */
[[nodiscard]] faro_status faro_attempt_commit(const faro_attempt *a, bool *earlier_stands,
                                              faro_error *err);
