/* A reservoir of keys gives the bounds. To place a key, the bytes that all bounds share are
 * skipped, and the next eight are taken as one integer. A table over equal slices of that integer
 * narrows the search to a few bounds. The search has no branches and runs for several keys at once,
 * so that their loads overlap. Whole keys are compared only on a tie. */
#include <faro/partitioner.h>

#include "base/status.h"
#include "shuffle/sort/key_prefix.h"

#include <inttypes.h>
#include <stdlib.h>

/* What Spark SQL samples: three times spark.sql.execution.rangeExchange.sampleSizePerPartition. */
constexpr size_t SAMPLES_PER_PARTITION = 300;
constexpr size_t MAX_SAMPLES = 1'000'000;

/* A sample's entry, the copy that sorting makes of it, and the allocator's header. */
constexpr size_t SAMPLE_OVERHEAD_BYTES = 2 * sizeof(faro_bytes) + 24;
constexpr size_t MIN_MEMORY_BYTES = 64 << 10;

/* Longer keys are cut, since any bytes make a valid bound, so that a few cannot fill the sample. */
constexpr size_t MIN_KEPT_KEY_BYTES = 1024;
constexpr size_t MIN_SAMPLES_PER_PARTITION = 16;

constexpr size_t GROUP_KEYS = 8;
constexpr size_t MAX_SLICES = 1 << 15;

struct faro_range_partitioner {
    uint32_t partitions;
    bool sealed;

    faro_bytes *keys; /* The sample, and once sealed the bounds. Each owns its data. */
    size_t count;
    size_t capacity;
    size_t max_key_bytes;
    size_t used_bytes;
    size_t memory_bytes;
    uint64_t offered;
    uint64_t random_state;

    size_t shared_bytes; /* That all bounds begin with. */
    uint64_t *prefixes;  /* Of each bound, after the shared bytes, padded with UINT64_MAX. */
    uint32_t *tie_ends;  /* For each prefix, the first bound with a greater one. */

    uint32_t *slice_starts; /* For each slice, the number of bounds in those before it. */
    size_t last_slice;
    unsigned slice_bits; /* A slice is 2^slice_bits wide, and the first starts at prefixes[0]. */
    size_t window;       /* A power of two above the most bounds in any slice. */
};

faro_status faro_range_partitioner_open(faro_range_partitioner **out, uint32_t partitions,
                                        size_t memory_bytes, faro_error *err)
{
    *out = nullptr;
    if (partitions == 0 || partitions > FARO_MAX_PARTITIONS)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "the number of partitions must be from 1 to %" PRIu32
                              ", not %" PRIu32,
                              FARO_MAX_PARTITIONS, partitions);
    memory_bytes = faro_max(memory_bytes, MIN_MEMORY_BYTES);
    size_t capacity = faro_min(faro_min(partitions * SAMPLES_PER_PARTITION, MAX_SAMPLES),
                               memory_bytes / SAMPLE_OVERHEAD_BYTES);
    faro_range_partitioner *p = malloc(sizeof *p);
    faro_bytes *keys = malloc(capacity * sizeof *keys);
    if (!p || !keys) {
        free(p);
        free(keys);
        return faro_error_no_memory(err, sizeof *p + capacity * sizeof *keys);
    }
    *p = (faro_range_partitioner){
        .partitions = partitions,
        .keys = keys,
        .capacity = capacity,
        .max_key_bytes =
            faro_max(MIN_KEPT_KEY_BYTES, memory_bytes / MIN_SAMPLES_PER_PARTITION / partitions),
        .memory_bytes = memory_bytes,
    };
    *out = p;
    return FARO_OK;
}

/* SplitMix64, scaled to [0, limit). */
static uint64_t random_below(faro_range_partitioner *p, uint64_t limit)
{
    p->random_state += 0x9e3779b97f4a7c15;
    uint64_t x = p->random_state;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (uint64_t)((unsigned __int128)(x ^ x >> 31) * limit >> 64);
}

static void drop_sample(faro_range_partitioner *p, size_t index)
{
    p->used_bytes -= p->keys[index].size + SAMPLE_OVERHEAD_BYTES;
    free((void *)p->keys[index].data);
    p->keys[index] = p->keys[--p->count];
}

static faro_status keep_sample(faro_range_partitioner *p, faro_bytes key, faro_error *err)
{
    size_t size = faro_min(key.size, p->max_key_bytes);
    uint8_t *copy = calloc(faro_max(size, 8), 1); /* Its first word can always be loaded. */
    if (!copy)
        return faro_error_no_memory(err, size);
    if (size)
        memcpy(copy, key.data, size);
    p->keys[p->count++] = (faro_bytes){copy, size};
    p->used_bytes += size + SAMPLE_OVERHEAD_BYTES;

    /* A random part of a fair sample is still one, so the reservoir can shrink to fit. */
    while (p->used_bytes > p->memory_bytes) {
        drop_sample(p, random_below(p, p->count));
        p->capacity = p->count;
    }
    return FARO_OK;
}

