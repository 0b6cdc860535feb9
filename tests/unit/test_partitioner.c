/* Partition functions and ordered keys, each against a plain model. */
#include "base/bytes.h"
#include "base/cpu.h"
#include "support/check.h"

#include <faro/key.h>
#include <faro/map_size.h>
#include <faro/partitioner.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static faro_bytes text(const char *string)
{
    return (faro_bytes){(const uint8_t *)string, strlen(string)};
}

/* Without a tail, Spark's hash is plain Murmur3, which has published test vectors. */
static void whole_blocks_hash_as_murmur3(void **)
{
    int32_t hashes[] = {0, (int32_t)0x9747b28c};
    const faro_bytes keys[] = {text("test"), text("aaaa")};
    faro_sql_hash_bytes(hashes, keys, 2);
    assert_int_equal((uint32_t)hashes[0], 0xba6bd213);
    assert_int_equal((uint32_t)hashes[1], 0x5a97808a);
}

/* Every key ends at a page that cannot be read. A batch of one never takes the vector path. */
static void every_kernel_hashes_as_the_plain_loop(void **)
{
    size_t page = (size_t)getpagesize();
    uint8_t *pages =
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    uint64_t seed = 1;
    for (size_t i = 0; i < page; i++)
        pages[i] = (uint8_t)random_next(&seed);

    constexpr size_t count = 1003;
    faro_bytes keys[count];
    int64_t longs[count];
    int32_t ints[count];
    int32_t want[count];
    bool no_nulls[count] = {};
    faro_sql_hash_start(want, count);
    for (size_t i = 0; i < count; i++) {
        size_t size = random_next(&seed) % (i < 500 ? 9 : 70);
        keys[i] = (faro_bytes){i % 97 ? pages + page - size : nullptr, size};
        longs[i] = (int64_t)random_next(&seed);
        ints[i] = (int32_t)random_next(&seed);
        faro_sql_hash_bytes(&want[i], &keys[i], 1);
    }
    faro_sql_hash_int64(want, longs, no_nulls, count);
    faro_sql_hash_int32(want, ints, no_nulls, count);
    for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
        int32_t got[count];
        faro_sql_hash_start(got, count);
        faro_sql_hash_bytes(got, keys, count);
        faro_sql_hash_int64(got, longs, nullptr, count);
        faro_sql_hash_int32(got, ints, nullptr, count);
        assert_memory_equal(got, want, sizeof want);
    }
    munmap(pages, 2 * page);
}

static void remainders_are_exact(void **)
{
    const uint32_t counts[] = {1, 2, 3, 7, 200, 10'000, 1 << 24, INT32_MAX};
    int32_t hashes[2000] = {0, 1, -1, 200, -200, INT32_MAX, INT32_MIN, INT32_MIN + 1};
    uint64_t seed = 2;
    for (size_t i = 8; i < FARO_COUNT_OF(hashes); i++)
        hashes[i] = (int32_t)random_next(&seed);
    for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
        for (size_t c = 0; c < FARO_COUNT_OF(counts); c++) {
            uint32_t out[FARO_COUNT_OF(hashes)];
            faro_hash_partitions(out, hashes, FARO_COUNT_OF(hashes), counts[c]);
            int64_t n = counts[c];
            for (size_t i = 0; i < FARO_COUNT_OF(hashes); i++)
                assert_int_equal(out[i], (hashes[i] % n + n) % n);
        }
    }
}

