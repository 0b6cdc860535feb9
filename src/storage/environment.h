/* The roots that Spark's Utils.getConfiguredLocalDirs would use. */
#pragma once

#include <faro/core.h>

/* There may be none. *roots is one allocation, which the caller frees, after a failure too. */
[[nodiscard]] faro_status faro_environment_roots(const char ***roots, size_t *count,
                                                 faro_error *err);
