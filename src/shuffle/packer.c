#include "shuffle/packer.h"

#include "column/frame.h"

faro_status faro_packer_flush(faro_packer *p, faro_error *err)
{
    faro_piece piece = {p->partition, p->layout.bare ? 0 : p->records,
                        faro_buffer_bytes(&p->pending)};
    p->pending.size = 0;
    p->records = 0;
    return piece.bytes.size ? p->sink(p->context, &piece, err) : FARO_OK;
}

static faro_status stream_through(faro_packer *p, faro_bytes bytes, faro_error *err)
{
    while (bytes.size > 0) {
        size_t part = faro_min(bytes.size, p->piece_bytes - p->pending.size);
        memcpy(p->pending.data + p->pending.size, bytes.data, part);
        p->pending.size += part;
        bytes = (faro_bytes){bytes.data + part, bytes.size - part};
        if (p->pending.size == p->piece_bytes)
            FARO_TRY(faro_packer_flush(p, err));
    }
    return FARO_OK;
}

static faro_status add_large(faro_packer *p, uint32_t partition, faro_bytes key, faro_bytes value,
                             faro_error *err)
{
    uint8_t *end =
        faro_record_put_head(p->pending.data, p->layout, partition, key.size, value.size);
    p->pending.size = (size_t)(end - p->pending.data);
    FARO_TRY(stream_through(p, key, err));
    FARO_TRY(stream_through(p, value, err));
    return faro_packer_flush(p, err);
}

faro_status faro_packer_add(faro_packer *p, const faro_batch *batch, faro_error *err)
{
    if (!p->pending.data)
        FARO_TRY(
            faro_buffer_reserve(&p->pending, p->piece_bytes + FARO_FRAME_INPUT_SLACK_BYTES, err));
    const faro_record_layout layout = p->layout;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t partition = batch->partitions[i];
        faro_bytes key = layout.keyed ? batch->keys[i] : (faro_bytes){};
        faro_bytes value = batch->values[i];
        size_t bound = FARO_RECORD_HEAD_MAX_BYTES + key.size + value.size;
        uint32_t block = layout.tagged ? 0 : partition;
        if (block != p->partition || bound > p->piece_bytes - p->pending.size) {
            FARO_TRY(faro_packer_flush(p, err));
            p->partition = block;
            if (bound > p->piece_bytes) {
                FARO_TRY(add_large(p, partition, key, value, err));
                continue;
            }
        }
        uint8_t *end =
            faro_record_put(p->pending.data + p->pending.size, layout, partition, key, value);
        p->pending.size = (size_t)(end - p->pending.data);
        p->records++;
    }
    return FARO_OK;
}

void faro_packer_free(faro_packer *p)
{
    faro_buffer_free(&p->pending);
}
