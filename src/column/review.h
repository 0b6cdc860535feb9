/* When to choose an encoding again.
 *
 * Choosing means trying several, so a choice is kept for more and more lists, and is reviewed early
 * only if it stops doing as well as it did. */
#pragma once

#include "base/bytes.h"

/* Zeroed, a review is due. */
typedef struct faro_review {
    uint16_t wait;   /* Lists until the next. */
    uint16_t period; /* Lists between the last and the next. */
    uint32_t count;  /* The items in the list that the choice was made for. */
    uint32_t bytes;  /* What they took. */
} faro_review;

static inline bool faro_review_is_due(const faro_review *r)
{
    return r->wait == 0;
}

/* Call after each list, having chosen its encoding afresh if a review was due. */
static inline void faro_review_note(faro_review *r, size_t count, size_t bytes)
{
    if (faro_review_is_due(r)) {
        uint16_t period = (uint16_t)faro_clamp(8 * (size_t)r->period, 16, 2048);
        *r = (faro_review){period, period, (uint32_t)count, (uint32_t)bytes};
        return;
    }
    bool worse = count > r->count / 2 && bytes * r->count > (r->bytes + r->bytes / 2 + 8) * count;
    bool drifted = worse || count > 4 * (size_t)r->count;
    r->wait -= (uint16_t)faro_min(r->wait, drifted ? r->period / 16 + 4 : 1);
}
