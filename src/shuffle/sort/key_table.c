#include "shuffle/sort/key_table.h"

constexpr size_t MIN_CAPACITY = 8192;

faro_status faro_key_table_ensure(faro_key_table *t, size_t count, faro_error *err)
{
    if (2 * count <= t->capacity)
        return FARO_OK;
    faro_key_table grown = {.region.budget = t->region.budget,
                            .capacity = faro_max(2 * t->capacity, MIN_CAPACITY)};
    FARO_TRY(faro_region_ensure(&grown.region, grown.capacity * sizeof(faro_key_slot), err));

    const faro_key_slot *from = faro_key_table_slots(t);
    faro_key_slot *to = faro_key_table_slots(&grown);
    memset(to, 0, grown.capacity * sizeof *to);
    size_t mask = grown.capacity - 1;
    for (size_t i = 0; i < t->capacity; i++) {
        if (!from[i].hash)
            continue;
        size_t at = from[i].hash & mask;
        while (to[at].hash)
            at = (at + 1) & mask;
        to[at] = from[i];
    }
    faro_key_table_free(t);
    *t = grown;
    return FARO_OK;
}

void faro_key_table_clear(faro_key_table *t, size_t count)
{
    if (t->capacity > faro_max(16 * count, MIN_CAPACITY))
        faro_key_table_free(t);
    else if (count > 0)
        memset(t->region.base, 0, t->capacity * sizeof(faro_key_slot));
}

void faro_key_table_free(faro_key_table *t)
{
    faro_region_free(&t->region);
    t->capacity = 0;
}
