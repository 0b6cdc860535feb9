/* Chooses how each frame is stored, and writes the units of a block. */
#include "column/container.h"
#include "column/rows.h"

#include <assert.h>
#include <stdlib.h>

struct faro_frame_encoder {
    faro_record_kind kind;
    faro_rows_encoder rows;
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
    if (e)
        faro_rows_encoder_free(&e->rows);
    free(e);
}

size_t faro_frame_encoder_memory_bytes(const faro_frame_encoder *e)
{
    return sizeof *e + faro_rows_encoder_memory_bytes(&e->rows);
}

/* Adds the checksum to the unit that runs from `unit` to `end`, and returns its whole size. */
static size_t seal(const faro_frame_position *at, uint8_t *unit, uint8_t *end)
{
    size_t size = (size_t)(end - unit);
    faro_store_le32(end, faro_frame_checksum(at, unit, size));
    return size + FARO_FRAME_CHECKSUM_BYTES;
}

/* Writes a payload that, with its size, is smaller than `input`, or else chooses to store it. */
static faro_status compress(faro_frame_encoder *e, faro_bytes input, size_t rows, uint8_t *payload,
                            faro_tag *method, size_t *size, faro_error *err)
{
    size_t room = input.size - faro_varint_size(input.size);
    *size = 0;
    if (rows > 0) {
        *method = FARO_TAG_COLUMNS;
        FARO_TRY(faro_encode_rows(&e->rows, input, rows, payload, size, err));
    }
    if ((*size == 0 || *size > room) && e->kind != FARO_RECORDS_STORED) {
        *method = FARO_TAG_LZ4;
        *size = faro_lz4_compress(payload, room, input);
    }
    if (*size == 0)
        *method = FARO_TAG_STORED;
    return FARO_OK;
}

faro_status faro_frame_encode(faro_frame_encoder *e, const faro_frame_position *at,
                              faro_bytes input, uint32_t records, faro_buffer *out, faro_error *err)
{
    assert(input.size > 0 && input.size <= FARO_FRAME_MAX_BYTES);
    size_t rows = e->kind == FARO_RECORDS_ROWS ? records : 0;
    size_t room = input.size + (rows > 0 ? faro_rows_margin_bytes(input.size) : 0);
    FARO_TRY(faro_buffer_reserve(
        out, FARO_FRAME_HEADER_MAX_BYTES + room + FARO_FRAME_CHECKSUM_BYTES, err));

    /* The payload's size comes before it. Most take two bytes; any other payload is moved. */
    uint8_t *unit = out->data + out->size;
    uint8_t *end = faro_put_varint(unit + 1, input.size);
    uint8_t *payload = end + 2;
    faro_tag method;
    size_t size;
    FARO_TRY(compress(e, input, rows, payload, &method, &size, err));
    *unit = method;
    if (method == FARO_TAG_STORED) {
        end = mempcpy(end, input.data, input.size);
    } else {
        if (faro_varint_size(size) != 2)
            memmove(end + faro_varint_size(size), payload, size);
        end = faro_put_varint(end, size) + size;
    }
    out->size += seal(at, unit, end);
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
