/* Spark's partition functions, a batch at a time. A writer takes the ids that they produce, or any
 * others. */
#ifndef FARO_PARTITIONER_H
#define FARO_PARTITIONER_H

#include <faro/core.h>

/* Spark SQL's HashPartitioning. Start `hashes`, fold in each key column in order, and finish with
 * faro_hash_partitions. `nulls` may be NULL; a null leaves its hash alone. */
FARO_API void faro_sql_hash_start(int32_t *hashes, size_t count);

/* Strings, binary and decimals of over 18 digits. A value whose `data` is NULL is null. */
FARO_API void faro_sql_hash_bytes(int32_t *hashes, const faro_bytes *values, size_t count);

/* Booleans, bytes, shorts, ints and dates. */
FARO_API void faro_sql_hash_int32(int32_t *hashes, const int32_t *values, const bool *nulls,
                                  size_t count);

/* Longs, timestamps and decimals of up to 18 digits. */
FARO_API void faro_sql_hash_int64(int32_t *hashes, const int64_t *values, const bool *nulls,
                                  size_t count);
FARO_API void faro_sql_hash_float(int32_t *hashes, const float *values, const bool *nulls,
                                  size_t count);
FARO_API void faro_sql_hash_double(int32_t *hashes, const double *values, const bool *nulls,
                                   size_t count);

/* Java's hashCode, for the RDD HashPartitioner. An int is its own hash, and null's is 0. */
FARO_API void faro_rdd_hash_int64(int32_t *hashes, const int64_t *values, size_t count);
FARO_API void faro_rdd_hash_double(int32_t *hashes, const double *values, size_t count);
FARO_API void faro_rdd_hash_utf8(int32_t *hashes, const faro_bytes *values, size_t count);

/* The non-negative remainder of each hash by `partitions`. */
FARO_API void faro_hash_partitions(uint32_t *out, const int32_t *hashes, size_t count,
                                   uint32_t partitions);

/* Spark's RangePartitioner over keys that order as bytes: sample, seal, then assign. Sample from
 * one thread at a time; once sealed, any number of threads may assign. */
typedef struct faro_range_partitioner faro_range_partitioner;

/* On success the caller owns *out. The sample never takes much more than `memory_bytes`. */
FARO_API FARO_NODISCARD faro_status faro_range_partitioner_open(faro_range_partitioner **out,
                                                                uint32_t partitions,
                                                                size_t memory_bytes,
                                                                faro_error *err);

/* Offers keys to the reservoir. The same keys in the same order always give the same bounds. */
FARO_API FARO_NODISCARD faro_status faro_range_partitioner_sample(faro_range_partitioner *p,
                                                                  const faro_bytes *keys,
                                                                  size_t count, faro_error *err);

/* Chooses the bounds and frees the sample. Few distinct keys leave the last partitions empty. */
FARO_API FARO_NODISCARD faro_status faro_range_partitioner_seal(faro_range_partitioner *p,
                                                                faro_error *err);

/* A key's partition is the number of bounds below it. */
FARO_API void faro_range_partitioner_assign(const faro_range_partitioner *p, uint32_t *out,
                                            const faro_bytes *keys, size_t count);

/* Once sealed: the greatest key that goes to `partition`, borrowed until close. Its `data` is NULL
 * if the partition has no bound. */
FARO_API faro_bytes faro_range_partitioner_bound(const faro_range_partitioner *p,
                                                 uint32_t partition);

FARO_API void faro_range_partitioner_close(faro_range_partitioner *p);

#endif
