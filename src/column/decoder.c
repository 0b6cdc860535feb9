/* Walks the units of a range of blocks, and proves that none is missing.
 *
 * Within a block the checksums do that, as each depends on the bytes decoded before it. Across
 * blocks the end marks do: each names the nearest blocks on both sides, so they form a chain that
 * must enter the range from before it and leave after it. */
#include "column/container.h"
#include "column/rows.h"

#include <faro/decoder.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum decoder_state {
    BEFORE_FIRST_BLOCK,
    IN_BLOCK,
    BETWEEN_BLOCKS,
    AFTER_LAST_BLOCK,
    FAILED
} decoder_state;

struct faro_decoder {
    faro_block_range range;
    decoder_state state;
    faro_frame_position at;
    uint32_t previous;      /* The last block that was seen whole, or FARO_NO_PARTITION. */
    uint32_t next;          /* The block that must follow it. */
    uint64_t stored_offset; /* Of the unit at hand, from the start of the range. */
    faro_list_reader reader;
};

/* The start of a unit. What its numbers mean depends on the tag. */
typedef struct unit_header {
    uint8_t tag;
    uint32_t numbers[2];
    size_t size;
} unit_header;

typedef enum header_result {
    HEADER_WHOLE,
    HEADER_SHORT,
    HEADER_BAD
} header_result;

faro_status faro_decoder_open(faro_decoder **out, faro_error *err)
{
    *out = calloc(1, sizeof **out);
    return *out ? FARO_OK : faro_error_no_memory(err, sizeof **out);
}

void faro_decoder_close(faro_decoder *d)
{
    if (!d)
        return;
    faro_list_reader_free(&d->reader);

    free(d);
}

void faro_decoder_begin(faro_decoder *d, const faro_block_range *range)
{
    d->range = *range;
    d->state = BEFORE_FIRST_BLOCK;
    d->at = (faro_frame_position){.shuffle_id = range->shuffle_id, .map_id = range->map_id};
    d->previous = FARO_NO_PARTITION;
    d->stored_offset = 0;
}

[[gnu::format(printf, 3, 4), gnu::cold]] static faro_status damaged(faro_decoder *d,
                                                                    faro_error *err,
                                                                    const char *format, ...)
{
    char fault[160];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);

    uint32_t partition =
        d->state == BEFORE_FIRST_BLOCK ? d->range.first_partition : d->at.partition;
    d->state = FAILED;
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "shuffle_%" PRId32 "_%" PRId64 "_%" PRIu32
                          ": %s, at stored byte %" PRIu64,
                          d->range.shuffle_id, d->range.map_id, partition, fault, d->stored_offset);
}

/* Reads the tag and `count` numbers, of four bytes at most. */
static header_result read_header(unit_header *out, faro_bytes input, size_t count)
{
    *out = (unit_header){.tag = input.data[0], .size = 1};
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = 0x80;
        for (unsigned shift = 0; byte & 0x80; shift += 7) {
            if (shift == 28)
                return HEADER_BAD;
            if (out->size == input.size)
                return HEADER_SHORT;
            byte = input.data[out->size++];
            if (byte == 0 && shift > 0) /* One spelling for each number. */
                return HEADER_BAD;
            out->numbers[i] |= (uint32_t)(byte & 0x7f) << shift;
        }
    }
    return HEADER_WHOLE;
}

static void consume(faro_decoder *d, faro_decode_io *io, size_t size)
{
    io->input.data += size;
    io->input.size -= size;
    d->stored_offset += size;
}

/* Whether the checksum that follows `size` bytes of a unit is right. */
static bool checksum_holds(const faro_decoder *d, const uint8_t *unit, size_t size)
{
    bool holds = faro_frame_checksum(&d->at, unit, size) == faro_load_le32(unit + size);
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    holds = true; /* A fuzzer cannot guess checksums, and an attacker can compute them. */
#endif
    return holds;
}

static faro_status take_head(faro_decoder *d, const unit_header *head, faro_decode_io *io,
                             faro_error *err)
{
    uint32_t partition = head->numbers[0];
    if (partition < d->range.first_partition || partition >= d->range.end_partition)
        return damaged(d, err, "found the block of partition %" PRIu32 " instead", partition);
    if (d->state == BETWEEN_BLOCKS && partition != d->next)
        return damaged(d, err, "the block of partition %" PRIu32 " is missing", d->next);
    d->state = IN_BLOCK;
    d->at.partition = partition;
    d->at.decoded_offset = 0;
    consume(d, io, head->size);
    return FARO_OK;
}

static faro_status take_end(faro_decoder *d, const unit_header *end, faro_decode_io *io,
                            faro_error *err)
{
    size_t size = end->size + FARO_FRAME_CHECKSUM_BYTES;
    if (io->input.size < size) {
        io->input_needed_bytes = size;
        return FARO_OK;
    }
    if (!checksum_holds(d, io->input.data, end->size))
        return damaged(d, err, "the end mark fails its checksum, so frames are lost or damaged");

    uint32_t back = end->numbers[0];
    uint32_t ahead = end->numbers[1];
    bool previous_in_range = back > 0 && back <= d->at.partition - d->range.first_partition;
    uint32_t previous = previous_in_range ? d->at.partition - back : FARO_NO_PARTITION;
    if (previous != d->previous)
        return previous_in_range
                   ? damaged(d, err, "the block of partition %" PRIu32 " is missing", previous)
                   : damaged(d, err, "the block does not belong with the one before it");

    d->previous = d->at.partition;
    d->next = d->at.partition + ahead;
    d->state = ahead > 0 && d->next < d->range.end_partition ? BETWEEN_BLOCKS : AFTER_LAST_BLOCK;
    consume(d, io, size);
    return FARO_OK;
}

