/* What `faro aggregate` keeps for each key, and how rows and other groups fold into it.
 *
 * A group's state, which is the library's combiner:
 *
 *     rows << 8 | sums | a slot for each pick | limbs of the sums
 *
 * A record's value is one or more rows, each:
 *
 *     1 | for each sum, a count of terms and the terms | for each pick, its order and its text
 *
 * The first byte tells them apart, so a reducer takes both and a map need not combine. A pick is a
 * cell that is chosen among the key's rows: the least, the greatest, or the first spelling of a
 * typed key. */
#pragma once

#include "aggregate/sum.h"
#include "job/job.h"

typedef enum group_choice {
    GROUP_LEAST,
    GROUP_GREATEST,
    GROUP_FIRST
} group_choice;

typedef struct group_pick {
    const text_column *column;
    group_choice choice;
} group_pick;

typedef struct group_shape {
    const job *job;
    const text_column **sums;
    size_t sum_count;
    group_pick *picks;
    size_t pick_count;
} group_shape;

/* The shape is its context, and must outlive it. */
faro_aggregator group_aggregator(group_shape *shape);

/* Its context is the shape. */
job_convert_fn group_convert;

/* These read a state, which need not be aligned. */
uint64_t group_rows(faro_bytes state);
sum group_sum(faro_bytes state, size_t index);
faro_bytes group_limbs(const group_shape *shape, faro_bytes state);
faro_bytes group_picked(const group_shape *shape, faro_bytes state, size_t index);
