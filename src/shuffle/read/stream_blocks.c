#include "shuffle/read/stream_blocks.h"

#include "codec/stream_decoder.h"

static void stream_begin(void *state, const faro_block_range *)
{
    faro_stream_decoder_begin(state);
}

static faro_status stream_run(void *state, faro_decode_io *io, faro_error *err)
{
    return faro_stream_decoder_run(state, io, err);
}

static faro_status stream_finish(void *state, size_t leftover_bytes, faro_error *err)
{
    return faro_stream_decoder_finish(state, leftover_bytes, err);
}

static void stream_close(void *state)
{
    faro_stream_decoder_close(state);
}

faro_status faro_block_decoder_open_stream(faro_block_decoder *out, faro_format format,
                                           faro_error *err)
{
    faro_stream_decoder *decoder;
    FARO_TRY(faro_stream_decoder_open(&decoder, format, err));
    *out = (faro_block_decoder){decoder, stream_begin, stream_run, stream_finish, stream_close};
    return FARO_OK;
}
