/* Spark's streams and checksums. */
#include "base/bytes.h"
#include "codec/lz4_block.h"
#include "codec/stream_decoder.h"
#include "codec/stream_encoder.h"
#include "support/check.h"
#include "support/streams.h"

#include <faro/checksum.h>

#include <lz4.h>

static uint8_t sample[150'000];

/* Stretches that compress, and stretches longer than a block that do not. */
static int fill_sample(void **)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof sample; i++)
        sample[i] = (uint8_t)(i / 70'000 == 1 ? random_next(&seed) : i % 11 + i / 997);
    return 0;
}

static void assert_decodes(faro_format format, const faro_buffer *stored, size_t step, size_t size)
{
    faro_buffer out = {};
    assert_ok(stream_decode(&out, format, faro_buffer_bytes(stored), step, SIZE_MAX, &err));
    assert_int_equal(out.size, size);
    assert_memory_equal(out.data, sample, size);
    faro_buffer_free(&out);
}

static faro_status decode(faro_format format, const void *data, size_t size, faro_error *err)
{
    faro_buffer out = {};
    faro_status rc = stream_decode(&out, format, (faro_bytes){data, size}, 64, SIZE_MAX, err);
    faro_buffer_free(&out);
    return rc;
}

static void streams_back_to_back_decode_in_any_steps(void **)
{
    const size_t ends[] = {0, 0, 1, 32'769, 32'769, sizeof sample};
    for (faro_format format = FARO_FORMAT_LZ4; format <= FARO_FORMAT_LZF; format++) {
        faro_buffer stored = {};
        for (size_t i = 1; i < FARO_COUNT_OF(ends); i++)
            stream_append(&stored, format,
                          (faro_bytes){sample + ends[i - 1], ends[i] - ends[i - 1]});
        assert_int_equal(faro_stream_recognize(faro_buffer_bytes(&stored)), format);
        for (size_t step = 3; step < 1'000'000; step *= 40)
            assert_decodes(format, &stored, step, sizeof sample);
        faro_buffer_free(&stored);
    }
}

static void a_cut_stream_is_an_error(void **)
{
    for (faro_format format = FARO_FORMAT_LZ4; format <= FARO_FORMAT_LZF; format++) {
        faro_buffer stored = {};
        stream_append(&stored, format, (faro_bytes){sample, 3000});
        for (size_t size = 1; format != FARO_FORMAT_NONE && size < stored.size; size++)
            if (format != FARO_FORMAT_SNAPPY || size != 16) /* Its header is a whole stream. */
                assert_fails(decode(format, stored.data, size, &err), FARO_ERR_CORRUPT,
                             "cut short");
        faro_buffer_free(&stored);
    }
}

static void put_lz4_header(uint8_t *out, uint8_t token, uint32_t stored, uint32_t raw,
                           uint32_t check)
{
    memcpy(out, FARO_LZ4_MAGIC, sizeof FARO_LZ4_MAGIC);
    out[8] = token;
    faro_store_le32(out + 9, stored);
    faro_store_le32(out + 13, raw);
    faro_store_le32(out + 17, check);
}

static void lz4_blocks_may_be_as_large_as_their_token_says(void **)
{
    faro_buffer stored = {};
    assert_ok(faro_buffer_reserve(&stored, 2 * sizeof sample, &err));
    uint32_t size = (uint32_t)LZ4_compress_default((const char *)sample, (char *)stored.data + 21,
                                                   sizeof sample, sizeof sample);
    uint32_t check = faro_lz4_check(sample, sizeof sample);
    put_lz4_header(stored.data, 0x28, size, sizeof sample, check);
    put_lz4_header(stored.data + 21 + size, 0x18, 0, 0, 0);
    stored.size = 42 + size;
    assert_decodes(FARO_FORMAT_LZ4, &stored, 100, sizeof sample);

    put_lz4_header(stored.data, 0x27, size, sizeof sample, check);
    assert_fails(decode(FARO_FORMAT_LZ4, stored.data, stored.size, &err), FARO_ERR_CORRUPT,
                 "impossible");
    put_lz4_header(stored.data, 0x28, size, sizeof sample, check | 0x10000000);
    assert_fails(decode(FARO_FORMAT_LZ4, stored.data, stored.size, &err), FARO_ERR_CORRUPT,
                 "fails its check");
    faro_buffer_free(&stored);
}

static void forged_lengths_are_refused(void **)
{
    const uint32_t lz4_lengths[][2] = {{10, 32 << 20}, {UINT32_MAX, 100}, {0, 100}, {1, 0}};
    for (size_t i = 0; i < FARO_COUNT_OF(lz4_lengths); i++) {
        uint8_t block[64] = {};
        put_lz4_header(block, 0x2f, lz4_lengths[i][0], lz4_lengths[i][1], 0);
        assert_fails(decode(FARO_FORMAT_LZ4, block, sizeof block, &err), FARO_ERR_CORRUPT,
                     "impossible");
    }
#define SNAPPY "\x82SNAPPY\0\0\0\0\1\0\0\0\1"
    assert_fails(decode(FARO_FORMAT_SNAPPY, SNAPPY "\x7f\xff\xff\xff", 20, &err), FARO_ERR_CORRUPT,
                 "past the limit");
    assert_fails(decode(FARO_FORMAT_SNAPPY, SNAPPY "\0\0\0\4\xff\xff\xff\x07", 24, &err),
                 FARO_ERR_CORRUPT, "impossible");
    assert_fails(decode(FARO_FORMAT_LZF, "ZV\1\0\0\xff\xff", 7, &err), FARO_ERR_CORRUPT,
                 "does not decompress");
    assert_fails(decode(FARO_FORMAT_ZSTD, "\x28\xb5\x2f\xfd\0\xa8\1\0\0", 9, &err),
                 FARO_ERR_CORRUPT, "too much memory"); /* A window of 2 GiB. */
}

static void only_some_formats_are_written(void **)
{
    faro_format format;
    assert_false(faro_format_parse(&format, "gzip"));
    assert_true(faro_format_parse(&format, "Snappy"));
    faro_stream_encoder *encoder;
    assert_fails(faro_stream_encoder_open(&encoder, format, &err), FARO_ERR_INVALID,
                 "cannot write snappy");
}

static void checksums_give_their_check_values(void **)
{
    const char *const names[] = {"adler32", "CRC32", "crc32c"};
    const uint32_t values[] = {0x091e01de, 0xcbf43926, 0xe3069283};
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++) {
        faro_checksum algorithm;
        assert_true(faro_checksum_parse(&algorithm, names[i]));
        uint32_t sum = faro_checksum_update(algorithm, faro_checksum_start(algorithm), "1234", 4);
        sum = faro_checksum_update(algorithm, sum, nullptr, 0);
        assert_int_equal(faro_checksum_update(algorithm, sum, "56789", 5), values[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_back_to_back_decode_in_any_steps),
        cmocka_unit_test(a_cut_stream_is_an_error),
        cmocka_unit_test(lz4_blocks_may_be_as_large_as_their_token_says),
        cmocka_unit_test(forged_lengths_are_refused),
        cmocka_unit_test(only_some_formats_are_written),
        cmocka_unit_test(checksums_give_their_check_values),
    };
    return cmocka_run_group_tests(tests, fill_sample, nullptr);
}
