#include "shuffle/sort/sort_buffer.h"

#include "base/clock.h"
#include "shuffle/record.h"

#include <xxhash.h>

constexpr uint64_t MIXER = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio. */
constexpr size_t WORD_BYTES = 8;
constexpr size_t PREFETCH_DISTANCE = 16;

/* A table with more keys than this has outgrown the nearest caches. */
constexpr size_t CACHED_KEYS = 4096;

void faro_sort_buffer_init(faro_sort_buffer *b, const faro_ordering *ordering, faro_budget *budget)
{
    b->ordering = ordering;
    b->budget = budget;
    b->records.budget = b->entries.budget = b->table.region.budget = b->heap.budget = budget;
    /* The seed keeps keys from being chosen to collide. Output is sorted, so it never shows. */
    b->hash_seed = faro_now_ns() * MIXER;
}

static faro_entry *entries_of(const faro_sort_buffer *b)
{
    return (faro_entry *)b->entries.base;
}

static faro_combiner *combiner_of(faro_record_head *record)
{
    return (faro_combiner *)((uint8_t *)(record + 1) + faro_round_up(record->key_size, WORD_BYTES));
}

/* Starts a record of `size` bytes, head included, and gives it an entry. */
[[gnu::always_inline]] static inline faro_status append(faro_sort_buffer *b, uint32_t partition,
                                                        faro_bytes key, size_t size,
                                                        faro_record_head **out, faro_error *err)
{
    size_t end = b->records_bytes + faro_round_up(size, WORD_BYTES);
    FARO_TRY(faro_region_ensure(&b->records, end, err));
    FARO_TRY(faro_region_ensure(&b->entries, 2 * (b->count + 1) * sizeof(faro_entry), err));
    uint32_t reference = (uint32_t)(b->records_bytes / WORD_BYTES);
    entries_of(b)[b->count++] = (faro_entry){faro_key_prefix(key), partition, reference};
    b->records_bytes = end;

    *out = faro_entry_record(b->records.base, reference);
    (*out)->key_size = (uint32_t)key.size;
    faro_put_bytes((uint8_t *)(*out + 1), key);
    return FARO_OK;
}

static faro_status add_plain(faro_sort_buffer *b, const faro_batch *slice, size_t *added,
                             faro_error *err)
{
    for (size_t i = 0; i < slice->count; *added = ++i) {
        faro_bytes key = slice->keys[i];
        faro_bytes value = slice->values[i];
        faro_record_head *record;
        FARO_TRY(append(b, slice->partitions[i], key, sizeof *record + key.size + value.size,
                        &record, err));
        record->value_size = (uint32_t)value.size;
        faro_put_bytes((uint8_t *)(record + 1) + key.size, value);
    }
    return FARO_OK;
}

/* A combiner has its own size, so its record's `value_size` holds the partition instead. */
[[gnu::noinline]] static faro_status add_key(faro_sort_buffer *b, uint32_t partition,
                                             faro_bytes key, faro_bytes value, faro_error *err)
{
    bool is_combiner = b->ordering->values_are_combiners;
    size_t state_bytes = is_combiner ? value.size : b->ordering->aggregator->initial_bytes;
    size_t capacity = faro_round_up(state_bytes, WORD_BYTES);
    size_t size = sizeof(faro_record_head) + faro_round_up(key.size, WORD_BYTES) +
                  sizeof(faro_combiner) + capacity;
    faro_record_head *record;
    FARO_TRY(append(b, partition, key, size, &record, err));
    record->value_size = partition;

    faro_combiner *combiner = combiner_of(record);
    *combiner = (faro_combiner){combiner + 1, (uint32_t)state_bytes, (uint32_t)capacity};
    if (is_combiner) {
        faro_put_bytes(combiner->state, value);
    } else {
        memset(combiner->state, 0, state_bytes);
        faro_fold_queue_push(&b->first_values, combiner, value);
    }
    return FARO_OK;
}

/* A key of up to 16 bytes as two words, which with its size tell it from any other. */
typedef struct short_key {
    uint64_t front;
    uint64_t back;
} short_key;

[[gnu::always_inline]] static inline short_key short_key_of(faro_bytes key)
{
    if (key.size < 8)
        return (short_key){faro_key_prefix(key), 0};
    return (short_key){faro_load_le64(key.data), faro_load_le64(key.data + key.size - 8)};
}

[[gnu::always_inline]] static inline bool has_key(const faro_record_head *record,
                                                  uint32_t partition, faro_bytes key)
{
    if (record->key_size != key.size || record->value_size != partition)
        return false;
    if (key.size > sizeof(short_key))
        return memcmp(record + 1, key.data, key.size) == 0;
    short_key own = short_key_of((faro_bytes){(const uint8_t *)(record + 1), key.size});
    short_key other = short_key_of(key);
    return ((own.front ^ other.front) | (own.back ^ other.back)) == 0;
}

