/* Writes the streams of Spark's compression codecs: lz4, zstd and none. */
#pragma once

#include "base/buffer.h"

#include <faro/format.h>

typedef struct faro_stream_encoder faro_stream_encoder;

/* Any other format is FARO_ERR_INVALID. */
[[nodiscard]] faro_status faro_stream_encoder_open(faro_stream_encoder **out, faro_format format,
                                                   faro_error *err);

/* Appends one complete stream that decodes to `input`. Spark reads streams back to back. */
[[nodiscard]] faro_status faro_stream_encode(faro_stream_encoder *e, faro_bytes input,
                                             faro_buffer *out, faro_error *err);

/* The scratch memory that the encoder holds. */
size_t faro_stream_encoder_memory_bytes(const faro_stream_encoder *e);

void faro_stream_encoder_close(faro_stream_encoder *e);
