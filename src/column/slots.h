/* A field's slots as numbers: by themselves, or as differences from a field near it, as suits a
 * start and an end, or a price before and after tax. */
#pragma once

#include "column/nulls.h"
#include "column/numbers.h"

/* One field of a group. The fields after it have been dealt with. */
typedef struct faro_field {
    const faro_columns *columns;
    size_t index; /* Of its column. */
    faro_presence present;
    uint16_t numbers_after; /* Bit n is set if the column n + 1 further on holds numbers. */
} faro_field;

typedef struct faro_slots_plan {
    faro_numbers_plan numbers;
    uint8_t distance; /* To the column that is subtracted, or 0. */
} faro_slots_plan;

/* Both deal in the slots of the rows that are present. */
void faro_put_slots(faro_list_writer *w, faro_slots_plan *plan, const faro_field *field,
                    const uint64_t *values);
[[nodiscard]] bool faro_get_slots(faro_list_reader *r, const faro_field *field, uint64_t *out);
