/* Lays records end to end and hands them on a piece at a time, ready to encode. A piece is either
 * whole records of one partition, or part of a record that is too large for a piece. */
#pragma once

#include "base/buffer.h"
#include "shuffle/record.h"

typedef struct faro_piece {
    uint32_t partition;
    uint32_t records; /* 0 unless `bytes` is whole records with their lengths. */
    faro_bytes bytes; /* Followed by the slack that the frame encoder may read. */
} faro_piece;

typedef faro_status faro_piece_sink(void *context, const faro_piece *piece, faro_error *err);

/* Set the first four fields and zero the rest. Tagged records of any partitions share pieces. */
typedef struct faro_packer {
    faro_record_layout layout;
    size_t piece_bytes;
    faro_piece_sink *sink;
    void *context;

    faro_buffer pending;
    uint32_t partition;
    uint32_t records;
} faro_packer;

/* `batch` has all its arrays. */
[[nodiscard]] faro_status faro_packer_add(faro_packer *p, const faro_batch *batch, faro_error *err);

/* Hands on whatever is pending. */
[[nodiscard]] faro_status faro_packer_flush(faro_packer *p, faro_error *err);

void faro_packer_free(faro_packer *p);
