/* The digest is part of the stored format, so every kernel must give xxHash's own. */
#include "base/cpu.h"
#include "storage/store/content.h"
#include "support/check.h"

static void assert_digest(faro_content content, faro_bytes bytes)
{
    XXH128_canonical_t expected;
    XXH128_canonicalFromHash(&expected, XXH3_128bits(bytes.data, bytes.size));
    assert_int_equal(content.size_bytes, bytes.size);
    assert_memory_equal(content.digest, expected.digest, sizeof expected.digest);
}

static faro_content content_in_pieces(faro_bytes bytes, uint64_t *seed)
{
    faro_hasher hasher;
    faro_hasher_start(&hasher);
    for (size_t at = 0, size; at < bytes.size; at += size) {
        size = faro_min(random_next(seed) % 3000, bytes.size - at);
        faro_hasher_add(&hasher, (faro_bytes){bytes.data + at, size});
    }
    return faro_hasher_content(&hasher);
}

static void every_kernel_gives_the_same_digest(void **)
{
    static uint8_t data[70'000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)random_next(&seed);
    for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
        assert_digest(faro_content_of((faro_bytes){}), (faro_bytes){data, 0});
        for (size_t size = 1; size < sizeof data - 64; size += size < 4200 ? 1 : 509) {
            faro_bytes bytes = {data + size % 64, size};
            assert_digest(faro_content_of(bytes), bytes);
            assert_digest(content_in_pieces(bytes, &seed), bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_gives_the_same_digest)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
