/* One digest both identifies a block and shows damage to it. It has 128 bits because a put takes
 * equal digests to mean equal bytes. */
#pragma once

#include "base/bytes.h"
#include "base/file.h"

#include <faro/store.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

/* Finds the content of bytes that arrive in pieces. It is aligned to 64 bytes. */
typedef struct faro_hasher {
    XXH3_state_t state;
} faro_hasher;

void faro_hasher_start(faro_hasher *h);
void faro_hasher_add(faro_hasher *h, faro_bytes bytes);
faro_content faro_hasher_content(const faro_hasher *h);

faro_content faro_content_of(faro_bytes bytes);

/* Reads the first `size_bytes` of the file, in constant memory. */
[[nodiscard]] faro_status faro_content_of_file(faro_content *out, const faro_file *file,
                                               uint64_t size_bytes, faro_error *err);

static inline bool faro_content_equal(faro_content a, faro_content b)
{
    return a.size_bytes == b.size_bytes && memcmp(a.digest, b.digest, sizeof a.digest) == 0;
}
