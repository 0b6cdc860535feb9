/* Each block of 64 bytes becomes one bit mask for each kind of byte that matters. A running XOR
 * over the quotes marks what lies between them, and the delimiters and line ends that remain are
 * written out as offsets.
 *
 * A quote opens a field only at the field's start. One that the XOR takes as opening anywhere else,
 * as in `5" disk`, is plain text: it is struck from the mask, and the XOR is taken again. */
#include "text/scan.h"

#include <stdlib.h>

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

constexpr size_t BLOCK_BYTES = 64;
constexpr size_t FIRST_END_CAPACITY = 16 << 10;

/* This many blocks are marked before any is written out. Two short chains of dependent instructions
 * overlap from block to block better than one long one. */
constexpr size_t STRIDE_BLOCKS = 16;

/* The steps that differ between instruction sets. */
typedef uint64_t match_fn(const uint8_t *block, uint8_t byte);
typedef uint64_t running_xor_fn(uint64_t bits);
typedef void flatten_fn(uint32_t *out, uint32_t base, uint64_t bits); /* May write 64 entries. */

/* Returns false if it stopped for lack of room in `ends`. */
typedef bool scan_fn(text_index *index, text_dialect dialect, faro_bytes text, size_t max_rows);

static inline uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountg(bits);
}

static inline uint64_t running_xor_by_shifts(uint64_t bits)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Writing a few entries too many is cheaper than a branch for each. */
[[gnu::always_inline]] static inline void flatten_by_bits(uint32_t *out, uint32_t base,
                                                          uint64_t bits)
{
    do {
#pragma GCC unroll 6
        for (size_t i = 0; i < 6; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzg(bits, 64);
    } while (bits);
}

/* What the blocks so far say of the next one's first byte. */
typedef struct carry {
    uint64_t starts_inside; /* All ones or none. */
    uint64_t may_open;
    uint64_t follows_delimiter;
    uint64_t quoted_lines;
} carry;

/* The bytes of a block that end a field, and those of them that end a row. */
typedef struct marks {
    uint64_t fields;
    uint64_t rows;
} marks;

[[gnu::always_inline]] static inline marks mark_block(carry *c, text_dialect dialect,
                                                      const uint8_t *block, size_t size,
                                                      match_fn *match, running_xor_fn *running_xor)
{
    uint64_t quotes = match(block, '"');
    uint64_t delimiters = match(block, dialect.delimiter);
    uint64_t lines = match(block, dialect.newline);
    if (size < BLOCK_BYTES)
        lines &= (UINT64_C(1) << size) - 1;

    uint64_t before_fields = delimiters | lines;
    if (dialect.spaced) {
        before_fields |= match(block, ' ') & (delimiters << 1 | c->follows_delimiter);
        c->follows_delimiter = delimiters >> 63;
    }
    uint64_t inside;
    for (;;) {
        inside = running_xor(quotes) ^ c->starts_inside;
        /* The second quote of a doubled pair also counts as opening. */
        uint64_t strays = quotes & inside & ~((before_fields | quotes) << 1 | c->may_open);
        if (__builtin_expect(strays == 0, 1))
            break;
        quotes ^= strays & -strays;
    }
    c->starts_inside = -(inside >> 63);
    c->may_open = (before_fields | quotes) >> 63;
    c->quoted_lines |= lines & inside;
    return (marks){(delimiters | lines) & ~inside, lines & ~inside};
}

[[gnu::always_inline]] static inline bool scan_body(text_index *index, text_dialect dialect,
                                                    faro_bytes text, size_t max_rows,
                                                    match_fn *match, running_xor_fn *running_xor,
                                                    flatten_fn *flatten)
{
    uint32_t *const ends = index->ends;
    uint32_t *const row_ends = index->row_ends + 1;
    const size_t room = index->end_capacity;
    uint32_t count = 1;
    size_t rows = 0;
    carry c = {.may_open = 1};
    for (size_t at = 0; at < text.size && rows < max_rows && count < room;) {
        marks marked[STRIDE_BLOCKS];
        size_t blocks = 0;
        for (size_t ahead = at; blocks < STRIDE_BLOCKS && ahead < text.size; ahead += BLOCK_BYTES)
            marked[blocks++] =
                mark_block(&c, dialect, text.data + ahead, text.size - ahead, match, running_xor);
        for (size_t i = 0; i < blocks && rows < max_rows && count < room; i++, at += BLOCK_BYTES) {
            const uint64_t fields = marked[i].fields;
            uint64_t lines = marked[i].rows;
            flatten(ends + count, (uint32_t)at, fields);
            uint32_t *row_end = row_ends + rows;
            rows += count_bits(lines);
            do {
#pragma GCC unroll 2
                for (size_t k = 0; k < 2; k++, lines &= lines - 1)
                    *row_end++ = count + count_bits(fields & ~lines & (lines - 1));
            } while (lines);
            count += count_bits(fields);
        }
    }
    index->rows = cli_min(rows, max_rows);
    index->has_quoted_lines = c.quoted_lines != 0;
    return count < room;
}

#define DEFINE_SCAN(isa, target, running_xor, flatten)                                             \
    target static bool scan_##isa(text_index *index, text_dialect dialect, faro_bytes text,        \
                                  size_t max_rows)                                                 \
    {                                                                                              \
        return scan_body(index, dialect, text, max_rows, match_##isa, running_xor, flatten);       \
    }

#ifdef __x86_64__
#define AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt,pclmul")]]
#define AVX512 [[gnu::target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512vbmi2")]]

static inline uint64_t match_baseline(const uint8_t *block, uint8_t byte)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < BLOCK_BYTES; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(block + at));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)byte))) << at;
    }
    return bits;
}

