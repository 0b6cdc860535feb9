/* Helpers for passing statuses up. */
#pragma once

#include <faro/core.h>

/* Returns at once unless `call` gives FARO_OK. For functions that own nothing at that point. */
#define FARO_TRY(call)                                                                             \
    do {                                                                                           \
        faro_status try_status = (call);                                                           \
        if (__builtin_expect(try_status != FARO_OK, 0))                                            \
            return try_status;                                                                     \
    } while (0)

/* Puts "<text>: " before the message of a failure that is on its way up, and returns `status`. */
[[gnu::format(printf, 3, 4), gnu::cold]] faro_status faro_error_prefix(faro_error *err,
                                                                       faro_status status,
                                                                       const char *format, ...);

/* Reports that `bytes` could not be allocated. Inline, so that analysers see the result. */
static inline faro_status faro_error_no_memory(faro_error *err, size_t bytes)
{
    faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory: could not allocate %zu bytes", bytes);
    return FARO_ERR_NO_MEMORY;
}
