#include "base/region.h"

#include <sys/mman.h>

constexpr size_t SMALL_STEP_BYTES = 64 << 10;
constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

/* Linux 5.14's MADV_POPULATE_WRITE, which the headers of glibc 2.28 lack. */
constexpr int ADVISE_POPULATE = 23;

static faro_status reserve(faro_region *r, faro_error *err)
{
    size_t most = faro_max(r->budget->cap_bytes, r->budget->floor_bytes);
    size_t bytes = faro_round_up(most, HUGE_PAGE_BYTES);
    void *mapping = mmap(nullptr, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return faro_error_no_memory(err, bytes);
    (void)madvise(mapping, bytes + HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
    r->mapping = mapping;
    r->base = (uint8_t *)mapping + (-(uintptr_t)mapping & (HUGE_PAGE_BYTES - 1));
    r->reserved_bytes = bytes;
    return FARO_OK;
}

faro_status faro_region_grow(faro_region *r, size_t size_bytes, faro_error *err)
{
    size_t room = faro_budget_room(r->budget);
    size_t end = faro_round_up(size_bytes, SMALL_STEP_BYTES);
    if (end - r->size_bytes > room)
        return FARO_NEED_MEMORY;
    if (!r->mapping)
        FARO_TRY(reserve(r, err));
    if (end > r->reserved_bytes)
        return FARO_NEED_MEMORY;

    /* A huge page is taken whole, so only where that leaves room for the owner's other regions. */
    size_t huge_end = faro_round_up(end, HUGE_PAGE_BYTES);
    bool huge = end > HUGE_PAGE_BYTES / 2 && huge_end - r->size_bytes + HUGE_PAGE_BYTES <= room;
    size_t added = (huge ? huge_end : end) - r->size_bytes;

    /* Both are hints. One call that maps many pages is far cheaper than a fault on each. */
    if (huge)
        (void)madvise(r->base + r->size_bytes, added, MADV_HUGEPAGE);
    (void)madvise(r->base + r->size_bytes, added, ADVISE_POPULATE);
    r->size_bytes += added;
    faro_budget_take(r->budget, added);
    return FARO_OK;
}

void faro_region_free(faro_region *r)
{
    if (r->mapping) {
        munmap(r->mapping, r->reserved_bytes + HUGE_PAGE_BYTES);
        faro_budget_give_back(r->budget, r->size_bytes);
    }
    *r = (faro_region){.budget = r->budget};
}
