/* Reads the streams of Spark's compression codecs, any number back to back. The calls mirror those
 * of faro/decoder.h.
 *
 * Only lz4 has a check of its own, and snappy and lzf have no end mark, so it takes the map
 * output's checksum file to prove that a block is sound and whole. */
#pragma once

#include <faro/format.h>

/* The largest block that lz4-java writes, and the largest that is read in any codec. A unit never
 * needs more output than this, nor more than a fifth more input. */
constexpr size_t FARO_STREAM_MAX_BLOCK_BYTES = 32 << 20;

typedef struct faro_stream_decoder faro_stream_decoder;

[[nodiscard]] faro_status faro_stream_decoder_open(faro_stream_decoder **out, faro_format format,
                                                   faro_error *err);

void faro_stream_decoder_begin(faro_stream_decoder *d);

/* Asks for output only once a unit's input is all there and could decode to that much. Before
 * growing a buffer to `input_needed_bytes`, see that the block has that many bytes left. */
[[nodiscard]] faro_status faro_stream_decoder_run(faro_stream_decoder *d, faro_decode_io *io,
                                                  faro_error *err);

[[nodiscard]] faro_status faro_stream_decoder_finish(faro_stream_decoder *d, size_t leftover_bytes,
                                                     faro_error *err);

void faro_stream_decoder_close(faro_stream_decoder *d);

/* Enough of a block's first bytes for faro_stream_recognize. */
constexpr size_t FARO_STREAM_SIGNATURE_BYTES = 8;

/* The codec whose signature begins `start`, or FARO_FORMAT_NONE. */
faro_format faro_stream_recognize(faro_bytes start);
