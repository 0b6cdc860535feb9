/* Encodes the blocks of one map output, a piece at a time, and keeps each block's totals.
 *
 * A block's pieces arrive in order, but those of different blocks in any mix. The checksum is
 * taken here, before the bytes can spill, so it also covers their time in a spill file. */
#pragma once

#include "column/frame.h"
#include "shuffle/task.h"
#include "shuffle/write/size_estimate.h"

#include <faro/writer.h>

typedef struct faro_block_encoder {
    faro_task *task;
    const faro_writer_options *options;
    faro_frame_encoder *frames; /* Either this or `stream`. */
    faro_stream_encoder *stream;
    faro_buffer encoded;
    faro_size_estimate estimate;
    size_t counted_bytes;
    uint64_t input_bytes; /* Over all blocks. */
    uint64_t output_bytes;

    /* For each partition. */
    uint64_t *decoded_bytes;
    uint64_t *stored_bytes;
    uint32_t *checksums;
} faro_block_encoder;

/* `e` is zeroed. The task and the options must outlive it. */
[[nodiscard]] faro_status faro_block_encoder_init(faro_block_encoder *e, faro_task *task,
                                                  const faro_writer_options *options,
                                                  faro_error *err);

/* Gives the next stored bytes of the piece's block, valid until the next piece. */
[[nodiscard]] faro_status faro_block_encoder_encode(faro_block_encoder *e, const faro_piece *piece,
                                                    faro_bytes *out, faro_error *err);

/* Whether encoding is likely to free a good part of the memory that records take. */
bool faro_block_encoder_shrinks(const faro_block_encoder *e);

/* Writes the last bytes of a block, if its format has any, and returns their size. */
size_t faro_block_encoder_end(faro_block_encoder *e, uint8_t out[static FARO_FRAME_MARK_MAX_BYTES],
                              uint32_t partition, uint32_t previous, uint32_t next);

/* Frees all but the totals. */
void faro_block_encoder_stop(faro_block_encoder *e);

void faro_block_encoder_free(faro_block_encoder *e);
