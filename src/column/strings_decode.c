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

static bool get_stored(faro_list_reader *r, uint8_t form, uint64_t *refs, size_t count)
{
    if (form > FARO_STRINGS_WORDS || !faro_get_numbers(r, refs, count) ||
        r->kernels->any_bits(refs, count) >= LENGTH_BOUND)
        return false;
    size_t start = r->heap.size;
    size_t end = lay_out(refs, count, start, form == FARO_STRINGS_WORDS ? 7 : 0);
    if (end > r->heap_limit || !faro_make_room(r, &r->heap, end - start))
        return false;
    r->heap.size = end;
    return form == FARO_STRINGS_WORDS ? faro_get_words(r, refs, count)
                                      : faro_get_text(r, r->heap.data + start, end - start);
}

bool faro_get_strings(faro_list_reader *r, uint64_t *refs, size_t count)
{
    if (count == 0)
        return true;
    uint8_t form = faro_cursor_u8(&r->in);
    if (form != FARO_STRINGS_DICTIONARY)
        return get_stored(r, form, refs, count);

    alignas(64) uint64_t entries[FARO_LIST_ROOM];
    size_t entry_count;
    return faro_get_count(r, &entry_count, count) && entry_count > 0 &&
           faro_get_numbers(r, refs, count) &&
           get_stored(r, faro_cursor_u8(&r->in), entries, entry_count) &&
           faro_look_up(refs, count, entries, entry_count);
}
