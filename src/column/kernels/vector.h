/* Vectors of VECTOR_BYTES, and the few operations on them that C cannot express.
 * This is the only part of the kernels that differs between instruction sets. */
#pragma once

#include "base/bytes.h"
#include "column/kernels.h"
#include "column/kernels/shuffles.h"

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

/* SSE2 alone can neither shuffle bytes nor count bits. */
#if VECTOR_BYTES == 16 && defined(__x86_64__)
#define ONLY_SSE2
#endif

#define KERNEL KERNEL_TARGET static
#define INLINE KERNEL_TARGET [[gnu::always_inline]] static inline
#define UNROLLED _Pragma("GCC unroll 16")

typedef uint64_t u64v __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t i64v __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t u8v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef uint8_t lane_bytes __attribute__((vector_size(VECTOR_BYTES / 8)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));

/* The numbers in a vector, and the vectors that hold eight numbers. */
constexpr size_t LANES = VECTOR_BYTES / 8;
constexpr size_t PARTS = 8 / LANES;

#if VECTOR_BYTES == 64
#define EACH_LANE(f, d) f(0, d), f(1, d), f(2, d), f(3, d), f(4, d), f(5, d), f(6, d), f(7, d)
#elif VECTOR_BYTES == 32
#define EACH_LANE(f, d) f(0, d), f(1, d), f(2, d), f(3, d)
#else
#define EACH_LANE(f, d) f(0, d), f(1, d)
#endif

#define LANE_PLUS(lane, d) ((lane) + (d))
#define LANE_TIMES(lane, d) ((lane) * (d))
#define LANE_ACROSS(lane, d) (((lane) ^ (d)) % LANES)

/* Trades each lane with the one `d` away. */
#define ACROSS(v, d) __builtin_shufflevector(v, v, EACH_LANE(LANE_ACROSS, d))

/* Leaves in every lane of `v` the result of `combine` over all of them. */
#define REDUCE(v, combine)                                                                         \
    do {                                                                                           \
        if (LANES > 4)                                                                             \
            (v) = combine(v, ACROSS(v, 4));                                                        \
        if (LANES > 2)                                                                             \
            (v) = combine(v, ACROSS(v, 2));                                                        \
        (v) = combine(v, ACROSS(v, 1));                                                            \
    } while (0)

INLINE u64v load(const void *at)
{
    u64v v;
    memcpy(&v, at, sizeof v);
    return v;
}

INLINE void store(void *at, u64v v)
{
    memcpy(at, &v, sizeof v);
}

INLINE u8x16 load_16(const void *at)
{
    u8x16 v;
    memcpy(&v, at, sizeof v);
    return v;
}

INLINE u64v splat(uint64_t value)
{
    return (u64v){} + value;
}

INLINE u64v blend(i64v where, u64v yes, u64v no)
{
    return ((u64v)where & yes) | (~(u64v)where & no);
}

/* All ones in the first `count` lanes. */
INLINE i64v first_lanes(int64_t count)
{
    return (i64v){EACH_LANE(LANE_PLUS, 0)} < count;
}

INLINE u64v either(u64v a, u64v b)
{
    return a | b;
}

INLINE uint64_t any_lane(u64v v)
{
    REDUCE(v, either);
    return v[0];
}

#define DEFINE_PICK(name, type, comparison)                                                        \
    INLINE u64v name(u64v a, u64v b)                                                               \
    {                                                                                              \
        type where = (type)a comparison(type) b;                                                   \
        return (u64v)((where & (type)a) | (~where & (type)b));                                     \
    }
DEFINE_PICK(min_i32, i32v, <)
DEFINE_PICK(max_i32, i32v, >)
#if VECTOR_BYTES == 64
#define min_i64(a, b) ((u64v)_mm512_min_epi64((__m512i)(a), (__m512i)(b)))
#define max_i64(a, b) ((u64v)_mm512_max_epi64((__m512i)(a), (__m512i)(b)))
#else
DEFINE_PICK(min_i64, i64v, <)
DEFINE_PICK(max_i64, i64v, >)
#endif

