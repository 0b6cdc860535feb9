/* Strings as columns of 8-byte words.
 *
 * A struct, array or map is itself made of aligned words, which mean the same from row to row: a
 * count, null bits, slots. So the first words of all the strings that have one make a list of
 * numbers, then the second words, and so on. This also suits short strings of a fixed pattern.
 * What remains of long strings follows, string by string. */
#include "column/strings.h"

constexpr size_t LISTED_BYTES = 8 * FARO_WORD_LISTS;

static void put_remainders(faro_list_writer *w, faro_numbers_plan *plan, faro_strings s)
{
    FARO_LIST(words, w);
    size_t count = 0;
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *at = s.base + faro_ref_offset(s.refs[i]) + LISTED_BYTES;
        size_t left = (faro_padded(faro_ref_length(s.refs[i])) - LISTED_BYTES) / 8;
        while (left > 0) {
            size_t taken = faro_min(left, FARO_LIST_MAX - count);
            memcpy(words + count, at, 8 * taken);
            at += 8 * taken;
            left -= taken;
            count = (count + taken) % FARO_LIST_MAX;
            if (count == 0)
                faro_put_numbers(w, plan, words, FARO_LIST_MAX);
        }
    }
    faro_put_numbers(w, plan, words, count);
}

void faro_put_words(faro_list_writer *w, faro_numbers_plan plans[FARO_WORD_LISTS + 1],
                    faro_strings strings)
{
    FARO_LIST(refs, w);
    FARO_LIST(words, w);
    size_t count = w->kernels->keep_longer(refs, strings.refs, strings.count, 0);
    for (size_t position = 0; position < LISTED_BYTES && count > 0;) {
        const uint8_t *base = strings.base + position;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            words[i] = faro_load_le64(base + faro_ref_offset(refs[i]));
        faro_put_numbers(w, &plans[position / 8], words, count);
        position += 8;
        count = w->kernels->keep_longer(refs, refs, count, position);
    }
    put_remainders(w, &plans[FARO_WORD_LISTS], (faro_strings){strings.base, refs, count});
}

static bool get_remainders(faro_list_reader *r, const uint64_t *refs, size_t count)
{
    size_t unread = 0;
    for (size_t i = 0; i < count; i++)
        unread += (faro_padded(faro_ref_length(refs[i])) - LISTED_BYTES) / 8;

    FARO_LIST(words, r);
    size_t used = 0, held = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t *at = r->heap.data + faro_ref_offset(refs[i]) + LISTED_BYTES;
        size_t left = (faro_padded(faro_ref_length(refs[i])) - LISTED_BYTES) / 8;
        while (left > 0) {
            if (used == held) {
                used = 0;
                held = faro_min(unread, FARO_LIST_MAX);
                unread -= held;
                if (!faro_get_numbers(r, words, held))
                    return false;
            }
            size_t taken = faro_min(left, held - used);
            at = mempcpy(at, words + used, 8 * taken);
            used += taken;
            left -= taken;
        }
    }
    return true;
}

bool faro_get_words(faro_list_reader *r, const uint64_t *refs, size_t count)
{
    FARO_LIST(kept, r);
    FARO_LIST(words, r);
    count = r->kernels->keep_longer(kept, refs, count, 0);
    for (size_t position = 0; position < LISTED_BYTES && count > 0;) {
        if (!faro_get_numbers(r, words, count))
            return false;
        uint8_t *base = r->heap.data + position;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            faro_store_le64(base + faro_ref_offset(kept[i]), words[i]);
        position += 8;
        count = r->kernels->keep_longer(kept, kept, count, position);
    }
    return get_remainders(r, kept, count);
}
