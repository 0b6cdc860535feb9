#include "job/census.h"

#include "job/spool.h"

#include <stdlib.h>

/* A writer holds about this many groups. With more keys it is full before they meet again. */
constexpr uint64_t COMBINED_KEYS = JOB_WRITER_BYTES / 100;

/* Keys whose rows come together in runs this long combine well, however many they are. */
constexpr uint64_t LONG_RUN_ROWS = 4;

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

/* Among n keys drawn from k, about n^2 / 2k repeat an earlier one. Skew only lowers the guess. */
bool census_finds_combining_futile(census *c)
{
    if (c->rows >= LONG_RUN_ROWS * c->count)
        return false;
    qsort(c->hashes, c->count, sizeof *c->hashes, compare_hashes);
    uint64_t repeats = 1;
    for (size_t i = 1; i < c->count; i++)
        repeats += c->hashes[i] == c->hashes[i - 1];
    return c->count * c->count / (2 * repeats) > COMBINED_KEYS;
}
