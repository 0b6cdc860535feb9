/* xxHash chooses its vector code when it is compiled, and Debian's archive has only the baseline's,
 * which is slower than reading from the page cache. So its header is compiled again for each wider
 * set. All give the same digest. `state` is an XXH3_state_t, which an inlined xxHash renames. */
#pragma once

#include <faro/core.h>

void faro_digest_update_avx2(void *state, faro_bytes bytes);
void faro_digest_update_avx512(void *state, faro_bytes bytes);
