#include "shuffle/write/size_estimate.h"

constexpr unsigned MIN_SAMPLES = 4;
constexpr unsigned MAX_SAMPLES = 16; /* Small partitions vary more, and cost little to sample. */
constexpr size_t SAMPLE_BYTES = 32 << 10;

/* The headers and end mark of a stream, which are most of a block of a few rows. */
static uint64_t fixed_cost_bytes(faro_format format)
{
    return format == FARO_FORMAT_LZ4 ? 42 : format == FARO_FORMAT_ZSTD ? 12 : 0;
}

static bool has_enough(const faro_size_estimate *e)
{
    return e->samples == MAX_SAMPLES ||
           (e->samples >= MIN_SAMPLES && e->sampled_bytes >= SAMPLE_BYTES / 4);
}

faro_status faro_size_estimate_sample(faro_size_estimate *e, const faro_piece *piece,
                                      faro_error *err)
{
    if (e->format == FARO_FORMAT_FRAMES || has_enough(e))
        return FARO_OK;
    if (!e->encoder)
        FARO_TRY(faro_stream_encoder_open(&e->encoder, e->format, err));
    faro_bytes sample = {piece->bytes.data, faro_min(piece->bytes.size, SAMPLE_BYTES)};
    e->scratch.size = 0;
    FARO_TRY(faro_stream_encode(e->encoder, sample, &e->scratch, err));
    e->samples++;
    e->sampled_bytes += sample.size;
    e->compressed_bytes += e->scratch.size - faro_min(e->scratch.size, fixed_cost_bytes(e->format));
    if (has_enough(e))
        faro_size_estimate_close(e);
    return FARO_OK;
}

uint64_t faro_size_estimate_of(const faro_size_estimate *e, uint64_t decoded_bytes,
                               uint64_t stored_bytes)
{
    if (e->samples == 0 || stored_bytes == 0)
        return stored_bytes;
    double ratio = (double)e->compressed_bytes / (double)e->sampled_bytes;
    return faro_max(stored_bytes,
                    (uint64_t)((double)decoded_bytes * ratio) + fixed_cost_bytes(e->format));
}

void faro_size_estimate_close(faro_size_estimate *e)
{
    faro_stream_encoder_close(e->encoder);
    e->encoder = nullptr;
    faro_buffer_free(&e->scratch);
}
