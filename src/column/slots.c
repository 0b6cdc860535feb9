#include "column/slots.h"

constexpr size_t MIN_RELATED_COUNT = 16;
constexpr size_t SAMPLE_ROWS = 32;

/* In quarter bits a value. */
constexpr size_t RELATED_PRICE = 4;

static bool holds_numbers(const faro_field *f, size_t distance)
{
    return distance >= 1 && distance <= FARO_RELATED_MAX_DISTANCE &&
           (f->numbers_after >> (distance - 1) & 1);
}

/* The slots of another column, in the rows where the field is present. */
static const uint64_t *slots_beside(const faro_kernels *k, const faro_field *f, size_t distance,
                                    uint64_t *scratch)
{
    const uint64_t *slots = faro_column(f->columns, f->index + distance);
    if (!f->present.bitmap)
        return slots;
    k->compress(scratch, slots, f->columns->rows, f->present.bitmap);
    return scratch;
}

static void subtract(const faro_kernels *k, const faro_field *f, size_t distance,
                     const uint64_t *values, uint64_t *out)
{
    k->subtract(out, values, slots_beside(k, f, distance, out), f->present.count);
}

/* The column whose first slots are nearest to the field's, if they are nearer than the field's are
 * to each other. Otherwise 0. */
static size_t likeliest_distance(const faro_field *f, const uint64_t *values)
{
    const uint64_t *own = faro_column(f->columns, f->index);
    size_t best = 0, best_bits = SIZE_MAX;
    for (size_t distance = 0; distance <= FARO_RELATED_MAX_DISTANCE; distance++) {
        if (distance > 0 && !holds_numbers(f, distance))
            continue;
        const uint64_t *other = faro_column(f->columns, f->index + distance);
        size_t bits = 0;
        for (size_t i = 0; i < faro_min(f->columns->rows, SAMPLE_ROWS); i++) {
            uint64_t near = distance > 0 ? other[i] : values[f->present.count - 1 - i % 16];
            bits += own[i] ? faro_bit_width(faro_zigzag(own[i] - near)) : 0;
        }
        if (bits < best_bits) {
            best = distance;
            best_bits = bits;
        }
    }
    return best;
}

static size_t choose_distance(faro_list_writer *w, const faro_field *f, const uint64_t *values)
{
    size_t count = f->present.count;
    size_t distance = count < MIN_RELATED_COUNT ? 0 : likeliest_distance(f, values);
    if (distance == 0)
        return 0;
    FARO_LIST(differences, w);
    subtract(w->kernels, f, distance, values, differences);
    size_t with = faro_choose_recipe(w, differences, count).cost + count * RELATED_PRICE / 4;
    return with < faro_choose_recipe(w, values, count).cost ? distance : 0;
}

void faro_put_slots(faro_list_writer *w, faro_slots_plan *plan, const faro_field *field,
                    const uint64_t *values)
{
    size_t count = field->present.count;
    if (faro_review_is_due(&plan->numbers.review) && !w->full)
        plan->distance = (uint8_t)choose_distance(w, field, values);

    FARO_LIST(differences, w);
    if (count > 1 && holds_numbers(field, plan->distance)) {
        faro_put_byte(w, (uint8_t)(FARO_NUMBERS_RELATED + plan->distance));
        subtract(w->kernels, field, plan->distance, values, differences);
        values = differences;
    }
    faro_put_numbers(w, &plan->numbers, values, count);
}

bool faro_get_slots(faro_list_reader *r, const faro_field *field, uint64_t *out)
{
    size_t count = field->present.count;
    if (count == 0 || r->in.left == 0 || *r->in.at < FARO_NUMBERS_RELATED)
        return faro_get_numbers(r, out, count);

    size_t distance = faro_cursor_u8(&r->in) - (size_t)FARO_NUMBERS_RELATED;
    if (!holds_numbers(field, distance) || !faro_get_numbers(r, out, count))
        return false;
    FARO_LIST(scratch, r);
    r->kernels->join(out, slots_beside(r->kernels, field, distance, scratch), count, 0, 0);
    return true;
}
