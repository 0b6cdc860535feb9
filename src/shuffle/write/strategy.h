/* The two ways to get records into partition order: Spark's BypassMergeSortShuffleWriter and
 * SortShuffleWriter. All that comes before and after is shared, and lives in writer.c. */
#pragma once

#include "shuffle/write/segments.h"

/* What a writer lends its strategy. */
typedef struct faro_write_context {
    faro_writer_options options;
    faro_record_layout layout;
    faro_task task;
    faro_block_encoder encoder;
    faro_segments segments;
    faro_data_file data;
} faro_write_context;

/* Encodes a piece into a spilled segment. A faro_piece_sink. */
[[nodiscard]] static inline faro_status faro_write_context_spill_piece(void *context,
                                                                       const faro_piece *piece,
                                                                       faro_error *err)
{
    faro_write_context *c = context;
    faro_bytes bytes;
    FARO_TRY(faro_block_encoder_encode(&c->encoder, piece, &bytes, err));
    return faro_segments_write(&c->segments, piece->partition, bytes, err);
}

typedef struct faro_write_strategy {
    /* The caller closes *out, even after a failure. */
    faro_status (*open)(void **out, faro_write_context *context, faro_error *err);
    /* Takes a whole slice, spilling if it must. */
    faro_status (*add)(void *self, const faro_batch *slice, faro_error *err);
    /* Moves every record to disk and frees their memory. */
    faro_status (*spill)(void *self, faro_error *err);
    /* Puts every record, spilled or not, into the data file. Goes on after FARO_AGAIN. */
    faro_status (*drain)(void *self, faro_error *err);
    void (*close)(void *self);
} faro_write_strategy;

extern const faro_write_strategy faro_bypass_strategy;
extern const faro_write_strategy faro_sort_strategy;
