/* What a fuzz target defines, and what it may use. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes valid inputs with Faro's own code, and gives each to `add`. */
typedef void fuzz_seed_sink(faro_bytes seed);
void fuzz_make_seeds(fuzz_seed_sink *add);

/* Under libFuzzer, writes the seeds into the directory that FARO_FUZZ_SEEDS names. */
int LLVMFuzzerInitialize(int *, char ***);

[[noreturn]] void fuzz_fail(const char *file, int line, const char *condition);
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

void fuzz_append(faro_buffer *buffer, const void *data, size_t size);

/* A copy in an allocation of exactly its size, so that a sanitizer sees any read past it. */
uint8_t *fuzz_copy(faro_bytes bytes);

static inline faro_bytes fuzz_rest(faro_cursor *in)
{
    return faro_cursor_take(in, in->left);
}

static inline bool fuzz_equal(faro_bytes a, faro_bytes b)
{
    return faro_bytes_compare(a, b) == 0;
}
