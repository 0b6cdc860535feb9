/* The container: blocks come back whole, or not at all. */
#include "base/bytes.h"
#include "column/frame.h"
#include "support/check.h"

#include <faro/decoder.h>

constexpr size_t BLOCKS = 3;
constexpr size_t FRAMES = 3;
constexpr size_t UNITS_PER_BLOCK = FRAMES + 2;
constexpr size_t UNITS = BLOCKS * UNITS_PER_BLOCK;
constexpr size_t FRAME_BYTES = 200;
constexpr size_t BLOCK_BYTES = FRAMES * FRAME_BYTES;

static const uint32_t partitions[BLOCKS] = {2, 3, 300};

/* One map output, with the bounds of each of its units. */
typedef struct output {
    uint8_t plain[BLOCKS * BLOCK_BYTES + FARO_FRAME_INPUT_SLACK_BYTES];
    faro_buffer stored;
    size_t starts[UNITS + 1];
} output;

static faro_block_range range_of(uint32_t first, uint32_t end)
{
    return (faro_block_range){
        .shuffle_id = 7, .map_id = 9, .first_partition = first, .end_partition = end};
}

static int write_output(void **state)
{
    static output o;
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof o.plain; i++) /* Every other frame compresses. */
        o.plain[i] = (uint8_t)(i / FRAME_BYTES % 2 ? random_next(&seed) : i % 7);

    faro_frame_encoder *e;
    assert_ok(faro_frame_encoder_open(&e, FARO_RECORDS_OPAQUE, 0, &err));
    size_t *end = o.starts + 1;
    for (size_t block = 0; block < BLOCKS; block++) {
        faro_frame_position at = {.shuffle_id = 7, .map_id = 9, .partition = partitions[block]};
        uint8_t mark[FARO_FRAME_MARK_MAX_BYTES];
        size_t size = faro_frame_put_head(mark, at.partition);
        assert_ok(faro_buffer_append(&o.stored, mark, size, &err));
        *end++ = o.stored.size;
        for (; at.decoded_offset < BLOCK_BYTES; at.decoded_offset += FRAME_BYTES) {
            faro_bytes input = {o.plain + block * BLOCK_BYTES + at.decoded_offset, FRAME_BYTES};
            assert_ok(faro_frame_encode(e, &at, input, 0, &o.stored, &err));
            *end++ = o.stored.size;
        }
        size = faro_frame_put_end(mark, &at, block > 0 ? partitions[block - 1] : FARO_NO_PARTITION,
                                  block + 1 < BLOCKS ? partitions[block + 1] : FARO_NO_PARTITION);
        assert_ok(faro_buffer_append(&o.stored, mark, size, &err));
        *end++ = o.stored.size;
    }
    faro_frame_encoder_close(e);
    *state = &o;
    return 0;
}

static int free_output(void **state)
{
    output *o = *state;
    faro_buffer_free(&o->stored);
    return 0;
}

static faro_bytes units(const output *o, size_t first, size_t end)
{
    return (faro_bytes){o->stored.data + o->starts[first], o->starts[end] - o->starts[first]};
}

static faro_bytes blocks(const output *o, size_t first, size_t end)
{
    return units(o, first * UNITS_PER_BLOCK, end * UNITS_PER_BLOCK);
}

static uint8_t decoded[2 * BLOCKS * BLOCK_BYTES];
static size_t decoded_size;

/* Gives the decoder only what it asks for, at both ends. */
static faro_status decode(faro_block_range range, faro_bytes stored, faro_error *err)
{
    faro_decoder *d;
    FARO_TRY(faro_decoder_open(&d, err));
    faro_decoder_begin(d, &range);
    const uint8_t *end = stored.data + stored.size;
    faro_decode_io io = {.input = {stored.data, 0}, .output = decoded};
    faro_status rc;
    while ((rc = faro_decoder_run(d, &io, err)) == FARO_OK) {
        assert_true((io.input_needed_bytes > io.input.size) !=
                    (io.output_needed_bytes > io.output_bytes));
        size_t left = (size_t)(end - io.input.data);
        if (io.input_needed_bytes > left) {
            rc = faro_decoder_finish(d, left, err);
            break;
        }
        io.input.size = faro_max(io.input.size, io.input_needed_bytes);
        io.output_bytes = io.output_needed_bytes;
        static uint8_t spare[FARO_MAX_UNIT_BYTES]; /* A damaged size can ask for much. */
        if (io.output_bytes > FRAME_BYTES)
            io.output = spare;
    }
    decoded_size = rc == FARO_OK ? (size_t)(io.output - decoded) : 0;
    faro_decoder_close(d);
    return rc;
}

static faro_status decode_joined(const faro_bytes *parts, size_t count, faro_error *err)
{
    faro_buffer joined = {};
    faro_status rc = FARO_OK;
    for (size_t i = 0; i < count && rc == FARO_OK; i++)
        rc = faro_buffer_append(&joined, parts[i].data, parts[i].size, err);
    if (rc == FARO_OK)
        rc = decode(range_of(0, 1000), faro_buffer_bytes(&joined), err);
    faro_buffer_free(&joined);
    return rc;
}

