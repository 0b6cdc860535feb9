/* Chooses a recipe for a list, step by step: each is kept if encoding the list with it saves more
 * bits than its time is worth. */
#include "column/numbers.h"

/* What each step must save, in quarter bits a value. A nanosecond is worth about three bits. */
constexpr size_t DECIMAL_PRICE = 8;
constexpr size_t FACTOR_PRICE = 4;
constexpr size_t DELTA_PRICE = 4;
constexpr size_t SPARSE_PRICE = 2;
constexpr size_t SPLIT_PRICE = 4;
constexpr size_t DICTIONARY_PRICE = 20;

constexpr size_t SAMPLE_COUNT = 32;
constexpr unsigned MANTISSA_BITS = 52;

typedef struct contest {
    faro_list_writer *writer;
    const uint64_t *values;
    size_t count;
    faro_recipe best;
    size_t best_cost; /* In bits. */
    uint64_t *copy;
} contest;

static size_t price_of(const faro_recipe *r)
{
    return (r->decimals ? DECIMAL_PRICE : 0) + (r->factor ? FACTOR_PRICE : 0) +
           (r->delta ? DELTA_PRICE : 0) + (r->sparse ? SPARSE_PRICE : 0) +
           (r->split ? SPLIT_PRICE : 0) + (r->dictionary ? DICTIONARY_PRICE : 0);
}

static void enter(contest *c, faro_recipe recipe)
{
    size_t price = c->count * price_of(&recipe) / 4;
    if (price >= c->best_cost)
        return;
    uint8_t *start = c->writer->at;
    faro_put_numbers_as(c->writer, &recipe, c->values, c->count);
    size_t cost = faro_take_back(c->writer, start) + price;
    if (cost < c->best_cost) {
        c->best = recipe;
        c->best_cost = cost;
    }
}

/* Tries the fewest decimal digits that spell nearly all of a sample. */
static void enter_decimal(contest *c)
{
    const faro_kernels *k = c->writer->kernels;
    size_t count = faro_min(c->count, SAMPLE_COUNT);
    for (uint8_t digits = 0; digits <= FARO_DECIMAL_MAX_DIGITS; digits++) {
        uint64_t errors[SAMPLE_COUNT];
        uint8_t bitmap[FARO_BITMAP_ROOM];
        memcpy(c->copy, c->values, count * sizeof *c->copy);
        k->to_decimal(c->copy, errors, count, faro_power_of_ten(digits));
        size_t wrong = k->mark(bitmap, errors, count);
        if (wrong <= count / 4)
            enter(c, (faro_recipe){.decimals = (uint8_t)(digits + 1)});
        if (wrong == 0)
            return;
    }
}

static uint64_t common_factor(const uint64_t *values, size_t count)
{
    uint64_t factor = 0;
    for (size_t i = 0; i < count && factor != 1; i++) {
        uint64_t rest = values[i] >> 63 ? -values[i] : values[i];
        while (factor != 0) {
            uint64_t remainder = rest % factor;
            rest = factor;
            factor = remainder;
        }
        factor = rest;
    }
    return factor;
}

/* The width that best suits all but the outliers of `values`. */
static uint8_t usual_width(const faro_kernels *k, const uint64_t *values, size_t count)
{
    faro_range range = k->range(values, count);
    size_t with_width[65] = {};
    for (size_t i = 0; i < count; i++)
        with_width[faro_bit_width((values[i] - range.base) & faro_low_bits(range.width))]++;

    unsigned best = range.width;
    size_t best_bits = SIZE_MAX, outliers = 0;
    for (unsigned width = range.width; width-- > 0;) {
        outliers += with_width[width + 1];
        size_t bits = count * width + outliers * (range.width - width);
        if (bits < best_bits) {
            best = width;
            best_bits = bits;
        }
    }
    return (uint8_t)best;
}

/* Leaves in `copy` the numbers that reach the split step, and returns how many they are. */
static size_t run_first_steps(contest *c, const faro_recipe *r)
{
    const faro_kernels *k = c->writer->kernels;
    memcpy(c->copy, c->values, c->count * sizeof *c->copy);
    if (r->decimals) {
        FARO_LIST(errors, c->writer);
        k->to_decimal(c->copy, errors, c->count, faro_power_of_ten(r->decimals - 1U));
    }
    if (r->factor)
        (void)k->divide(c->copy, c->count, r->factor);
    if (r->delta)
        k->differences(c->copy, c->count);
    uint8_t bitmap[FARO_BITMAP_ROOM];
    size_t kept = r->sparse ? k->mark(bitmap, c->copy, c->count) : 0;
    if (kept == 0)
        return c->count;
    k->compress(c->copy, c->copy, c->count, bitmap);
    return kept;
}

static void enter_orders(contest *c)
{
    faro_recipe r = c->best;
    for (unsigned steps = 1; steps < 4; steps++) {
        r.delta = steps & 1;
        r.sparse = steps & 2;
        enter(c, r);
    }
}

static void enter_outliers(contest *c)
{
    faro_recipe r = c->best;
    r.split = FARO_SPLIT_OUTLIERS;
    r.split_bits = usual_width(c->writer->kernels, c->copy, run_first_steps(c, &r));
    enter(c, r);
}

static void enter_dictionary(contest *c, faro_recipe first_steps)
{
    first_steps.dictionary = true;
    enter(c, first_steps);
}

static void enter_fields(contest *c)
{
    /* Two ints in one word of an array, and the sign and exponent of a double. */
    enter(c, (faro_recipe){.split = FARO_SPLIT_FIELDS, .split_bits = 32});
    enter(c, (faro_recipe){
                 .split = FARO_SPLIT_FIELDS, .split_bits = MANTISSA_BITS, .dictionary = true});
}

faro_choice faro_choose_recipe(faro_list_writer *w, const uint64_t *values, size_t count)
{
    FARO_LIST(copy, w);
    contest c = {
        .writer = w, .values = values, .count = count, .best_cost = SIZE_MAX, .copy = copy};
    unsigned width = w->kernels->range(values, count).width;
    if (width <= 2)
        return (faro_choice){.cost = count * width};

    enter(&c, c.best);
    bool wide = width > 32;
    if (wide)
        enter_decimal(&c);
    uint64_t factor = c.best.decimals ? 1 : common_factor(values, count);
    if (factor > 1)
        enter(&c, (faro_recipe){.factor = factor});
    const faro_recipe unordered = c.best;
    enter_orders(&c);
    const faro_recipe ordered = c.best;
    enter_outliers(&c);
    enter_dictionary(&c, unordered);
    if (ordered.sparse)
        enter_dictionary(&c, ordered);
    if (wide && !unordered.decimals)
        enter_fields(&c);
    return (faro_choice){c.best, c.best_cost};
}
