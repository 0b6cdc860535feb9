/* Finds the bytes of an executor's block, as Spark's ExternalShuffleBlockResolver does. */
#pragma once

#include "net/service/index_cache.h"
#include "net/service/registry.h"

/* Partitions [first, end) of a map output or, if `is_rdd`, the cached partition `first`. */
typedef struct faro_block_ref {
    int64_t map_id;
    int32_t id; /* Of the shuffle or the RDD. */
    uint32_t first;
    uint32_t end;
    bool is_rdd;
} faro_block_ref;

/* The file of the last block, which serves again if the next is of the same map output. Zeroed, it
 * is closed. */
typedef struct faro_open_block {
    faro_file file; /* Closed for a map output without records, which has no data file. */
    struct stat status;
    faro_map_key key;
} faro_open_block;

/* Opens the block's file in *open, and gives its range there. */
[[nodiscard]] faro_status faro_resolve_block(faro_open_block *open, faro_index_cache *cache,
                                             const faro_executor *executor, faro_block_ref block,
                                             faro_byte_range *out, faro_error *err);

/* Spark's checksum.Cause. */
typedef enum faro_cause : uint8_t {
    FARO_CAUSE_DISK,
    FARO_CAUSE_NETWORK,
    FARO_CAUSE_UNKNOWN,
    FARO_CAUSE_NONE,
    FARO_CAUSE_UNSUPPORTED_ALGORITHM
} faro_cause;

/* Says why a reader got `checksum` for a partition. */
faro_cause faro_diagnose_block(faro_index_cache *cache, const faro_executor *executor,
                               faro_block_ref block, faro_bytes algorithm, uint64_t checksum);
