/* Kernels for text. kernels.h has their contracts.
 *
 * The first half of the text is in the low nibbles and the second in the high ones, so that
 * neither direction has to shuffle. */
#pragma once

#include "column/kernels/vector.h"

INLINE u8v load_bytes(const uint8_t *at)
{
    return (u8v)load(at);
}

/* Marks the escapes among the first `left` codes. */
INLINE uint64_t escapes_in(u8v codes, size_t left)
{
    return zero_bytes(codes) & (left < VECTOR_BYTES ? (UINT64_C(1) << left) - 1 : UINT64_MAX);
}

INLINE u8v codes_of(u8v bytes, const u8v symbols[16])
{
    u8v codes = {};
    UNROLLED
    for (uint8_t code = 1; code < 16; code++) {
        u8v found = (u8v)(bytes == symbols[code]);
        codes = (found & code) | (~found & codes);
    }
    return codes;
}

KERNEL size_t to_nibbles(uint8_t *out, uint8_t *text, size_t size, const uint8_t symbols[16])
{
    u8v wanted[16];
    UNROLLED
    for (size_t code = 0; code < 16; code++)
        wanted[code] = (u8v){} + symbols[code];

    /* Escapes from the last vector of the first half may overwrite the start of the second. */
    size_t half = (size + 1) / 2;
    uint8_t seam[VECTOR_BYTES];
    memcpy(seam, text + half, sizeof seam);

    uint8_t *escapes = text;
    for (size_t i = 0; i < half; i += VECTOR_BYTES) {
        u8v codes = codes_of(load_bytes(text + i), wanted);
        store(out + i, (u64v)codes);
        uint64_t marks = escapes_in(codes, half - i);
        compress_bytes(escapes, text + i, marks);
        escapes += count_bits(marks);
    }
    memcpy(text + half, seam, sizeof seam);

    for (size_t i = 0; i < size - half; i += VECTOR_BYTES) {
        u8v codes = codes_of(load_bytes(text + half + i), wanted);
        store(out + i, load(out + i) | (u64v)codes << 4);
        uint64_t marks = escapes_in(codes, size - half - i);
        compress_bytes(escapes, text + half + i, marks);
        escapes += count_bits(marks);
    }
    if (size % 2)
        out[half - 1] &= 0xf;
    return (size_t)(escapes - text);
}

KERNEL bool from_nibbles(uint8_t *text, size_t size, const uint8_t *in, const uint8_t symbols[16],
                         const uint8_t *escapes, size_t escape_count)
{
    u8x16 table = load_16(symbols);
    table[0] = 0;
    size_t half = (size + 1) / 2;
    size_t used = 0;
    for (unsigned shift = 0; shift < 8; shift += 4, text += half) {
        size_t count = shift ? size - half : half;
        for (size_t i = 0; i < count; i += VECTOR_BYTES) {
            u8v codes = (u8v)(load(in + i) >> shift) & 0xf;
            uint64_t marks = escapes_in(codes, count - i);
            store(text + i, (u64v)(lookup(table, codes) | expand_bytes(escapes + used, marks)));
            used += count_bits(marks);
            if (used > escape_count)
                return false;
        }
    }
    return used == escape_count;
}

/* A bit for each of 64 bytes that is ASCII but neither a letter nor a digit. */
INLINE uint64_t separators_in(const uint8_t *text)
{
    uint64_t separators = 0;
    UNROLLED
    for (size_t i = 0; i < 64; i += VECTOR_BYTES) {
        u8v bytes = load_bytes(text + i);
        u8v in_word = (u8v)(((bytes | 0x20) - 'a' < 26) | (bytes - '0' < 10) | (bytes >= 0x80));
        separators |= zero_bytes(in_word) << i;
    }
    return separators;
}

/* Adds marks until no token is too long. The one under way began `carried` bytes earlier. */
INLINE uint64_t limit_tokens(uint64_t marks, size_t carried)
{
    static_assert(FARO_TOKEN_CUT_BYTES == 13);
    uint64_t covered = marks | marks << 1;
    covered |= covered << 2;
    covered |= covered << 4;
    covered |= covered << 5;
    covered |= UINT64_C(0xfff) >> carried;
    while (covered != UINT64_MAX) {
        uint64_t first_gap = ~covered & (covered + 1);
        marks |= first_gap;
        covered |= first_gap * 0x1fff;
    }
    return marks;
}

/* A token is a word and the separators after it. */
KERNEL size_t cut_tokens(uint32_t *ends, const uint8_t *text, size_t size, const uint64_t *breaks,
                         size_t *block)
{
    size_t count = 0;
    size_t start = *block * 64;
    for (; start < size && count + 64 <= FARO_LIST_MAX; start += 64) {
        uint64_t marks = separators_in(text + start) & ~separators_in(text + start + 1);
        marks = limit_tokens(marks | breaks[start / 64], start - ends[count]);
        if (size - start < 64)
            marks &= (UINT64_C(1) << (size - start)) - 1;

        /* Eight at a time, whether or not there are so many, keeps the branch predictable. */
        uint32_t *out = ends + 1 + count;
        count += count_bits(marks);
        do {
            UNROLLED
            for (size_t i = 0; i < 8; i++, marks &= marks - 1)
                *out++ = (uint32_t)start + 1 + (uint32_t)__builtin_ctzg(marks, 64);
        } while (marks);
    }
    *block = start / 64;
    return count;
}
