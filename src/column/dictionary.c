/* Finds the distinct strings of a list: by a key for each, and then, unless the keys hold the
 * strings whole, by comparing each string with the first that had its key. */
#include "column/distinct.h"
#include "column/strings.h"

/* A key has the length in its low bits, so strings with one key are equally long. */
constexpr unsigned LENGTH_BITS = 21;
constexpr size_t SHORT_WORDS = 4;

/* Masks for SHORT_WORDS words, which keep the first `bytes` of them. Reading so many words of every
 * short string needs no branch on its length. */
static inline const uint8_t *masks_for(size_t bytes)
{
    static const uint64_t ones_then_zeros[2 * SHORT_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                              UINT64_MAX};
    return (const uint8_t *)(ones_then_zeros + SHORT_WORDS) - bytes;
}

static void find_exact_keys(uint64_t *keys, faro_strings s)
{
    for (size_t i = 0; i < s.count; i++) {
        size_t length = faro_ref_length(s.refs[i]);
        uint64_t word =
            faro_load_le64(s.base + faro_ref_offset(s.refs[i])) & -(uint64_t)(length > 0);
        /* A dirty last byte of padding must not pass for part of the length. */
        keys[i] = word >> 56 ? UINT64_MAX - i : word | length << 56;
    }
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash << 29 | hash >> 35) + word * FARO_HASH_FACTOR;
}

[[gnu::always_inline]] static inline void find_keys(uint64_t *keys, faro_strings s, size_t words)
{
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *string = s.base + faro_ref_offset(s.refs[i]);
        size_t length = faro_ref_length(s.refs[i]);
        uint64_t hash = 0;
#pragma GCC unroll 4
        for (size_t at = 0; at < (words ? 8 * words : length); at += 8) {
            uint64_t mask = words ? faro_load_le64(masks_for(length) + at) : UINT64_MAX;
            hash = mix(hash, faro_load_le64(string + at) & mask);
        }
        keys[i] = (hash ^ hash >> 32) << LENGTH_BITS | length;
    }
}

/* Padding is compared too, so that checking the entries' padding checks everyone's. */
[[gnu::always_inline]] static inline bool codes_hold(const faro_dictionary *d, faro_strings s,
                                                     size_t words)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
    pair differs = {};
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *string = s.base + faro_ref_offset(s.refs[i]);
        const uint8_t *entry = s.base + faro_ref_offset(d->refs[d->codes[i]]);
        size_t size = faro_padded(faro_ref_length(s.refs[i]));
        if (words == 0 && memcmp(string, entry, size) != 0)
            return false;
#pragma GCC unroll 2
        for (size_t at = 0; at < 8 * words; at += sizeof(pair))
            differs |= (*(const pair *)(string + at) ^ *(const pair *)(entry + at)) &
                       *(const pair *)(masks_for(size) + at);
    }
    return (differs[0] | differs[1]) == 0;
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
    FARO_LIST(keys, w);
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
