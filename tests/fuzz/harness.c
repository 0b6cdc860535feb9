#include "fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

void fuzz_append(faro_buffer *buffer, const void *data, size_t size)
{
    REQUIRE(faro_buffer_append(buffer, data, size, nullptr) == FARO_OK);
}

uint8_t *fuzz_copy(faro_bytes bytes)
{
    uint8_t *copy = malloc(faro_max(bytes.size, 1));
    REQUIRE(copy);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

static void write_seed(faro_bytes seed)
{
    static unsigned count;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", getenv("FARO_FUZZ_SEEDS"), count++);
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    REQUIRE(fwrite(seed.data, 1, seed.size, file) == seed.size);
    REQUIRE(fclose(file) == 0);
}

int LLVMFuzzerInitialize(int *, char ***)
{
    if (getenv("FARO_FUZZ_SEEDS"))
        fuzz_make_seeds(write_seed);
    return 0;
}
