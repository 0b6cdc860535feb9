/* Kernels that scan and transform lists of numbers. kernels.h has their contracts. */
#pragma once

#include "column/kernels/vector.h"

/* The index of the last vector of a list that is not empty. */
INLINE size_t last_vector(size_t count)
{
    return (count - 1) & ~(LANES - 1);
}

/* That vector, with `filler` where the list has ended. */
INLINE u64v load_last(const uint64_t *values, size_t count, uint64_t filler)
{
    size_t last = last_vector(count);
    return blend(first_lanes((int64_t)(count - last)), load(values + last), splat(filler));
}

KERNEL uint64_t any_bits(const uint64_t *values, size_t count)
{
    u64v any = load_last(values, count, 0);
    for (size_t i = 0; i < last_vector(count); i += LANES)
        any |= load(values + i);
    return any_lane(any);
}

/* Leaves the least and the greatest value in every lane, and returns all the values' bits. Vectors
 * are taken in pairs, which halves the chain of comparisons that wait on each other. */
#define DEFINE_BOUNDS(name, min, max)                                                              \
    INLINE uint64_t name(u64v *least, u64v *greatest, const uint64_t *values, size_t count)        \
    {                                                                                              \
        size_t end = last_vector(count), i = 0;                                                    \
        u64v low = load_last(values, count, values[0]), high = low, any = low;                     \
        for (; i < end; i += 2 * LANES) {                                                          \
            u64v a = load(values + i), b = load(values + faro_min(i + LANES, end - LANES));        \
            low = min(low, min(a, b));                                                             \
            high = max(high, max(a, b));                                                           \
            any |= a | b;                                                                          \
        }                                                                                          \
        REDUCE(low, min);                                                                          \
        REDUCE(high, max);                                                                         \
        *least = low;                                                                              \
        *greatest = high;                                                                          \
        return any_lane(any);                                                                      \
    }
DEFINE_BOUNDS(bounds_i32, min_i32, max_i32)
DEFINE_BOUNDS(bounds_i64, min_i64, max_i64)

KERNEL faro_range find_range(const uint64_t *values, size_t count)
{
    /* Most lists fit 32 bits, and every instruction set compares those quickly. */
    u64v low, high;
    if (values[0] >> 32 == 0 && bounds_i32(&low, &high, values, count) >> 32 == 0) {
        int64_t least = (int32_t)low[0];
        return (faro_range){.base = (uint64_t)least,
                            .width = faro_bit_width((uint32_t)(high[0] - low[0])),
                            .int32 = least < 0};
    }
    bounds_i64(&low, &high, values, count);
    return (faro_range){.base = low[0], .width = faro_bit_width(high[0] - low[0])};
}

KERNEL size_t count_marks(const uint8_t *bitmap, size_t count)
{
    size_t marks = 0;
    for (; count > 64; count -= 64, bitmap += 8)
        marks += count_bits(faro_load_le64(bitmap));
    return marks + count_bits(faro_load_le64(bitmap) & faro_low_bits((unsigned)count));
}

KERNEL size_t mark(uint8_t *bitmap, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
        unsigned bits = 0;
        UNROLLED
        for (size_t part = 0; part < PARTS; part++)
            bits |= nonzero_lanes(load(values + i + part * LANES)) << part * LANES;
        bitmap[i / 8] = (uint8_t)bits;
    }
    if (count % 8)
        bitmap[count / 8] &= (uint8_t)faro_low_bits(count % 8);
    return count_marks(bitmap, count);
}

KERNEL void mark_clear_bits(uint8_t bitmaps[8][FARO_BITMAP_ROOM], const uint64_t *values,
                            size_t count, size_t byte)
{
    alignas(64) uint8_t bytes[FARO_LIST_MAX + VECTOR_BYTES];
    for (size_t i = 0; i < count; i += LANES)
        store_low_bytes(bytes + i, load(values + i) >> 8 * byte);
    store(bytes + count, ~(u64v){});
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
        u8v v = (u8v)load(bytes + i);
        UNROLLED
        for (unsigned bit = 0; bit < 8; bit++)
            faro_store_le64(bitmaps[bit] + i / 8, zero_bytes(v & (uint8_t)(1 << bit)));
    }
}

INLINE unsigned marks_at(const uint8_t *bitmap, size_t index)
{
    return (unsigned)(bitmap[index / 8] >> index % 8) & ((1U << LANES) - 1);
}

KERNEL bool compress(uint64_t *out, const uint64_t *values, size_t count, const uint8_t *bitmap)
{
    size_t last = last_vector(count);
    u64v last_values = load_last(values, count, 0);
    unsigned last_marks = marks_at(bitmap, last);
    u64v dropped = keep_lanes(last_values, ~last_marks);
    for (size_t i = 0; i < last; i += LANES) {
        unsigned marks = marks_at(bitmap, i);
        u64v v = load(values + i);
        dropped |= keep_lanes(v, ~marks);
        store(out, compress_lanes(v, marks));
        out += count_bits(marks);
    }
    store(out, compress_lanes(last_values, last_marks));
    return any_lane(dropped) == 0;
}

KERNEL void expand(uint64_t *out, const uint64_t *values, size_t count, const uint8_t *bitmap)
{
    for (size_t i = 0; i < count; i += LANES) {
        unsigned marks = marks_at(bitmap, i);
        store(out + i, expand_lanes(load(values), marks));
        values += count_bits(marks);
    }
}

