/* Bit packing, in a layout that suits vectors of any width and wastes no bits on short lists.
 *
 * Values are dealt to eight lanes in turn, and each lane packs its own into 64-bit words, so
 * packing is only shifts. The lanes fill up together: each time, their eight words are written.
 * What is left, the unfinished word of each lane and then the last few values, is written as one
 * plain stream of bits. */
#pragma once

#include "column/kernels/vector.h"

typedef struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned pending_bits; /* Below 8. */
} bit_writer;

INLINE void put_bits(bit_writer *w, uint64_t value, unsigned width)
{
    uint64_t low = w->pending | value << w->pending_bits;
    uint64_t high = value >> 1 >> (63 - w->pending_bits);
    faro_store_le64(w->at, low);
    w->at[8] = (uint8_t)high;
    unsigned bits = w->pending_bits + width;
    w->at += bits / 8;
    w->pending = bits >= 64 ? high : low >> (bits & 56);
    w->pending_bits = bits % 8;
}

/* The 64 bits from bit `offset` on. */
INLINE uint64_t bits_at(const uint8_t *in, size_t offset)
{
    const uint8_t *at = in + offset / 8;
    return faro_load_le64(at) >> offset % 8 | (uint64_t)at[8] << 1 << (63 - offset % 8);
}

KERNEL void pack(uint8_t *out, const uint64_t *values, size_t count, faro_range range)
{
    unsigned width = range.width;
    uint64_t mask = faro_low_bits(width);
    u64v words[PARTS] = {};
    unsigned filled = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        u64v v[PARTS];
        UNROLLED
        for (size_t part = 0; part < PARTS; part++) {
            v[part] = (load(values + i + part * LANES) - range.base) & mask;
            words[part] |= v[part] << filled;
        }
        filled += width;
        if (filled >= 64) {
            filled -= 64;
            UNROLLED
            for (size_t part = 0; part < PARTS; part++) {
                store(out + part * VECTOR_BYTES, words[part]);
                words[part] = v[part] >> 1 >> (width - filled - 1);
            }
            out += 64;
        }
    }

    bit_writer rest = {.at = out};
    if (filled > 0) {
        UNROLLED
        for (size_t lane = 0; lane < 8; lane++)
            put_bits(&rest, words[lane / LANES][lane % LANES], filled);
    }
    for (; i < count; i++)
        put_bits(&rest, (values[i] - range.base) & mask, width);
}

/* Unpacks `count` values, a multiple of eight. */
INLINE void unpack_lanes(uint64_t *out, const uint8_t *in, size_t count, faro_range range)
{
    unsigned width = range.width;
    uint64_t mask = faro_low_bits(width);
    size_t lane_bits = count / 8 * width;
    const uint8_t *rest = in + lane_bits / 64 * 64;
    u64v unfinished[PARTS];
    UNROLLED
    for (size_t lane = 0; lane < 8; lane++)
        unfinished[lane / LANES][lane % LANES] = bits_at(rest, lane * (lane_bits % 64));

    u64v words[PARTS];
    UNROLLED
    for (size_t part = 0; part < PARTS; part++)
        words[part] = in < rest ? load(in + part * VECTOR_BYTES) : unfinished[part];
    unsigned used = 0;
    for (size_t i = 0; i < count; i += 8) {
        u64v v[PARTS];
        UNROLLED
        for (size_t part = 0; part < PARTS; part++)
            v[part] = words[part] >> used;
        used += width;
        if (used >= 64) {
            used -= 64;
            in += 64;
            UNROLLED
            for (size_t part = 0; part < PARTS; part++) {
                words[part] = in < rest ? load(in + part * VECTOR_BYTES) : unfinished[part];
                v[part] |= words[part] << 1 << (width - used - 1);
            }
        }
        UNROLLED
        for (size_t part = 0; part < PARTS; part++)
            store(out + i + part * LANES, (v[part] & mask) + range.base);
    }
}

KERNEL void unpack(uint64_t *out, const uint8_t *in, size_t count, faro_range range)
{
    if (range.width == 0) {
        for (size_t i = 0; i < count; i += LANES)
            store(out + i, splat(range.base));
        return;
    }
    size_t whole = count & ~(size_t)7;
    if (whole > 0)
        unpack_lanes(out, in, whole, range);
    uint64_t mask = faro_low_bits(range.width);
    for (size_t i = whole; i < count; i++)
        out[i] = (bits_at(in, i * range.width) & mask) + range.base;
}
