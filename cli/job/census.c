#include "job/census.h"

#include "job/spool.h"

#include <stdlib.h>

/* A writer holds about this many groups. */
constexpr uint64_t COMBINED_KEYS = JOB_WRITER_BYTES / 100;

/* Keys whose rows come together in runs this long combine well, however many they are. */
constexpr uint64_t LONG_RUN_ROWS = 4;

/* One thread soon reduces the groups of this much text. */
constexpr uint64_t FEW_KEYS_TEXT_BYTES = 4 << 20;

void census_add(census *c, const faro_bytes *keys, size_t count, size_t rows)
{
    if (count > CENSUS_KEYS - c->count)
        return;
    faro_sql_hash_start(c->hashes + c->count, count);
    faro_sql_hash_bytes(c->hashes + c->count, keys, count);
    c->count += count;
    c->rows += rows;
}

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(int32_t));
}

census_verdict census_judge(census *c, uint64_t text_bytes)
{
    const size_t count = c->count;
    qsort(c->hashes, count, sizeof *c->hashes, compare_hashes);
    uint64_t distinct = 0, seen_once = 0;
    for (size_t start = 0, end = 0; start < count; start = end, distinct++) {
        while (end < count && c->hashes[end] == c->hashes[start])
            end++;
        seen_once += end - start == 1;
    }
    /* Keys that a sample misses have about the share of those that it has once (Good and Turing).
     */
    if (seen_once * text_bytes <= FEW_KEYS_TEXT_BYTES * count)
        return CENSUS_FEW_KEYS;
    /* Of n keys drawn from k, about n^2 / 2k repeat an earlier one. Skew only lowers the guess. */
    const uint64_t keys = count * count / (2 * (count - distinct + 1));
    return keys > COMBINED_KEYS && c->rows < LONG_RUN_ROWS * count ? CENSUS_TOO_MANY_KEYS
                                                                   : CENSUS_SOME_KEYS;
}
