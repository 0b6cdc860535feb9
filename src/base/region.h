/* Memory that grows in place, under a budget.
 *
 * A region reserves addresses for the budget's whole cap and makes them resident as it grows. So
 * nothing in it ever moves, and the budget counts what is really resident, neither of which malloc
 * promises. It grows by huge pages where the budget can afford them, since scattering and sorting
 * would otherwise miss the TLB on most records. Whole pages come from and go to the workspace. */
#pragma once

#include "base/budget.h"
#include "base/status.h"

/* Zeroed but for `budget`, it is empty. */
typedef struct faro_region {
    faro_budget *budget;
    uint8_t *base;
    size_t size_bytes; /* Usable from `base`. New bytes hold anything. */
    size_t reserved_bytes;
} faro_region;

[[nodiscard]] faro_status faro_region_grow(faro_region *r, size_t size_bytes, faro_error *err);

/* Makes the first `size_bytes` usable, or gives FARO_NEED_MEMORY if the budget has no room. */
[[nodiscard]] static inline faro_status faro_region_ensure(faro_region *r, size_t size_bytes,
                                                           faro_error *err)
{
    return size_bytes <= r->size_bytes ? FARO_OK : faro_region_grow(r, size_bytes, err);
}

/* Leaves the region empty, and ready to grow again. */
void faro_region_free(faro_region *r);
