/* The table holds, for each hash, the index of the latest key that had it. There is no probing,
 * so there is no branch to mispredict; a collision costs one needless dictionary entry.
 *
 * Nor is the table cleared. An index left by another list is believed only if it is earlier in
 * this one and has the same key, and then this list has already overwritten it. */
#include "column/distinct.h"

constexpr unsigned TABLE_BITS = 13;
constexpr size_t TABLE_BYTES = sizeof(uint16_t) << TABLE_BITS;

size_t faro_find_distinct(faro_list_writer *w, const uint64_t *keys, size_t count, uint64_t *codes,
                          uint16_t *firsts)
{
    size_t few = w->kernels->find_few(keys, count, codes, firsts);
    if (few > 0)
        return few;

    bool is_first_use = w->recent.capacity == 0;
    uint16_t *table = faro_scratch(w, &w->recent, TABLE_BYTES);
    if (!table)
        return 0;
    if (is_first_use)
        memset(table, 0, TABLE_BYTES);

    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        uint16_t *latest = &table[key * FARO_HASH_FACTOR >> (64 - TABLE_BITS)];
        size_t earlier = faro_min(*latest, i);
        *latest = (uint16_t)i;
        uint64_t is_new = ((keys[earlier] ^ key) | (earlier == i)) != 0;
        codes[i] = 0; /* In case it is read next. */
        codes[i] = (codes[earlier] & (is_new - 1)) | (distinct & -is_new);
        firsts[distinct] = (uint16_t)i;
        distinct += is_new;
    }
    return distinct;
}
