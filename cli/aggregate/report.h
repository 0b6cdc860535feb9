/* The output of `faro aggregate`: which measures were asked for, and how a group is printed. */
#pragma once

#include "aggregate/group.h"

typedef enum measure_kind {
    MEASURE_COUNT,
    MEASURE_SUM,
    MEASURE_MEAN,
    MEASURE_MIN,
    MEASURE_MAX
} measure_kind;

/* Finds a kind by its option's name. */
measure_kind measure_kind_of(const char *name);

typedef struct measure {
    measure_kind kind;
    const text_column *column; /* nullptr for a count. */
    size_t index;              /* Of its sum or its pick. */
} measure;

/* Start zeroed. Free it whatever happens. */
typedef struct report {
    group_shape shape; /* First, so that the report is also the context of group_convert. */
    measure *measures;
    size_t count;
    cli_buffer header;
} report;

/* `asked` lists the measures, whose columns follow the job's keys in the same order. */
[[nodiscard]] faro_status report_plan(report *r, const job *j, cli_list asked, faro_error *err);

/* Its context is the report. */
job_reduce_fn report_write;

void report_free(report *r);
