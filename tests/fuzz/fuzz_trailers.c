/* A trailer that is accepted describes its file, and is what the store would write for that.
 *
 *   input: whether to mend the checksum, the file's size, the trailer, the block's name */
#include "codec/crc32c.h"
#include "fuzz/harness.h"
#include "storage/store/content.h"
#include "storage/store/trailer.h"

#include <stdlib.h>

constexpr size_t CHECKED_BYTES = FARO_TRAILER_BYTES - sizeof(uint32_t);

static void check(const uint8_t *stored, const char *name, uint64_t file_bytes)
{
    faro_trailer trailer;
    if (!faro_trailer_decode(&trailer, stored, name, file_bytes))
        return;
    REQUIRE(trailer.content.size_bytes < file_bytes);
    REQUIRE(file_bytes - trailer.content.size_bytes == FARO_TRAILER_BYTES);
    REQUIRE(faro_level_is_valid(trailer.level));
    uint8_t written[FARO_TRAILER_BYTES];
    faro_trailer_encode(written, &trailer, name);
    REQUIRE(memcmp(written, stored, sizeof written) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    bool mend = faro_cursor_u8(&in) & 1;
    uint64_t file_bytes = faro_cursor_le64(&in);
    faro_bytes given = faro_cursor_take(&in, FARO_TRAILER_BYTES);
    if (in.failed || file_bytes < FARO_TRAILER_BYTES)
        return 0;
    uint8_t *stored = fuzz_copy(given);
    char *name = strndup((const char *)in.at, in.left);
    REQUIRE(name);
    /* Otherwise few inputs would get past the checksum. */
    if (mend)
        faro_store_le32(stored + CHECKED_BYTES,
                        faro_crc32c(faro_crc32c(0, name, strlen(name)), stored, CHECKED_BYTES));
    check(stored, name, file_bytes);
    free(name);
    free(stored);
    return 0;
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    static const char name[] = "rdd_1_2";
    for (uint8_t i = 0; i < 16; i++) {
        faro_trailer trailer = {.content = faro_content_of((faro_bytes){(const void *)name, i % 8}),
                                .written_ns = 1 + i,
                                .level = {FARO_LEVEL_DISK | i % 8, 1 + i},
                                .tell_master = i % 3};
        uint8_t seed[1 + 8 + FARO_TRAILER_BYTES + sizeof name] = {i / 8};
        faro_store_le64(seed + 1, trailer.content.size_bytes + FARO_TRAILER_BYTES);
        faro_trailer_encode(seed + 9, &trailer, name);
        memcpy(seed + 9 + FARO_TRAILER_BYTES, name, sizeof name);
        add((faro_bytes){seed, sizeof seed});
    }
}
