/* Turns rows into columns without knowing their types.
 *
 * An UnsafeRow is null words, a slot for each field, and a tail. A field whose value is in the
 * tail has `offset << 32 | length` in its slot, and the values lie in the order of their fields.
 * So fields are taken from the last to the first, and one is a column of strings if in every row
 * its slot points at exactly the end of what is still unclaimed. Its offsets then need not be
 * stored. A number that passes this test by chance is restored just as well, and whatever no field
 * claims is stored as one more column, so any record of the right size comes back byte for byte. */
#include "column/rows.h"

#include <stdlib.h>

typedef struct group {
    faro_rows_plan *plan;
    faro_list_writer *writer;
    const uint8_t *frame;
    size_t fixed_bytes; /* The null words and the slots. */
    faro_columns columns;
    faro_row_bounds rows;
    uint64_t *spare_ends;
    uint16_t numbers_after; /* As in faro_field. */
} group;

/* Finds the group's rows from `*offset` on. Returns false if one cannot be a row of this shape. */
static bool find_rows(group *g, faro_bytes input, size_t *offset)
{
    size_t at = *offset;
    size_t count = g->columns.rows;
    uint64_t *starts = g->rows.starts, *ends = g->rows.ends;
    size_t fixed_bytes = g->fixed_bytes;
    size_t i = 0;

    /* While rows have no tail, the next one's place is known before this one's length is read. */
    uint32_t fixed_prefix = __builtin_bswap32((uint32_t)fixed_bytes);
    size_t step = FARO_ROW_PREFIX_BYTES + fixed_bytes;
    size_t most = faro_min(count, (input.size - at) / step);
    for (; i < most && faro_load_le32(input.data + at) == fixed_prefix; i++, at += step) {
        starts[i] = at + FARO_ROW_PREFIX_BYTES;
        ends[i] = fixed_bytes;
    }

    for (; i < count; i++) {
        size_t length = faro_load_be32(input.data + at);
        starts[i] = at + FARO_ROW_PREFIX_BYTES;
        ends[i] = length;
        at += FARO_ROW_PREFIX_BYTES + length;
        if (length % 8 != 0 || length < fixed_bytes || at > input.size)
            return false;
    }
    for (; i % 8 != 0; i++)
        starts[i] = starts[0];
    *offset = at;
    return true;
}

static void *allocate_plan(group *g, size_t size)
{
    void *memory = calloc(1, size);
    if (memory)
        g->plan->memory_bytes += size;
    else
        faro_note_status(g->writer, faro_error_no_memory(g->writer->err, size));
    return memory;
}

static bool put_strings(group *g, faro_column_plan *plan, const uint64_t *refs, size_t count)
{
    if (!plan->strings && !g->writer->full)
        plan->strings = allocate_plan(g, sizeof *plan->strings);
    return plan->strings &&
           faro_put_strings(g->writer, plan->strings, (faro_strings){g->frame, refs, count});
}

static void accept_claim(group *g)
{
    uint64_t *ends = g->rows.ends;
    g->rows.ends = g->spare_ends;
    g->spare_ends = ends;
}

/* The slots of the rows that are null are known to be zero. */
static bool try_strings(group *g, faro_column_plan *plan, const uint64_t *slots,
                        faro_presence present)
{
    const faro_kernels *k = g->writer->kernels;
    size_t rows = g->columns.rows;
    FARO_LIST(refs, g->writer);
    if (k->claim(refs, g->spare_ends, slots, &g->rows, rows, g->fixed_bytes) != present.count)
        return false;
    if (present.bitmap)
        k->compress(refs, refs, rows, present.bitmap);
    if (!put_strings(g, plan, refs, present.count))
        return false;
    accept_claim(g);
    return true;
}

/* Takes all from each slot's offset to the unclaimed end, whatever its length and null bit say. */
static bool try_extents(group *g, faro_column_plan *plan, const uint64_t *slots)
{
    size_t rows = g->columns.rows;
    FARO_LIST(refs, g->writer);
    FARO_LIST(marks, g->writer);
    for (size_t i = 0; i < rows; i++) {
        size_t end = g->rows.ends[i];
        size_t offset = slots[i] ? faro_ref_offset(slots[i]) : end;
        size_t unused = end - offset - faro_ref_length(slots[i]);
        if (offset < g->fixed_bytes || offset > end || offset % 8 != 0 ||
            unused > FARO_EXTENT_MAX_UNUSED_BYTES)
            return false;
        marks[i] = slots[i] ? unused + 1 : 0;
        refs[i] = faro_ref(g->rows.starts[i] + offset, end - offset);
        g->spare_ends[i] = offset;
    }
    faro_put_numbers(g->writer, &plan->slots.numbers, marks, rows);
    (void)put_strings(g, plan, refs, rows); /* Whole words have no padding to be dirty. */
    accept_claim(g);
    return true;
}

/* Rules out nearly every column of numbers at a glance. */
static bool could_be_slot(const group *g, uint64_t value)
{
    constexpr uint64_t unlikely_bits = 0xffe00007ffe00000;
    return (value & unlikely_bits) == 0 && faro_ref_offset(value) >= g->fixed_bytes;
}

