/* What follows a block's bytes in a persistent store's file. It comes last so that an upload can
 * become the file without being copied. Integers are little-endian.
 *
 *      0  16  digest of the bytes
 *     16   8  their size
 *     24   8  when the file was written, in nanoseconds since 1970
 *     32   1  level: flags
 *     33   1  level: copies
 *     34   1  1 if the master is told
 *     35   1  format version
 *     36   4  CRC-32C of the block's name, then of the 36 bytes above */
#pragma once

#include <faro/store.h>

constexpr uint8_t FARO_STORE_FORMAT_VERSION = 1;
constexpr size_t FARO_TRAILER_BYTES = 40;

typedef struct faro_trailer {
    faro_content content;
    uint64_t written_ns;
    faro_level level;
    bool tell_master;
} faro_trailer;

void faro_trailer_encode(uint8_t out[static FARO_TRAILER_BYTES], const faro_trailer *t,
                         const char *name);

/* Returns whether it is sound, and belongs to a file of this name and size. */
[[nodiscard]] bool faro_trailer_decode(faro_trailer *out,
                                       const uint8_t in[static FARO_TRAILER_BYTES],
                                       const char *name, uint64_t file_bytes);
