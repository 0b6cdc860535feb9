/* The loops that the column encoding spends its time in, compiled once for each instruction set.
 * All sets give the same results.
 *
 * A list of numbers is not empty. It has room up to the next multiple of eight, which kernels may
 * read and overwrite; one that is compressed into, or expanded from, has room for eight more. A
 * bitmap is least significant bit first. */
#pragma once

#include "base/cpu.h"
#include "column/layout.h"

#include <faro/core.h>

/* The numbers of a list lie between `base` and `base` + 2^`width` - 1. */
typedef struct faro_range {
    uint64_t base;
    unsigned width;
    bool int32; /* That holds once they are read as signed 32-bit numbers, which they all are. */
} faro_range;

/* Where each row of a group is. */
typedef struct faro_row_bounds {
    uint64_t *starts; /* Its offset in the frame, after the length prefix. */
    uint64_t *ends;   /* The end, within the row, of the bytes that no column has claimed yet. */
} faro_row_bounds;

/* While rows are rebuilt, a ref also says that its slot is not zero, and by how much the slot's
 * length falls short of the bytes that it stands for. */
constexpr uint64_t FARO_REF_PRESENT = UINT64_C(1) << 63;
constexpr unsigned FARO_REF_UNUSED_SHIFT = 56;

/* Tokens are cut shorter than the format allows, so that one and its code fit 16 bytes. */
constexpr size_t FARO_TOKEN_CUT_BYTES = 13;

typedef struct faro_kernels {
    /* Transposes between the fixed part of rows and columns. */
    void (*gather)(const faro_columns *to, const uint8_t *frame, const uint64_t *starts);
    void (*scatter)(uint8_t *frame, const uint64_t *starts, const faro_columns *from);

    /* Counts the slots whose value, padded, is the last unclaimed thing in its row, and after
     * `fixed_bytes`. Gives their refs into the frame, and the ends that claiming them would leave.
     */
    size_t (*claim)(uint64_t *refs, uint64_t *new_ends, const uint64_t *slots,
                    const faro_row_bounds *rows, size_t count, uint64_t fixed_bytes);
    /* Adds the padded length of each ref to `sizes`. */
    void (*add_lengths)(uint64_t *sizes, const uint64_t *refs, size_t count);
    /* Undoes a claim: copies strings from `heap` to their rows, and turns their refs into slots. */
    void (*place)(uint8_t *frame, const faro_row_bounds *rows, uint64_t *refs, size_t count,
                  const uint8_t *heap);

    uint64_t (*any_bits)(const uint64_t *values, size_t count);
    faro_range (*range)(const uint64_t *values, size_t count);
    /* Packed values take count * width bits, rounded up to bytes. */
    void (*pack)(uint8_t *out, const uint64_t *values, size_t count, faro_range range);
    void (*unpack)(uint64_t *out, const uint8_t *in, size_t count, faro_range range);

    /* Marks the values that are not zero, and counts them. */
    size_t (*mark)(uint8_t *bitmap, const uint64_t *values, size_t count);
    /* For each bit of one byte of the values, marks those that lack it. */
    void (*mark_clear_bits)(uint8_t bitmaps[8][FARO_BITMAP_ROOM], const uint64_t *values,
                            size_t count, size_t byte);
    size_t (*count_marks)(const uint8_t *bitmap, size_t count);
    /* Keeps the marked values, in place or not. Returns whether the others were all zero. */
    bool (*compress)(uint64_t *out, const uint64_t *values, size_t count, const uint8_t *bitmap);
    void (*expand)(uint64_t *out, const uint64_t *values, size_t count, const uint8_t *bitmap);

    /* Keeps the refs that are longer than `length`, in place or not, and counts them. */
    size_t (*keep_longer)(uint64_t *out, const uint64_t *refs, size_t count, size_t length);
    /* As faro_find_distinct, but gives up with 0 if there are more than a few. */
    size_t (*find_few)(const uint64_t *keys, size_t count, uint64_t *codes, uint16_t *firsts);

    /* out = (values - base) >> shift & mask */
    void (*extract)(uint64_t *out, const uint64_t *values, size_t count, uint64_t base,
                    unsigned shift, uint64_t mask);
    /* values = (values << shift) + low + base */
    void (*join)(uint64_t *values, const uint64_t *low, size_t count, uint64_t base,
                 unsigned shift);
    void (*subtract)(uint64_t *out, const uint64_t *values, const uint64_t *others, size_t count);
    void (*differences)(uint64_t *values, size_t count);
    /* Divides signed values by `factor`, unless one is not a multiple of it. */
    bool (*divide)(uint64_t *values, size_t count, uint64_t factor);
    void (*multiply)(uint64_t *values, size_t count, uint64_t factor);
    /* Turns doubles into counts of 1 / `scale`. `errors` gets the bits that this would change. */
    void (*to_decimal)(uint64_t *values, uint64_t *errors, size_t count, double scale);
    void (*from_decimal)(uint64_t *values, const uint64_t *errors, size_t count, double scale);

    /* Writes a nibble for each byte: its index in `symbols`, or 0 if it is not among those from 1
     * on. Moves the latter to the front of `text`, and returns how many they are. */
    size_t (*to_nibbles)(uint8_t *out, uint8_t *text, size_t size, const uint8_t symbols[16]);
    /* `escapes` may lie in `text`, if they end at least a vector after it. Returns false unless
     * the nibbles call for exactly `escape_count`. */
    bool (*from_nibbles)(uint8_t *text, size_t size, const uint8_t *in, const uint8_t symbols[16],
                         const uint8_t *escapes, size_t escape_count);
    /* Lists where the tokens after `ends[0]` end, from `ends[1]` on, until the text or the list is
     * used up. `*block` counts the 64-byte blocks done; `breaks` marks bytes that must end one. */
    size_t (*cut_tokens)(uint32_t *ends, const uint8_t *text, size_t size, const uint64_t *breaks,
                         size_t *block);

    /* XXH64 with seed 0. Reads nothing outside the records. */
    void (*hash_records)(uint64_t *hashes, const faro_bytes *records, size_t count);
} faro_kernels;

extern const faro_kernels faro_kernels_baseline, faro_kernels_avx2, faro_kernels_avx512;

static inline const faro_kernels *faro_kernels_best(void)
{
#ifdef __x86_64__
    faro_isa isa = faro_cpu_isa();
    if (isa != FARO_ISA_BASELINE)
        return isa == FARO_ISA_AVX512 ? &faro_kernels_avx512 : &faro_kernels_avx2;
#endif
    return &faro_kernels_baseline;
}
