/* Reads the streams of Spark's compression codecs, any number back to back. The calls mirror those
 * of faro/decoder.h. */
#pragma once

#include <faro/format.h>

typedef struct faro_stream_decoder faro_stream_decoder;

[[nodiscard]] faro_status faro_stream_decoder_open(faro_stream_decoder **out, faro_format format,
                                                   faro_error *err);

void faro_stream_decoder_begin(faro_stream_decoder *d);

[[nodiscard]] faro_status faro_stream_decoder_run(faro_stream_decoder *d, faro_decode_io *io,
                                                  faro_error *err);

[[nodiscard]] faro_status faro_stream_decoder_finish(faro_stream_decoder *d, size_t leftover_bytes,
                                                     faro_error *err);

void faro_stream_decoder_close(faro_stream_decoder *d);
