/* Guesses from a sample whether there are too many keys for a writer to combine. Finding that out
 * by trying costs a table that misses the caches, and a sort of all that it held. */
#pragma once

#include <faro/core.h>

constexpr size_t CENSUS_KEYS = 4096;

/* Start zeroed. */
typedef struct census {
    uint64_t rows;
    size_t count;
    int32_t hashes[CENSUS_KEYS];
} census;

/* Notes the keys of the records that `rows` neighbouring rows have made, if there is room. */
void census_add(census *c, const faro_bytes *keys, size_t count, size_t rows);

bool census_finds_combining_futile(census *c);
