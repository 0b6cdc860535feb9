#include "column/kernels/shuffles.h"

#define HAS(mask, bit) (((mask) >> (bit)) & 1)
#define RANK(mask, bit) __builtin_popcount((mask) & ((1U << (bit)) - 1))

/* Compressing brings byte `bit` to its rank among the marked bytes; expanding takes it back. */
#define COMPRESS(mask, bit) ((uint64_t)(HAS(mask, bit) * (bit)) << 8 * RANK(mask, bit))
#define EXPAND(mask, bit) ((uint64_t)(HAS(mask, bit) ? RANK(mask, bit) : 0x80) << 8 * (bit))

#define ENTRY(f, m) (f(m, 0) | f(m, 1) | f(m, 2) | f(m, 3) | f(m, 4) | f(m, 5) | f(m, 6) | f(m, 7))
#define FROM_4(f, m) ENTRY(f, m), ENTRY(f, (m) + 1), ENTRY(f, (m) + 2), ENTRY(f, (m) + 3)
#define FROM_16(f, m) FROM_4(f, m), FROM_4(f, (m) + 4), FROM_4(f, (m) + 8), FROM_4(f, (m) + 12)
#define FROM_64(f, m)                                                                              \
    FROM_16(f, m), FROM_16(f, (m) + 16), FROM_16(f, (m) + 32), FROM_16(f, (m) + 48)
#define ALL(f) FROM_64(f, 0U), FROM_64(f, 64U), FROM_64(f, 128U), FROM_64(f, 192U)

const uint64_t faro_compress_shuffles[256] = {ALL(COMPRESS)};
const uint64_t faro_expand_shuffles[256] = {ALL(EXPAND)};
