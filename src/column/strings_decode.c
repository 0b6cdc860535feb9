#include "column/strings.h"

/* Lengths are checked together: each is below this if no bit of any reaches it. */
constexpr uint64_t LENGTH_BOUND = 1 << 21;

/* Turns lengths into refs from `offset` on, each rounded up by `round`. Returns their end. */
static inline size_t lay_out(uint64_t *lengths, size_t count, size_t offset, size_t round)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t length = lengths[i];
        lengths[i] = FARO_REF_PRESENT | faro_ref(offset, length);
        offset += (length + round) & ~round;
    }
    return offset;
}

static bool get_lengths(faro_list_reader *r, uint64_t *lengths, size_t count)
{
    return faro_get_numbers(r, lengths, count) &&
           r->kernels->any_bits(lengths, count) < LENGTH_BOUND;
}

static bool grow_heap(faro_list_reader *r, size_t end)
{
    if (end > r->heap_limit || !faro_make_room(r, &r->heap, end - r->heap.size))
        return false;
    r->heap.size = end;
    return true;
}

static bool get_prefixed(faro_list_reader *r, uint64_t *refs, size_t count)
{
    faro_bytes prefix = faro_cursor_take(&r->in, faro_cursor_u8(&r->in));
    if (prefix.size > FARO_PREFIX_MAX_BYTES || !get_lengths(r, refs, count))
        return false;
    size_t at = r->heap.size;
    size_t size = lay_out(refs, count, 0, 0);
    if (!grow_heap(r, at + count * prefix.size + size) || !faro_make_room(r, &r->rests, size) ||
        !faro_get_text(r, r->rests.data, size))
        return false;

    uint8_t *heap = r->heap.data;
    const uint8_t *rest = r->rests.data;
    for (size_t i = 0; i < count; i++) {
        size_t length = faro_ref_length(refs[i]);
        refs[i] = FARO_REF_PRESENT | faro_ref(at, prefix.size + length);
        memcpy(heap + at, prefix.data, FARO_PREFIX_MAX_BYTES);
        faro_copy_over(heap + at + prefix.size, rest, length);
        at += prefix.size + length;
        rest += length;
    }
    return true;
}

static bool get_stored(faro_list_reader *r, uint8_t form, uint64_t *refs, size_t count)
{
    if (form == FARO_STRINGS_PREFIXED_TEXT)
        return get_prefixed(r, refs, count);
    size_t start = r->heap.size;
    if (form > FARO_STRINGS_WORDS || !get_lengths(r, refs, count) ||
        !grow_heap(r, lay_out(refs, count, start, form == FARO_STRINGS_WORDS ? 7 : 0)))
        return false;
    return form == FARO_STRINGS_WORDS
               ? faro_get_words(r, refs, count)
               : faro_get_text(r, r->heap.data + start, r->heap.size - start);
}

bool faro_get_strings(faro_list_reader *r, uint64_t *refs, size_t count)
{
    if (count == 0)
        return true;
    uint8_t form = faro_cursor_u8(&r->in);
    if (form != FARO_STRINGS_DICTIONARY)
        return get_stored(r, form, refs, count);

    FARO_LIST(entries, r);
    size_t entry_count;
    return faro_get_count(r, &entry_count, count) && entry_count > 0 &&
           faro_get_numbers(r, refs, count) &&
           get_stored(r, faro_cursor_u8(&r->in), entries, entry_count) &&
           faro_look_up(refs, count, entries, entry_count);
}
