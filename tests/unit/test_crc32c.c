#include "base/cpu.h"
#include "codec/crc32c.h"
#include "support/check.h"

static uint32_t bit_by_bit(const uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
    }
    return ~crc;
}

static void gives_the_standard_check_value(void **)
{
    assert_int_equal(faro_crc32c(0, "123456789", 9), 0xe3069283);
    assert_int_equal(faro_crc32c(0, nullptr, 0), 0);
}

static void every_path_matches_the_definition_at_any_length_and_split(void **)
{
    static uint8_t data[2600];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)random_next(&seed);

    for (size_t size = 0; size < sizeof data - 8; size++) {
        const uint8_t *start = data + size % 8;
        uint32_t expected = bit_by_bit(start, size);
        size_t split = random_next(&seed) % (size + 1);
        for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
            assert_int_equal(faro_crc32c(0, start, size), expected);
            uint32_t first = faro_crc32c(0, start, split);
            assert_int_equal(faro_crc32c(first, start + split, size - split), expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_standard_check_value),
        cmocka_unit_test(every_path_matches_the_definition_at_any_length_and_split),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
