/* Guesses from a sample how many keys there are to combine. Finding that there are too many by
 * trying costs a table that misses the caches, and a sort of all that it held. */
#pragma once

#include <faro/core.h>

constexpr size_t CENSUS_KEYS = 4096;

/* Start zeroed. */
typedef struct census {
    uint64_t rows;
    size_t count;
    int32_t hashes[CENSUS_KEYS];
} census;

typedef enum census_verdict {
    CENSUS_FEW_KEYS, /* They combine to nearly nothing. */
    CENSUS_SOME_KEYS,
    CENSUS_TOO_MANY_KEYS /* A writer would be full before it met them again. */
} census_verdict;

/* Notes the keys of the records that `rows` neighbouring rows have made, if there is room. */
void census_add(census *c, const faro_bytes *keys, size_t count, size_t rows);

/* `text_bytes` is the size of all that was sampled from. */
census_verdict census_judge(census *c, uint64_t text_bytes);