static inline uint64_t fold_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Most keys are short, and two multiplications mix those well enough for a table. */
[[gnu::always_inline]] static inline uint64_t hash_key(faro_bytes key, uint64_t seed)
{
    if (key.size > sizeof(short_key))
        return XXH3_64bits_withSeed(key.data, key.size, seed);
    short_key words = short_key_of(key);
    return fold_product(fold_product(words.front ^ seed, words.back ^ (seed * MIXER)) + key.size,
                        MIXER);
}

/* Hashes the whole slice first, so that its cache misses overlap instead of queueing. */
static void hash_and_prefetch(const faro_sort_buffer *b, const faro_batch *slice, uint32_t *hashes)
{
    const faro_key_slot *slots = faro_key_table_slots(&b->table);
    const size_t mask = b->table.capacity - 1;
    const faro_batch in = *slice;
    const uint64_t seed = b->hash_seed;
    for (size_t i = 0; i < in.count; i++) {
        hashes[i] = (uint32_t)hash_key(in.keys[i], seed + in.partitions[i]) | 1u << 31;
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
}

/* Asks for the record, of about `size` bytes, that has this hash. */
[[gnu::always_inline]] static inline void prefetch_record(const faro_sort_buffer *b, uint32_t hash,
                                                          size_t size)
{
    const faro_key_slot *slots = faro_key_table_slots(&b->table);
    const size_t mask = b->table.capacity - 1;
    size_t at = hash & mask;
    while (slots[at].hash != hash && slots[at].hash != 0)
        at = (at + 1) & mask;
    const uint8_t *record = (uint8_t *)faro_entry_record(b->records.base, slots[at].reference);
    __builtin_prefetch(record);
    __builtin_prefetch(record + size / 2);
    __builtin_prefetch(record + size - 1);
}

static faro_status find_or_add_keys(faro_sort_buffer *b, const faro_batch *slice, size_t *added,
                                    faro_error *err)
{
    if (b->heap.bytes > 0 && faro_combiner_heap_margin(&b->heap) >= faro_budget_room(b->budget))
        return FARO_NEED_MEMORY;
    FARO_TRY(faro_key_table_ensure(&b->table, b->count + slice->count, err));
    uint32_t hashes[FARO_SLICE_RECORDS];
    hash_and_prefetch(b, slice, hashes);

    faro_key_slot *const slots = faro_key_table_slots(&b->table);
    const size_t mask = b->table.capacity - 1;
    const faro_batch in = *slice;
    faro_fold_queue *later = &b->later_values;
    size_t found = 0;
    faro_status rc = FARO_OK;
    const size_t rest_bytes = sizeof(faro_record_head) + WORD_BYTES + sizeof(faro_combiner) +
                              b->ordering->aggregator->initial_bytes;
    size_t i = 0;
    for (size_t ahead = b->count > CACHED_KEYS ? 0 : in.count; i < in.count; i++) {
        /* Asked for all at once, many records would still miss the cache when their turn came. */
        for (; ahead < faro_min(i + PREFETCH_DISTANCE, in.count); ahead++)
            prefetch_record(b, hashes[ahead], in.keys[ahead].size + rest_bytes);
        size_t at = hashes[i] & mask;
        faro_record_head *record = nullptr;
        for (; slots[at].hash != 0; at = (at + 1) & mask) {
            faro_record_head *held = faro_entry_record(b->records.base, slots[at].reference);
            if (slots[at].hash == hashes[i] && has_key(held, in.partitions[i], in.keys[i])) {
                record = held;
                break;
            }
        }
        if (record) {
            later->combiners[found] = combiner_of(record);
            later->inputs[found++] = in.values[i];
            continue;
        }
        rc = add_key(b, in.partitions[i], in.keys[i], in.values[i], err);
        if (rc != FARO_OK)
            break;
        slots[at] = (faro_key_slot){hashes[i], entries_of(b)[b->count - 1].reference};
    }
    later->count = found;
    *added = i;
    return rc;
}

/* A key's first value is folded before its later ones, so each key sees its values in order. */
static faro_status add_combined(faro_sort_buffer *b, const faro_batch *slice, size_t *added,
                                faro_error *err)
{
    faro_status rc = find_or_add_keys(b, slice, added, err);
    if (rc != FARO_OK && rc != FARO_NEED_MEMORY)
        return rc;
    const faro_aggregator *a = b->ordering->aggregator;
    faro_fold_fn *create = a->create ? a->create : a->merge_value;
    faro_fold_fn *merge = b->ordering->values_are_combiners ? a->merge_combiners : a->merge_value;
    FARO_TRY(faro_fold_queue_run(&b->first_values, create, a->context, &b->heap, err));
    FARO_TRY(faro_fold_queue_run(&b->later_values, merge, a->context, &b->heap, err));
    return rc;
}

static faro_status add_what_fits(faro_sort_buffer *b, const faro_batch *slice, size_t *added,
                                 faro_error *err)
{
    return b->ordering->aggregator ? add_combined(b, slice, added, err)
                                   : add_plain(b, slice, added, err);
}

/* Overdraws the budget by one record. That leaves no room, so the next record brings a spill. */
static faro_status add_oversized(faro_sort_buffer *b, faro_batch slice, size_t *added,
                                 faro_error *err)
{
    const faro_aggregator *aggregator = b->ordering->aggregator;
    size_t overdraft = slice.keys[0].size + slice.values[0].size + b->budget->record_bytes +
                       (aggregator ? aggregator->initial_bytes : 0);
    slice.count = 1;
    faro_sort_buffer_free(b);
    b->budget->floor_bytes += overdraft;
    faro_status rc = add_what_fits(b, &slice, added, err);
    b->budget->floor_bytes -= overdraft;
    return rc;
}

faro_status faro_sort_buffer_add(faro_sort_buffer *b, faro_batch *slice, faro_error *err)
{
    size_t added = 0;
    faro_status rc = add_what_fits(b, slice, &added, err);
    if (rc == FARO_NEED_MEMORY && b->count == 0) {
        rc = add_oversized(b, *slice, &added, err);
        if (rc == FARO_OK && added < slice->count)
            rc = FARO_NEED_MEMORY;
    }
    faro_batch_advance(slice, added);
    return rc;
}

faro_batch faro_sort_buffer_next(faro_sort_buffer *b)
{
    faro_batch_arrays *out = &b->arrays;
    if (b->drained == b->count)
        return faro_batch_over(out, 0);
    if (!b->sorted)
        b->sorted = faro_entries_sort(entries_of(b), entries_of(b) + b->count, b->count,
                                      b->records.base, b->ordering);

    const faro_entry *entries = b->sorted + b->drained;
    const size_t left = b->count - b->drained;
    const size_t most = faro_min(left, FARO_SLICE_RECORDS);
    size_t count = 0;
    for (; count < most && entries[count].partition == entries[0].partition; count++) {
        if (count + PREFETCH_DISTANCE < left) {
            const uint32_t ahead = entries[count + PREFETCH_DISTANCE].reference;
            const uint8_t *start = (uint8_t *)faro_entry_record(b->records.base, ahead);
            __builtin_prefetch(start);
            __builtin_prefetch(start + 64); /* Where a long key puts its combiner. */
        }
        faro_record_head *record = faro_entry_record(b->records.base, entries[count].reference);
        faro_bytes key = faro_record_key(record);
        faro_bytes value = {key.data + key.size, record->value_size};
        if (b->ordering->aggregator)
            value = (faro_bytes){combiner_of(record)->state, combiner_of(record)->size_bytes};
        /* The caller is about to copy the value, whose later cache lines are still cold. */
        __builtin_prefetch(value.data + value.size / 2);
        __builtin_prefetch(value.data + value.size);
        out->partitions[count] = entries[0].partition;
        out->keys[count] = key;
        out->values[count] = value;
    }
    b->drained += count;
    return faro_batch_over(out, count);
}

static void forget_records(faro_sort_buffer *b)
{
    const faro_entry *entries = b->sorted ? b->sorted : entries_of(b);
    for (size_t i = 0; i < b->count && b->heap.bytes > 0; i++)
        faro_combiner_free(&b->heap,
                           combiner_of(faro_entry_record(b->records.base, entries[i].reference)));
    b->count = b->drained = b->records_bytes = 0;
    b->sorted = nullptr;
}

void faro_sort_buffer_clear(faro_sort_buffer *b)
{
    /* Memory that is nearly all taken may be split wrongly for records of another shape. */
    if (faro_budget_room(b->budget) < faro_budget_allowance(b->budget) / 8) {
        faro_sort_buffer_free(b);
        return;
    }
    if (b->ordering->aggregator)
        faro_key_table_clear(&b->table, b->count);
    forget_records(b);
}

void faro_sort_buffer_free(faro_sort_buffer *b)
{
    forget_records(b);
    faro_key_table_free(&b->table);
    faro_region_free(&b->entries);
    faro_region_free(&b->records);
}
