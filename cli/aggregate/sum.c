#include "aggregate/sum.h"

constexpr int64_t LIMB = 1'000'000'000'000'000'000;
constexpr int LIMB_DIGITS = TEXT_WORD_DIGITS;
constexpr size_t MEAN_DIGITS = 17;

/* Limbs below the units, and in all: room for the largest term times 2^64, and for a split. */
constexpr int FRACTION_LIMBS = TEXT_MAX_SCALE / LIMB_DIGITS + 1;
constexpr int ALL_LIMBS = FRACTION_LIMBS + (TEXT_MAX_DIGITS + TEXT_MAX_SCALE) / LIMB_DIGITS + 6;

static bool scale_up(__int128 *value, int32_t digits)
{
    return *value == 0 || (digits <= LIMB_DIGITS &&
                           !__builtin_mul_overflow(*value, text_powers_of_ten[digits], value));
}

bool sum_add_rescaled(sum *s, sum_integer value, int32_t scale)
{
    __int128 own = s->value, other = value, total;
    int32_t finer = scale > s->scale ? scale : s->scale;
    if (!scale_up(&own, finer - s->scale) || !scale_up(&other, finer - scale) ||
        __builtin_add_overflow(own, other, &total))
        return false;
    s->value = total;
    s->scale = finer;
    return true;
}

void sum_split(sum_limb out[static SUM_LIMBS_PER_TERM], sum_integer value, int32_t scale)
{
    const int32_t from_lowest = FRACTION_LIMBS * LIMB_DIGITS - scale;
    const int64_t factor = (int64_t)text_powers_of_ten[from_lowest % LIMB_DIGITS];
    __int128 carry = 0;
    for (int32_t i = 0; i < (int32_t)SUM_LIMBS_PER_TERM; i++, value /= LIMB) {
        __int128 scaled = value % LIMB * factor;
        out[i] = (sum_limb){.value = scaled % LIMB + carry,
                            .position = from_lowest / LIMB_DIGITS - FRACTION_LIMBS + i};
        carry = scaled / LIMB;
    }
}

/* Splits a value below 10^8 into halves, quarters and digits, each step in all lanes of a word. */
static uint64_t eight_digits(uint64_t value)
{
    const uint64_t halves = value / 10'000 | value % 10'000 << 32;
    const uint64_t hundreds = halves * 10'486 >> 20 & 0x0000007f0000007f;
    const uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
    const uint64_t tens = quarters * 103 >> 10 & 0x000f000f000f000f;
    return tens | (quarters - 10 * tens) << 8 | 0x3030303030303030;
}

/* Writes `count` digits, at least one, and may spoil the 7 bytes after them. */
static uint8_t *put_digits(uint8_t *out, uint64_t value, size_t count)
{
    constexpr uint64_t unit = 100'000'000;
    if (count > 8) {
        out = put_digits(out, value / unit, count - 8);
        value %= unit;
        count = 8;
    }
    const uint64_t word = eight_digits(value) >> 8 * (8 - count);
    cli_put(out, &word, sizeof word);
    return out + count;
}

/* Leaves each limb from 0 up to LIMB. Gives false if the whole is negative. */
static bool carry_through(__int128 *limbs)
{
    __int128 carry = 0;
    for (int i = 0; i < ALL_LIMBS; i++) {
        __int128 total = limbs[i] + carry;
        carry = total == 0 ? 0 : total / LIMB - (total % LIMB < 0);
        limbs[i] = total - carry * LIMB;
    }
    return carry == 0;
}

static void long_sum_to_digits(sum_digits *out, const sum *s, faro_bytes list, uint32_t owner)
{
    __int128 limbs[ALL_LIMBS] = {};
    sum_limb own[SUM_LIMBS_PER_TERM], limb;
    sum_split(own, s->value, s->scale);
    for (size_t i = 0; i < SUM_LIMBS_PER_TERM; i++)
        limbs[FRACTION_LIMBS + own[i].position] += own[i].value;
    for (const uint8_t *at = list.data; at < list.data + list.size;) {
        at = cli_take(at, &limb, sizeof limb);
        limbs[FRACTION_LIMBS + limb.position] += limb.owner == owner ? limb.value : 0;
    }
    /* A negative sum has come out as its complement, whose negation is the magnitude. */
    out->negative = !carry_through(limbs);
    for (int i = 0; out->negative && i < ALL_LIMBS; i++)
        limbs[i] = -limbs[i];
    if (out->negative)
        carry_through(limbs);

    int top = ALL_LIMBS - 1;
    while (top > FRACTION_LIMBS && limbs[top] == 0)
        top--;
    out->count = (size_t)(top - FRACTION_LIMBS + 1) * LIMB_DIGITS + out->decimals;
    for (size_t at = 0; at < out->count; at += LIMB_DIGITS)
        put_digits(out->digits + at, (uint64_t)limbs[top--], LIMB_DIGITS);
}

void sum_to_digits(sum_digits *out, const sum *s, faro_bytes limbs, uint32_t owner)
{
    out->decimals = (size_t)s->decimals;
    if (limbs.size > 0 || s->scale != s->decimals || s->value >= LIMB || s->value <= -LIMB) {
        long_sum_to_digits(out, s, limbs, owner);
        return;
    }
    out->negative = s->value < 0;
    uint64_t magnitude = (uint64_t)(out->negative ? -s->value : s->value);
    out->count = cli_max(text_count_digits(magnitude), out->decimals + 1);
    put_digits(out->digits, magnitude, out->count);
}

/* Long division, in place. `count` is a number of rows, so ten times it fits. */
void sum_digits_divide(sum_digits *d, uint64_t count)
{
    const size_t given = d->count, given_decimals = d->decimals;
    uint64_t remainder = 0;
    size_t significant = 0, at = 0;
    for (; at < given || (remainder != 0 && significant < MEAN_DIGITS); at++) {
        remainder = remainder * 10 + (at < given ? d->digits[at] - (unsigned)'0' : 0);
        d->digits[at] = (uint8_t)('0' + remainder / count);
        remainder %= count;
        significant += significant > 0 || d->digits[at] != '0';
    }
    d->count = at;
    d->decimals += at - given;
    /* Only dividing by 2 or more leaves a remainder, so the carry ends by the first digit. */
    for (bool carry = remainder >= count - remainder; carry && at-- > 0;) {
        carry = d->digits[at] == '9';
        d->digits[at] = carry ? '0' : d->digits[at] + 1;
    }
    for (; d->decimals > given_decimals && d->digits[d->count - 1] == '0'; d->count--)
        d->decimals--;
}

uint8_t *sum_digits_put(uint8_t *out, const sum_digits *d, uint8_t mark)
{
    const size_t whole = d->count - d->decimals;
    size_t at = 0;
    while (at + 1 < whole && d->digits[at] == '0')
        at++;
    out = cli_put(cli_put(out, "-", d->negative), d->digits + at, whole - at);
    return cli_put(cli_put(out, &mark, d->decimals > 0), d->digits + whole, d->decimals);
}

uint8_t *sum_put_count(uint8_t *out, uint64_t count)
{
    return put_digits(out, count, cli_max(text_count_digits(count), 1));
}
