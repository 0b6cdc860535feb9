/* Stands in for libFuzzer: runs a target on its seeds, whole and damaged, and on given files. */
#include "base/file.h"
#include "fuzz/harness.h"
#include "support/check.h"

#include <fcntl.h>
#include <stdlib.h>

constexpr int DAMAGES_PER_SEED = 20;

static void run_seed(faro_bytes seed)
{
    static uint64_t random = 1;
    for (int round = 0; round <= DAMAGES_PER_SEED && seed.size > 0; round++) {
        uint8_t *copy = fuzz_copy(seed);
        if (round > 0)
            copy[random_next(&random) % seed.size] ^= (uint8_t)(1 << random_next(&random) % 8);
        LLVMFuzzerTestOneInput(copy, seed.size);
        free(copy);
    }
}

static void run_file(const char *path)
{
    faro_file file;
    uint64_t size = 0;
    REQUIRE(faro_file_open(&file, path, O_RDONLY, nullptr) == FARO_OK);
    REQUIRE(faro_file_size(&file, &size, nullptr) == FARO_OK);
    uint8_t *input = malloc(faro_max(size, 1));
    REQUIRE(input && faro_file_read(&file, 0, input, size, nullptr) == FARO_OK);
    faro_file_close(&file);
    LLVMFuzzerTestOneInput(input, size);
    free(input);
}

int main(int argc, char **argv)
{
    fuzz_make_seeds(run_seed);
    for (int i = 1; i < argc; i++)
        run_file(argv[i]);
    return 0;
}
