#include "aggregate/group.h"

constexpr uint8_t ROW_TAG = 1;
constexpr unsigned ROWS_SHIFT = 8;

/* A slot holds this much without growing: a number or a date, and its text. */
constexpr size_t SLOT_ROOM = 28;

typedef struct [[gnu::packed]] term {
    int64_t value;
    int16_t scale;
} term;

/* Followed by the order, which is a key, and the text. Without a text, the order is the text. */
typedef struct pick_head {
    uint32_t order_bytes; /* 0 if there is no value. */
    uint32_t text_bytes;
} pick_head;

typedef struct slot_head {
    uint32_t extra_room;
    pick_head pick;
} slot_head;

static size_t slots_offset(const group_shape *shape)
{
    return sizeof(uint64_t) + shape->sum_count * sizeof(sum);
}

static size_t slot_bytes(const uint8_t *slot)
{
    slot_head head;
    cli_take(slot, &head, sizeof head);
    return sizeof head + SLOT_ROOM + head.extra_room;
}

static size_t slot_offset(const group_shape *shape, const uint8_t *state, size_t index)
{
    size_t offset = slots_offset(shape);
    while (index-- > 0)
        offset += slot_bytes(state + offset);
    return offset;
}

uint64_t group_rows(faro_bytes state)
{
    uint64_t word;
    cli_take(state.data, &word, sizeof word);
    return word >> ROWS_SHIFT;
}

sum group_sum(faro_bytes state, size_t index)
{
    sum s;
    cli_take(state.data + sizeof(uint64_t) + index * sizeof s, &s, sizeof s);
    return s;
}

faro_bytes group_limbs(const group_shape *shape, faro_bytes state)
{
    size_t offset = slot_offset(shape, state.data, shape->pick_count);
    return (faro_bytes){state.data + offset, state.size - offset};
}

faro_bytes group_picked(const group_shape *shape, faro_bytes state, size_t index)
{
    slot_head head;
    const uint8_t *order =
        cli_take(state.data + slot_offset(shape, state.data, index), &head, sizeof head);
    return head.pick.text_bytes ? (faro_bytes){order + head.pick.order_bytes, head.pick.text_bytes}
                                : (faro_bytes){order, head.pick.order_bytes};
}

static inline uint8_t *put_term(uint8_t *out, bool negative, uint64_t value, int scale)
{
    const term t = {negative ? -(int64_t)value : (int64_t)value, (int16_t)scale};
    return cli_put(out, &t, sizeof t);
}

[[gnu::noinline]] static uint8_t *put_any_terms(uint8_t *out, const text_column *column,
                                                faro_bytes cell, text_fault *fault)
{
    text_number n;
    text_reading reading = text_number_read_any(&n, cell, column->mark);
    if (reading != TEXT_VALID && text_trim(cell).size > 0) {
        text_column_fault(fault, column, cell, reading);
        return nullptr;
    }
    const unsigned words = reading == TEXT_VALID ? text_number_words(&n) : 0;
    *out++ = (uint8_t)words;
    for (unsigned i = 1; i <= words; i++) {
        int digits_after = i < words ? (int)(n.digits - i * TEXT_WORD_DIGITS) : 0;
        out = put_term(out, n.negative, n.words[i - 1], n.scale - digits_after);
    }
    return out;
}

[[gnu::always_inline]] static inline uint8_t *put_terms(uint8_t *out, const text_column *column,
                                                        faro_bytes cell, text_fault *fault)
{
    text_plain_number n;
    if (cell.size == 0 || !text_number_read_plain(&n, cell, column->mark))
        return put_any_terms(out, column, cell, fault);
    *out = 1;
    return put_term(out + 1, n.negative, n.value, n.scale);
}

static uint8_t *put_pick(uint8_t *out, const group_pick *pick, faro_bytes cell, text_fault *fault)
{
    uint8_t *order = out + sizeof(pick_head), *text;
    if (pick->choice == GROUP_FIRST || pick->column->type == TEXT_TEXT) {
        text = cli_put(order, cell.data, cell.size);
        cell.size = 0;
    } else {
        text = text_put_key(order, pick->column, cell, fault);
        if (!text)
            return nullptr;
        if (*order == TEXT_EMPTY_KEY) {
            text = order;
            cell.size = 0;
        }
    }
    const pick_head head = {(uint32_t)(text - order), (uint32_t)cell.size};
    cli_put(out, &head, sizeof head);
    return cli_put(text, cell.data, cell.size);
}

