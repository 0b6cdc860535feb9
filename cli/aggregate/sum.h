/* Exact sums of decimal numbers, of any size.
 *
 * A sum is a 128-bit integer at the finest scale that fits. What does not fit there goes to limbs,
 * each a count of one power of 10^18. Carries between limbs wait until the sum is printed, so
 * adding in any order gives the same result. */
#pragma once

#include "text/number.h"

typedef __int128 sum_integer [[gnu::aligned(8)]];

/* Zeroed, it is the sum of nothing. */
typedef struct sum {
    sum_integer value; /* In units of 10^-scale. */
    uint64_t count;
    int32_t scale;
    int32_t decimals; /* The most that any term had, which is how many are printed. */
} sum;

typedef struct sum_limb {
    sum_integer value; /* In units of 10^(18 * position). */
    int32_t position;
    uint32_t owner; /* Which of a key's sums it belongs to. */
} sum_limb;

bool sum_add_rescaled(sum *s, sum_integer value, int32_t scale);

/* Adds value * 10^-scale, or gives false if that must go to limbs. Does not count it. */
static inline bool sum_add(sum *s, sum_integer value, int32_t scale)
{
    __int128 total;
    if (scale != s->scale && s->value != 0)
        return sum_add_rescaled(s, value, scale);
    s->scale = scale;
    if (__builtin_add_overflow(s->value, value, &total))
        return false;
    s->value = total;
    return true;
}

constexpr size_t SUM_LIMBS_PER_TERM = 4;

/* Splits value * 10^-scale into limbs that are each below 2 * 10^18. */
void sum_split(sum_limb out[static SUM_LIMBS_PER_TERM], sum_integer value, int32_t scale);

/* Room for any sum or mean as text. */
constexpr size_t SUM_TEXT_BYTES = TEXT_MAX_DIGITS + 2 * TEXT_MAX_SCALE + 256;

/* A sum's digits, as text. Its value is their integer divided by 10^decimals. */
typedef struct sum_digits {
    bool negative;
    size_t count; /* At least `decimals` + 1. */
    size_t decimals;
    uint8_t digits[SUM_TEXT_BYTES];
} sum_digits;

/* `limbs` holds sum_limb, not aligned. Only those of `owner` count. */
void sum_to_digits(sum_digits *out, const sum *s, faro_bytes limbs, uint32_t owner);

/* Divides by `count`, rounding half away from zero to 17 significant digits, or to as many decimals
 * as the sum has if that is more. */
void sum_digits_divide(sum_digits *d, uint64_t count);

uint8_t *sum_digits_put(uint8_t *out, const sum_digits *d, uint8_t mark);

/* Needs 8 bytes of room after the digits. */
uint8_t *sum_put_count(uint8_t *out, uint64_t count);
