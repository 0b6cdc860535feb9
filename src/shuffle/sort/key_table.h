/* Finds a record by its partition and key: open addressing, at most half full. A slot holds 32 bits
 * of hash and the record's reference, so growing touches no record and a miss rarely does. */
#pragma once

#include "base/region.h"

typedef struct faro_key_slot {
    uint32_t hash; /* Never 0, except in an empty slot. */
    uint32_t reference;
} faro_key_slot;

/* Zeroed but for `region.budget`, it is empty. */
typedef struct faro_key_table {
    faro_region region;
    size_t capacity; /* A power of two, or 0. */
} faro_key_table;

static inline faro_key_slot *faro_key_table_slots(const faro_key_table *t)
{
    return (faro_key_slot *)t->region.base;
}

/* Makes room for `count` keys in all, or gives FARO_NEED_MEMORY. */
[[nodiscard]] faro_status faro_key_table_ensure(faro_key_table *t, size_t count, faro_error *err);

/* Forgets the `count` keys that it holds, in time that is in proportion to them. */
void faro_key_table_clear(faro_key_table *t, size_t count);

void faro_key_table_free(faro_key_table *t);
