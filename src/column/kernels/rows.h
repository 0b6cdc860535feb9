/* Kernels that move between rows and columns. kernels.h has their contracts. */
#pragma once

#include "column/kernels/numbers.h"

#define LANE_OF_FIRSTS(lane, d) ((lane) & (d) ? (lane) - (d) + (int)LANES : (lane))
#define LANE_OF_SECONDS(lane, d) ((LANE_OF_FIRSTS(lane, d) + (d)) % (2 * (int)LANES))

/* Transposes each 2 x 2 arrangement of d x d blocks. */
#define SWAP_BLOCKS(tile, d)                                                                       \
    UNROLLED                                                                                       \
    for (size_t i = 0; i + (d) < LANES; i++) {                                                     \
        if (i & (d))                                                                               \
            continue;                                                                              \
        u64v a = (tile)[i], b = (tile)[i + (d)];                                                   \
        (tile)[i] = __builtin_shufflevector(a, b, EACH_LANE(LANE_OF_FIRSTS, d));                   \
        (tile)[i + (d)] = __builtin_shufflevector(a, b, EACH_LANE(LANE_OF_SECONDS, d));            \
    }

INLINE void transpose(u64v tile[LANES]){SWAP_BLOCKS(tile, 1) SWAP_BLOCKS(tile, 2)
                                            SWAP_BLOCKS(tile, 4)}

/* Fills `width` columns from a tile of rows. */
INLINE void gather_tile(uint64_t *to, size_t stride, size_t width, const uint8_t *from,
                        const uint64_t *starts)
{
    u64v tile[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        tile[i] = load(from + starts[i]);
    transpose(tile);
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        if (i < width)
            store(to + i * stride, tile[i]);
}

/* `starts` is padded with the starts of real rows. */
KERNEL void gather(const faro_columns *to, const uint8_t *frame, const uint64_t *starts)
{
    const faro_columns c = *to;
    for (size_t row = 0; row < c.rows; row += LANES) {
        size_t first = 0;
        for (; first + LANES <= c.count; first += LANES)
            gather_tile(faro_column(&c, first) + row, c.stride, LANES, frame + 8 * first,
                        starts + row);
        if (first < c.count)
            gather_tile(faro_column(&c, first) + row, c.stride, c.count - first, frame + 8 * first,
                        starts + row);
    }
}

/* Fills `width` slots of `height` rows. */
INLINE void scatter_tile(uint8_t *to, const uint64_t *starts, size_t height, const uint64_t *from,
                         size_t stride, size_t width)
{
    u64v tile[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        tile[i] = i < width ? load(from + i * stride) : (u64v){};
    transpose(tile);
    UNROLLED
    for (size_t i = 0; i < LANES; i++) {
        if (i < height && width == LANES)
            store(to + starts[i], tile[i]);
        else if (i < height)
            store_first(to + starts[i], tile[i], width);
    }
}

INLINE void scatter_band(uint8_t *frame, const uint64_t *starts, const faro_columns *c, size_t row,
                         size_t height)
{
    size_t first = 0;
    for (; first + LANES <= c->count; first += LANES)
        scatter_tile(frame + 8 * first, starts + row, height, faro_column(c, first) + row,
                     c->stride, LANES);
    if (first < c->count)
        scatter_tile(frame + 8 * first, starts + row, height, faro_column(c, first) + row,
                     c->stride, c->count - first);
}

KERNEL void scatter(uint8_t *frame, const uint64_t *starts, const faro_columns *from)
{
    const faro_columns c = *from;
    size_t row = 0;
    for (; row + LANES <= c.rows; row += LANES)
        scatter_band(frame, starts, &c, row, LANES);
    if (row < c.rows)
        scatter_band(frame, starts, &c, row, c.rows - row);
}

INLINE u64v padded_lengths(u64v refs)
{
    return ((refs & UINT32_MAX) + 7) & ~UINT64_C(7);
}

KERNEL size_t claim(uint64_t *refs, uint64_t *new_ends, const uint64_t *slots,
                    const faro_row_bounds *rows, size_t count, uint64_t fixed_bytes)
{
    const faro_row_bounds r = *rows;
    size_t misfits = 0;
    for (size_t i = 0; i < count; i += LANES) {
        u64v slot = load(slots + i);
        u64v end = load(r.ends + i);
        u64v offset = slot >> 32;
        u64v wrong = ((offset + padded_lengths(slot)) ^ end) | (offset - fixed_bytes) >> 63;
        if (count - i < LANES)
            wrong &= (u64v)first_lanes((int64_t)(count - i));
        misfits += count_bits(nonzero_lanes(wrong));
        store(refs + i, slot + (load(r.starts + i) << 32));
        store(new_ends + i, blend(slot == 0, end, offset));
    }
    return count - misfits;
}

KERNEL void add_lengths(uint64_t *sizes, const uint64_t *refs, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store(sizes + i, load(sizes + i) + padded_lengths(load(refs + i)));
}

/* A copy is held as its target, source and length, each of which is within a frame. */
constexpr unsigned COPY_FIELD_BITS = 21;
constexpr uint64_t COPY_FIELD_MASK = (1 << COPY_FIELD_BITS) - 1;

/* Every copy takes the same steps unless it is long, as a branch on its length would often be
 * mispredicted. */
INLINE void run_copies(uint8_t *frame, const uint8_t *heap, const uint64_t *copies, size_t count,
                       size_t pieces)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t *to = frame + (copies[i] >> 2 * COPY_FIELD_BITS);
        const uint8_t *from = heap + (copies[i] >> COPY_FIELD_BITS & COPY_FIELD_MASK);
        size_t length = copies[i] & COPY_FIELD_MASK;
        if (pieces == 0) { /* One word. */
            faro_store_le64(to, faro_load_le64(from) & UINT64_MAX >> (64 - 8 * length));
            continue;
        }
        for (; pieces == 4 && length > 64; length -= 64, to += 64, from += 64)
            memcpy(to, from, 64);
        copy_padded(to, from, length, faro_padded(length), pieces);
    }
}

KERNEL void place(uint8_t *frame, const faro_row_bounds *rows, uint64_t *refs, size_t count,
                  const uint8_t *heap)
{
    const faro_row_bounds r = *rows;
    alignas(64) uint64_t copies[FARO_LIST_ROOM];
    size_t copy_count = 0;
    u64v any_length = {};
    for (size_t i = 0; i < count; i += LANES) {
        u64v ref = i < last_vector(count) ? load(refs + i) : load_last(refs, count, 0);
        u64v length = ref & UINT32_MAX;
        u64v offset = load(r.ends + i) - padded_lengths(ref);
        u64v unused = ref >> FARO_REF_UNUSED_SHIFT & 0x7f;
        store(r.ends + i, offset);
        store(refs + i, (offset << 32 | (length - unused)) & -(ref >> 63));

        u64v copy = (load(r.starts + i) + offset) << 2 * COPY_FIELD_BITS |
                    (ref >> 32 & COPY_FIELD_MASK) << COPY_FIELD_BITS | length;
        unsigned marks = nonzero_lanes(length);
        store(copies + copy_count, compress_lanes(copy, marks));
        copy_count += count_bits(marks);
        any_length |= keep_lanes(length - 1, marks);
    }
    uint64_t longest = any_lane(any_length);
    if (longest < 8)
        run_copies(frame, heap, copies, copy_count, 0);
    else if (longest < 16)
        run_copies(frame, heap, copies, copy_count, 1);
    else if (longest < 32)
        run_copies(frame, heap, copies, copy_count, 2);
    else
        run_copies(frame, heap, copies, copy_count, 4);
}
