/* Partitions are sorted by counting. Keys are sorted from their most significant end: a pass
 * spreads a group over buckets by where each prefix lies between the group's least and greatest,
 * so bytes that the group shares cost nothing. When a group's prefixes are all equal, the next 7
 * bytes of each key are loaded. That is the only time records are touched, apart from ties in the
 * small groups that insertion finishes. Every step is stable. */
#include "shuffle/sort/entry_sort.h"

constexpr unsigned DIGIT_BITS = 11;
constexpr size_t INSERTION_LIMIT = 24;
constexpr size_t PREFIX_BYTES = 7;
constexpr size_t PREFETCH_DISTANCE = 16;

/* Keys may peel off a few at a time. Past this depth a merge sort bounds time and stack. */
constexpr unsigned MAX_LEVELS = 24;

typedef struct key_sort {
    uint8_t *base;
    const faro_ordering *ordering;
} key_sort;

static faro_bytes key_of(const key_sort *s, faro_entry entry)
{
    return faro_record_key(faro_entry_record(s->base, entry.reference));
}

static inline bool precedes(const key_sort *s, faro_entry a, faro_entry b)
{
    if (!s->ordering->compare) {
        if (a.prefix != b.prefix)
            return a.prefix < b.prefix;
        if (!faro_prefix_is_cut(a.prefix))
            return false;
    }
    return faro_keys_compare(s->ordering, key_of(s, a), key_of(s, b)) < 0;
}

static inline void insertion_sort(const key_sort *s, faro_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        faro_entry entry = entries[i];
        size_t at = i;
        for (; at > 0 && precedes(s, entry, entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

static void merge_sort(const key_sort *s, faro_entry *entries, faro_entry *scratch, size_t count)
{
    if (count <= 8) {
        insertion_sort(s, entries, count);
        return;
    }
    size_t half = count / 2;
    merge_sort(s, entries, scratch, half);
    merge_sort(s, entries + half, scratch, count - half);
    memcpy(scratch, entries, half * sizeof *entries);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && precedes(s, entries[right], scratch[left]);
        entries[out] = take_right ? entries[right++] : scratch[left++];
    }
}

static void load_prefixes(const key_sort *s, faro_entry *entries, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(
                faro_entry_record(s->base, entries[i + PREFETCH_DISTANCE].reference));
        faro_bytes key = key_of(s, entries[i]);
        entries[i].prefix = faro_key_prefix((faro_bytes){key.data + depth, key.size - depth});
    }
}

/* One counting pass on the digit `(field - least) >> shift & mask`. Leaves each bucket's end in
 * `ends`. The field is the prefix or the partition. */
[[gnu::always_inline]] static inline void distribute(const faro_entry *from, faro_entry *to,
                                                     size_t count, bool by_prefix, uint64_t least,
                                                     unsigned shift, size_t buckets, uint32_t *ends)
{
#define DIGIT(entry)                                                                               \
    (((by_prefix ? (entry).prefix : (entry).partition) - least) >> shift & (buckets - 1))
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[DIGIT(from[i])]++;
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = (uint32_t)start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[ends[DIGIT(from[i])]++] = from[i];
#undef DIGIT
}

typedef struct prefix_range {
    uint64_t least;
    uint64_t greatest;
    bool all_cut;
} prefix_range;

static prefix_range range_of(const faro_entry *entries, size_t count)
{
    uint64_t least = UINT64_MAX, greatest = 0, common_bits = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        least = faro_min(least, entries[i].prefix);
        greatest = faro_max(greatest, entries[i].prefix);
        common_bits &= entries[i].prefix;
    }
    return (prefix_range){least, greatest, faro_prefix_is_cut(common_bits)};
}

/* How far to move the prefixes along their keys. It is a must when they are all equal. At the top
 * it also pays when they are mostly equal, as small integers' are: the records are still in the
 * order of their addresses, which makes this the cheapest time to touch them. */
static size_t bytes_to_skip(prefix_range range, unsigned level)
{
    size_t shared = (64 - faro_bit_width((range.least ^ range.greatest) | 0xff)) / 8;
    return range.all_cut && shared >= (level == 0 ? 3 : PREFIX_BYTES) ? shared : 0;
}

static void radix_sort(const key_sort *s, faro_entry *entries, faro_entry *scratch, size_t count,
                       size_t depth, unsigned level)
{
    if (level == MAX_LEVELS) {
        merge_sort(s, entries, scratch, count);
        return;
    }
    prefix_range range = range_of(entries, count);
    for (size_t skip; (skip = bytes_to_skip(range, level)) > 0; range = range_of(entries, count)) {
        depth += skip;
        load_prefixes(s, entries, count, depth);
    }
    const uint64_t least = range.least;
    if (least == range.greatest)
        return;

    unsigned width = faro_bit_width(range.greatest - least);
    unsigned bits = (unsigned)faro_min(faro_min(faro_bit_width(count), DIGIT_BITS), width);
    size_t buckets = (size_t)1 << bits;
    uint32_t ends[1 << DIGIT_BITS];
    distribute(entries, scratch, count, true, least, width - bits, buckets, ends);
    memcpy(entries, scratch, count * sizeof *entries);
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        size_t size = ends[bucket] - start;
        if (size > INSERTION_LIMIT)
            radix_sort(s, entries + start, scratch + start, size, depth, level + 1);
        else
            insertion_sort(s, entries + start, size);
    }
}

static void sort_keys(const key_sort *s, faro_entry *entries, faro_entry *scratch, size_t count)
{
    if (s->ordering->compare || count <= INSERTION_LIMIT)
        merge_sort(s, entries, scratch, count);
    else
        radix_sort(s, entries, scratch, count, 0, 0);
}

faro_entry *faro_entries_sort(faro_entry *entries, faro_entry *scratch, size_t count, uint8_t *base,
                              const faro_ordering *ordering)
{
    size_t least = UINT32_MAX;
    size_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = faro_min(least, entries[i].partition);
        greatest = faro_max(greatest, entries[i].partition);
    }
    for (unsigned shift = 0; count > 0 && (greatest - least) >> shift; shift += DIGIT_BITS) {
        uint32_t ends[1 << DIGIT_BITS];
        distribute(entries, scratch, count, false, least, shift, FARO_COUNT_OF(ends), ends);
        faro_entry *sorted = scratch;
        scratch = entries;
        entries = sorted;
    }

    const key_sort s = {base, ordering};
    for (size_t start = 0, end = 0; ordering->by_key && start < count; start = end) {
        while (end < count && entries[end].partition == entries[start].partition)
            end++;
        sort_keys(&s, entries + start, scratch + start, end - start);
    }
    return entries;
}
