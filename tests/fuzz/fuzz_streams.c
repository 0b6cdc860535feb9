/* Spark's streams decode to the same bytes, or fail, however they are cut into pieces.
 *
 *   input: codec, step, stored bytes */
#include "fuzz/harness.h"
#include "support/streams.h"

constexpr size_t OUTPUT_LIMIT_BYTES = 256 << 10;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    faro_format format = FARO_FORMAT_LZ4 + faro_cursor_u8(&in) % 5U;
    size_t step_bytes = 16 + faro_cursor_u8(&in) * 4U;
    faro_bytes stored = fuzz_rest(&in);

    faro_buffer whole = {};
    faro_buffer pieces = {};
    faro_error err;
    faro_status rc = stream_decode(&whole, format, stored, 64 << 10, OUTPUT_LIMIT_BYTES, &err);
    REQUIRE(rc == FARO_OK || rc == FARO_ERR_CORRUPT || rc == FARO_ERR_LIMIT);
    if (rc == FARO_OK) {
        rc = stream_decode(&pieces, format, stored, step_bytes, SIZE_MAX, &err);
        /* Given a whole frame, zstd needs no window and does not hold the frame to its own. */
        REQUIRE(rc == FARO_OK || (rc == FARO_ERR_CORRUPT && format == FARO_FORMAT_ZSTD));
        REQUIRE(rc != FARO_OK || fuzz_equal(faro_buffer_bytes(&whole), faro_buffer_bytes(&pieces)));
    }
    faro_buffer_free(&whole);
    faro_buffer_free(&pieces);
    return 0;
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    static uint8_t text[40'000];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)(i < 200 ? i * i : i % 7 + i / 5000);
    const size_t sizes[] = {0, 5, 600, sizeof text};
    for (faro_format format = FARO_FORMAT_LZ4; format <= FARO_FORMAT_LZF; format++) {
        for (size_t i = 0; i < FARO_COUNT_OF(sizes) - (format == FARO_FORMAT_NONE); i++) {
            faro_buffer seed = {};
            fuzz_append(&seed, (uint8_t[]){(uint8_t)(format - FARO_FORMAT_LZ4), (uint8_t)i}, 2);
            stream_append(&seed, format, (faro_bytes){text, sizes[i]});
            stream_append(&seed, format, (faro_bytes){text, 30});
            add(faro_buffer_bytes(&seed));
            faro_buffer_free(&seed);
        }
    }
}
