#include "base/region.h"

#include <sys/mman.h>

constexpr size_t STEP_BYTES = 64 << 10;

/* Linux 5.14's MADV_POPULATE_WRITE, which the headers of glibc 2.28 lack. */
constexpr int ADVISE_POPULATE = 23;

static faro_status reserve(faro_region *r, faro_error *err)
{
    size_t bytes =
        faro_round_up(faro_max(r->budget->cap_bytes, r->budget->floor_bytes), FARO_PAGE_BYTES);
    uint8_t *mapping = mmap(nullptr, bytes + FARO_PAGE_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return faro_error_no_memory(err, bytes);
    size_t misaligned = -(uintptr_t)mapping & (FARO_PAGE_BYTES - 1);
    if (misaligned)
        munmap(mapping, misaligned);
    r->base = mapping + misaligned;
    r->reserved_bytes = bytes + FARO_PAGE_BYTES - misaligned;
    (void)madvise(r->base, r->reserved_bytes, MADV_NOHUGEPAGE);
    return FARO_OK;
}

/* A whole page must leave room for the owner's other regions. A small region takes one only if it
 * is resident already, or will be kept for later tasks. */
static bool wants_whole_page(const faro_region *r, size_t size_bytes)
{
    const faro_budget *budget = r->budget;
    bool is_at_page = r->size_bytes % FARO_PAGE_BYTES == 0;
    bool needs_it_all = size_bytes - r->size_bytes >= FARO_PAGE_BYTES;
    bool can_afford = faro_budget_room(budget) >= 2 * FARO_PAGE_BYTES;
    bool pays = r->size_bytes > 0 || budget->workspace->kept_bytes > 0 || budget->workspace_is_lent;
    return is_at_page && (needs_it_all || (can_afford && pays));
}

/* The advice is only hints. One call that maps many pages is far cheaper than a fault on each. */
static faro_status step(faro_region *r, size_t size_bytes, faro_error *err)
{
    uint8_t *end = r->base + r->size_bytes;
    bool whole = wants_whole_page(r, size_bytes);
    size_t added = whole ? FARO_PAGE_BYTES : STEP_BYTES;
    if (whole && r->budget->workspace->kept_bytes > 0) {
        if (!faro_workspace_move_page(r->budget->workspace, end))
            return faro_error_no_memory(err, added);
        faro_budget_take(r->budget, added);
    } else {
        faro_budget_take(r->budget, added);
        if (whole)
            (void)madvise(end, added, MADV_HUGEPAGE);
        if (whole || r->size_bytes > 0) /* A tiny task never touches most of its first step. */
            (void)madvise(end, added, ADVISE_POPULATE);
    }
    r->size_bytes += added;
    return FARO_OK;
}

faro_status faro_region_grow(faro_region *r, size_t size_bytes, faro_error *err)
{
    size_bytes = faro_round_up(size_bytes, STEP_BYTES);
    if (size_bytes - r->size_bytes > faro_budget_room(r->budget))
        return FARO_NEED_MEMORY;
    if (!r->base)
        FARO_TRY(reserve(r, err));
    if (faro_round_up(size_bytes, FARO_PAGE_BYTES) > r->reserved_bytes)
        return FARO_NEED_MEMORY;
    while (r->size_bytes < size_bytes)
        FARO_TRY(step(r, size_bytes, err));
    return FARO_OK;
}

void faro_region_free(faro_region *r)
{
    if (r->base) {
        size_t whole_bytes = r->size_bytes / FARO_PAGE_BYTES * FARO_PAGE_BYTES;
        munmap(r->base + whole_bytes, r->reserved_bytes - whole_bytes);
        for (size_t at = 0; at < whole_bytes; at += FARO_PAGE_BYTES)
            faro_workspace_keep(r->budget->workspace, r->base + at);
        faro_budget_give_back(r->budget, r->size_bytes);
    }
    *r = (faro_region){.budget = r->budget};
}
