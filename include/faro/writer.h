/* Writes the output of one map task as Spark's `.data`, `.index` and `.checksum` files. */
#ifndef FARO_WRITER_H
#define FARO_WRITER_H

#include <faro/checksum.h>
#include <faro/sorter.h>

/* Start from faro_writer_defaults(). */
typedef struct faro_writer_options {
    int32_t shuffle_id;
    int64_t map_id;
    uint32_t partitions;

    faro_format format;           /* Frames. */
    faro_record_kind record_kind; /* Opaque. Applies to frames and to spills. */
    uint32_t row_fields;          /* The number of fields, for FARO_RECORDS_ROWS. */
    faro_checksum checksum;       /* Adler-32. */
    bool keyed;                   /* Store keys. Implied by an ordering. */
    bool bare_records;            /* Store no lengths, for records that frame themselves. */
    faro_ordering ordering;

    size_t memory_bytes;       /* 64 MiB. A larger record passes, at its own cost. */
    faro_workspace *workspace; /* Optional. Borrowed until stop or close. */
    bool host_grants_memory;   /* Ask before using more than FARO_MIN_MEMORY_BYTES of it. */
    uint64_t spill_records;    /* Also spill after this many records. 0 means never. */
    uint32_t bypass_threshold; /* 200, as spark.shuffle.sort.bypassMergeThreshold. */
    size_t file_buffer_bytes;  /* 256 KiB, as spark.shuffle.file.buffer. */
    bool transfer_to;          /* On: the kernel copies large spilled segments. */

    bool row_checksum;             /* Compute Spark's order-independent checksum of the rows. */
    faro_format estimate_sizes_as; /* LZ4, zstd or none. Frames, the default, means true sizes. */
} faro_writer_options;

FARO_API faro_writer_options faro_writer_defaults(void);

/* Whether the bypass-merge writer applies, as Spark's SortShuffleWriter.shouldBypassMergeSort
 * decides. A writer that must order by key always sorts. */
FARO_API bool faro_should_bypass_merge_sort(bool map_side_combine, uint32_t partitions,
                                            uint32_t bypass_threshold);

/* The bypass writer is the quicker while each partition has this much of the budget. */
#define FARO_BYPASS_BYTES_PER_PARTITION ((size_t)16 << 10)

/* The bypass_threshold that suits a budget. */
FARO_API uint32_t faro_bypass_threshold_for(size_t memory_bytes);

/* What a finished map task reports. Its pointers are borrowed from the writer. */
typedef struct faro_map_status {
    const char *location; /* The data file, which does not exist if there were no records. */
    int64_t map_id;
    uint32_t partitions;
    const uint64_t *sizes_bytes; /* Stored bytes of each partition. */
    const uint32_t *checksums;
    const uint64_t *estimated_sizes_bytes; /* See estimate_sizes_as. Never below the true size. */
    uint64_t row_checksum;
    bool earlier_attempt_stands; /* Sizes and checksums are then that attempt's. */
} faro_map_status;

typedef struct faro_writer_metrics {
    uint64_t records;       /* As added. */
    uint64_t record_bytes;  /* Their keys and values. */
    uint64_t stored_bytes;  /* In the data file. */
    uint64_t write_time_ns; /* Inside the writer's calls: encoding, spilling and cleaning up too. */
    faro_spill_metrics memory;
    bool bypass; /* Which writer is at work. */
} faro_writer_metrics;

/* Use a writer from one thread at a time. It holds five descriptors at most. After a failure, only
 * the metrics, stop and close are valid. */
typedef struct faro_writer faro_writer;

/* On success the caller owns *out. `options` is copied; `disk` must outlive the writer. */
FARO_API FARO_NODISCARD faro_status faro_writer_open(faro_writer **out, faro_disk *disk,
                                                     const faro_writer_options *options,
                                                     faro_error *err);

/* Copies records from `batch` and advances it past them. With host_grants_memory it may stop early
 * with FARO_NEED_MEMORY: answer with faro_writer_grant or faro_writer_spill, and call again. */
FARO_API FARO_NODISCARD faro_status faro_writer_add(faro_writer *w, faro_batch *batch,
                                                    faro_error *err);

/* The writer may use `bytes` more than it had. With 0, it makes do until its next spill. */
FARO_API void faro_writer_grant(faro_writer *w, size_t bytes);

/* Moves all that the writer holds to disk, frees its memory and its workspace's, and gives up every
 * grant. */
FARO_API FARO_NODISCARD faro_status faro_writer_spill(faro_writer *w, faro_error *err);

/* Publishes the output through the disk block manager. Readers see all of it or none of it. If
 * another attempt, in any process, has committed already, that one stands and this is dropped. */
FARO_API FARO_NODISCARD faro_status faro_writer_commit(faro_writer *w, faro_error *err);

/* Instead of commit, for a host that writes the index and renames the data itself: writes the data
 * to `path`, which must not exist. Returns FARO_AGAIN at short intervals, so that the host can look
 * for interrupts. After FARO_OK the file, and its share of the disk limit, are the host's. */
FARO_API FARO_NODISCARD faro_status faro_writer_export(faro_writer *w, const char *path,
                                                       faro_error *err);

/* Spark's ShuffleWriter.stop. Frees the buffers and deletes every temp file. Gives the map status
 * if `success` is set and the output was committed or exported, valid until close. Otherwise, and
 * on any later call, gives NULL. */
FARO_API const faro_map_status *faro_writer_stop(faro_writer *w, bool success);

/* Makes the running and all later calls fail with FARO_ERR_CANCELLED. Safe from any thread. */
FARO_API void faro_writer_cancel(faro_writer *w);

FARO_API faro_writer_metrics faro_writer_get_metrics(const faro_writer *w);

/* Frees the writer and deletes whatever it has not committed. */
FARO_API void faro_writer_close(faro_writer *w);

#endif