AVX2 static inline uint64_t match_avx2(const uint8_t *block, uint8_t byte)
{
    __m256i wanted = _mm256_set1_epi8((char)byte);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX512 static inline uint64_t match_avx512(const uint8_t *block, uint8_t byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}

AVX2 static inline uint64_t running_xor_by_multiplying(uint64_t bits)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

/* For each byte, the positions of its set bits, a byte each. */
#define PLACE(b, k)                                                                                \
    ((uint64_t)((b) >> (k) & 1) * (k) << 8 * __builtin_popcount((b) & ((1 << (k)) - 1)))
#define PLACES_1(b)                                                                                \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) |           \
     PLACE(b, 7))
#define PLACES_4(b) PLACES_1(b), PLACES_1((b) + 1), PLACES_1((b) + 2), PLACES_1((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)
static const uint64_t places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

/* The same work whatever the bits, so there is no branch to mispredict. */
AVX2 static inline void flatten_by_table(uint32_t *out, uint32_t base, uint64_t bits)
{
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++, bits >>= 8) {
        __m256i found = _mm256_cvtepu8_epi32(_mm_loadu_si64(&places[(uint8_t)bits]));
        _mm256_storeu_si256((void *)out, _mm256_add_epi32(found, bases));
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        out += count_bits((uint8_t)bits);
    }
}

AVX512 static inline void flatten_by_compressing(uint32_t *out, uint32_t base, uint64_t bits)
{
    const __m512i positions = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    /* The form that zeroes the other lanes waits, on AMD's cores, for its last result. */
    __m512i found = _mm512_mask_compress_epi8(positions, bits, positions);
    const uint32_t *end = out + count_bits(bits);
    do {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(found));
        _mm512_storeu_si512(out, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
        found = _mm512_alignr_epi32(found, found, 4);
        out += 16;
    } while (out < end);
}

DEFINE_SCAN(avx2, AVX2, running_xor_by_multiplying, flatten_by_table)
DEFINE_SCAN(avx512, AVX512, running_xor_by_multiplying, flatten_by_compressing)
#else
/* NEON has no instruction that makes a mask, so each lane keeps its own bit and pairs are added. */
static inline uint64_t match_baseline(const uint8_t *block, uint8_t byte)
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t parts[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        parts[i] = vandq_u8(vceqq_u8(vld1q_u8(block + 16 * i), vdupq_n_u8(byte)), weights);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}
#endif

DEFINE_SCAN(baseline, , running_xor_by_shifts, flatten_by_bits)

static scan_fn *choose_scan(void)
{
#ifdef __x86_64__
    if (strcmp(faro_kernels_name(), "avx512") == 0)
        return scan_avx512;
    if (strcmp(faro_kernels_name(), "avx2") == 0)
        return scan_avx2;
#endif
    return scan_baseline;
}

static faro_status grow(text_index *index, faro_error *err)
{
    size_t capacity = cli_max(2 * index->end_capacity, FIRST_END_CAPACITY);
    uint32_t *ends = realloc(index->ends, (capacity + 2 * BLOCK_BYTES) * sizeof *ends);
    if (!ends)
        return cli_no_memory(err);
    ends[0] = UINT32_MAX;
    index->ends = ends;
    index->end_capacity = capacity;
    return FARO_OK;
}

faro_status text_scan(text_index *index, text_dialect dialect, faro_bytes text, size_t max_rows,
                      faro_error *err)
{
    scan_fn *scan = choose_scan();
    index->too_many_fields = false;
    if (!index->ends)
        CLI_TRY(grow(index, err));
    while (!scan(index, dialect, text, max_rows) && index->rows == 0) {
        index->too_many_fields = index->end_capacity > TEXT_MAX_FIELDS;
        if (index->too_many_fields)
            break;
        CLI_TRY(grow(index, err));
    }
    return FARO_OK;
}

void text_index_free(text_index *index)
{
    free(index->ends);
    index->ends = nullptr;
    index->end_capacity = index->rows = 0;
}
