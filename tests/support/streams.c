#include "support/streams.h"

#include "base/bytes.h"
#include "codec/stream_decoder.h"
#include "codec/stream_encoder.h"

#include <liblzf/lzf.h>
#include <snappy-c.h>
#include <stdlib.h>

constexpr size_t CHUNK_BYTES = 32 << 10;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void append(faro_buffer *out, const void *data, size_t size)
{
    require(faro_buffer_append(out, data, size, nullptr) == FARO_OK);
}

static void append_snappy_chunk(faro_buffer *out, faro_bytes raw)
{
    char chunk[4 + 2 * CHUNK_BYTES];
    size_t size = sizeof chunk - 4;
    require(snappy_compress((const char *)raw.data, raw.size, chunk + 4, &size) == SNAPPY_OK);
    faro_store_be32(chunk, (uint32_t)size);
    append(out, chunk, 4 + size);
}

static void append_lzf_chunk(faro_buffer *out, faro_bytes raw)
{
    uint8_t chunk[7 + CHUNK_BYTES] = {'Z', 'V'};
    size_t size = lzf_compress(raw.data, (unsigned)raw.size, chunk + 7, (unsigned)raw.size - 1);
    chunk[2] = size > 0;
    faro_store_be16(chunk + 3, (uint16_t)(size ? size : raw.size));
    faro_store_be16(chunk + 5, (uint16_t)raw.size);
    append(out, chunk, size ? 7 + size : 5);
    if (!size)
        append(out, raw.data, raw.size);
}

void stream_append(faro_buffer *out, faro_format format, faro_bytes input)
{
    if (format != FARO_FORMAT_SNAPPY && format != FARO_FORMAT_LZF) {
        faro_stream_encoder *encoder;
        require(faro_stream_encoder_open(&encoder, format, nullptr) == FARO_OK);
        require(faro_stream_encode(encoder, input, out, nullptr) == FARO_OK);
        faro_stream_encoder_close(encoder);
        return;
    }
    if (format == FARO_FORMAT_SNAPPY)
        append(out, "\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16);
    for (size_t at = 0; at < input.size; at += CHUNK_BYTES) {
        faro_bytes raw = {input.data + at, faro_min(CHUNK_BYTES, input.size - at)};
        (format == FARO_FORMAT_SNAPPY ? append_snappy_chunk : append_lzf_chunk)(out, raw);
    }
}

static faro_status run_once(faro_stream_decoder *d, faro_decode_io *io, faro_buffer *out,
                            faro_error *err)
{
    uint8_t *input = malloc(faro_max(io->input.size, 1));
    uint8_t *output = malloc(faro_max(io->output_bytes, 1));
    require(input && output);
    faro_decode_io own = {{input, io->input.size}, output, io->output_bytes, 0, 0};
    if (io->input.size)
        memcpy(input, io->input.data, io->input.size);
    faro_status rc = faro_stream_decoder_run(d, &own, err);
    require(rc != FARO_OK || !own.input_needed_bytes != !own.output_needed_bytes);
    require(own.output_needed_bytes <= FARO_STREAM_MAX_BLOCK_BYTES);
    append(out, output, (size_t)(own.output - output));
    own.input.data = io->input.data + (own.input.data - input);
    own.output = nullptr;
    *io = own;
    free(input);
    free(output);
    return rc;
}

faro_status stream_decode(faro_buffer *out, faro_format format, faro_bytes stored,
                          size_t step_bytes, size_t limit_bytes, faro_error *err)
{
    faro_stream_decoder *d;
    FARO_TRY(faro_stream_decoder_open(&d, format, err));
    faro_stream_decoder_begin(d);
    faro_decode_io io = {.input = {stored.data, 0}};
    size_t left = stored.size;
    faro_status rc = FARO_OK;
    while (rc == FARO_OK && io.input_needed_bytes <= left) {
        size_t wanted = faro_max(faro_max(io.input.size, io.input_needed_bytes), step_bytes);
        io.input.size = faro_min(wanted, left);
        io.output_bytes = faro_max(io.output_needed_bytes, step_bytes);
        rc = out->size > limit_bytes ? FARO_ERR_LIMIT : run_once(d, &io, out, err);
        left = stored.size - (size_t)(io.input.data - stored.data);
    }
    if (rc == FARO_OK)
        rc = faro_stream_decoder_finish(d, left, err);
    faro_stream_decoder_close(d);
    return rc;
}
