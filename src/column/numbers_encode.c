/* Follows a recipe. It was chosen for an earlier list, so each step stands aside if it cannot be
 * undone, or would plainly not pay, on this one. */
#include "column/distinct.h"
#include "column/numbers.h"

/* Shorter lists say too little to choose a recipe by, and gain from no step but the first. */
constexpr size_t MIN_PLANNED_COUNT = 4;

static void put_signed(faro_list_writer *w, uint64_t value)
{
    w->at = faro_put_varint(w->at, faro_zigzag(value));
}

static void put_packed(faro_list_writer *w, const uint64_t *values, size_t count)
{
    faro_range range = w->kernels->range(values, count);
    if (range.int32)
        *w->at++ = FARO_NUMBERS_INT32;
    *w->at++ = (uint8_t)range.width;
    put_signed(w, range.base);
    if (range.width > 0) {
        w->kernels->pack(w->at, values, count, range);
        w->at += (count * range.width + 7) / 8;
    }
}

/* Returns how many values are left. */
static size_t drop_zeros(faro_list_writer *w, uint64_t *values, size_t count)
{
    uint8_t *bitmap = w->at + 1;
    size_t kept = w->kernels->mark(bitmap, values, count);
    if (kept == count || kept == 0)
        return count;
    *w->at = FARO_NUMBERS_SPARSE;
    w->at = bitmap + (count + 7) / 8;
    w->kernels->compress(values, values, count, bitmap);
    return kept;
}

static void make_decimal(faro_list_writer *w, uint64_t *values, size_t count, unsigned digits)
{
    FARO_LIST(errors, w);
    w->kernels->to_decimal(values, errors, count, faro_power_of_ten(digits));
    *w->at++ = FARO_NUMBERS_DECIMAL;
    *w->at++ = (uint8_t)digits;
    put_packed(w, errors, drop_zeros(w, errors, count));
}

static void divide(faro_list_writer *w, uint64_t *values, size_t count, uint64_t factor)
{
    if (!w->kernels->divide(values, count, factor))
        return;
    *w->at++ = FARO_NUMBERS_SCALED;
    w->at = faro_put_varint(w->at, factor);
}

static void take_differences(faro_list_writer *w, uint64_t *values, size_t count)
{
    *w->at++ = FARO_NUMBERS_DELTA;
    put_signed(w, values[0]);
    w->kernels->differences(values, count);
}

/* Writes the low `bits` of each value less the base, and leaves the rest. */
static void split(faro_list_writer *w, uint64_t *values, size_t count, faro_range range,
                  unsigned bits)
{
    if (range.int32)
        *w->at++ = FARO_NUMBERS_INT32;
    *w->at++ = FARO_NUMBERS_SPLIT;
    *w->at++ = (uint8_t)bits;
    put_signed(w, range.base);
    FARO_LIST(low, w);
    w->kernels->extract(low, values, count, range.base, 0, faro_low_bits(bits));
    put_packed(w, low, count);
    w->kernels->extract(values, values, count, range.base, bits, faro_low_bits(range.width - bits));
}

/* Returns how many values are left. */
static size_t split_outliers(faro_list_writer *w, uint64_t *values, size_t count, unsigned bits)
{
    faro_range range = w->kernels->range(values, count);
    if (range.width <= bits + 1)
        return count;
    split(w, values, count, range, bits);
    return drop_zeros(w, values, count);
}

/* Writes the whole list, or returns false having written nothing. */
static bool put_dictionary(faro_list_writer *w, uint64_t *values, size_t count)
{
    FARO_LIST(codes, w);
    uint16_t firsts[FARO_LIST_ROOM];
    size_t distinct = faro_find_distinct(w, values, count, codes, firsts);
    if (distinct <= 1 || distinct > count - count / 4)
        return false;
    for (size_t i = 0; i < distinct; i++)
        values[i] = values[firsts[i]];
    *w->at++ = FARO_NUMBERS_DICTIONARY;
    w->at = faro_put_varint(w->at, distinct);
    put_packed(w, values, distinct);
    put_packed(w, codes, count);
    return true;
}

static void follow(faro_list_writer *w, const faro_recipe *recipe, const uint64_t *given,
                   size_t count)
{
    FARO_LIST(values, w);
    memcpy(values, given, faro_padded(count) * sizeof *values);
    if (recipe->decimals)
        make_decimal(w, values, count, recipe->decimals - 1U);
    if (recipe->factor)
        divide(w, values, count, recipe->factor);
    if (recipe->delta)
        take_differences(w, values, count);
    if (recipe->sparse)
        count = drop_zeros(w, values, count);
    if (recipe->split == FARO_SPLIT_OUTLIERS)
        count = split_outliers(w, values, count, recipe->split_bits);
    if (recipe->split == FARO_SPLIT_FIELDS)
        split(w, values, count, (faro_range){.width = 64}, recipe->split_bits);
    if (!recipe->dictionary || !put_dictionary(w, values, count))
        put_packed(w, values, count);
}

void faro_put_numbers_as(faro_list_writer *w, const faro_recipe *recipe, const uint64_t *values,
                         size_t count)
{
    if (count == 0 || !faro_has_room(w, FARO_NUMBERS_FIXED_BYTES + count * FARO_NUMBER_MAX_BYTES))
        return;
    if (recipe->decimals || recipe->factor || recipe->delta || recipe->sparse || recipe->split ||
        recipe->dictionary)
        follow(w, recipe, values, count);
    else
        put_packed(w, values, count);
}

void faro_put_numbers(faro_list_writer *w, faro_numbers_plan *plan, const uint64_t *values,
                      size_t count)
{
    if (count < MIN_PLANNED_COUNT || w->full) {
        faro_put_numbers_as(w, &(faro_recipe){.decimals = plan->recipe.decimals}, values, count);
        return;
    }
    if (faro_review_is_due(&plan->review))
        plan->recipe = faro_choose_recipe(w, values, count).recipe;
    const uint8_t *start = w->at;
    faro_put_numbers_as(w, &plan->recipe, values, count);
    faro_review_note(&plan->review, count, (size_t)(w->at - start));
}
