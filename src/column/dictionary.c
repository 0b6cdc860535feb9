/* Finds the distinct strings of a list: by a key for each, and then, unless the keys hold the
 * strings whole, by comparing each string with the first that had its key. */
#include "column/distinct.h"
#include "column/strings.h"

/* A key has the length in its low bits, so strings with one key are equally long. */
constexpr unsigned LENGTH_BITS = 21;
constexpr size_t SHORT_WORDS = 4;

/* The word at `index`, or the last word if the string is shorter, or zero if it is empty. Reading
 * SHORT_WORDS so needs no branch on the length. */
static inline uint64_t word_at(const uint8_t *string, size_t length, size_t index)
{
    return faro_load_le64(string + (faro_min(8 * index, length - 1) & ~(size_t)7)) &
           -(uint64_t)(length > 0);
}

static void find_exact_keys(uint64_t *keys, faro_strings s)
{
    for (size_t i = 0; i < s.count; i++) {
        size_t length = faro_ref_length(s.refs[i]);
        uint64_t word = word_at(s.base + faro_ref_offset(s.refs[i]), length, 0);
        /* A dirty last byte of padding must not pass for part of the length. */
        keys[i] = word >> 56 ? UINT64_MAX - i : word | length << 56;
    }
}

[[gnu::always_inline]] static inline void find_keys(uint64_t *keys, faro_strings s, size_t words)
{
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *string = s.base + faro_ref_offset(s.refs[i]);
        size_t length = faro_ref_length(s.refs[i]);
        uint64_t hash = 0;
#pragma GCC unroll 4
        for (size_t word = 0; word < (words ? words : (length + 7) / 8); word++)
            hash = (hash << 29 | hash >> 35) + word_at(string, length, word) * FARO_HASH_FACTOR;
        keys[i] = (hash ^ hash >> 32) << LENGTH_BITS | length;
    }
}

[[gnu::always_inline]] static inline bool codes_hold(const faro_dictionary *d, faro_strings s,
                                                     size_t words)
{
    uint64_t differs = 0;
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *string = s.base + faro_ref_offset(s.refs[i]);
        const uint8_t *entry = s.base + faro_ref_offset(d->refs[d->codes[i]]);
        size_t length = faro_ref_length(s.refs[i]);
#pragma GCC unroll 4
        for (size_t word = 0; word < (words ? words : (length + 7) / 8); word++)
            differs |= word_at(string, length, word) ^ word_at(entry, length, word);
    }
    return differs == 0;
}

static bool assign_codes(faro_list_writer *w, faro_dictionary *d, faro_strings s,
                         const uint64_t *keys)
{
    uint16_t firsts[FARO_LIST_ROOM];
    d->count = faro_find_distinct(w, keys, s.count, d->codes, firsts);
    for (size_t i = 0; i < d->count; i++)
        d->refs[i] = s.refs[firsts[i]];
    return d->count > 0 && d->count < s.count - s.count / 8;
}

/* No string has more than `words` words; 0 stands for any number. */
[[gnu::always_inline]] static inline bool find_hashed(faro_list_writer *w, faro_dictionary *d,
                                                      faro_strings s, uint64_t *keys, size_t words)
{
    find_keys(keys, s, words);
    return assign_codes(w, d, s, keys) && codes_hold(d, s, words);
}

bool faro_find_dictionary(faro_list_writer *w, faro_dictionary *out, faro_strings strings)
{
    alignas(64) uint64_t keys[FARO_LIST_ROOM];
    w->kernels->extract(keys, strings.refs, strings.count, 0, 0, UINT32_MAX);
    size_t longest = w->kernels->any_bits(keys, strings.count);
    if (longest < 8) {
        find_exact_keys(keys, strings);
        return assign_codes(w, out, strings, keys);
    }
    if (longest < 16)
        return find_hashed(w, out, strings, keys, 2);
    if (longest < 8 * SHORT_WORDS)
        return find_hashed(w, out, strings, keys, SHORT_WORDS);
    return find_hashed(w, out, strings, keys, 0);
}