INLINE size_t keep_longer_lanes(uint64_t *out, u64v refs, size_t length)
{
    unsigned marks = nonzero_lanes((length - (refs & UINT32_MAX)) >> 63);
    store(out, compress_lanes(refs & ~FARO_REF_PRESENT, marks));
    return count_bits(marks);
}

KERNEL size_t keep_longer(uint64_t *out, const uint64_t *refs, size_t count, size_t length)
{
    size_t last = last_vector(count);
    u64v last_refs = load_last(refs, count, 0);
    size_t kept = 0;
    for (size_t i = 0; i < last; i += LANES)
        kept += keep_longer_lanes(out + kept, load(refs + i), length);
    return kept + keep_longer_lanes(out + kept, last_refs, length);
}

KERNEL size_t find_few(const uint64_t *keys, size_t count, uint64_t *codes, uint16_t *firsts)
{
    constexpr size_t most = 12;
    uint64_t known[most];
    size_t distinct = 0;
    for (size_t i = 0; i < count;) {
        u64v v = i < last_vector(count) ? load(keys + i) : load_last(keys, count, keys[0]);
        u64v found = {}; /* Each key's code plus one. */
        for (size_t code = 0; code < distinct; code++)
            found |= (u64v)(v == known[code]) & (code + 1);
        unsigned unknown = ~nonzero_lanes(found) & ((1U << LANES) - 1);
        if (unknown == 0) {
            store(codes + i, found - 1);
            i += LANES;
        } else if (distinct < most) {
            firsts[distinct] = (uint16_t)(i + (size_t)__builtin_ctz(unknown));
            known[distinct] = keys[firsts[distinct]];
            distinct++;
        } else {
            return 0;
        }
    }
    return distinct;
}

KERNEL void extract(uint64_t *out, const uint64_t *values, size_t count, uint64_t base,
                    unsigned shift, uint64_t mask)
{
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, (load(values + i) - base) >> shift & mask);
}

KERNEL void join(uint64_t *values, const uint64_t *low, size_t count, uint64_t base, unsigned shift)
{
    for (size_t i = 0; i < count; i += LANES)
        store(values + i, (load(values + i) << shift) + load(low + i) + base);
}

KERNEL void subtract(uint64_t *out, const uint64_t *values, const uint64_t *others, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store(out + i, load(values + i) - load(others + i));
}

/* Takes from each value the one before it. The first becomes zero. */
KERNEL void differences(uint64_t *values, size_t count)
{
    u64v before = splat(values[0]);
    for (size_t i = 0; i < count; i += LANES) {
        u64v v = load(values + i);
        store(values + i, v - __builtin_shufflevector(before, v, EACH_LANE(LANE_PLUS, LANES - 1)));
        before = v;
    }
}

KERNEL void multiply(uint64_t *values, size_t count, uint64_t factor)
{
    for (size_t i = 0; i < count; i += LANES)
        store(values + i, load(values + i) * factor);
}

/* Multiplying by the inverse of an odd number, modulo 2^64, divides its multiples exactly and
 * sends all other values to quotients too large to be real. */
KERNEL bool divide(uint64_t *values, size_t count, uint64_t factor)
{
    unsigned twos = (unsigned)__builtin_ctzll(factor);
    if (any_bits(values, count) & faro_low_bits(twos))
        return false;
    uint64_t odd = factor >> twos;
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++) /* Newton's method doubles the bits that are right. */
        inverse *= 2 - odd * inverse;

    store(values + last_vector(count), load_last(values, count, 0));
    u64v magnitudes = {};
    for (size_t i = 0; i < count; i += LANES) {
        u64v quotient = (u64v)((i64v)load(values + i) >> twos) * inverse;
        magnitudes |= quotient ^ -(quotient >> 63);
        store(values + i, quotient);
    }
    if (faro_bit_width(any_lane(magnitudes)) + faro_bit_width(factor) < 64)
        return true;
    multiply(values, count, factor);
    return false;
}

/* Adding this to a double below 2^51 leaves the nearest integer in the low bits of the sum. */
static const double ROUNDER = 0x1.8p52;
constexpr uint64_t ROUNDER_BITS = 0x4338000000000000;

INLINE u64v decimal_to_double(u64v units, double scale)
{
    /* Forged input can be out of range. The mask makes it finite, so the same on every CPU. */
    u64v sum = ((units + ROUNDER_BITS) & faro_low_bits(52)) | (ROUNDER_BITS & ~faro_low_bits(52));
    return (u64v)(((f64v)sum - ROUNDER) / scale);
}

KERNEL void to_decimal(uint64_t *values, uint64_t *errors, size_t count, double scale)
{
    for (size_t i = 0; i < count; i += LANES) {
        u64v v = load(values + i);
        f64v scaled = (f64v)v * scale;
        /* This also drops NaN, and parts the product from the sum, which some CPUs would fuse. */
        u64v in_range = (u64v)((f64v)((u64v)scaled & INT64_MAX) < 0x1p50);
        u64v units = (u64v)((f64v)((u64v)scaled & in_range) + ROUNDER) - ROUNDER_BITS;
        store(values + i, units);
        store(errors + i, v ^ decimal_to_double(units, scale));
    }
}

KERNEL void from_decimal(uint64_t *values, const uint64_t *errors, size_t count, double scale)
{
    for (size_t i = 0; i < count; i += LANES)
        store(values + i, decimal_to_double(load(values + i), scale) ^ load(errors + i));
}
