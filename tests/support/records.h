/* Seeded records, and a plain model of what a shuffle must make of them. */
#pragma once

#include "support/check.h"

#include <faro/reader.h>
#include <faro/writer.h>

typedef struct record_shape {
    size_t count;
    uint32_t partitions;
    size_t distinct_keys; /* 0 for no keys. */
    size_t key_bytes;     /* At most. Keys share prefixes, and hold zeros and 0xff. */
    size_t value_bytes;   /* At most. */
    size_t large_bytes;   /* If not 0, a few values have about this many. */
    bool skewed;          /* Most records go to one partition. */
} record_shape;

/* Owns its arrays and every record's bytes. */
typedef struct record_set {
    size_t count;
    uint32_t *partitions;
    faro_bytes *keys;
    faro_bytes *values;
    bool keyed;
} record_set;

record_set records_generate(record_shape shape, uint64_t seed);
void records_free(record_set *set);

/* Records [first, end) as a batch. */
faro_batch records_batch(const record_set *set, size_t first, size_t end);

/* A copy, stably sorted by partition and as the ordering says. An aggregator is taken to be
 * `concatenation`. */
record_set records_expected(const record_set *set, const faro_ordering *ordering);

/* Joins a key's values end to end, so combiners grow and any change of order shows. */
extern const faro_aggregator concatenation;

/* Orders keys by size alone, so that many unequal keys tie. */
int compare_sizes(void *context, faro_bytes a, faro_bytes b);

/* Whether `batch` is the expected records from `*at` on. Advances `*at`. */
bool records_match(const record_set *expected, size_t *at, const faro_batch *batch);

/* Opens, fills, commits and closes a writer. `metrics` may be NULL. */
faro_status write_map_output(faro_disk *disk, const faro_writer_options *options, faro_batch batch,
                             faro_writer_metrics *metrics, faro_error *err);

/* Reads to the end or the first failure. Fails the test on a wrong, missing or extra record. */
faro_status read_and_compare(faro_disk *disk, const faro_reader_options *options,
                             const record_set *expected, faro_error *err);

/* Reader options for all of what `written` wrote. `map` is the caller's storage. */
faro_reader_options reader_options_for(const faro_writer_options *written, faro_map_output *map);

/* A manager with the one root `directory`. */
faro_disk *open_test_disk(const char *directory);
