/* Chooses how each frame is stored, and writes the units of a block. */
#include "column/container.h"
#include "column/opaque.h"
#include "column/rows.h"

#include <assert.h>
#include <stdlib.h>

/* In a smaller frame too few rows repeat for LZ4 to beat columns by more than its overhead. */
constexpr size_t MIN_REVIEWED_BYTES = 2048;

struct faro_frame_encoder {
    faro_record_kind kind;
    faro_list_writer writer;
    faro_rows_plan rows;
    faro_opaque_plan opaque;
    bool rows_as_opaque; /* LZ4 did better than columns at the last review. */
    faro_review rows_review;
};

faro_status faro_frame_encoder_open(faro_frame_encoder **out, faro_record_kind kind,
                                    uint32_t row_fields, faro_error *err)
{
    faro_frame_encoder *e = calloc(1, sizeof *e);
    *out = e;
    if (!e)
        return faro_error_no_memory(err, sizeof *e);
    e->kind = kind;
    e->rows.fields = row_fields;
    return FARO_OK;
}

void faro_frame_encoder_close(faro_frame_encoder *e)
{
    if (!e)
        return;
    faro_list_writer_free(&e->writer);
    faro_rows_plan_free(&e->rows);
    free(e);
}

size_t faro_frame_encoder_memory_bytes(const faro_frame_encoder *e)
{
    return sizeof *e + faro_list_writer_memory_bytes(&e->writer) + e->rows.memory_bytes;
}

/* Adds the checksum to the unit that runs from `unit` to `end`, and returns its whole size. */
static size_t seal(const faro_frame_position *at, uint8_t *unit, uint8_t *end)
{
    size_t size = (size_t)(end - unit);
    faro_store_le32(end, faro_frame_checksum(at, unit, size));
    return size + FARO_FRAME_CHECKSUM_BYTES;
}

/* A payload is written before its size is known. Most sizes take two bytes, so room is left for
 * that, and any other payload is moved. */
static uint8_t *payload_place(const faro_buffer *out, size_t input_bytes)
{
    return out->data + out->size + 1 + faro_varint_size(input_bytes) + 2;
}

/* Whether a payload, with its size, is worth having in place of the input. */
static bool is_smaller(size_t payload_bytes, size_t input_bytes)
{
    return payload_bytes > 0 && payload_bytes + faro_varint_size(payload_bytes) < input_bytes;
}

/* Appends a frame around the payload that is in place, or stores the input if that is smaller. */
static void put_frame(const faro_frame_position *at, faro_bytes input, faro_tag method,
                      size_t payload_bytes, faro_buffer *out)
{
    uint8_t *unit = out->data + out->size;
    uint8_t *end = faro_put_varint(unit + 1, input.size);
    if (is_smaller(payload_bytes, input.size)) {
        *unit = method;
        if (faro_varint_size(payload_bytes) != 2)
            memmove(end + faro_varint_size(payload_bytes), end + 2, payload_bytes);
        end = faro_put_varint(end, payload_bytes) + payload_bytes;
    } else {
        *unit = FARO_TAG_STORED;
        end = mempcpy(end, input.data, input.size);
    }
    out->size += seal(at, unit, end);
}

static void put_lz4_frames(faro_frame_position at, faro_bytes input, size_t frame_bytes,
                           faro_buffer *out)
{
    for (size_t done = 0; done < input.size; done += frame_bytes) {
        faro_bytes part = {input.data + done, faro_min(frame_bytes, input.size - done)};
        size_t size = faro_lz4_compress(payload_place(out, part.size), part.size, part);
        put_frame(&at, part, FARO_TAG_LZ4, size, out);
        at.decoded_offset += part.size;
    }
}

