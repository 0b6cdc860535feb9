#include "storage/store/digest.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push([[gnu::target("avx512f")]], apply_to = function)
#else
#pragma GCC target("avx512f")
#endif

#define XXH_INLINE_ALL
#define XXH_VECTOR XXH_AVX512
#include <xxhash.h>

void faro_digest_update_avx512(void *state, faro_bytes bytes)
{
    XXH3_128bits_update(state, bytes.data, bytes.size);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