static faro_column_kind put_field(group *g, size_t field, faro_presence present)
{
    const faro_kernels *k = g->writer->kernels;
    size_t rows = g->columns.rows;
    size_t index = faro_null_words(g->plan->fields) + field;
    const uint64_t *slots = faro_column(&g->columns, index);
    faro_column_plan *plan = &g->plan->columns[index];

    if (present.count == 0 && k->any_bits(slots, rows) == 0)
        return FARO_COLUMN_NUMBERS; /* As most fields are in a few sparse rows. */

    FARO_LIST(compressed, g->writer);
    const uint64_t *values = slots;
    if (present.bitmap) {
        values = compressed;
        if (!k->compress(compressed, slots, rows, present.bitmap)) {
            if (try_extents(g, plan, slots))
                return FARO_COLUMN_EXTENTS;
            faro_put_numbers(g->writer, &plan->slots.numbers, slots, rows);
            return FARO_COLUMN_ALL_NUMBERS;
        }
    }

    if (present.count > 0 && could_be_slot(g, values[0])) {
        if (try_strings(g, plan, slots, present))
            return FARO_COLUMN_STRINGS;
        if (try_extents(g, plan, slots))
            return FARO_COLUMN_EXTENTS;
    }
    faro_put_slots(g->writer, &plan->slots,
                   &(faro_field){&g->columns, index, present, g->numbers_after}, values);
    return FARO_COLUMN_NUMBERS;
}

/* Writes one null word, and then its fields. */
static void put_fields(group *g, size_t word, uint8_t *kinds)
{
    faro_list_writer *w = g->writer;
    size_t rows = g->columns.rows;
    faro_nulls nulls;
    faro_nulls_init(&nulls, w->kernels, faro_column(&g->columns, word), rows);

    faro_put_numbers(w, &g->plan->columns[word].slots.numbers, nulls.words, rows);

    for (size_t field = faro_min(64 * word + 64, g->plan->fields); field-- > 64 * word;) {
        faro_column_kind kind = put_field(g, field, faro_presence_of(&nulls, field));
        kinds[field / 4] |= (uint8_t)(kind << 2 * (field % 4));
        g->numbers_after = (uint16_t)(g->numbers_after << 1 | (kind < FARO_COLUMN_STRINGS));
    }
}

static void put_unclaimed(group *g)
{
    faro_list_writer *w = g->writer;
    size_t rows = g->columns.rows;
    FARO_LIST(refs, g->writer);
    w->kernels->extract(refs, g->rows.ends, rows, g->fixed_bytes, 0, UINT64_MAX);
    bool any = w->kernels->any_bits(refs, rows) != 0;
    faro_put_byte(w, any);
    if (!any)
        return;
    for (size_t i = 0; i < rows; i++)
        refs[i] = faro_ref(g->rows.starts[i] + g->fixed_bytes, refs[i]);
    (void)put_strings(g, &g->plan->columns[g->columns.count], refs, rows);
}

static void put_group(group *g)
{
    faro_list_writer *w = g->writer;
    size_t kind_bytes = (g->plan->fields + 3) / 4;
    faro_put_count(w, g->columns.rows);
    g->columns.values =
        faro_scratch(w, &w->columns, g->columns.count * g->columns.stride * sizeof(uint64_t));
    if (!g->columns.values || !faro_has_room(w, kind_bytes))
        return;
    uint8_t *kinds = memset(w->at, 0, kind_bytes);
    w->at += kind_bytes;

    w->kernels->gather(&g->columns, g->frame, g->rows.starts);
    for (size_t word = faro_null_words(g->plan->fields); word-- > 0;)
        put_fields(g, word, kinds);
    put_unclaimed(g);
}

static size_t plan_count(const faro_rows_plan *plan)
{
    return faro_columns_shape(plan->fields, 1).count + 1;
}

bool faro_put_rows(faro_list_writer *w, faro_rows_plan *plan, faro_bytes input, size_t count)
{
    if (plan->fields > FARO_COLUMNS_MAX_FIELDS || !faro_prepare_lists(w))
        return false;
    FARO_LIST(starts, w);
    FARO_LIST(ends, w);
    FARO_LIST(spare_ends, w);
    group g = {.plan = plan, .writer = w, .frame = input.data};
    if (!plan->columns)
        plan->columns = allocate_plan(&g, plan_count(plan) * sizeof *plan->columns);

    faro_put_count(w, plan->fields);
    size_t offset = 0;
    for (size_t groups = (count + FARO_LIST_MAX - 1) / FARO_LIST_MAX; groups > 0; groups--) {
        g.columns = faro_columns_shape(plan->fields, (count + groups - 1) / groups);
        g.fixed_bytes = g.columns.count * sizeof(uint64_t);
        g.rows = (faro_row_bounds){starts, ends};
        g.spare_ends = spare_ends;
        g.numbers_after = 0;
        if (w->full || !find_rows(&g, input, &offset))
            return false;
        put_group(&g);
        count -= g.columns.rows;
    }
    return !w->full && offset == input.size;
}

void faro_rows_plan_free(faro_rows_plan *plan)
{
    for (size_t i = 0; plan->columns && i < plan_count(plan); i++)
        free(plan->columns[i].strings);
    free(plan->columns);
}
