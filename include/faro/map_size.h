/* The sizes of a map output's partitions, as Spark's MapStatus carries them to the reducers. */
#ifndef FARO_MAP_SIZE_H
#define FARO_MAP_SIZE_H

#include <faro/core.h>

/* One byte on a scale of base 1.1. Only 0 gives 0, and all from about 35 GB up give 255. */
FARO_API uint8_t faro_map_size_encode(uint64_t size_bytes);
FARO_API uint64_t faro_map_size_decode(uint8_t code);

/* spark.shuffle.minNumPartitionsToHighlyCompress and spark.shuffle.accurateBlockThreshold. */
#define FARO_HIGHLY_COMPRESS_PARTITIONS 2000
#define FARO_ACCURATE_BLOCK_BYTES ((uint64_t)100 << 20)

/* Gives the size that Spark would report for each partition. With more than
 * `highly_compress_partitions`, those that are neither empty nor as large as `accurate_block_bytes`
 * all report their mean. `out` may be `sizes_bytes`. */
FARO_API void faro_map_sizes_report(uint64_t *out, const uint64_t *sizes_bytes, uint32_t partitions,
                                    uint32_t highly_compress_partitions,
                                    uint64_t accurate_block_bytes);

#endif