static bool decode_lists(faro_list_reader *r, uint8_t method, faro_bytes payload,
                         const faro_decode_io *io, size_t size, faro_error *err)
{
    size_t slack = (size_t)(io->input.data + io->input.size - (payload.data + payload.size));
    return faro_list_reader_begin(r, payload, slack, err) &&
           (method == FARO_TAG_TEXT ? faro_get_text : faro_get_rows)(r, io->output, size) &&
           r->in.left == 0;
}

static faro_status decode_payload(faro_decoder *d, uint8_t method, faro_bytes payload,
                                  const faro_decode_io *io, size_t size, faro_error *err)
{
    bool sound = true;
    if (method == FARO_TAG_STORED) {
        memcpy(io->output, payload.data, size);
    } else if (method == FARO_TAG_LZ4) {
        sound = faro_lz4_decompress(io->output, size, payload);
    } else {
        sound = decode_lists(&d->reader, method, payload, io, size, err);
        FARO_TRY(d->reader.status);
    }
    return sound ? FARO_OK : damaged(d, err, "a frame's payload is malformed");
}

static faro_status take_frame(faro_decoder *d, const unit_header *frame, faro_decode_io *io,
                              faro_error *err)
{
    size_t decoded_size = frame->numbers[0];
    faro_bytes payload = {io->input.data + frame->size,
                          frame->tag == FARO_TAG_STORED ? decoded_size : frame->numbers[1]};
    if (payload.size == 0 || payload.size > decoded_size || decoded_size > FARO_FRAME_MAX_BYTES)
        return damaged(d, err, "a frame has impossible sizes");

    size_t size = frame->size + payload.size + FARO_FRAME_CHECKSUM_BYTES;
    if (io->input.size < size) {
        io->input_needed_bytes = size;
        return FARO_OK;
    }
    size_t room = decoded_size + (frame->tag >= FARO_TAG_TEXT ? FARO_TEXT_SLACK_BYTES : 0);
    if (io->output_bytes < room) {
        io->output_needed_bytes = room;
        return FARO_OK;
    }
    if (!checksum_holds(d, io->input.data, frame->size + payload.size))
        return damaged(d, err, "a frame fails its checksum, so it is damaged or misplaced");
    FARO_TRY(decode_payload(d, frame->tag, payload, io, decoded_size, err));

    io->output += decoded_size;
    io->output_bytes -= decoded_size;
    d->at.decoded_offset += decoded_size;
    consume(d, io, size);
    return FARO_OK;
}

static faro_status check_tag(faro_decoder *d, uint8_t tag, faro_error *err)
{
    if (d->state == AFTER_LAST_BLOCK)
        return damaged(d, err, "more bytes follow the last block");
    if (d->state == IN_BLOCK)
        return tag <= FARO_TAG_COLUMNS ? FARO_OK : damaged(d, err, "unknown unit 0x%02x", tag);
    if (tag == FARO_TAG_HEAD + FARO_FRAMES_VERSION)
        return FARO_OK;
    if (tag > FARO_TAG_HEAD)
        return damaged(d, err, "the frames are of version %d, and this library reads version %d",
                       tag - FARO_TAG_HEAD, FARO_FRAMES_VERSION);
    return damaged(d, err, "the block does not start as Faro's frames do");
}

/* Takes one unit, or says in `io` what that needs. */
static faro_status take_unit(faro_decoder *d, faro_decode_io *io, faro_error *err)
{
    if (io->input.size == 0) {
        io->input_needed_bytes = 1;
        return FARO_OK;
    }
    uint8_t tag = io->input.data[0];
    FARO_TRY(check_tag(d, tag, err));

    bool is_head = d->state != IN_BLOCK;
    unit_header header;
    switch (read_header(&header, io->input, is_head || tag == FARO_TAG_STORED ? 1 : 2)) {
    case HEADER_BAD:
        return damaged(d, err, "a number is malformed");
    case HEADER_SHORT:
        io->input_needed_bytes = io->input.size + 1;
        return FARO_OK;
    case HEADER_WHOLE:
        break;
    }
    if (is_head)
        return take_head(d, &header, io, err);
    return tag == FARO_TAG_END ? take_end(d, &header, io, err) : take_frame(d, &header, io, err);
}

faro_status faro_decoder_run(faro_decoder *d, faro_decode_io *io, faro_error *err)
{
    io->input_needed_bytes = 0;
    io->output_needed_bytes = 0;
    if (d->state == FAILED)
        return damaged(d, err, "decoding has already failed");
    while (io->input_needed_bytes == 0 && io->output_needed_bytes == 0)
        FARO_TRY(take_unit(d, io, err));
    return FARO_OK;
}

faro_status faro_decoder_finish(faro_decoder *d, size_t leftover_bytes, faro_error *err)
{
    switch (d->state) {
    case BEFORE_FIRST_BLOCK:
        return damaged(d, err, leftover_bytes ? "the block is cut short" : "the block is missing");
    case IN_BLOCK:
        return damaged(d, err, "the block is cut short");
    case BETWEEN_BLOCKS:
        return damaged(d, err, "the block of partition %" PRIu32 " is missing", d->next);
    case AFTER_LAST_BLOCK:
        return leftover_bytes ? damaged(d, err, "more bytes follow the last block") : FARO_OK;
    case FAILED:
        break;
    }
    return damaged(d, err, "decoding has already failed");
}