[[gnu::always_inline]] static inline uint8_t *put_row(uint8_t *out, const group_shape *shape,
                                                      const text_rows *rows, size_t row,
                                                      text_fault *fault)
{
    *out++ = ROW_TAG;
    for (size_t i = 0; out && i < shape->sum_count; i++)
        out = put_terms(out, shape->sums[i], text_cell(rows, row, shape->sums[i]->index), fault);
    for (size_t i = 0; out && i < shape->pick_count; i++) {
        const group_pick *pick = &shape->picks[i];
        out = put_pick(out, pick, text_cell(rows, row, pick->column->index), fault);
    }
    return out;
}

/* A key's rows often come together, as the lines of an order do. They then share one record. */
size_t group_convert(const void *restrict context, const text_rows *restrict rows, size_t first,
                     job_records *out)
{
    const group_shape *shape = context;
    const job *j = shape->job;
    bool joins[TEXT_BATCH_ROWS];
    memset(joins, true, rows->count);
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++)
        text_keep_repeats(joins, rows, first, key->index);
    size_t row = first;
    for (; row < rows->count; row++) {
        if (!joins[row] && !job_put_key(j, rows, row, out))
            break;
        uint8_t *end = put_row(out->free, shape, rows, row, &out->fault);
        if (!end)
            break;
        const faro_bytes value = job_records_keep(out, end);
        if (joins[row])
            out->values[out->count - 1].size += value.size;
        else
            out->values[out->count++] = value;
    }
    return row;
}

/* A combiner that is being folded into. Its state moves when it grows. */
typedef struct target {
    const group_shape *shape;
    const faro_fold *fold;
    faro_combiner *combiner;
} target;

static sum *sum_of(const target *t, size_t index)
{
    return (sum *)((uint64_t *)t->combiner->state + 1) + index;
}

static faro_status add_limb(const target *t, sum_limb limb, faro_error *err)
{
    faro_combiner *c = t->combiner;
    size_t at = slot_offset(t->shape, c->state, t->shape->pick_count);
    for (sum_limb own; at < c->size_bytes; at += sizeof own) {
        cli_take((uint8_t *)c->state + at, &own, sizeof own);
        if (own.owner == limb.owner && own.position == limb.position) {
            limb.value += own.value;
            break;
        }
    }
    if (at == c->size_bytes)
        CLI_TRY(faro_combiner_resize(t->fold, c, at + sizeof limb, err));
    cli_put((uint8_t *)c->state + at, &limb, sizeof limb);
    return FARO_OK;
}

[[gnu::noinline]] static faro_status add_as_limbs(const target *t, size_t index, sum_integer value,
                                                  int32_t scale, faro_error *err)
{
    sum_limb limbs[SUM_LIMBS_PER_TERM];
    sum_split(limbs, value, scale);
    for (size_t i = 0; i < SUM_LIMBS_PER_TERM; i++) {
        limbs[i].owner = (uint32_t)index;
        if (limbs[i].value != 0)
            CLI_TRY(add_limb(t, limbs[i], err));
    }
    return FARO_OK;
}

[[gnu::always_inline]] static inline faro_status add_part(const target *t, size_t index,
                                                          const sum *part, faro_error *err)
{
    sum *s = sum_of(t, index);
    s->count += part->count;
    s->decimals = part->decimals > s->decimals ? part->decimals : s->decimals;
    return sum_add(s, part->value, part->scale)
               ? FARO_OK
               : add_as_limbs(t, index, part->value, part->scale, err);
}

static bool wins(group_choice choice, faro_bytes order, faro_bytes held)
{
    if (order.size == 0 || held.size == 0 || choice == GROUP_FIRST)
        return order.size > 0 && held.size == 0;
    int sign = memcmp(order.data, held.data, cli_min(order.size, held.size));
    if (sign == 0)
        sign = (order.size > held.size) - (order.size < held.size);
    return choice == GROUP_LEAST ? sign < 0 : sign > 0;
}

