/* What every part of libfaro shares: statuses, errors, byte views and batches of records.
 *
 * The library never prints or exits. A function that can fail returns a faro_status and, if `err`
 * is not NULL, describes the failure there. Every `close` accepts NULL. */
#ifndef FARO_CORE_H
#define FARO_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FARO_API extern "C" __attribute__((visibility("default")))
#else
#define FARO_API extern __attribute__((visibility("default")))
#endif
#define FARO_NODISCARD __attribute__((warn_unused_result))

typedef enum faro_status {
    FARO_OK = 0,
    FARO_NEED_MEMORY,      /* Not a failure: the host must answer with a grant. */
    FARO_AGAIN,            /* Not a failure: part of the work is done, so call again. */
    FARO_ERR_INVALID,      /* An argument, option or input makes no sense. */
    FARO_ERR_LIMIT,        /* Input is past a stated limit. */
    FARO_ERR_NO_MEMORY,    /* The system refused an allocation. */
    FARO_ERR_NO_SPACE,     /* A disk is full, or the disk limit is reached. */
    FARO_ERR_IO,           /* Any other failure of a system call. */
    FARO_ERR_NOT_FOUND,    /* No such file or block. */
    FARO_ERR_CORRUPT,      /* Stored or received bytes are damaged or incomplete. */
    FARO_ERR_NO_LOCAL_DIR, /* No local directory is usable. */
    FARO_ERR_CANCELLED,
    FARO_ERR_CONFLICT, /* Something different already has that name. */
    FARO_ERR_NETWORK,
    FARO_ERR_DENIED /* Authentication or confinement refused it. */
} faro_status;

/* The status is for the program; the message is for a person and names what is at fault. */
typedef struct faro_error {
    faro_status status;
    int os_error; /* The errno behind the failure, or 0. */
    char message[1024];
} faro_error;

/* Records a failure in `err`, which may be NULL, and returns `status`. For callbacks. */
FARO_API faro_status faro_error_set(faro_error *err, faro_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* The same for a failed system call: derives the status from `os_error` and appends its text. */
FARO_API faro_status faro_error_set_os(faro_error *err, int os_error, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Borrowed bytes. */
typedef struct faro_bytes {
    const uint8_t *data;
    size_t size;
} faro_bytes;

/* The most bytes that one record's key and value may hold together. */
#define FARO_MAX_RECORD_BYTES ((size_t)INT32_MAX - 15)

/* The most partitions that a shuffle may have, as in Spark's serialized writer. */
#define FARO_MAX_PARTITIONS ((uint32_t)1 << 24)

/* Borrowed records, as parallel arrays. The API moves batches so that no call is per record. */
typedef struct faro_batch {
    size_t count;
    const uint32_t *partitions; /* NULL puts every record in partition 0. */
    const faro_bytes *keys;     /* NULL if records have no keys. */
    const faro_bytes *values;
} faro_batch;

/* The library's version, such as "0.1.0". */
FARO_API const char *faro_version(void);

/* The vector kernels in use: "baseline", "avx2" or "avx512". They are the best that the CPU runs,
 * or the lesser set named by the environment variable FARO_KERNELS. */
FARO_API const char *faro_kernels_name(void);

#endif
