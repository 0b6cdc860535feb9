/* Turns one block's stored bytes back into records, for the reader and for the sorter's merge.
 * It holds about a piece at a time, or one record if that is larger. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "shuffle/batch.h"
#include "shuffle/record.h"

#include <faro/checksum.h>
#include <faro/format.h>

/* The calls of faro/decoder.h, for any format. They are passed in, not chosen here, so that a
 * program that only writes does not link the codecs that Faro only reads. */
typedef struct faro_block_decoder {
    void *state;
    void (*begin)(void *state, const faro_block_range *range);
    faro_status (*run)(void *state, faro_decode_io *io, faro_error *err);
    faro_status (*finish)(void *state, size_t leftover_bytes, faro_error *err);
    void (*close)(void *state);
} faro_block_decoder;

[[nodiscard]] faro_status faro_block_decoder_open_frames(faro_block_decoder *out, faro_error *err);

/* Where a block is: in `bytes`, or else in a range of `file`. Either must outlast the reading. */
typedef struct faro_block_extent {
    faro_block_range id;
    faro_bytes bytes;
    const faro_file *file;
    uint64_t offset;
    uint64_t size_bytes;
} faro_block_extent;

/* Set the first four fields and zero the rest. */
typedef struct faro_record_source {
    faro_block_decoder decoder; /* Owned. */
    faro_record_layout layout;
    faro_checksum algorithm;
    size_t piece_bytes;

    faro_block_extent unread; /* Shrinks from the front. */
    uint32_t checksum;        /* Of what has been read from the file. */
    uint64_t decoded_bytes;   /* Over all blocks. */
    bool ended;
    faro_buffer input;
    faro_buffer decoded;
    size_t consumed_bytes; /* Of `decoded`. */
    faro_batch_arrays arrays;
} faro_record_source;

void faro_record_source_begin(faro_record_source *s, const faro_block_extent *block);

/* Gives records that are valid until the next call. A count of 0 means that the block has ended
 * and was whole. Messages do not name the file: the caller knows it better. */
[[nodiscard]] faro_status faro_record_source_next(faro_record_source *s, faro_batch *out,
                                                  faro_error *err);

/* Instead of next: reads the whole block from its file, only to compute `checksum`. */
[[nodiscard]] faro_status faro_record_source_skim(faro_record_source *s, faro_error *err);

static inline size_t faro_record_source_memory_bytes(const faro_record_source *s)
{
    return sizeof *s + s->input.capacity + s->decoded.capacity;
}

void faro_record_source_close(faro_record_source *s);
