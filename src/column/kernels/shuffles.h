/* Byte shuffles that stand in for the compress and expand instructions of AVX-512. */
#pragma once

#include <stdint.h>

/* Each is indexed by an 8-bit mask and holds eight indices. One with its top bit set selects zero.
 */
extern const uint64_t faro_compress_shuffles[256];
extern const uint64_t faro_expand_shuffles[256];
