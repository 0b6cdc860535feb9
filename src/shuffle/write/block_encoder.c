#include "shuffle/write/block_encoder.h"

#include <stdlib.h>

constexpr size_t BYTES_PER_PARTITION = 2 * sizeof(uint64_t) + sizeof(uint32_t);

static void count_memory(faro_block_encoder *e)
{
    size_t codec = e->frames ? faro_frame_encoder_memory_bytes(e->frames)
                             : faro_stream_encoder_memory_bytes(e->stream);
    size_t output = faro_max(e->encoded.capacity, e->task->piece_bytes);
    faro_budget_set_overhead(&e->task->budget, &e->counted_bytes,
                             e->options->partitions * BYTES_PER_PARTITION + codec + output);
}

faro_status faro_block_encoder_init(faro_block_encoder *e, faro_task *task,
                                    const faro_writer_options *options, faro_error *err)
{
    e->task = task;
    e->options = options;
    e->estimate.format = options->estimate_sizes_as;
    e->decoded_bytes = calloc(options->partitions, sizeof *e->decoded_bytes);
    e->stored_bytes = calloc(options->partitions, sizeof *e->stored_bytes);
    e->checksums = calloc(options->partitions, sizeof *e->checksums);
    if (!e->decoded_bytes || !e->stored_bytes || !e->checksums)
        return faro_error_no_memory(err, options->partitions * BYTES_PER_PARTITION);
    uint32_t of_nothing = faro_checksum_start(options->checksum);
    for (uint32_t i = 0; i < options->partitions; i++)
        e->checksums[i] = of_nothing;

    if (options->format == FARO_FORMAT_FRAMES)
        FARO_TRY(
            faro_frame_encoder_open(&e->frames, options->record_kind, options->row_fields, err));
    else
        FARO_TRY(faro_stream_encoder_open(&e->stream, options->format, err));
    count_memory(e);
    return FARO_OK;
}

static faro_frame_position end_of_block(const faro_block_encoder *e, uint32_t partition)
{
    return (faro_frame_position){e->options->shuffle_id, e->options->map_id, partition,
                                 e->decoded_bytes[partition]};
}

static void count_stored(faro_block_encoder *e, uint32_t partition, const uint8_t *data,
                         size_t size)
{
    e->stored_bytes[partition] += size;
    e->checksums[partition] =
        faro_checksum_update(e->options->checksum, e->checksums[partition], data, size);
}

static faro_status encode_frame(faro_block_encoder *e, const faro_piece *piece, faro_error *err)
{
    faro_frame_position at = end_of_block(e, piece->partition);
    if (at.decoded_offset == 0) {
        FARO_TRY(faro_buffer_reserve(&e->encoded, FARO_FRAME_MARK_MAX_BYTES, err));
        e->encoded.size = faro_frame_put_head(e->encoded.data, piece->partition);
    }
    return faro_frame_encode(e->frames, &at, piece->bytes, piece->records, &e->encoded, err);
}

faro_status faro_block_encoder_encode(faro_block_encoder *e, const faro_piece *piece,
                                      faro_bytes *out, faro_error *err)
{
    FARO_TRY(faro_task_check(e->task, err));
    if (e->decoded_bytes[piece->partition] == 0)
        FARO_TRY(faro_size_estimate_sample(&e->estimate, piece, err));
    e->encoded.size = 0;
    FARO_TRY(e->frames ? encode_frame(e, piece, err)
                       : faro_stream_encode(e->stream, piece->bytes, &e->encoded, err));
    e->decoded_bytes[piece->partition] += piece->bytes.size;
    e->input_bytes += piece->bytes.size;
    e->output_bytes += e->encoded.size;
    count_stored(e, piece->partition, e->encoded.data, e->encoded.size);
    count_memory(e);
    *out = faro_buffer_bytes(&e->encoded);
    return FARO_OK;
}

bool faro_block_encoder_shrinks(const faro_block_encoder *e)
{
    bool compresses = e->frames ? e->options->record_kind != FARO_RECORDS_STORED
                                : e->options->format != FARO_FORMAT_NONE;
    return compresses && e->output_bytes <= e->input_bytes / 4 * 3;
}

size_t faro_block_encoder_end(faro_block_encoder *e, uint8_t out[static FARO_FRAME_MARK_MAX_BYTES],
                              uint32_t partition, uint32_t previous, uint32_t next)
{
    if (!e->frames)
        return 0;
    faro_frame_position at = end_of_block(e, partition);
    size_t size = faro_frame_put_end(out, &at, previous, next);
    count_stored(e, partition, out, size);
    return size;
}

void faro_block_encoder_stop(faro_block_encoder *e)
{
    faro_frame_encoder_close(e->frames);
    faro_stream_encoder_close(e->stream);
    e->frames = nullptr;
    e->stream = nullptr;
    faro_buffer_free(&e->encoded);
    faro_size_estimate_close(&e->estimate);
}

void faro_block_encoder_free(faro_block_encoder *e)
{
    faro_block_encoder_stop(e);
    free(e->decoded_bytes);
    free(e->stored_bytes);
    free(e->checksums);
}
