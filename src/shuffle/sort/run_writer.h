/* Writes sorted records to a spill file. A run is one block of frames whose records carry their
 * partition, so it is checksummed and proved whole just as a map output's block is. */
#pragma once

#include "column/frame.h"
#include "shuffle/packer.h"
#include "shuffle/spill_file.h"

constexpr faro_record_layout FARO_RUN_LAYOUT = {.tagged = true, .keyed = true};

/* A run's offset stands in for the map id, which ties its frames to their place in the file. */
static inline faro_block_range faro_run_id(uint64_t offset)
{
    return (faro_block_range){.shuffle_id = -1, .map_id = (int64_t)offset, .end_partition = 1};
}

/* Each run in a merge holds two pieces, so smaller pieces let more runs be merged at once. */
static inline size_t faro_run_piece_bytes(const faro_task *task)
{
    return task->piece_bytes / 2;
}

/* Set `task` and `kind`, and zero the rest. */
typedef struct faro_run_writer {
    faro_task *task;
    faro_record_kind kind;
    size_t largest_record_bytes; /* Over all runs. */

    faro_appender *out;
    faro_frame_position position;
    faro_frame_encoder *encoder;
    faro_packer packer;
    faro_buffer encoded;
    size_t counted_bytes;
} faro_run_writer;

/* Gives sorted records, and none at their end. */
typedef faro_status faro_batch_supplier(void *context, faro_batch *out, faro_error *err);

/* Puts all that `next` supplies to `out`, as one run. */
[[nodiscard]] faro_status faro_run_writer_write(faro_run_writer *w, faro_appender *out,
                                                faro_batch_supplier *next, void *context,
                                                faro_error *err);

/* Frees the buffers. The writer can be used again. */
void faro_run_writer_free(faro_run_writer *w);
