/* A record in a block's decoded stream:
 *
 *     length     int32 BE, of all that follows     unless bare
 *     partition  varint                            only in the sorter's runs
 *     key size   varint, then the key              if keyed
 *     value
 */
#pragma once

#include "base/bytes.h"

typedef struct faro_record_layout {
    bool bare;
    bool tagged; /* With its partition. */
    bool keyed;
} faro_record_layout;

constexpr size_t FARO_RECORD_LENGTH_BYTES = 4;
constexpr size_t FARO_RECORD_HEAD_MAX_BYTES = FARO_RECORD_LENGTH_BYTES + 5 + 5;

/* Writes all that comes before the key, and returns its end. */
[[gnu::always_inline]] static inline uint8_t *faro_record_put_head(
    uint8_t *out, faro_record_layout layout, uint32_t partition, size_t key_size, size_t value_size)
{
    if (layout.bare)
        return out;
    uint8_t *body = out + FARO_RECORD_LENGTH_BYTES;
    uint8_t *end = body;
    if (layout.tagged)
        end = faro_put_varint(end, partition);
    if (layout.keyed)
        end = faro_put_varint(end, key_size);
    faro_store_be32(out, (uint32_t)((size_t)(end - body) + key_size + value_size));
    return end;
}

/* memcpy, but inline for the short keys and values that would not repay a call. */
[[gnu::always_inline]] static inline uint8_t *faro_put_bytes(uint8_t *out, faro_bytes bytes)
{
    const uint8_t *in = bytes.data;
    size_t size = bytes.size;
    if (size > 64) {
        memcpy(out, in, size);
    } else if (size > 32) {
        memcpy(out, in, 32);
        memcpy(out + size - 32, in + size - 32, 32);
    } else if (size >= 16) {
        memcpy(out, in, 16);
        memcpy(out + size - 16, in + size - 16, 16);
    } else if (size >= 8) {
        memcpy(out, in, 8);
        memcpy(out + size - 8, in + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, in, 4);
        memcpy(out + size - 4, in + size - 4, 4);
    } else if (size > 0) {
        out[0] = in[0];
        out[size / 2] = in[size / 2];
        out[size - 1] = in[size - 1];
    }
    return out + size;
}

/* Writes a record and returns its end. The key is empty unless the layout is keyed. */
[[gnu::always_inline]] static inline uint8_t *faro_record_put(uint8_t *out,
                                                              faro_record_layout layout,
                                                              uint32_t partition, faro_bytes key,
                                                              faro_bytes value)
{
    out = faro_record_put_head(out, layout, partition, key.size, value.size);
    if (layout.keyed)
        out = faro_put_bytes(out, key);
    return faro_put_bytes(out, value);
}
