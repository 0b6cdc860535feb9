/* Guesses what Spark's own codec would have stored for each partition.
 *
 * Adaptive execution coalesces partitions and splits skewed ones by the sizes that maps report, and
 * its thresholds are tuned to Spark's bytes. Reporting Faro's smaller ones would change plans. */
#pragma once

#include "codec/stream_encoder.h"
#include "shuffle/packer.h"

/* Set `format` and zero the rest. With FARO_FORMAT_FRAMES, estimates are the true sizes. */
typedef struct faro_size_estimate {
    faro_format format;
    faro_stream_encoder *encoder;
    faro_buffer scratch;
    unsigned samples;
    uint64_t sampled_bytes;
    uint64_t compressed_bytes; /* Without the fixed cost of each stream. */
} faro_size_estimate;

/* Offers the first piece of a partition. Only a few are compressed. */
[[nodiscard]] faro_status faro_size_estimate_sample(faro_size_estimate *e, const faro_piece *piece,
                                                    faro_error *err);

/* At least `stored_bytes`, and 0 only for an empty partition. */
uint64_t faro_size_estimate_of(const faro_size_estimate *e, uint64_t decoded_bytes,
                               uint64_t stored_bytes);

/* Frees the codec. Estimates can still be asked for. */
void faro_size_estimate_close(faro_size_estimate *e);
