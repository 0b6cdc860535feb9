/* Spark SQL hashes with Murmur3_x86_32, except that each byte of the tail is sign-extended and
 * mixed as a block of its own. One key's hash is a chain of dependent multiplications, so the
 * speed comes from hashing eight keys side by side. */
#include <faro/partitioner.h>

#include "base/bytes.h"
#include "base/cpu.h"
#include "storage/java_hash.h"

#include <math.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

constexpr int32_t SQL_SEED = 42;

/* Macros, so that one text serves both a uint32_t and a vector of them. */
#define ROTATE(x, bits) ((x) << (bits) | (x) >> (32 - (bits)))
#define MIX(hash, block)                                                                           \
    (ROTATE((hash) ^ (ROTATE((block) * 0xcc9e2d51U, 15) * 0x1b873593U), 13) * 5 + 0xe6546b64U)
#define FOLD(x, bits) ((x) ^ (x) >> (bits))
#define FINISH(hash, size) FOLD(FOLD(FOLD((hash) ^ (size), 16) * 0x85ebca6bU, 13) * 0xc2b2ae35U, 16)

static inline uint32_t mix(uint32_t hash, uint32_t block)
{
    return MIX(hash, block);
}

static inline int32_t finish(uint32_t hash, uint32_t size)
{
    return (int32_t)FINISH(hash, size);
}

static inline int32_t hash_32(int32_t seed, uint32_t bits)
{
    return finish(mix((uint32_t)seed, bits), 4);
}

static inline int32_t hash_64(int32_t seed, uint64_t bits)
{
    return finish(mix(mix((uint32_t)seed, (uint32_t)bits), (uint32_t)(bits >> 32)), 8);
}

static void hash_bytes_baseline(int32_t *hashes, const faro_bytes *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        faro_bytes value = values[i];
        if (!value.data)
            continue;
        uint32_t hash = (uint32_t)hashes[i];
        size_t at = 0;
        for (; at + 4 <= value.size; at += 4)
            hash = mix(hash, faro_load_le32(value.data + at));
        for (; at < value.size; at++)
            hash = mix(hash, (uint32_t)(int8_t)value.data[at]);
        hashes[i] = finish(hash, (uint32_t)value.size);
    }
}

#ifdef __x86_64__
constexpr size_t LANES = 8;
typedef uint32_t lanes [[gnu::vector_size(32)]];
typedef int32_t signed_lanes [[gnu::vector_size(32)]];

FARO_TARGET_AVX2 static inline lanes mix_where(signed_lanes active, lanes hash, lanes block)
{
    return (lanes)_mm256_blendv_epi8((__m256i)hash, (__m256i)MIX(hash, block), (__m256i)active);
}

/* Up to four whole blocks of a key, from block `first` on. No byte past them is touched. */
FARO_TARGET_AVX2 static inline __m128i load_blocks(faro_bytes value, int first)
{
    __m128i left = _mm_set1_epi32((int)(value.size / 4) - first);
    const int *at = (const void *)(value.data + faro_min((size_t)first * 4, value.size));
    return _mm_maskload_epi32(at, _mm_cmpgt_epi32(left, _mm_setr_epi32(0, 1, 2, 3)));
}

FARO_TARGET_AVX2 static inline lanes mix_four_blocks(lanes hash, const faro_bytes *values,
                                                     signed_lanes blocks, int first)
{
    __m256i rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        rows[i] =
            _mm256_set_m128i(load_blocks(values[i + 4], first), load_blocks(values[i], first));
    __m256i low01 = _mm256_unpacklo_epi32(rows[0], rows[1]);
    __m256i low23 = _mm256_unpacklo_epi32(rows[2], rows[3]);
    __m256i high01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    __m256i high23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    hash = mix_where(blocks > first, hash, (lanes)_mm256_unpacklo_epi64(low01, low23));
    hash = mix_where(blocks > first + 1, hash, (lanes)_mm256_unpackhi_epi64(low01, low23));
    hash = mix_where(blocks > first + 2, hash, (lanes)_mm256_unpacklo_epi64(high01, high23));
    return mix_where(blocks > first + 3, hash, (lanes)_mm256_unpackhi_epi64(high01, high23));
}

/* A word that ends with the key's last bytes: three of them, or all if it has fewer. */
static inline uint32_t last_bytes(faro_bytes value)
{
    if (value.size == 0)
        return 0;
    size_t last = value.size - 1;
    return (uint32_t)value.data[last] << 24 | (uint32_t)value.data[last - (last > 0)] << 16 |
           (uint32_t)value.data[last - faro_min(last, 2)] << 8;
}

#define EACH_LANE(f) {f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)}
#define SIZE_OF(i) (uint32_t)values[i].size
#define LAST_BYTES_OF(i) last_bytes(values[i])

FARO_TARGET_AVX2 static void hash_bytes_avx2(int32_t *hashes, const faro_bytes *values,
                                             size_t count)
{
    for (; count >= LANES; count -= LANES, hashes += LANES, values += LANES) {
        bool any_null = false;
        size_t longest = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++) {
            any_null |= !values[i].data;
            longest = faro_max(longest, values[i].size);
        }
        if (any_null || longest > INT32_MAX) {
            hash_bytes_baseline(hashes, values, LANES);
            continue;
        }
        lanes sizes = EACH_LANE(SIZE_OF);
        lanes tails = EACH_LANE(LAST_BYTES_OF);
        lanes hash;
        memcpy(&hash, hashes, sizeof hash);
        for (int first = 0; first < (int)(longest / 4); first += 4)
            hash = mix_four_blocks(hash, values, (signed_lanes)(sizes / 4), first);
#pragma GCC unroll 3
        for (int left = 3; left > 0; left--) {
            signed_lanes byte = (signed_lanes)(tails << (8 * (left - 1))) >> 24;
            hash = mix_where((signed_lanes)(sizes % 4) >= left, hash, (lanes)byte);
        }
        hash = FINISH(hash, sizes);
        memcpy(hashes, &hash, sizeof hash);
    }
    hash_bytes_baseline(hashes, values, count);
}
#endif

