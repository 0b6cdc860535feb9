/* Spark's RowBasedChecksum of a map output: it ignores the order of rows within a partition, so the
 * scheduler can tell whether a retried map produced the same data. */
#pragma once

#include <faro/core.h>

/* One for each partition, zeroed at first. */
typedef struct faro_row_checksum {
    uint64_t xor_of_hashes;
    uint64_t sum_of_hashes;
} faro_row_checksum;

void faro_row_checksum_add(faro_row_checksum *partitions, const faro_batch *slice);

uint64_t faro_row_checksum_total(const faro_row_checksum *partitions, uint32_t count);
