/* Sorts small entries that stand for records, stably, by partition and then by key. */
#pragma once

#include "shuffle/sort/key_prefix.h"

#include <faro/sorter.h>

typedef struct faro_entry {
    uint64_t prefix; /* Of the key: see faro_key_prefix. */
    uint32_t partition;
    uint32_t reference; /* Where the record is, in 8-byte words from the base. */
} faro_entry;

/* How every record that an entry refers to begins. The key follows. */
typedef struct faro_record_head {
    uint32_t key_size;
    uint32_t value_size;
} faro_record_head;

static inline faro_record_head *faro_entry_record(uint8_t *base, uint32_t reference)
{
    return (faro_record_head *)((uint64_t *)base + reference);
}

static inline faro_bytes faro_record_key(const faro_record_head *record)
{
    return (faro_bytes){(const uint8_t *)(record + 1), record->key_size};
}

/* The whole order. Combining goes by bytes, so keys that differ in bytes must not then tie. */
static inline int faro_keys_compare(const faro_ordering *ordering, faro_bytes a, faro_bytes b)
{
    if (ordering->compare) {
        int order = ordering->compare(ordering->compare_context, a, b);
        if (order || !ordering->aggregator)
            return order;
    }
    return faro_bytes_compare(a, b);
}

/* Returns whichever of `entries` and `scratch`, both of `count`, holds the result. Prefixes are
 * overwritten. Keys are ignored unless the ordering is `by_key`. */
faro_entry *faro_entries_sort(faro_entry *entries, faro_entry *scratch, size_t count, uint8_t *base,
                              const faro_ordering *ordering);