[[gnu::always_inline]] static inline void hash_int32_body(int32_t *restrict hashes,
                                                          const int32_t *restrict values,
                                                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_32(hashes[i], (uint32_t)values[i]);
}

[[gnu::always_inline]] static inline void hash_int64_body(int32_t *restrict hashes,
                                                          const int64_t *restrict values,
                                                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_64(hashes[i], (uint64_t)values[i]);
}

/* Multiplying by the reciprocal gives a quotient that is at most one too small. A negative hash h
 * has the remainder n - 1 - (~h % n). `out` may be `hashes`. */
[[gnu::always_inline]] static inline void remainders_body(uint32_t *out, const int32_t *hashes,
                                                          size_t count, uint32_t partitions)
{
    uint32_t reciprocal = UINT32_MAX / partitions;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < count; i++) {
        uint32_t sign = (uint32_t)(hashes[i] >> 31);
        uint32_t value = (uint32_t)hashes[i] ^ sign;
        uint32_t rest = value - (uint32_t)((uint64_t)value * reciprocal >> 32) * partitions;
        rest = rest >= partitions ? rest - partitions : rest;
        out[i] = (rest ^ sign) + (partitions & sign);
    }
}

typedef struct kernels {
    void (*bytes)(int32_t *hashes, const faro_bytes *values, size_t count);
    void (*int32)(int32_t *hashes, const int32_t *values, size_t count);
    void (*int64)(int32_t *hashes, const int64_t *values, size_t count);
    void (*remainders)(uint32_t *out, const int32_t *hashes, size_t count, uint32_t partitions);
} kernels;

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute.
#define DEFINE_KERNELS(isa, target)                                                                \
    target static void hash_int32_##isa(int32_t *hashes, const int32_t *values, size_t count)      \
    {                                                                                              \
        hash_int32_body(hashes, values, count);                                                    \
    }                                                                                              \
    target static void hash_int64_##isa(int32_t *hashes, const int64_t *values, size_t count)      \
    {                                                                                              \
        hash_int64_body(hashes, values, count);                                                    \
    }                                                                                              \
    target static void remainders_##isa(uint32_t *out, const int32_t *hashes, size_t count,        \
                                        uint32_t partitions)                                       \
    {                                                                                              \
        remainders_body(out, hashes, count, partitions);                                           \
    }                                                                                              \
    static const kernels kernels_##isa = {hash_bytes_##isa, hash_int32_##isa, hash_int64_##isa,    \
                                          remainders_##isa}
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_KERNELS(baseline, );
#ifdef __x86_64__
DEFINE_KERNELS(avx2, FARO_TARGET_AVX2);
#endif

static const kernels *best_kernels(void)
{
#ifdef __x86_64__
    if (faro_cpu_isa() >= FARO_ISA_AVX2)
        return &kernels_avx2;
#endif
    return &kernels_baseline;
}

void faro_sql_hash_start(int32_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = SQL_SEED;
}

void faro_sql_hash_bytes(int32_t *hashes, const faro_bytes *values, size_t count)
{
    best_kernels()->bytes(hashes, values, count);
}

void faro_sql_hash_int32(int32_t *hashes, const int32_t *values, const bool *nulls, size_t count)
{
    if (!nulls) {
        best_kernels()->int32(hashes, values, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        hashes[i] = nulls[i] ? hashes[i] : hash_32(hashes[i], (uint32_t)values[i]);
}

void faro_sql_hash_int64(int32_t *hashes, const int64_t *values, const bool *nulls, size_t count)
{
    if (!nulls) {
        best_kernels()->int64(hashes, values, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        hashes[i] = nulls[i] ? hashes[i] : hash_64(hashes[i], (uint64_t)values[i]);
}

/* Java's floatToIntBits and doubleToLongBits, which know one NaN. */
static uint32_t float_bits(float value)
{
    return isnan(value) ? 0x7fc00000 : faro_load_le32(&value);
}

static uint64_t double_bits(double value)
{
    return isnan(value) ? 0x7ff8000000000000 : faro_load_le64(&value);
}

void faro_sql_hash_float(int32_t *hashes, const float *values, const bool *nulls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nulls || !nulls[i])
            hashes[i] = hash_32(hashes[i], values[i] == 0 ? 0 : float_bits(values[i]));
}

void faro_sql_hash_double(int32_t *hashes, const double *values, const bool *nulls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nulls || !nulls[i])
            hashes[i] = hash_64(hashes[i], values[i] == 0 ? 0 : double_bits(values[i]));
}

void faro_rdd_hash_int64(int32_t *hashes, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = (int32_t)FOLD((uint64_t)values[i], 32);
}

void faro_rdd_hash_double(int32_t *hashes, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = double_bits(values[i]);
        hashes[i] = (int32_t)FOLD(bits, 32);
    }
}

void faro_rdd_hash_utf8(int32_t *hashes, const faro_bytes *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = values[i].data ? faro_java_string_hash(values[i]) : 0;
}

void faro_hash_partitions(uint32_t *out, const int32_t *hashes, size_t count, uint32_t partitions)
{
    best_kernels()->remainders(out, hashes, count, partitions ? partitions : 1);
}
