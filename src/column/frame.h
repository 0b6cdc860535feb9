/* Writes Faro's frames. A block is a head, any number of frames and an end mark. Frames are made
 * as buffers fill, long before the block's neighbours are known; the head and the end mark are
 * added when the data file is put together. faro/decoder.h reads them. */
#pragma once

#include "base/buffer.h"

#include <faro/format.h>

/* A place in a block's decoded stream. It seeds the checksums, so a frame is valid only there. */
typedef struct faro_frame_position {
    int32_t shuffle_id;
    int64_t map_id;
    uint32_t partition;
    uint64_t decoded_offset; /* The decoded bytes of this block that come before. */
} faro_frame_position;

/* The most decoded bytes in one frame, and in one input to the encoder. */
constexpr size_t FARO_FRAME_MAX_BYTES = 1 << 20;

/* The encoder may read, but not use, this many bytes after its input. */
constexpr size_t FARO_FRAME_INPUT_SLACK_BYTES = 128;

/* Remembers what suited earlier frames, so use one for a whole task, from one thread at a time. */
typedef struct faro_frame_encoder faro_frame_encoder;

[[nodiscard]] faro_status faro_frame_encoder_open(faro_frame_encoder **out, faro_record_kind kind,
                                                  uint32_t row_fields, faro_error *err);

/* Appends frames that decode to `input`, which is not empty. If `records` is not 0, `input` is
 * exactly that many length-prefixed records; otherwise it is any part of the stream. */
[[nodiscard]] faro_status faro_frame_encode(faro_frame_encoder *e, const faro_frame_position *at,
                                            faro_bytes input, uint32_t records, faro_buffer *out,
                                            faro_error *err);

/* The scratch memory that the encoder holds. */
size_t faro_frame_encoder_memory_bytes(const faro_frame_encoder *e);

void faro_frame_encoder_close(faro_frame_encoder *e);

constexpr size_t FARO_FRAME_MARK_MAX_BYTES = 32;
constexpr uint32_t FARO_NO_PARTITION = UINT32_MAX;

/* Writes the head of a block and returns its size. */
size_t faro_frame_put_head(uint8_t out[static FARO_FRAME_MARK_MAX_BYTES], uint32_t partition);

/* Writes the end mark and returns its size. `at` is the end of the block. `previous` and `next`
 * are the nearest partitions of this map output that are not empty, or FARO_NO_PARTITION. */
size_t faro_frame_put_end(uint8_t out[static FARO_FRAME_MARK_MAX_BYTES],
                          const faro_frame_position *at, uint32_t previous, uint32_t next);
