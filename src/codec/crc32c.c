/* Three ways to one checksum. Each works on the CRC register, which is the checksum inverted, and
 * writes polynomials bit-reflected: the top bit is x^0.
 *
 *   tables       Eight lookups a word, for a CPU with no CRC instruction.
 *   interleaved  The instruction takes three cycles but can start on every one, so three stripes
 *                run side by side and are then joined.
 *   folded       Carry-less multiplication moves 256 bytes at a time onto the next 256. */
#include "codec/crc32c.h"

#include "base/bytes.h"
#include "base/cpu.h"

#include <pthread.h>

#ifdef __x86_64__
#include <immintrin.h>
#define TARGET_CRC FARO_TARGET_AVX2
#define crc_word(crc, word) ((uint32_t)_mm_crc32_u64(crc, word))
#define crc_half _mm_crc32_u32
#define crc_byte _mm_crc32_u8
#else
#include <arm_acle.h>
#include <sys/auxv.h>
#define TARGET_CRC [[gnu::target("+crc")]]
#define crc_word __crc32cd
#define crc_half __crc32cw
#define crc_byte __crc32cb
#endif

constexpr uint32_t POLYNOMIAL = 0x82f63b78;
constexpr size_t STRIPE_BYTES = 256;

/* A linear map of the register, as one lookup for each of its bytes. */
typedef struct shift_table {
    uint32_t of_byte[4][256];
} shift_table;

/* The factors that move the two halves of 128 bits some way along the input. */
typedef struct fold_factors {
    uint32_t low;
    uint32_t high;
} fold_factors;

/* All of these are set on first use and never change. */
static pthread_once_t tables_filled = PTHREAD_ONCE_INIT;
static shift_table past_4_bytes, past_8_bytes, past_stripe;
static fold_factors fold_64_bytes, fold_256_bytes;

static uint32_t times_x(uint32_t value, size_t power)
{
    while (power--)
        value = (value >> 1) ^ (value & 1 ? POLYNOMIAL : 0);
    return value;
}

static uint32_t x_to_the(size_t power)
{
    return times_x(UINT32_C(1) << 31, power);
}

static void fill_shift_table(shift_table *table, size_t bytes)
{
    uint32_t of_bit[32];
    of_bit[31] = x_to_the(8 * bytes);
    for (size_t bit = 31; bit > 0; bit--)
        of_bit[bit - 1] = times_x(of_bit[bit], 1);
    for (size_t byte = 0; byte < 4; byte++) {
        uint32_t *entries = table->of_byte[byte];
        for (unsigned value = 1; value < 256; value++)
            entries[value] =
                entries[value & (value - 1)] ^ of_bit[8 * byte + (size_t)__builtin_ctz(value)];
    }
}

static fold_factors factors_for(size_t bytes)
{
    uint32_t high = x_to_the(8 * bytes - 33);
    return (fold_factors){.low = times_x(high, 64), .high = high};
}

static void fill_tables(void)
{
    fill_shift_table(&past_4_bytes, 4);
    fill_shift_table(&past_8_bytes, 8);
    fill_shift_table(&past_stripe, STRIPE_BYTES);
    fold_64_bytes = factors_for(64);
    fold_256_bytes = factors_for(256);
}

/* The register after as many zero bytes as `table` stands for. */
static inline uint32_t shift(const shift_table *table, uint32_t crc)
{
    return table->of_byte[0][crc & 0xff] ^ table->of_byte[1][(crc >> 8) & 0xff] ^
           table->of_byte[2][(crc >> 16) & 0xff] ^ table->of_byte[3][crc >> 24];
}

static uint32_t update_by_tables(uint32_t crc, const uint8_t *at, size_t size)
{
    for (; size >= 8; at += 8, size -= 8)
        crc = shift(&past_8_bytes, crc ^ faro_load_le32(at)) ^
              shift(&past_4_bytes, faro_load_le32(at + 4));
    for (; size > 0; at++, size--)
        crc = (crc >> 8) ^ past_4_bytes.of_byte[3][(crc ^ *at) & 0xff];
    return crc;
}

TARGET_CRC static uint32_t update_interleaved(uint32_t crc, const uint8_t *at, size_t size)
{
    for (; size >= 3 * STRIPE_BYTES; at += 3 * STRIPE_BYTES, size -= 3 * STRIPE_BYTES) {
        uint32_t first = 0, second = 0, third = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIPE_BYTES; i += 8) {
            first = crc_word(first, faro_load_le64(at + i));
            second = crc_word(second, faro_load_le64(at + STRIPE_BYTES + i));
            third = crc_word(third, faro_load_le64(at + 2 * STRIPE_BYTES + i));
        }
        /* No stripe starts from `crc`, so the next round need not wait for this join. */
        crc = shift(&past_stripe, crc) ^ first;
        crc = shift(&past_stripe, crc) ^ second;
        crc = shift(&past_stripe, crc) ^ third;
    }
    for (; size >= 8; at += 8, size -= 8)
        crc = crc_word(crc, faro_load_le64(at));
    if (size >= 4) {
        crc = crc_half(crc, faro_load_le32(at));
        at += 4;
        size -= 4;
    }
    for (; size > 0; at++, size--)
        crc = crc_byte(crc, *at);
    return crc;
}

#ifdef __x86_64__
FARO_TARGET_AVX512 static inline __m512i fold(__m512i from, fold_factors by, __m512i onto)
{
    __m512i factors = _mm512_broadcast_i32x4(_mm_set_epi64x(by.high, by.low));
    return _mm512_clmulepi64_epi128(from, factors, 0x00) ^
           _mm512_clmulepi64_epi128(from, factors, 0x11) ^ onto;
}

/* `size` is at least 256. */
FARO_TARGET_AVX512 static uint32_t update_folded(uint32_t crc, const uint8_t *at, size_t size)
{
    __m512i a = _mm512_loadu_si512(at) ^ _mm512_maskz_set1_epi32(1, (int)crc);
    __m512i b = _mm512_loadu_si512(at + 64);
    __m512i c = _mm512_loadu_si512(at + 128);
    __m512i d = _mm512_loadu_si512(at + 192);
    for (at += 256, size -= 256; size >= 256; at += 256, size -= 256) {
        a = fold(a, fold_256_bytes, _mm512_loadu_si512(at));
        b = fold(b, fold_256_bytes, _mm512_loadu_si512(at + 64));
        c = fold(c, fold_256_bytes, _mm512_loadu_si512(at + 128));
        d = fold(d, fold_256_bytes, _mm512_loadu_si512(at + 192));
    }
    a = fold(fold(fold(a, fold_64_bytes, b), fold_64_bytes, c), fold_64_bytes, d);
    for (; size >= 64; at += 64, size -= 64)
        a = fold(a, fold_64_bytes, _mm512_loadu_si512(at));
    uint8_t folded[64];
    _mm512_storeu_si512(folded, a);
    return update_interleaved(update_interleaved(0, folded, sizeof folded), at, size);
}
#endif

uint32_t faro_crc32c(uint32_t crc, const void *data, size_t size)
{
    pthread_once(&tables_filled, fill_tables);
#ifdef __x86_64__
    faro_isa isa = faro_cpu_isa();
    if (isa == FARO_ISA_AVX512 && size >= 256)
        return ~update_folded(~crc, data, size);
    bool has_instruction = isa != FARO_ISA_BASELINE;
#else
    bool has_instruction = getauxval(AT_HWCAP) & HWCAP_CRC32;
#endif
    return ~(has_instruction ? update_interleaved(~crc, data, size)
                             : update_by_tables(~crc, data, size));
}