faro_status faro_range_partitioner_sample(faro_range_partitioner *p, const faro_bytes *keys,
                                          size_t count, faro_error *err)
{
    if (p->sealed)
        return faro_error_set(err, FARO_ERR_INVALID, "the range partitioner is sealed already");
    for (size_t i = 0; i < count; i++) {
        p->offered++;
        if (p->count == p->capacity) {
            uint64_t slot = random_below(p, p->offered);
            if (slot >= p->count)
                continue;
            drop_sample(p, slot);
        }
        FARO_TRY(keep_sample(p, keys[i], err));
    }
    return FARO_OK;
}

static int compare_keys(const void *a, const void *b)
{
    return faro_bytes_compare(*(const faro_bytes *)a, *(const faro_bytes *)b);
}

/* Each partition takes its share of what is left, so one frequent key does not starve the next. */
static void keep_only_bounds(faro_range_partitioner *p)
{
    size_t bounds = 0;
    size_t next = 0;
    while (next < p->count && bounds + 1 < p->partitions) {
        size_t end = next + faro_max(1, (p->count - next) / (p->partitions - bounds));
        while (end < p->count && faro_bytes_compare(p->keys[end], p->keys[end - 1]) == 0)
            end++;
        for (; next + 1 < end; next++)
            free((void *)p->keys[next].data);
        p->keys[bounds++] = p->keys[next++];
    }
    for (; next < p->count; next++)
        free((void *)p->keys[next].data);
    p->count = bounds;
}

static size_t power_of_two_above(size_t value)
{
    return (size_t)1 << faro_bit_width(value);
}

static void find_prefixes(faro_range_partitioner *p, size_t slots)
{
    if (p->count > 1) {
        faro_bytes first = p->keys[0];
        faro_bytes last = p->keys[p->count - 1];
        while (p->shared_bytes < faro_min(first.size, last.size) &&
               first.data[p->shared_bytes] == last.data[p->shared_bytes])
            p->shared_bytes++;
    }
    for (size_t i = slots; i-- > 0;) {
        if (i >= p->count) {
            p->prefixes[i] = UINT64_MAX;
            p->tie_ends[i] = (uint32_t)p->count;
            continue;
        }
        p->prefixes[i] =
            faro_key_front(p->keys[i].data + p->shared_bytes, p->keys[i].size - p->shared_bytes);
        bool tied = i + 1 < p->count && p->prefixes[i] == p->prefixes[i + 1];
        p->tie_ends[i] = tied ? p->tie_ends[i + 1] : (uint32_t)i + 1;
    }
}

static inline size_t slice_of(const faro_range_partitioner *p, uint64_t prefix)
{
    uint64_t first = p->prefixes[0];
    return faro_min((faro_max(prefix, first) - first) >> p->slice_bits, p->last_slice);
}

static void find_slices(faro_range_partitioner *p, size_t slices)
{
    p->last_slice = slices - 1;
    uint64_t span = p->count ? p->prefixes[p->count - 1] - p->prefixes[0] : 0;
    p->slice_bits = faro_bit_width(span / slices);
    size_t most = 0;
    for (size_t slice = 0, bound = 0; slice < slices; slice++) {
        p->slice_starts[slice] = (uint32_t)bound;
        while (bound < p->count && slice_of(p, p->prefixes[bound]) == slice)
            bound++;
        most = faro_max(most, bound - p->slice_starts[slice]);
    }
    p->window = power_of_two_above(most);
}

faro_status faro_range_partitioner_seal(faro_range_partitioner *p, faro_error *err)
{
    if (p->sealed)
        return FARO_OK;
    size_t most_bounds = faro_min(p->count, p->partitions - 1);
    size_t slots = most_bounds + power_of_two_above(most_bounds); /* A window may start last. */
    size_t slices = faro_min(8 * power_of_two_above(most_bounds), MAX_SLICES);
    size_t bytes =
        slots * (sizeof *p->prefixes + sizeof *p->tie_ends) + slices * sizeof *p->slice_starts;
    p->prefixes = malloc(bytes);
    if (!p->prefixes)
        return faro_error_no_memory(err, bytes);
    p->tie_ends = (uint32_t *)(p->prefixes + slots);
    p->slice_starts = p->tie_ends + slots;

    qsort(p->keys, p->count, sizeof *p->keys, compare_keys);
    keep_only_bounds(p);
    faro_bytes *smaller = realloc(p->keys, (p->count + 1) * sizeof *p->keys);
    p->keys = smaller ? smaller : p->keys;
    find_prefixes(p, slots);
    find_slices(p, slices);
    p->sealed = true;
    return FARO_OK;
}

