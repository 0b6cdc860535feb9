/* Visits the blocks of a range of partitions across many map outputs, partition by partition.
 *
 * Visiting them one at a time would open every map's files again for every partition. So the scan
 * keeps two windows on the partitions. The wider one holds that part of every index. The narrower
 * one holds the blocks themselves, fetched with one read for each map. A partition too large for it
 * is streamed instead. Either way only one file is open at a time. */
#pragma once

#include "shuffle/map_files.h"
#include "shuffle/record_source.h"
#include "shuffle/task.h"

/* Partitions [first, end). */
typedef struct faro_window {
    uint32_t first;
    uint32_t end;
} faro_window;

/* Set `task` and `options`, zero the rest, and seek. */
typedef struct faro_scan {
    faro_task *task;
    const faro_reader_options *options;
    uint32_t end_partition;
    uint32_t partition; /* With `map`, the next block to look at. */
    size_t map;

    faro_window indexed;
    faro_buffer indexes; /* For each map, its offsets and then its checksums. */
    faro_window loaded;
    faro_buffer blocks;
    faro_buffer starts; /* For each map, a size_t: where its bytes are in `blocks`. */
    faro_file streamed;
} faro_scan;

typedef struct faro_scanned_block {
    faro_block_extent stored; /* Valid until the next call. */
    uint64_t checksum;        /* What the checksum file has for it. */
    faro_map_files files;
    uint64_t offset; /* In the data file. */
} faro_scanned_block;

/* The most memory that the windows will take. */
size_t faro_scan_memory_bytes(const faro_scan *s);

void faro_scan_seek(faro_scan *s, uint32_t first_partition, uint32_t end_partition);

/* Finds the next block that is not empty, or sets `*found` to false at the end. */
[[nodiscard]] faro_status faro_scan_next(faro_scan *s, faro_scanned_block *out, bool *found,
                                         faro_error *err);

void faro_scan_close(faro_scan *s);