/* Stores fewer than all the lanes. */
INLINE void store_first(uint8_t *at, u64v v, size_t count)
{
#if VECTOR_BYTES == 64
    _mm512_mask_storeu_epi64(at, (__mmask8)((1U << count) - 1), (__m512i)v);
#else
    UNROLLED
    for (size_t lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            faro_store_le64(at + 8 * lane, v[lane]);
#endif
}

/* A bit for each lane that is not zero. */
INLINE unsigned nonzero_lanes(u64v v)
{
#if VECTOR_BYTES == 64
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v);
#elif VECTOR_BYTES == 32
    return (unsigned)_mm256_movemask_pd((__m256d)(v == 0)) ^ 0xf;
#else
    return (unsigned)(v[0] != 0) | (unsigned)(v[1] != 0) << 1;
#endif
}

/* Stores the low byte of each lane. */
INLINE void store_low_bytes(uint8_t *at, u64v v)
{
    lane_bytes bytes = __builtin_shufflevector((u8v)v, (u8v)v, EACH_LANE(LANE_TIMES, 8));
    memcpy(at, &bytes, sizeof bytes);
}

/* A bit for each byte that is zero. */
INLINE uint64_t zero_bytes(u8v v)
{
#if VECTOR_BYTES == 64
    return _mm512_testn_epi8_mask((__m512i)v, (__m512i)v);
#elif VECTOR_BYTES == 32
    return (uint32_t)_mm256_movemask_epi8((__m256i)(v == 0));
#elif defined(ONLY_SSE2)
    return (uint32_t)_mm_movemask_epi8((__m128i)(v == 0));
#else
    uint8x16_t bits = (uint8x16_t)((u64v)(v == 0) & 0x8040201008040201);
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#endif
}

/* An index is below 16, or has its top bit set to select zero. */
INLINE u8x16 lookup_16(u8x16 table, u8x16 indices)
{
#if VECTOR_BYTES > 16
    return (u8x16)_mm_shuffle_epi8((__m128i)table, (__m128i)indices);
#elif defined(ONLY_SSE2)
    u8x16 found = {};
    UNROLLED
    for (uint8_t i = 0; i < 16; i++)
        found |= (u8x16)(indices == i) & table[i];
    return found;
#else
    return (u8x16)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
#endif
}

INLINE u8v lookup(u8x16 table, u8v indices)
{
#if VECTOR_BYTES == 64
    return (u8v)_mm512_shuffle_epi8(_mm512_broadcast_i32x4((__m128i)table), (__m512i)indices);
#elif VECTOR_BYTES == 32
    return (u8v)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)table), (__m256i)indices);
#else
    return lookup_16(table, indices);
#endif
}

#if VECTOR_BYTES == 32
/* Permutes 64-bit lanes by a shuffle of their halves. */
INLINE u64v permute(u64v v, const uint64_t shuffles[256], unsigned mask)
{
    static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    uint64_t shuffle = shuffles[doubled[mask]];
    __m256i indices = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((int64_t)shuffle));
    return (u64v)_mm256_permutevar8x32_epi32((__m256i)v, indices);
}
#endif

/* Zeroes the lanes that `mask` does not mark. */
INLINE u64v keep_lanes(u64v v, unsigned mask)
{
#if VECTOR_BYTES == 64
    return (u64v)_mm512_maskz_mov_epi64((__mmask8)mask, (__m512i)v);
#else
    u64v bits = splat(1) << (u64v){EACH_LANE(LANE_PLUS, 0)};
    return v & (u64v)((splat(mask) & bits) == bits);
#endif
}

/* Moves the marked lanes to the front. The others are left undefined. */
INLINE u64v compress_lanes(u64v v, unsigned mask)
{
#if VECTOR_BYTES == 64
    return (u64v)_mm512_mask_compress_epi64((__m512i)v, (__mmask8)mask, (__m512i)v);
#elif VECTOR_BYTES == 32
    return permute(v, faro_compress_shuffles, mask);
#else
    return (u64v){mask & 1 ? v[0] : v[1], v[1]};
#endif
}

/* Moves the front lanes to those that are marked, and zeroes the others. */
INLINE u64v expand_lanes(u64v v, unsigned mask)
{
#if VECTOR_BYTES == 64
    return (u64v)_mm512_maskz_expand_epi64((__mmask8)mask, (__m512i)v);
#elif VECTOR_BYTES == 32
    return keep_lanes(permute(v, faro_expand_shuffles, mask), mask);
#else
    return keep_lanes((u64v){v[0], mask & 1 ? v[1] : v[0]}, mask);
#endif
}

