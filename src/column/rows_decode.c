/* Rebuilds rows from columns. All the columns of a group are decoded first, as only they tell how
 * long each row is. Nothing is written until the rows are known to fit the frame. */
#include "column/rows.h"

typedef struct group {
    faro_list_reader *reader;
    size_t fields;
    size_t fixed_bytes;
    const uint8_t *kinds;
    faro_columns columns;
    faro_row_bounds rows;   /* The ends start as the sizes of the rows. */
    uint64_t *unclaimed;    /* Refs to the bytes that belong to no field, or null. */
    uint16_t numbers_after; /* As in faro_field. */
} group;

static faro_column_kind kind_of(const group *g, size_t field)
{
    return (g->kinds[field / 4] >> 2 * (field % 4)) & 3;
}

static uint64_t *slots_of(const group *g, size_t field)
{
    return faro_column(&g->columns, faro_null_words(g->fields) + field);
}

/* Reads the rows that are present, and leaves the others zero. */
static bool get_present(const group *g, faro_column_kind kind, const faro_field *f)
{
    uint64_t *slots = faro_column(&g->columns, f->index);
    if (f->present.count == 0) {
        g->reader->kernels->unpack(slots, nullptr, g->columns.rows, (faro_range){});
        return true;
    }
    FARO_LIST(values, g->reader);
    uint64_t *out = f->present.bitmap ? values : slots;
    if (kind == FARO_COLUMN_STRINGS ? !faro_get_strings(g->reader, out, f->present.count)
                                    : !faro_get_slots(g->reader, f, out))
        return false;
    if (f->present.bitmap)
        g->reader->kernels->expand(slots, values, g->columns.rows, f->present.bitmap);
    return true;
}

static bool get_extents(const group *g, uint64_t *refs)
{
    size_t rows = g->columns.rows;
    FARO_LIST(marks, g->reader);
    if (!faro_get_numbers(g->reader, marks, rows) || !faro_get_strings(g->reader, refs, rows))
        return false;
    for (size_t i = 0; i < rows; i++) {
        if (marks[i] > faro_min(FARO_EXTENT_MAX_UNUSED_BYTES, faro_ref_length(refs[i])) + 1)
            return false;
        refs[i] = marks[i] ? refs[i] | (marks[i] - 1) << FARO_REF_UNUSED_SHIFT : 0;
    }
    return true;
}

static bool get_field(group *g, size_t field, faro_nulls *nulls)
{
    faro_column_kind kind = kind_of(g, field);
    uint64_t *slots = slots_of(g, field);
    bool sound;
    if (kind == FARO_COLUMN_EXTENTS)
        sound = get_extents(g, slots);
    else if (kind == FARO_COLUMN_ALL_NUMBERS)
        sound = faro_get_numbers(g->reader, slots, g->columns.rows);
    else
        sound = get_present(g, kind,
                            &(faro_field){&g->columns, faro_null_words(g->fields) + field,
                                          faro_presence_of(nulls, field), g->numbers_after});
    g->numbers_after = (uint16_t)(g->numbers_after << 1 | (kind < FARO_COLUMN_STRINGS));
    if (sound && kind >= FARO_COLUMN_STRINGS)
        g->reader->kernels->add_lengths(g->rows.ends, slots, g->columns.rows);
    return sound;
}

static bool get_fields(group *g)
{
    for (size_t word = faro_null_words(g->fields); word-- > 0;) {
        uint64_t *words = faro_column(&g->columns, word);
        if (!faro_get_numbers(g->reader, words, g->columns.rows))
            return false;
        faro_nulls nulls;
        faro_nulls_init(&nulls, g->reader->kernels, words, g->columns.rows);
        for (size_t field = faro_min(64 * word + 64, g->fields); field-- > 64 * word;)
            if (!get_field(g, field, &nulls))
                return false;
    }
    return true;
}

static bool get_unclaimed(group *g, uint64_t *refs)
{
    faro_list_reader *r = g->reader;
    size_t any;
    if (!faro_get_count(r, &any, 1) || (any && !faro_get_strings(r, refs, g->columns.rows)))
        return false;
    if (any) {
        r->kernels->add_lengths(g->rows.ends, refs, g->columns.rows);
        g->unclaimed = refs;
    }
    return true;
}

/* Gives each row its place and its length prefix. Returns their total size, or 0 if over `room`. */
static size_t lay_out_rows(const group *g, uint8_t *out, size_t room)
{
    uint64_t *starts = g->rows.starts;
    const uint64_t *sizes = g->rows.ends;
    size_t rows = g->columns.rows;
    size_t at = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        size_t start = at + FARO_ROW_PREFIX_BYTES;
        at = start + sizes[i];
        if (at > room)
            return 0;
        faro_store_be32(out + start - FARO_ROW_PREFIX_BYTES, (uint32_t)sizes[i]);
        starts[i] = start;
    }
    return at;
}

static void write_rows(const group *g, uint8_t *out)
{
    const faro_kernels *k = g->reader->kernels;
    const uint8_t *heap = g->reader->heap.data;
    for (size_t field = g->fields; field-- > 0;)
        if (kind_of(g, field) >= FARO_COLUMN_STRINGS)
            k->place(out, &g->rows, slots_of(g, field), g->columns.rows, heap);
    if (g->unclaimed)
        k->place(out, &g->rows, g->unclaimed, g->columns.rows, heap);
    k->scatter(out, g->rows.starts, &g->columns);
}

/* Returns the bytes that it wrote, or 0. */
static size_t get_group(faro_list_reader *r, size_t fields, uint8_t *out, size_t room)
{
    FARO_LIST(starts, r);
    FARO_LIST(sizes, r);
    FARO_LIST(unclaimed, r);
    size_t rows;
    if (!faro_get_count(r, &rows, FARO_LIST_MAX) || rows == 0)
        return 0;
    group g = {.reader = r,
               .fields = fields,
               .kinds = faro_cursor_take(&r->in, (fields + 3) / 4).data,
               .columns = faro_columns_shape(fields, rows),
               .rows = {starts, sizes}};
    g.fixed_bytes = g.columns.count * sizeof(uint64_t);
    if (r->in.failed || rows * (FARO_ROW_PREFIX_BYTES + g.fixed_bytes) > room ||
        !faro_make_room(r, &r->columns, g.fixed_bytes * g.columns.stride))
        return 0;
    g.columns.values = faro_aligned_start(&r->columns);
    r->kernels->unpack(sizes, nullptr, rows, (faro_range){.base = g.fixed_bytes});
    r->heap.size = 0;
    r->heap_limit = room;
    if (!get_fields(&g) || !get_unclaimed(&g, unclaimed))
        return 0;

    /* Strings that no row uses would let a short payload cause a great deal of work. */
    size_t size = lay_out_rows(&g, out, room);
    if (size == 0 || r->heap.size > size)
        return 0;
    write_rows(&g, out);
    return size;
}

bool faro_get_rows(faro_list_reader *r, uint8_t *out, size_t size)
{
    size_t fields;
    if (!faro_get_count(r, &fields, FARO_COLUMNS_MAX_FIELDS))
        return false;
    for (size_t done = 0; done < size;) {
        size_t made = get_group(r, fields, out + done, size - done);
        if (made == 0)
            return false;
        done += made;
    }
    return true;
}