/* As faro_bytes_compare, but a word at a time and without a call. */
[[gnu::always_inline]] static inline int compare_short(faro_bytes a, faro_bytes b)
{
    for (size_t at = 0;; at += 8) {
        uint64_t x = faro_key_front(a.data + at, a.size - at);
        uint64_t y = faro_key_front(b.data + at, b.size - at);
        if (x != y)
            return x < y ? -1 : 1;
        if (a.size - at <= 8 || b.size - at <= 8)
            return (a.size > b.size) - (a.size < b.size);
    }
}

static inline faro_bytes after_shared(const faro_range_partitioner *p, faro_bytes key)
{
    size_t skipped = faro_min(key.size, p->shared_bytes);
    return (faro_bytes){key.data + skipped, key.size - skipped};
}

static size_t break_tie(const faro_range_partitioner *p, faro_bytes key, size_t low)
{
    for (size_t high = p->tie_ends[low]; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_short(after_shared(p, p->keys[middle]), after_shared(p, key)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Negative, zero or positive as the key is before, among or after those with the shared bytes. */
static int compare_shared(const faro_range_partitioner *p, faro_bytes key)
{
    return compare_short((faro_bytes){key.data, faro_min(key.size, p->shared_bytes)},
                         (faro_bytes){p->keys[0].data, p->shared_bytes});
}

/* Whether compare_shared would give 0, but quickly. It may say no for a key below eight bytes. */
[[gnu::always_inline]] static inline bool surely_shares(const faro_range_partitioner *p,
                                                        faro_bytes key)
{
    size_t shared = p->shared_bytes;
    if (key.size < faro_max(shared, 8))
        return false;
    const uint8_t *bound = p->keys[0].data;
    if (shared < 8)
        return (faro_load_le64(key.data) ^ faro_load_le64(bound)) << (64 - 8 * shared) == 0;
    uint64_t difference =
        faro_load_le64(key.data + shared - 8) ^ faro_load_le64(bound + shared - 8);
    for (size_t at = 0; at + 8 < shared; at += 8)
        difference |= faro_load_le64(key.data + at) ^ faro_load_le64(bound + at);
    return difference == 0;
}

/* `low` is the number of bounds whose prefix is below the key's. */
[[gnu::always_inline]] static inline size_t settle(const faro_range_partitioner *p, faro_bytes key,
                                                   uint64_t prefix, size_t low)
{
    if (p->shared_bytes && !surely_shares(p, key)) {
        int order = compare_shared(p, key);
        if (order != 0)
            return order < 0 ? 0 : p->count;
    }
    return p->prefixes[low] == prefix ? break_tie(p, key, low) : low;
}

[[gnu::always_inline]] static inline void assign_group(const faro_range_partitioner *restrict p,
                                                       uint32_t *restrict out,
                                                       const faro_bytes *keys, size_t count)
{
    uint64_t prefixes[GROUP_KEYS];
    size_t below[GROUP_KEYS];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        faro_bytes rest = after_shared(p, keys[i]);
        prefixes[i] = faro_key_front(rest.data, rest.size);
        below[i] = p->slice_starts[slice_of(p, prefixes[i])];
    }
    for (size_t step = p->window / 2; step > 0; step /= 2) {
        const uint64_t *probes = p->prefixes + step - 1;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            below[i] += step & -(size_t)(probes[below[i]] < prefixes[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        out[i] = (uint32_t)settle(p, keys[i], prefixes[i], below[i]);
}

void faro_range_partitioner_assign(const faro_range_partitioner *p, uint32_t *out,
                                   const faro_bytes *keys, size_t count)
{
    size_t at = 0;
    for (; at + GROUP_KEYS <= count; at += GROUP_KEYS)
        assign_group(p, out + at, keys + at, GROUP_KEYS);
    for (; at < count; at++)
        assign_group(p, out + at, keys + at, 1);
}

faro_bytes faro_range_partitioner_bound(const faro_range_partitioner *p, uint32_t partition)
{
    return partition < p->count ? p->keys[partition] : (faro_bytes){};
}

void faro_range_partitioner_close(faro_range_partitioner *p)
{
    if (!p)
        return;
    for (size_t i = 0; i < p->count; i++)
        free((void *)p->keys[i].data);
    free(p->keys);
    free(p->prefixes);
    free(p);
}
