#include "shuffle/record_source.h"

#include "base/cursor.h"

#include <faro/decoder.h>

static void frames_begin(void *state, const faro_block_range *range)
{
    faro_decoder_begin(state, range);
}

static faro_status frames_run(void *state, faro_decode_io *io, faro_error *err)
{
    return faro_decoder_run(state, io, err);
}

static faro_status frames_finish(void *state, size_t leftover_bytes, faro_error *err)
{
    return faro_decoder_finish(state, leftover_bytes, err);
}

static void frames_close(void *state)
{
    faro_decoder_close(state);
}

faro_status faro_block_decoder_open_frames(faro_block_decoder *out, faro_error *err)
{
    faro_decoder *decoder;
    FARO_TRY(faro_decoder_open(&decoder, err));
    *out = (faro_block_decoder){decoder, frames_begin, frames_run, frames_finish, frames_close};
    return FARO_OK;
}

void faro_record_source_begin(faro_record_source *s, const faro_block_extent *block)
{
    if (s->decoded.capacity > 2 * FARO_MAX_UNIT_BYTES)
        faro_buffer_free(&s->decoded); /* It grew for one large record. */
    s->unread = *block;
    s->checksum = faro_checksum_start(s->algorithm);
    s->ended = false;
    s->decoded.size = 0;
    s->consumed_bytes = 0;
    s->decoder.begin(s->decoder.state, &block->id);
}

/* Reads on from the file, so that `unread.bytes` holds `needed_bytes` or all that is left. */
static faro_status read_more(faro_record_source *s, size_t needed_bytes, faro_error *err)
{
    faro_block_extent *unread = &s->unread;
    if (unread->bytes.size)
        memmove(s->input.data, unread->bytes.data, unread->bytes.size);
    s->input.size = unread->bytes.size;
    size_t missing = needed_bytes - faro_min(needed_bytes, s->input.size);
    size_t size = faro_min(faro_max(missing, s->piece_bytes), unread->size_bytes);
    /* Stopping just after the unit, where the next one's size is, spares moving most of it. */
    if (missing > s->piece_bytes / 4)
        size = faro_min(missing + s->piece_bytes / 64, unread->size_bytes);
    FARO_TRY(faro_buffer_reserve(&s->input, size, err));

    uint8_t *fresh = s->input.data + s->input.size;
    FARO_TRY(faro_file_read(unread->file, unread->offset, fresh, size, err));
    s->checksum = faro_checksum_update(s->algorithm, s->checksum, fresh, size);
    s->input.size += size;
    unread->offset += size;
    unread->size_bytes -= size;
    unread->bytes = faro_buffer_bytes(&s->input);
    return FARO_OK;
}

faro_status faro_record_source_skim(faro_record_source *s, faro_error *err)
{
    while (s->unread.size_bytes > 0) {
        s->unread.bytes.size = 0;
        FARO_TRY(read_more(s, s->piece_bytes, err));
    }
    return FARO_OK;
}

/* Adds to `decoded`, or finds the block's end. The buffer grows only by what really decodes, so a
 * forged record length sizes nothing. */
static faro_status decode_more(faro_record_source *s, faro_error *err)
{
    faro_buffer *decoded = &s->decoded;
    if (s->consumed_bytes) {
        decoded->size -= s->consumed_bytes;
        memmove(decoded->data, decoded->data + s->consumed_bytes, decoded->size);
        s->consumed_bytes = 0;
    }
    for (size_t room = s->piece_bytes;;) {
        FARO_TRY(faro_buffer_reserve(decoded, room, err));
        uint8_t *start = decoded->data + decoded->size;
        faro_decode_io io = {.input = s->unread.bytes, .output = start, .output_bytes = room};
        FARO_TRY(s->decoder.run(s->decoder.state, &io, err));
        s->unread.bytes = io.input;
        size_t produced = (size_t)(io.output - start);
        if (produced) {
            decoded->size += produced;
            s->decoded_bytes += produced;
            return FARO_OK;
        }
        if (io.output_needed_bytes) {
            room = io.output_needed_bytes;
        } else if (s->unread.size_bytes) {
            FARO_TRY(read_more(s, io.input_needed_bytes, err));
        } else {
            s->ended = true;
            return s->decoder.finish(s->decoder.state, io.input.size, err);
        }
    }
}

