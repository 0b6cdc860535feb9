/* Puts a map output's data file together, block after block. It is created with its first byte, as
 * a map without records has none. */
#pragma once

#include "shuffle/appender.h"
#include "shuffle/write/block_encoder.h"

/* Set `out.task`, `encoder` and one of the two names, and zero the rest. */
typedef struct faro_data_file {
    faro_appender out;
    faro_block_encoder *encoder;
    const char *block_name; /* To write beside this block. */
    const char *host_path;  /* To write exactly here. */

    uint32_t partition; /* Of the block being written, once `out` is open. */
    uint32_t previous;
    uint64_t pause_at_bytes;
} faro_data_file;

/* What is put to `out` from now on belongs to `partition`. Partitions never go down. */
[[nodiscard]] faro_status faro_data_file_seek(faro_data_file *d, uint32_t partition,
                                              faro_error *err);

/* Encodes a piece onto the end of the file. A faro_piece_sink. */
[[nodiscard]] faro_status faro_data_file_put_piece(void *data_file, const faro_piece *piece,
                                                   faro_error *err);

/* Gives FARO_AGAIN each time the file has grown by enough that the host should get a turn. */
[[nodiscard]] faro_status faro_data_file_pace(faro_data_file *d);

/* Ends the last block and writes out the buffer. */
[[nodiscard]] faro_status faro_data_file_finish(faro_data_file *d, faro_error *err);