INLINE size_t count_bits(uint64_t mask)
{
#ifdef ONLY_SSE2
    mask -= mask >> 1 & 0x5555555555555555;
    mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333);
    return ((mask + (mask >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
#else
    return (size_t)__builtin_popcountll(mask);
#endif
}

/* Writes the marked bytes of the vector at `from`, and any bytes after them up to a whole vector.
 * `out` may be at or before `from`. */
INLINE void compress_bytes(uint8_t *out, const uint8_t *from, uint64_t mask)
{
#if VECTOR_BYTES == 64
    __m512i v = (__m512i)load(from);
    store(out, (u64v)_mm512_mask_compress_epi8(v, mask, v));
#elif defined(ONLY_SSE2)
    UNROLLED
    for (size_t i = 0; i < VECTOR_BYTES; i++) {
        *out = from[i];
        out += mask >> i & 1;
    }
#else
    UNROLLED
    for (size_t i = 0; i < VECTOR_BYTES; i += 8) {
        uint8_t marks = (uint8_t)(mask >> i);
        u8x16 kept = lookup_16((u8x16)(u64x2){faro_load_le64(from + i)},
                               (u8x16)(u64x2){faro_compress_shuffles[marks]});
        memcpy(out, &kept, 8);
        out += count_bits(marks);
    }
#endif
}

/* Spreads bytes from `from` over the marked places, with zero in the others. */
INLINE u8v expand_bytes(const uint8_t *from, uint64_t mask)
{
#if VECTOR_BYTES == 64
    return (u8v)_mm512_maskz_expand_epi8(mask, (__m512i)load(from));
#elif defined(ONLY_SSE2)
    uint64_t low = 0, high = 0;
    for (; mask; mask &= mask - 1) {
        unsigned i = (unsigned)__builtin_ctzll(mask);
        uint64_t byte = (uint64_t)*from++ << 8 * (i % 8);
        low |= i < 8 ? byte : 0;
        high |= i < 8 ? 0 : byte;
    }
    return (u8v)(u64v){low, high};
#else
    u64v spread = {};
    UNROLLED
    for (size_t lane = 0; lane < LANES; lane++) {
        uint8_t marks = (uint8_t)(mask >> 8 * lane);
        spread[lane] =
            ((u64x2)lookup_16(load_16(from), (u8x16)(u64x2){faro_expand_shuffles[marks]}))[0];
        from += count_bits(marks);
    }
    return (u8v)spread;
#endif
}

/* Writes `length` bytes, then zeros up to `padded`, which is at most 16 * `pieces` and at most 64.
 * It may read 16 * `pieces` bytes at both ends, and write back what it found. */
INLINE void copy_padded(uint8_t *to, const uint8_t *from, size_t length, size_t padded,
                        size_t pieces)
{
#if VECTOR_BYTES == 64
    uint64_t kept = _bzhi_u64(UINT64_MAX, (unsigned)length);
    uint64_t written = _bzhi_u64(UINT64_MAX, (unsigned)padded);
    if (pieces == 1)
        _mm_mask_storeu_epi8(to, (__mmask16)written, _mm_maskz_loadu_epi8((__mmask16)kept, from));
    else if (pieces == 2)
        _mm256_mask_storeu_epi8(to, (__mmask32)written,
                                _mm256_maskz_loadu_epi8((__mmask32)kept, from));
    else
        _mm512_mask_storeu_epi8(to, written, _mm512_maskz_loadu_epi8(kept, from));
#else
    static const uint64_t ones_then_zeros[16] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                 UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *kept = (const uint8_t *)ones_then_zeros + 64 - length;
    const uint8_t *written = (const uint8_t *)ones_then_zeros + 64 - padded;
    if (pieces == 1) {
        u8x16 v = (load_16(from) & load_16(kept)) | (load_16(to) & ~load_16(written));
        memcpy(to, &v, sizeof v);
        return;
    }
    UNROLLED
    for (size_t i = 0; i < 16 * pieces; i += VECTOR_BYTES)
        store(to + i, (load(from + i) & load(kept + i)) | (load(to + i) & ~load(written + i)));
#endif
}