/* Finds leading records of one size, as rows without strings are. Each one's place is then known
 * before the last one's length has been loaded. */
static size_t split_equals(faro_record_source *s)
{
    const uint8_t *at = s->decoded.data + s->consumed_bytes;
    const uint32_t length = faro_load_le32(at);
    const size_t size = faro_load_be32(at);
    const size_t step = FARO_RECORD_LENGTH_BYTES + size;
    const size_t most = faro_min((s->decoded.size - s->consumed_bytes) / step, FARO_SLICE_RECORDS);
    const uint32_t partition = s->unread.id.first_partition;
    size_t count = 0;
    for (; count < most && faro_load_le32(at) == length; count++, at += step) {
        s->arrays.partitions[count] = partition;
        s->arrays.values[count] = (faro_bytes){at + FARO_RECORD_LENGTH_BYTES, size};
    }
    s->consumed_bytes += count * step;
    return count;
}

/* Finds the whole records at the front of `decoded`. */
static faro_status split(faro_record_source *s, size_t *count_out, faro_error *err)
{
    faro_batch_arrays *arrays = &s->arrays;
    const faro_record_layout layout = s->layout;
    const uint8_t *data = s->decoded.data;
    const size_t end = s->decoded.size;
    const uint32_t partition = s->unread.id.first_partition;
    size_t at = s->consumed_bytes;
    size_t count = 0;
    if (layout.bare && at < end) {
        arrays->partitions[0] = partition;
        arrays->values[count++] = (faro_bytes){data + at, end - at};
        at = end;
    } else if (!layout.keyed && end - at >= FARO_RECORD_LENGTH_BYTES) {
        count = split_equals(s);
        at = s->consumed_bytes;
    }
    for (; count < FARO_SLICE_RECORDS && end - at >= FARO_RECORD_LENGTH_BYTES; count++) {
        size_t size = faro_load_be32(data + at);
        if (size > end - at - FARO_RECORD_LENGTH_BYTES) {
            if (size > INT32_MAX)
                return faro_error_set(err, FARO_ERR_CORRUPT, "a record has a negative length");
            break;
        }
        faro_cursor body = {.at = data + at + FARO_RECORD_LENGTH_BYTES, .left = size};
        arrays->partitions[count] = layout.tagged ? (uint32_t)faro_cursor_varint(&body) : partition;
        if (layout.keyed)
            arrays->keys[count] = faro_cursor_take(&body, faro_cursor_varint(&body));
        if (body.failed)
            return faro_error_set(err, FARO_ERR_CORRUPT, "a record is too short to hold its key");
        arrays->values[count] = (faro_bytes){body.at, body.left};
        at += FARO_RECORD_LENGTH_BYTES + size;
    }
    s->consumed_bytes = at;
    *count_out = count;
    return FARO_OK;
}

faro_status faro_record_source_next(faro_record_source *s, faro_batch *out, faro_error *err)
{
    size_t count = 0;
    FARO_TRY(split(s, &count, err));
    while (count == 0 && !s->ended) {
        FARO_TRY(decode_more(s, err));
        FARO_TRY(split(s, &count, err));
    }
    if (count == 0 && s->consumed_bytes < s->decoded.size)
        return faro_error_set(err, FARO_ERR_CORRUPT, "the block ends inside a record");
    *out = faro_batch_over(&s->arrays, count);
    return FARO_OK;
}

void faro_record_source_close(faro_record_source *s)
{
    if (s->decoder.state)
        s->decoder.close(s->decoder.state);
    s->decoder.state = nullptr;
    faro_buffer_free(&s->input);
    faro_buffer_free(&s->decoded);
}
