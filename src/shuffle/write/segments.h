/* Spills of blocks that are already encoded, and splicing them into the data file undecoded.
 *
 * A segment is the next stored bytes of one block. A run is segments whose partitions never go
 * down, so splicing reads each run once, from front to back, and nothing is kept in memory for a
 * segment. All numbers are little-endian:
 *
 *     partition  u32
 *     size       u64
 *     check      u32   CRC-32C of the two above, seeded with the segment's offset
 *     payload
 *     check      u32   CRC-32C of the payload; left out for frames, which their reader checks
 */
#pragma once

#include "shuffle/spill_file.h"
#include "shuffle/write/data_file.h"

/* Set `file.out.task` and `options`, and zero the rest. */
typedef struct faro_segments {
    faro_spill_file file;
    const faro_writer_options *options;
    bool in_run;
    uint32_t partition; /* Of the last segment. */
    uint64_t left_bytes;
    uint32_t check;
    struct faro_splice *splice;
} faro_segments;

/* Starts a segment, which ends when `size_bytes`, not 0, have been put. */
[[nodiscard]] faro_status faro_segments_begin(faro_segments *s, uint32_t partition,
                                              uint64_t size_bytes, faro_error *err);
[[nodiscard]] faro_status faro_segments_put(faro_segments *s, faro_bytes bytes, faro_error *err);

/* Writes a whole segment. */
[[nodiscard]] static inline faro_status faro_segments_write(faro_segments *s, uint32_t partition,
                                                            faro_bytes bytes, faro_error *err)
{
    FARO_TRY(faro_segments_begin(s, partition, bytes.size, err));
    return faro_segments_put(s, bytes, err);
}

/* Whether splicing would be slow for lack of memory, so that the writer had better spill the rest.
 */
bool faro_segments_need_room(const faro_segments *s);

/* Moves every segment up to and including `last_partition` into the data file. May give FARO_AGAIN.
 * No segment can be written after the first call. */
[[nodiscard]] faro_status faro_segments_splice(faro_segments *s, uint32_t last_partition,
                                               faro_data_file *to, faro_error *err);

void faro_segments_close(faro_segments *s);
