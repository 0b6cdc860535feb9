/* The reduce tasks of `faro partition`, which write the part files. Their context is the job. */
#pragma once

#include "job/job.h"

/* A file for each partition, even an empty one. */
job_reduce_fn parts_write_numbered;

/* A file for each key, in Hive's directories. */
job_reduce_fn parts_write_by_value;
