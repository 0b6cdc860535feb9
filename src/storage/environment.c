#include "storage/environment.h"

#include "base/status.h"
#include "storage/uuid.h"

#include <stdlib.h>
#include <string.h>

/* As Java's String.split: entries are not trimmed, and trailing empty ones are dropped. */
static faro_status split(const char *list, const char *separator, const char ***roots,
                         size_t *count, faro_error *err)
{
    size_t length = strlen(list);
    size_t most = 1;
    for (size_t i = 0; i < length; i++)
        most += list[i] == *separator;
    size_t bytes = most * sizeof **roots + length + 1;
    *roots = (const char **)malloc(bytes);
    if (!*roots)
        return faro_error_no_memory(err, bytes);

    char *rest = memcpy((void *)(*roots + most), list, length + 1);
    for (size_t taken = 0; rest;) {
        const char *root = strsep(&rest, separator);
        (*roots)[taken++] = root;
        if (*root)
            *count = taken;
    }
    return FARO_OK;
}

/* YARN gives every container the same list, so Spark shuffles it to spread the load. */
static faro_status yarn_roots(const char ***roots, size_t *count, faro_error *err)
{
    const char *list = getenv("LOCAL_DIRS");
    if (!list || !*list)
        return faro_error_set(err, FARO_ERR_NO_LOCAL_DIR,
                              "Yarn Local dirs can't be empty: CONTAINER_ID is set, but "
                              "LOCAL_DIRS names no directory");
    FARO_TRY(split(list, ",", roots, count, err));
    for (size_t left = *count; left > 1; left--) {
        uint32_t random = 0;
        FARO_TRY(faro_random_bytes(&random, sizeof random, err));
        const char *chosen = (*roots)[random % left];
        (*roots)[random % left] = (*roots)[left - 1];
        (*roots)[left - 1] = chosen;
    }
    return FARO_OK;
}

faro_status faro_environment_roots(const char ***roots, size_t *count, faro_error *err)
{
    *roots = nullptr;
    *count = 0;
    if (getenv("CONTAINER_ID"))
        return yarn_roots(roots, count, err);
    const char *list = getenv("SPARK_EXECUTOR_DIRS");
    if (list)
        return split(list, ":", roots, count, err);
    list = getenv("SPARK_LOCAL_DIRS");
    if (list)
        return split(list, ",", roots, count, err);
    list = getenv("TMPDIR");
    return split(list && *list ? list : "/tmp", "", roots, count, err);
}
