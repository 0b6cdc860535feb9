/* Chooses how each frame is stored, and writes the units of a block. */
#include "column/container.h"

#include <assert.h>
#include <lz4.h>
#include <stdlib.h>

struct faro_frame_encoder {
    faro_record_kind kind;
    uint32_t row_fields;
};

faro_status faro_frame_encoder_open(faro_frame_encoder **out, faro_record_kind kind,
                                    uint32_t row_fields, faro_error *err)
{
    faro_frame_encoder *e = calloc(1, sizeof *e);
    *out = e;
    if (!e)
        return faro_error_no_memory(err, sizeof *e);
    e->kind = kind;
    e->row_fields = row_fields;
    return FARO_OK;
}

void faro_frame_encoder_close(faro_frame_encoder *e)
{
    free(e);
}

size_t faro_frame_encoder_memory_bytes(const faro_frame_encoder *e)
{
    return sizeof *e;
}

/* Adds the checksum to the unit that runs from `unit` to `end`, and returns its whole size. */
static size_t seal(const faro_frame_position *at, uint8_t *unit, uint8_t *end)
{
    size_t size = (size_t)(end - unit);
    faro_store_le32(end, faro_frame_checksum(at, unit, size));
    return size + FARO_FRAME_CHECKSUM_BYTES;
}

faro_status faro_frame_encode(faro_frame_encoder *e, const faro_frame_position *at,
                              faro_bytes input, uint32_t records, faro_buffer *out, faro_error *err)
{
    (void)records;
    assert(input.size > 0 && input.size <= FARO_FRAME_MAX_BYTES);
    FARO_TRY(faro_buffer_reserve(
        out, FARO_FRAME_HEADER_MAX_BYTES + input.size + FARO_FRAME_CHECKSUM_BYTES, err));
    uint8_t *unit = out->data + out->size;
    uint8_t *end = faro_put_varint(unit + 1, input.size);
    uint8_t *payload = end + faro_varint_size(input.size);
    size_t size = 0;
    if (e->kind != FARO_RECORDS_STORED && input.size > 16)
        size = (size_t)LZ4_compress_default((const char *)input.data, (char *)payload,
                                            (int)input.size, (int)input.size - 4);
    if (size > 0) {
        *unit = FARO_TAG_LZ4;
        end = faro_put_varint(end, size);
        if (end != payload)
            memmove(end, payload, size);
    } else {
        *unit = FARO_TAG_STORED;
        size = input.size;
        memcpy(end, input.data, size);
    }
    out->size += seal(at, unit, end + size);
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
