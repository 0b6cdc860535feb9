/* The checksums that Spark keeps for each partition of a map output. */
#ifndef FARO_CHECKSUM_H
#define FARO_CHECKSUM_H

#include <faro/core.h>

typedef enum faro_checksum {
    FARO_CHECKSUM_ADLER32,
    FARO_CHECKSUM_CRC32,
    FARO_CHECKSUM_CRC32C,
    FARO_CHECKSUM_NONE /* No checksum file. Its value is always 0. */
} faro_checksum;

/* Spark's name for the algorithm, such as "ADLER32". */
FARO_API const char *faro_checksum_name(faro_checksum algorithm);

/* Finds an algorithm by Spark's name for it, in any letter case. */
FARO_API bool faro_checksum_parse(faro_checksum *out, const char *name);

/* The checksum of no bytes. */
FARO_API uint32_t faro_checksum_start(faro_checksum algorithm);

/* Extends `checksum` over more bytes. */
FARO_API uint32_t faro_checksum_update(faro_checksum algorithm, uint32_t checksum, const void *data,
                                       size_t size);

#endif
