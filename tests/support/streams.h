/* Spark's streams in every codec, also those that Faro only reads. */
#pragma once

#include "base/buffer.h"

#include <faro/format.h>

/* Appends one stream that decodes to `input`. Aborts on failure. */
void stream_append(faro_buffer *out, faro_format format, faro_bytes input);

/* Decodes `stored`, offering no more input or room than the decoder asks for, rounded up to
 * `step_bytes`. Each offer is an allocation of its own, so that a sanitizer sees any overrun.
 * Gives FARO_ERR_LIMIT once there is more output than `limit_bytes`. */
faro_status stream_decode(faro_buffer *out, faro_format format, faro_bytes stored,
                          size_t step_bytes, size_t limit_bytes, faro_error *err);
