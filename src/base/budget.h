/* Counts the memory of one writer, sorter or reader, which uses it from one thread.
 *
 * Overhead is what the owner needs to work at all: file buffers, codec scratch, the words kept for
 * each partition. It is counted but never refused. Records get what it leaves of the limit, and
 * never less than a floor, so that work goes on at a sane pace however small the limit is. */
#pragma once

#include "base/bytes.h"
#include "base/workspace.h"

typedef struct faro_budget {
    size_t cap_bytes;   /* The most that the limit can become. */
    size_t limit_bytes; /* Below the cap while a host has granted less. */
    size_t floor_bytes;
    size_t overhead_bytes;
    size_t record_bytes;
    size_t peak_bytes;
    faro_workspace *workspace; /* Keeps no more than the cap leaves. */
    bool workspace_is_lent;    /* So its pages will serve later tasks too. */
} faro_budget;

static inline faro_budget faro_budget_of(size_t bytes, faro_workspace *workspace)
{
    return (faro_budget){
        .cap_bytes = bytes, .limit_bytes = bytes, .floor_bytes = 384 << 10, .workspace = workspace};
}

static inline size_t faro_budget_used(const faro_budget *b)
{
    return b->overhead_bytes + b->record_bytes;
}

/* What records may take in all. */
static inline size_t faro_budget_allowance(const faro_budget *b)
{
    return faro_max(b->limit_bytes - faro_min(b->limit_bytes, b->overhead_bytes), b->floor_bytes);
}

/* What records may still take. */
static inline size_t faro_budget_room(const faro_budget *b)
{
    size_t allowance = faro_budget_allowance(b);
    return allowance - faro_min(allowance, b->record_bytes);
}

static inline void faro_budget_settle(faro_budget *b)
{
    size_t used = faro_budget_used(b);
    b->peak_bytes = faro_max(b->peak_bytes, used);
    if (used + b->workspace->kept_bytes > b->cap_bytes)
        faro_workspace_trim(b->workspace, b->cap_bytes - faro_min(b->cap_bytes, used));
}

static inline void faro_budget_take(faro_budget *b, size_t bytes)
{
    b->record_bytes += bytes;
    faro_budget_settle(b);
}

static inline void faro_budget_give_back(faro_budget *b, size_t bytes)
{
    b->record_bytes -= bytes;
    faro_budget_settle(b);
}

/* Brings one part's overhead up to date. `*counted` is that part's own note of its last figure. */
static inline void faro_budget_set_overhead(faro_budget *b, size_t *counted, size_t bytes)
{
    b->overhead_bytes += bytes - *counted;
    *counted = bytes;
    faro_budget_settle(b);
}