static void broken_utf8_hashes_as_java_decodes_it(void **)
{
    const faro_bytes keys[] = {text("a\xff!"), text("a\xe2\x82!"), text("a\xed\xa0\x80!"),
                               text("a\uFFFD!")};
    int32_t hashes[4];
    faro_rdd_hash_utf8(hashes, keys, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(hashes[i], ('a' * 31 + 0xfffd) * 31 + '!');
}

static int compare_keys(const void *a, const void *b)
{
    return faro_bytes_compare(*(const faro_bytes *)a, *(const faro_bytes *)b);
}

static faro_range_partitioner *sealed_over(const faro_bytes *keys, size_t count,
                                           uint32_t partitions, size_t memory_bytes)
{
    faro_range_partitioner *p;
    assert_ok(faro_range_partitioner_open(&p, partitions, memory_bytes, &err));
    assert_ok(faro_range_partitioner_sample(p, keys, count, &err));
    assert_ok(faro_range_partitioner_seal(p, &err));
    return p;
}

/* With more partitions than samples every distinct sample is a bound, so the answer is known. */
static void a_partition_is_the_number_of_bounds_below(void **)
{
    constexpr size_t count = 203;
    uint8_t bytes[count][40];
    faro_bytes keys[count];
    uint64_t seed = 3;
    for (size_t round = 0; round < 300; round++) {
        size_t samples = round % 60;
        for (size_t i = 0; i < count; i++) {
            size_t shared = i < samples || i % 2 ? round % 19 : 0;
            for (size_t at = 0; at < sizeof bytes[i]; at++) {
                uint64_t choice = at < shared ? 9 : random_next(&seed) % 10;
                bytes[i][at] = (uint8_t)(choice == 0 ? 0x7f : (choice < 2) == round % 2 ? 0xff : 0);
            }
            keys[i] = (faro_bytes){bytes[i], shared + random_next(&seed) % 21};
        }
        faro_range_partitioner *p = sealed_over(keys, samples, 100, 1 << 20);
        qsort(keys, samples, sizeof *keys, compare_keys);
        uint32_t got[count];
        faro_range_partitioner_assign(p, got, keys, count);
        for (size_t i = 0; i < count; i++) {
            uint32_t below = 0;
            for (size_t s = 0; s < samples; s++)
                below += compare_keys(&keys[s], &keys[i]) < 0 &&
                         (s == 0 || compare_keys(&keys[s - 1], &keys[s]) != 0);
            assert_int_equal(got[i], below);
            faro_bytes bound = faro_range_partitioner_bound(p, below);
            assert_true(i >= samples || (bound.data && compare_keys(&bound, &keys[i]) == 0));
        }
        faro_range_partitioner_close(p);
    }
}

static void ranges_are_balanced_for_sorted_input_and_little_memory(void **)
{
    constexpr size_t count = 100'000;
    constexpr uint32_t partitions = 10;
    static char bytes[count][48];
    static faro_bytes keys[count];
    static uint32_t out[count];
    for (size_t i = 0; i < count; i++) {
        snprintf(bytes[i], sizeof bytes[i], "https://example.org/item/%09zu", i);
        keys[i] = text(bytes[i]);
    }
    for (size_t memory_bytes = 0; memory_bytes <= 1 << 20; memory_bytes += 1 << 20) {
        faro_range_partitioner *p = sealed_over(keys, count, partitions, memory_bytes);
        faro_range_partitioner_assign(p, out, keys, count);
        size_t sizes[partitions] = {};
        for (size_t i = 0; i < count; i++) {
            assert_in_range(out[i], i ? out[i - 1] : 0, partitions - 1);
            sizes[out[i]]++;
        }
        for (size_t i = 0; i < partitions; i++)
            assert_in_range(sizes[i], 6000, 14'000);
        assert_null(faro_range_partitioner_bound(p, partitions - 1).data);
        faro_range_partitioner_close(p);
    }
}

static int sign(int value)
{
    return (value > 0) - (value < 0);
}

static void text_keys_order_as_their_text(void **)
{
    uint64_t seed = 4;
    for (int round = 0; round < 20'000; round++) {
        faro_key_order order = round % 2 ? FARO_DESCENDING : FARO_ASCENDING;
        uint8_t texts[2][24];
        uint8_t keys[2][FARO_KEY_TEXT_BOUND(24) + 1];
        faro_bytes plain[2];
        faro_bytes encoded[2];
        for (size_t k = 0; k < 2; k++) {
            for (size_t i = 0; i < 24; i++) {
                uint64_t choice = random_next(&seed) % 30;
                texts[k][i] = (uint8_t)(choice < 3 ? choice - 1 : 'a');
            }
            plain[k] = (faro_bytes){texts[k], random_next(&seed) % 25};
            uint8_t *end = faro_key_put_text(keys[k], plain[k], order);
            uint8_t back[24];
            size_t size = 0;
            assert_ptr_equal(faro_key_get_text(keys[k], order, back, &size), end);
            assert_int_equal(faro_bytes_compare((faro_bytes){back, size}, plain[k]), 0);
            *end++ = k ? 0xff : 0; /* A later column decides only a tie. */
            encoded[k] = (faro_bytes){keys[k], (size_t)(end - keys[k])};
        }
        int want = sign(faro_bytes_compare(plain[0], plain[1])) * (round % 2 ? -1 : 1);
        assert_int_equal(sign(faro_bytes_compare(encoded[0], encoded[1])), want ? want : -1);
    }
}

static void number_keys_order_as_their_values(void **)
{
    const int64_t integers[] = {INT64_MIN, -256, -1, 0, 1, 255, 256, INT64_MAX};
    const double doubles[] = {-INFINITY, -2, -5e-324, 0, 5e-324, 1.5, INFINITY, NAN};
    uint8_t a[8];
    uint8_t b[8];
    for (size_t i = 0; i < 14; i++) {
        faro_key_order order = i % 2 ? FARO_DESCENDING : FARO_ASCENDING;
        faro_key_put_int64(a, integers[i / 2], order);
        faro_key_put_int64(b, integers[i / 2 + 1], order);
        assert_int_equal(sign(memcmp(a, b, 8)), i % 2 ? 1 : -1);
        faro_key_put_double(a, doubles[i / 2], order);
        faro_key_put_double(b, doubles[i / 2 + 1], order);
        assert_int_equal(sign(memcmp(a, b, 8)), i % 2 ? 1 : -1);
    }
    for (size_t i = 3; i < 8; i += 4) {
        faro_key_put_double(a, doubles[i], FARO_ASCENDING);
        faro_key_put_double(b, -doubles[i], FARO_ASCENDING);
        assert_memory_equal(a, b, 8);
    }
    for (int nulls_first = 0; nulls_first < 2; nulls_first++) {
        faro_key_put_null_mark(a, true, nulls_first);
        faro_key_put_null_mark(b, false, nulls_first);
        assert_int_equal(a[0] < b[0], nulls_first);
    }
}

static void reported_sizes_are_within_a_tenth_or_the_mean(void **)
{
    for (uint64_t size = 0; size < 30'000'000'000; size += size / 7 + 1)
        assert_in_range(faro_map_size_decode(faro_map_size_encode(size)), size, size + size / 10);
    assert_int_equal(faro_map_size_encode(UINT64_MAX), 255);
    uint64_t sizes[] = {0, 10, 21, 500};
    faro_map_sizes_report(sizes, sizes, 4, 3, 500);
    assert_true(sizes[0] == 0 && sizes[1] == 15 && sizes[2] == 15 && sizes[3] == 539);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_blocks_hash_as_murmur3),
        cmocka_unit_test(every_kernel_hashes_as_the_plain_loop),
        cmocka_unit_test(remainders_are_exact),
        cmocka_unit_test(broken_utf8_hashes_as_java_decodes_it),
        cmocka_unit_test(a_partition_is_the_number_of_bounds_below),
        cmocka_unit_test(ranges_are_balanced_for_sorted_input_and_little_memory),
        cmocka_unit_test(text_keys_order_as_their_text),
        cmocka_unit_test(number_keys_order_as_their_values),
        cmocka_unit_test(reported_sizes_are_within_a_tenth_or_the_mean),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