static faro_status put_opaque(faro_frame_encoder *e, const faro_frame_position *at,
                              faro_bytes input, faro_buffer *out, faro_error *err)
{
    faro_list_writer *w = &e->writer;
    size_t start = out->size;
    uint8_t *payload = payload_place(out, input.size);
    faro_list_writer_begin(w, payload, input.size, err);
    faro_opaque_method method = faro_choose_opaque(w, &e->opaque, input);
    if (method >= FARO_OPAQUE_TOKENS)
        faro_put_opaque(w, &e->opaque, method, input);
    FARO_TRY(w->status);

    size_t size = w->full ? 0 : (size_t)(w->at - payload);
    if (is_smaller(size, input.size))
        put_frame(at, input, FARO_TAG_TEXT, size, out);
    else
        put_lz4_frames(*at, input, method == FARO_OPAQUE_LZ4 ? input.size : FARO_LZ4_SHORT_BYTES,
                       out);
    faro_opaque_note(&e->opaque, input.size, out->size - start);
    return FARO_OK;
}

/* Returns false, having appended nothing, if columns do not suit the input.
 *
 * Columns are coded apart, so where whole rows repeat LZ4 can do better. That is checked now and
 * then, by giving it as much room as the columns took. It stops early if that is too little. */
static bool put_columns(faro_frame_encoder *e, const faro_frame_position *at, faro_bytes input,
                        uint32_t records, faro_buffer *out, faro_error *err)
{
    faro_list_writer *w = &e->writer;
    uint8_t *payload = payload_place(out, input.size);
    faro_list_writer_begin(w, payload, input.size, err);
    bool review = input.size >= MIN_REVIEWED_BYTES && faro_review_is_due(&e->rows_review);
    if ((e->rows_as_opaque && !review) || !faro_put_rows(w, &e->rows, input, records))
        return false;

    size_t size = (size_t)(w->at - payload);
    if (review)
        e->rows_as_opaque =
            faro_lz4_compress(w->at, faro_min(size, (size_t)(w->end - w->at)), input) > 0;
    if (e->rows_as_opaque || !is_smaller(size, input.size))
        return false;
    put_frame(at, input, FARO_TAG_COLUMNS, size, out);
    return true;
}

faro_status faro_frame_encode(faro_frame_encoder *e, const faro_frame_position *at,
                              faro_bytes input, uint32_t records, faro_buffer *out, faro_error *err)
{
    assert(input.size > 0 && input.size <= FARO_FRAME_MAX_BYTES);
    bool stored = e->kind == FARO_RECORDS_STORED;
    size_t room = input.size + (stored ? 0 : faro_list_margin_bytes(input.size));
    FARO_TRY(faro_buffer_reserve(
        out, FARO_FRAME_HEADER_MAX_BYTES + room + FARO_FRAME_CHECKSUM_BYTES, err));
    if (stored) {
        put_frame(at, input, FARO_TAG_STORED, 0, out);
        return FARO_OK;
    }

    if (e->kind == FARO_RECORDS_OPAQUE || records == 0)
        return put_opaque(e, at, input, out, err);

    size_t start = out->size;
    if (!put_columns(e, at, input, records, out, err)) {
        FARO_TRY(e->writer.status);
        FARO_TRY(put_opaque(e, at, input, out, err));
    }
    if (input.size >= MIN_REVIEWED_BYTES)
        faro_review_note(&e->rows_review, input.size, out->size - start);
    return FARO_OK;
}

size_t faro_frame_put_head(uint8_t out[static FARO_FRAME_MARK_MAX_BYTES], uint32_t partition)
{
    out[0] = FARO_TAG_HEAD + FARO_FRAMES_VERSION;
    return (size_t)(faro_put_varint(out + 1, partition) - out);
}

size_t faro_frame_put_end(uint8_t out[static FARO_FRAME_MARK_MAX_BYTES],
                          const faro_frame_position *at, uint32_t previous, uint32_t next)
{
    uint8_t *end = out;
    *end++ = FARO_TAG_END;
    end = faro_put_varint(end, previous == FARO_NO_PARTITION ? 0 : at->partition - previous);
    end = faro_put_varint(end, next == FARO_NO_PARTITION ? 0 : next - at->partition);
    return seal(at, out, end);
}