static void every_range_of_blocks_decodes(void **state)
{
    const output *o = *state;
    for (size_t first = 0; first < BLOCKS; first++) {
        for (size_t last = first; last < BLOCKS; last++) {
            faro_block_range tight = range_of(partitions[first], partitions[last] + 1);
            faro_block_range wide = range_of(first > 0 ? partitions[first - 1] + 1 : 0,
                                             last + 1 < BLOCKS ? partitions[last + 1] : 1000);
            assert_ok(decode(tight, blocks(o, first, last + 1), &err));
            assert_ok(decode(wide, blocks(o, first, last + 1), &err));
            assert_int_equal(decoded_size, (last + 1 - first) * BLOCK_BYTES);
            assert_memory_equal(decoded, o->plain + first * BLOCK_BYTES, decoded_size);
        }
    }
}

static void a_missing_block_is_named(void **state)
{
    const output *o = *state;
    faro_block_range all = range_of(0, 1000);
    assert_fails(decode(all, blocks(o, 1, 3), &err), FARO_ERR_CORRUPT, "partition 2 is missing");
    assert_fails(decode(all, blocks(o, 0, 2), &err), FARO_ERR_CORRUPT, "partition 300 is missing");
    assert_fails(decode(all, blocks(o, 0, 0), &err), FARO_ERR_CORRUPT, "the block is missing");
    faro_bytes ends[] = {blocks(o, 0, 1), blocks(o, 2, 3)};
    assert_fails(decode_joined(ends, 2, &err), FARO_ERR_CORRUPT, "partition 3 is missing");
}

static void another_blocks_bytes_are_refused(void **state)
{
    const output *o = *state;
    faro_bytes block = blocks(o, 0, 1);
    assert_fails(decode(range_of(3, 4), block, &err), FARO_ERR_CORRUPT, "partition 2 instead");
    assert_fails(decode(range_of(2, 3), blocks(o, 0, 2), &err), FARO_ERR_CORRUPT, "more bytes");
    faro_block_range other = range_of(2, 3);
    other.map_id++;
    assert_fails(decode(other, block, &err), FARO_ERR_CORRUPT, "shuffle_7_10_2: a frame fails");
    other = range_of(2, 3);
    other.shuffle_id++;
    assert_fails(decode(other, block, &err), FARO_ERR_CORRUPT, "checksum");
}

static void no_unit_can_be_dropped_repeated_or_swapped(void **state)
{
    const output *o = *state;
    for (size_t i = 0; i < UNITS; i++) {
        faro_bytes dropped[] = {units(o, 0, i), units(o, i + 1, UNITS)};
        assert_int_equal(decode_joined(dropped, 2, nullptr), FARO_ERR_CORRUPT);
        faro_bytes repeated[] = {units(o, 0, i + 1), units(o, i, UNITS)};
        assert_int_equal(decode_joined(repeated, 2, nullptr), FARO_ERR_CORRUPT);
        for (size_t j = i + 1; j < UNITS; j++) {
            faro_bytes swapped[] = {units(o, 0, i), units(o, j, j + 1), units(o, i + 1, j),
                                    units(o, i, i + 1), units(o, j + 1, UNITS)};
            assert_int_equal(decode_joined(swapped, 5, nullptr), FARO_ERR_CORRUPT);
        }
    }
}

static void every_cut_and_every_flipped_bit_is_refused(void **state)
{
    output *o = *state;
    faro_block_range all = range_of(0, 1000);
    for (size_t i = 0; i < o->stored.size; i++) {
        assert_int_equal(decode(all, (faro_bytes){o->stored.data, i}, nullptr), FARO_ERR_CORRUPT);
        for (unsigned bit = 1; bit < 256; bit *= 2) {
            o->stored.data[i] ^= (uint8_t)bit;
            assert_int_equal(decode(all, blocks(o, 0, BLOCKS), nullptr), FARO_ERR_CORRUPT);
            o->stored.data[i] ^= (uint8_t)bit;
        }
    }
}

static void other_versions_and_formats_are_named(void **)
{
    faro_bytes newer = {(const uint8_t *)"\xf2\x02", 2};
    assert_fails(decode(range_of(2, 3), newer, &err), FARO_ERR_CORRUPT, "of version 2");
    faro_bytes lz4 = {(const uint8_t *)"LZ4Block", 8};
    assert_fails(decode(range_of(2, 3), lz4, &err), FARO_ERR_CORRUPT, "does not start as Faro's");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_range_of_blocks_decodes),
        cmocka_unit_test(a_missing_block_is_named),
        cmocka_unit_test(another_blocks_bytes_are_refused),
        cmocka_unit_test(no_unit_can_be_dropped_repeated_or_swapped),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused),
        cmocka_unit_test(other_versions_and_formats_are_named),
    };
    return cmocka_run_group_tests(tests, write_output, free_output);
}