/* Offers the pick at `in` to the slot at `*offset`, and moves that past the slot. */
static faro_status offer(const target *t, group_choice choice, size_t *offset, const uint8_t *in,
                         faro_error *err)
{
    faro_combiner *c = t->combiner;
    pick_head offered;
    slot_head slot;
    const uint8_t *order = cli_take(in, &offered, sizeof offered);
    const uint8_t *held = cli_take((uint8_t *)c->state + *offset, &slot, sizeof slot);
    const size_t start = *offset, room = SLOT_ROOM + slot.extra_room;
    *offset += sizeof slot + room;
    if (!wins(choice, (faro_bytes){order, offered.order_bytes},
              (faro_bytes){held, slot.pick.order_bytes}))
        return FARO_OK;
    const size_t size = (size_t)offered.order_bytes + offered.text_bytes;
    if (size > room) {
        const size_t growth = size - room, after = c->size_bytes - *offset;
        CLI_TRY(faro_combiner_resize(t->fold, c, c->size_bytes + growth, err));
        memmove((uint8_t *)c->state + *offset + growth, (uint8_t *)c->state + *offset, after);
        slot.extra_room += (uint32_t)growth;
        *offset += growth;
    }
    slot.pick = offered;
    cli_put(cli_put((uint8_t *)c->state + start, &slot, sizeof slot), order, size);
    return FARO_OK;
}

/* Folds in the row at `*row`, and moves that past it. */
[[gnu::always_inline]] static inline faro_status fold_row(const target *t, const uint8_t **row,
                                                          faro_error *err)
{
    const group_shape *shape = t->shape;
    const uint8_t *in = *row + sizeof ROW_TAG;
    *(uint64_t *)t->combiner->state += 1 << ROWS_SHIFT;
    for (size_t i = 0; i < shape->sum_count; i++) {
        for (unsigned left = *in++; left > 0; left--) {
            term next;
            in = cli_take(in, &next, sizeof next);
            CLI_TRY(add_part(t, i, &(sum){next.value, left == 1, next.scale, next.scale}, err));
        }
    }
    for (size_t i = 0, offset = slots_offset(shape); i < shape->pick_count; i++) {
        CLI_TRY(offer(t, shape->picks[i].choice, &offset, in, err));
        pick_head head;
        in = cli_take(in, &head, sizeof head);
        in += (size_t)head.order_bytes + head.text_bytes;
    }
    *row = in;
    return FARO_OK;
}

static faro_status fold_group(const target *t, faro_bytes state, faro_error *err)
{
    const group_shape *shape = t->shape;
    *(uint64_t *)t->combiner->state += group_rows(state) << ROWS_SHIFT;
    for (size_t i = 0; i < shape->sum_count; i++) {
        const sum part = group_sum(state, i);
        CLI_TRY(add_part(t, i, &part, err));
    }
    const uint8_t *in = state.data + slots_offset(shape);
    for (size_t i = 0, offset = slots_offset(shape); i < shape->pick_count; i++) {
        CLI_TRY(offer(t, shape->picks[i].choice, &offset, in + offsetof(slot_head, pick), err));
        in += slot_bytes(in);
    }
    for (sum_limb limb; in < state.data + state.size;) {
        in = cli_take(in, &limb, sizeof limb);
        CLI_TRY(add_limb(t, limb, err));
    }
    return FARO_OK;
}

static faro_status fold_all(void *context, const faro_fold *fold, faro_error *err)
{
    for (size_t i = 0; i < fold->count; i++) {
        const target t = {context, fold, fold->combiners[i]};
        const faro_bytes in = fold->inputs[i];
        if (in.data[0] != ROW_TAG) {
            CLI_TRY(fold_group(&t, in, err));
            continue;
        }
        for (const uint8_t *row = in.data; row < in.data + in.size;)
            CLI_TRY(fold_row(&t, &row, err));
    }
    return FARO_OK;
}

faro_aggregator group_aggregator(group_shape *shape)
{
    return (faro_aggregator){.initial_bytes = slots_offset(shape) +
                                              shape->pick_count * (sizeof(slot_head) + SLOT_ROOM),
                             .merge_value = fold_all,
                             .merge_combiners = fold_all,
                             .context = shape};
}
