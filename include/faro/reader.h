/* Reads partitions across map outputs, Faro's or Spark's, and verifies all that it reads.
 *
 * Records come partition by partition; within one, map by map in the order given, and in each map
 * as they were written. With an ordering, each partition is sorted and combined instead. Damage to
 * a data, index or checksum file gives FARO_ERR_CORRUPT, never wrong or fewer records. */
#ifndef FARO_READER_H
#define FARO_READER_H

#include <faro/checksum.h>
#include <faro/sorter.h>

typedef struct faro_map_output {
    int64_t map_id;
    /* Leave these NULL to find the files through the disk block manager. */
    const char *data_path;
    const char *index_path;
    const char *checksum_path;
} faro_map_output;

/* Zero is the default for all but the maps and the range. */
typedef struct faro_reader_options {
    int32_t shuffle_id;
    const faro_map_output *maps; /* Borrowed, with their paths, until close. */
    size_t map_count;
    uint32_t first_partition;
    uint32_t end_partition; /* Exclusive. Many small partitions are cheapest read as one range. */

    faro_format format; /* These three must be as written. */
    faro_checksum checksum;
    bool keyed; /* Implied by an ordering. */

    /* Give each block's decoded stream in pieces of any size, as values, without looking for
     * records in it. For blocks that have no lengths, and for copying blocks out as they are. */
    bool bare_records;

    faro_ordering ordering;
    size_t memory_bytes;         /* 0 means 64 MiB. Without an ordering, little of it is used. */
    uint64_t spill_records;      /* As in faro_sorter_options. */
    faro_record_kind spill_kind; /* As in faro_sorter_options. */
    faro_workspace *workspace;   /* Optional. Borrowed until close. */
} faro_reader_options;

typedef struct faro_reader_metrics {
    uint64_t records; /* As stored, before any combining. */
    uint64_t stored_bytes;
    uint64_t decoded_bytes;
    faro_spill_metrics memory;
} faro_reader_metrics;

/* Use a reader from one thread at a time. It holds three descriptors at most. After a failure, only
 * seek and close are valid. */
typedef struct faro_reader faro_reader;

/* On success the caller owns *out. `disk` must outlive the reader. It may be NULL if every map has
 * its paths and there is no ordering. */
FARO_API FARO_NODISCARD faro_status faro_reader_open(faro_reader **out, faro_disk *disk,
                                                     const faro_reader_options *options,
                                                     faro_error *err);

/* Gives the next records, valid until the next call. They all belong to one partition. A count of
 * 0 is the end. */
FARO_API FARO_NODISCARD faro_status faro_reader_next(faro_reader *r, faro_batch *out,
                                                     faro_error *err);

/* Starts again on another range of the same maps, keeping the buffers. */
FARO_API void faro_reader_seek(faro_reader *r, uint32_t first_partition, uint32_t end_partition);

/* Makes the running and all later calls fail with FARO_ERR_CANCELLED. Safe from any thread. */
FARO_API void faro_reader_cancel(faro_reader *r);

FARO_API faro_reader_metrics faro_reader_get_metrics(const faro_reader *r);

FARO_API void faro_reader_close(faro_reader *r);

#endif
