/* Column frames: rows of every shape come back exactly, as the same bytes from every kernel set,
 * and no payload can make the decoder misbehave. */
#include "base/bytes.h"
#include "base/cpu.h"
#include "column/container.h"
#include "column/kernels.h"
#include "support/check.h"
#include "support/unsafe_rows.h"

#include <faro/decoder.h>

#include <lz4.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Rows of one table, cut into the pieces that become a block's frames. */
typedef struct block {
    uint32_t fields;
    bool opaque;
    faro_buffer plain;
    size_t pieces;
    size_t ends[64];
    uint32_t rows[64];
} block;

static void end_piece(block *b, size_t rows)
{
    b->ends[b->pieces] = b->plain.size;
    b->rows[b->pieces++] = (uint32_t)rows;
}

static void add_piece(block *b, const row_shape *shape, size_t rows, uint64_t *seed)
{
    b->fields = shape->fields;
    end_piece(b, append_rows(&b->plain, shape, rows, FARO_FRAME_MAX_BYTES, seed));
}

/* A copy with exactly `slack` bytes of `filler` after it, so that a sanitizer sees any overrun. */
static uint8_t *exact_copy(const uint8_t *data, size_t size, size_t slack, int filler)
{
    uint8_t *copy = malloc(size + slack);
    assert_non_null(copy);
    memset(mempcpy(copy, data, size), filler, slack);
    return copy;
}

static faro_buffer encode(const block *b, int filler)
{
    faro_frame_encoder *e;
    assert_ok(faro_frame_encoder_open(&e, b->opaque ? FARO_RECORDS_OPAQUE : FARO_RECORDS_ROWS,
                                      b->fields, &err));
    faro_buffer stored = {};
    faro_frame_position at = {};
    uint8_t mark[FARO_FRAME_MARK_MAX_BYTES];
    assert_ok(faro_buffer_append(&stored, mark, faro_frame_put_head(mark, 0), &err));
    for (size_t i = 0; i < b->pieces; i++) {
        size_t size = b->ends[i] - at.decoded_offset;
        uint8_t *input = exact_copy(b->plain.data + at.decoded_offset, size,
                                    FARO_FRAME_INPUT_SLACK_BYTES, filler);
        assert_ok(faro_frame_encode(e, &at, (faro_bytes){input, size}, b->rows[i], &stored, &err));
        free(input);
        at.decoded_offset += size;
    }
    size_t size = faro_frame_put_end(mark, &at, FARO_NO_PARTITION, FARO_NO_PARTITION);
    assert_ok(faro_buffer_append(&stored, mark, size, &err));
    faro_frame_encoder_close(e);
    return stored;
}

/* Gives each frame exactly the room that it asks for. */
static faro_status decode(faro_bytes stored, faro_buffer *plain, faro_error *err)
{
    faro_decoder *d;
    FARO_TRY(faro_decoder_open(&d, err));
    faro_decoder_begin(d, &(faro_block_range){.end_partition = 1});
    uint8_t *input = exact_copy(stored.data, stored.size, 0, 0);
    faro_decode_io io = {.input = {input, stored.size}};
    faro_status rc = faro_decoder_run(d, &io, err);
    while (rc == FARO_OK && io.output_needed_bytes > 0) {
        io.output_bytes = io.output_needed_bytes;
        uint8_t *room = io.output = malloc(io.output_bytes);
        assert_non_null(room);
        memset(room, 0xa5, io.output_bytes);
        rc = faro_decoder_run(d, &io, err);
        if (rc == FARO_OK)
            rc = faro_buffer_append(plain, room, (size_t)(io.output - room), err);
        free(room);
    }
    if (rc == FARO_OK)
        rc = faro_decoder_finish(d, io.input.size, err);
    free(input);
    faro_decoder_close(d);
    return rc;
}

/* Frees the block, and returns its stored size. */
static size_t check_round_trip(block *b)
{
    faro_buffer first = {};
    for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
        faro_buffer stored = encode(b, 'a' * (int)isa), plain = {};
        assert_ok(decode(faro_buffer_bytes(&stored), &plain, &err));
        assert_int_equal(
            faro_bytes_compare(faro_buffer_bytes(&plain), faro_buffer_bytes(&b->plain)), 0);
        if (isa == 0)
            assert_ok(faro_buffer_append(&first, stored.data, stored.size, &err));
        assert_int_equal(faro_bytes_compare(faro_buffer_bytes(&stored), faro_buffer_bytes(&first)),
                         0);
        faro_buffer_free(&stored);
        faro_buffer_free(&plain);
    }
    size_t size = first.size;
    assert_true(size <= b->plain.size + b->plain.size / 8192 + 8 * b->pieces + 9);
    faro_buffer_free(&first);
    faro_buffer_free(&b->plain);
    return size;
}

static size_t random_row_count(uint64_t *seed)
{
    static const size_t most[] = {3, 20, 70, 300, 2500};
    size_t limit = most[random_next(seed) % FARO_COUNT_OF(most)];
    return 1 + random_next(seed) % limit;
}

static void random_tables_round_trip(void **)
{
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        row_shape shape = random_row_shape(&seed);
        block b = {};
        for (int piece = 0; piece < 4; piece++)
            add_piece(&b, &shape, random_row_count(&seed), &seed);
        check_round_trip(&b);
    }
}

/* Every encoding is made to face data that it was not chosen for. */
static void a_column_may_change_its_nature(void **)
{
    uint64_t seed = 1;
    for (field_type before = 0; before < FIELD_TYPES; before++) {
        for (field_type after = 0; after < FIELD_TYPES; after++) {
            block b = {};
            row_shape shape = {.fields = 1, .types = {before}};
            add_piece(&b, &shape, 100, &seed);
            shape.types[0] = after;
            add_piece(&b, &shape, 1 + random_next(&seed) % 100, &seed);
            check_round_trip(&b);
        }
    }
}

static void packing_is_exact_at_every_width_and_length(void **)
{
    uint64_t seed = 1;
    for (unsigned width = 0; width <= 64; width++) {
        block b = {.fields = 1};
        for (size_t rows = 1; b.pieces < 40; rows += 1 + rows / 8) {
            uint64_t base = random_next(&seed);
            for (size_t i = 0; i < rows; i++) {
                uint8_t row[20] = {[3] = 16};
                faro_store_le64(row + 12, base + (width ? random_next(&seed) >> (64 - width) : 0));
                assert_ok(faro_buffer_append(&b.plain, row, sizeof row, &err));
            }
            end_piece(&b, rows);
        }
        check_round_trip(&b);
    }
}

static void records_hash_as_xxh64_does(void **)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 600; round++) {
        faro_bytes records[19];
        size_t least = round / 6 * 8, unit = round % 6 == 5 ? 1 : 8, spread = 1 + 9 * (round % 6);
        for (size_t i = 0; i < FARO_COUNT_OF(records); i++) {
            size_t size = least + unit * (random_next(&seed) % spread);
            uint8_t *data = size ? malloc(size) : nullptr;
            for (size_t at = 0; at < size; at++)
                data[at] = (uint8_t)random_next(&seed);
            records[i] = (faro_bytes){data, size};
        }
        for (faro_isa isa = 0; isa < FARO_ISA_COUNT && faro_cpu_force(isa); isa++) {
            uint64_t hashes[FARO_COUNT_OF(records)];
            faro_kernels_best()->hash_records(hashes, records, FARO_COUNT_OF(records));
            for (size_t i = 0; i < FARO_COUNT_OF(records); i++)
                assert_int_equal(hashes[i], XXH64(records[i].data, records[i].size, 0));
        }
        for (size_t i = 0; i < FARO_COUNT_OF(records); i++)
            free((void *)records[i].data);
    }
}

static void rows_with_stray_bytes_round_trip(void **)
{
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        row_shape shape = random_row_shape(&seed);
        block b = {};
        add_piece(&b, &shape, 1 + random_next(&seed) % 60, &seed);
        for (size_t at = 0; at < b.plain.size;) {
            size_t length = faro_load_be32(b.plain.data + at);
            if (length > 0 && random_next(&seed) % 8 == 0) {
                uint8_t *byte = b.plain.data + at + 4 + random_next(&seed) % length;
                *byte ^= (uint8_t)(1 << random_next(&seed) % 8);
            }
            at += 4 + length;
        }
        check_round_trip(&b);
    }
}

static void records_that_are_not_such_rows_round_trip(void **)
{
    static const uint32_t wrong_fields[] = {0, 1, 2, 5, 64, 65, 9000, UINT32_MAX};
    for (uint64_t round = 0; round < 160; round++) {
        uint64_t seed = round;
        row_shape shape = random_row_shape(&seed);
        block b = {};
        add_piece(&b, &shape, 30, &seed);
        uint8_t odd[4 + 23] = {[3] = (uint8_t)(round % 24)};
        assert_ok(faro_buffer_append(&b.plain, odd, 4U + odd[3], &err));
        end_piece(&b, 1);
        b.fields = wrong_fields[random_next(&seed) % FARO_COUNT_OF(wrong_fields)];
        check_round_trip(&b);
    }
}

static void rows_without_fields_still_count(void **)
{
    uint64_t seed = 1;
    block b = {};
    add_piece(&b, &(row_shape){}, 1, &seed);
    add_piece(&b, &(row_shape){}, 5000, &seed);
    assert_in_range(check_round_trip(&b), 1, 64);
}

/* Each bound is a little over what the values need, so it holds only if the right form is used. */
static void each_type_takes_few_bits(void **)
{
    static const size_t most_bits[FIELD_TYPES] = {
        [FIELD_CONSTANT] = 1,     [FIELD_SMALL_INT] = 9,     [FIELD_SMALL_LONG] = 9,
        [FIELD_SORTED] = 5,       [FIELD_RUNS] = 9,          [FIELD_OUTLIERS] = 8,
        [FIELD_TIMESTAMP] = 18,   [FIELD_FEW_LONGS] = 5,     [FIELD_RANDOM_LONG] = 65,
        [FIELD_PRICE] = 20,       [FIELD_DOUBLE] = 60,       [FIELD_LIKE_A_SLOT] = 7,
        [FIELD_EMPTY_STRING] = 1, [FIELD_FLAG] = 3,          [FIELD_CATEGORY] = 5,
        [FIELD_HEX] = 165,        [FIELD_PROSE] = 130,       [FIELD_DOCUMENT] = 300,
        [FIELD_BINARY] = 170,     [FIELD_DIRTY_STRING] = 70, [FIELD_WIDE_DECIMAL] = 45,
        [FIELD_INTERVAL] = 30,    [FIELD_ARRAY] = 240,       [FIELD_NEAR_OTHERS] = 41,
        [FIELD_ADDRESS] = 24,     [FIELD_BASE64] = 1850,
    };
    constexpr size_t rows = 1000;
    for (field_type type = 0; type < FIELD_TYPES; type++) {
        uint64_t seed = 1;
        block b = {};
        add_piece(&b, &(row_shape){.fields = 1, .types = {type}}, rows, &seed);
        size_t bits = 8 * check_round_trip(&b) / rows;
        if (bits > most_bits[type])
            fail_msg("type %d takes %zu bits a row, over %zu", type, bits, most_bits[type]);
    }
}

static void a_field_near_another_costs_only_their_difference(void **)
{
    uint64_t seed = 1;
    block b = {};
    row_shape shape = {.fields = 3,
                       .types = {FIELD_NEAR_OTHERS, FIELD_EMPTY_STRING, FIELD_NEAR_OTHERS}};
    add_piece(&b, &shape, 1000, &seed);
    assert_in_range(8 * check_round_trip(&b) / 1000, 40, 45);
}

/* What Spark's LZ4 stream would take: a 21-byte header for each 32 KB, and one to end it. */
static size_t sparks_size(faro_bytes plain)
{
    static char out[LZ4_COMPRESSBOUND(32 << 10)];
    size_t total = 21;
    for (size_t at = 0; at < plain.size; at += 32 << 10) {
        size_t size = faro_min(32 << 10, plain.size - at);
        int made = LZ4_compress_default((const char *)plain.data + at, out, (int)size, sizeof out);
        total += 21 + faro_min(size, (size_t)made);
    }
    return total;
}

static void rows_that_repeat_whole_take_less_than_sparks_lz4(void **)
{
    row_shape shape = {.fields = 40};
    for (size_t field = 0; field < shape.fields; field++)
        shape.types[field] = FIELD_RANDOM_LONG;
    uint64_t seed = 1;
    block b = {.fields = shape.fields};
    while (b.pieces < 20) {
        for (size_t row = 0; row < 300; row++)
            append_rows(&b.plain, &shape, 1, SIZE_MAX, &(uint64_t){random_next(&seed) % 8});
        end_piece(&b, 300);
    }
    size_t most = sparks_size(faro_buffer_bytes(&b.plain));
    assert_in_range(check_round_trip(&b), 1, most);
}

/* Appends pieces of a stream that is the values of one field, end to end. */
static void add_stream(block *b, field_type type, size_t pieces, size_t piece_bytes, uint64_t *seed)
{
    for (b->opaque = true; pieces > 0; pieces--) {
        for (size_t end = b->plain.size + piece_bytes; b->plain.size < end;) {
            size_t start = b->plain.size;
            append_rows(&b->plain, &(row_shape){.fields = 1, .types = {type}}, 1, SIZE_MAX, seed);
            uint8_t *row = b->plain.data + start;
            b->plain.size = start + faro_load_le32(row + 12);
            memmove(row, row + 20, b->plain.size - start);
        }
        end_piece(b, 0);
    }
}

static void opaque_bytes_take_less_than_sparks_lz4(void **)
{
    static const struct {
        field_type type;
        size_t most_percent;
    } streams[] = {{FIELD_HEX, 80}, {FIELD_PROSE, 80}, {FIELD_DOCUMENT, 100}, {FIELD_BINARY, 100}};
    for (size_t i = 0; i < FARO_COUNT_OF(streams); i++) {
        uint64_t seed = i;
        block b = {};
        add_stream(&b, streams[i].type, 12, 100'000, &seed);
        size_t most = sparks_size(faro_buffer_bytes(&b.plain)) * streams[i].most_percent / 100;
        assert_in_range(check_round_trip(&b), 1, most);
    }
}

static void opaque_bytes_may_change_their_nature(void **)
{
    static const field_type types[] = {FIELD_HEX, FIELD_PROSE, FIELD_BINARY};
    for (size_t i = 0; i < FARO_COUNT_OF(types); i++) {
        uint64_t seed = i;
        block b = {};
        add_stream(&b, types[i], 7, 100'000, &seed);
        for (size_t j = 0; j < FARO_COUNT_OF(types); j++)
            add_stream(&b, types[j], 2, 40'000, &seed);
        add_stream(&b, types[i], 1, FARO_FRAME_MAX_BYTES - 1024, &seed);
        check_round_trip(&b);
    }
}

/* The example in docs/frames.md: rows (7, "ab"), (9, null) and (8, "cde"). */
static void the_manuals_example_is_what_is_written(void **)
{
    static const uint64_t words[3][4] = {
        {0, 7, 0x1800000002, 0x6261}, {2, 9, 0}, {0, 8, 0x1800000003, 0x656463}};
    static const char expected[] = "\xf1\x00"
                                   "\x04\x64\x14"
                                   "\x02\x03\x08"
                                   "\x02\x00\x08"
                                   "\x00\x01\x04\x02\x00\x61\x62\x63\x64\x65"
                                   "\x02\x0e\x18"
                                   "\x00"
                                   "\x75\x45\x55\xee"
                                   "\x00\x00\x00\x16\x15\x34\x78";
    block b = {.fields = 2};
    for (size_t i = 0; i < FARO_COUNT_OF(words); i++) {
        uint8_t prefix[4] = {[3] = words[i][2] ? 32 : 24};
        assert_ok(faro_buffer_append(&b.plain, prefix, sizeof prefix, &err));
        assert_ok(faro_buffer_append(&b.plain, words[i], prefix[3], &err));
    }
    end_piece(&b, 3);
    faro_buffer stored = encode(&b, 0);

    assert_int_equal(stored.size, sizeof expected - 1);
    assert_memory_equal(stored.data, expected, stored.size);
    faro_buffer_free(&stored);
    check_round_trip(&b);
}

#define APPEND(buffer, bytes) assert_ok(faro_buffer_append(buffer, bytes, sizeof(bytes) - 1, &err))

/* One row, by the longest chain of forms: extents, a dictionary, words past the listed ones, and
 * then `depth` sparse lists, one inside another. */
static faro_status decode_nested(unsigned depth, faro_error *error)
{
    faro_buffer stored = {}, plain = {};
    APPEND(&stored, "\xf1\x00\x04\x9c\x01?");
    APPEND(&stored, "\x01\x01\x03\x00\x00\x00\x02\x03\x01\x00\x00\x01\x00\x90\x02");
    for (size_t word = 0; word < 16; word++)
        APPEND(&stored, "\x00\x00");
    while (depth--)
        APPEND(&stored, "\x45\x01");
    APPEND(&stored, "\x00\x02\x00");
    stored.data[5] = (uint8_t)(stored.size - 6);

    faro_frame_position at = {};
    uint8_t end[4 + FARO_FRAME_MARK_MAX_BYTES];
    faro_store_le32(end, faro_frame_checksum(&at, stored.data + 2, stored.size - 2));
    at.decoded_offset = 156;
    size_t size = 4 + faro_frame_put_end(end + 4, &at, FARO_NO_PARTITION, FARO_NO_PARTITION);
    assert_ok(faro_buffer_append(&stored, end, size, &err));
    faro_status rc = decode(faro_buffer_bytes(&stored), &plain, error);
    faro_buffer_free(&stored);
    faro_buffer_free(&plain);
    return rc;
}

static void forms_nest_only_so_deep(void **)
{
    assert_ok(decode_nested(10, &err));
    assert_fails(decode_nested(11, &err), FARO_ERR_CORRUPT, "malformed");
}

/* Changes the payload of a block's only frame, and makes its checksum right again. */
static void forge(faro_buffer *stored, uint64_t *seed)
{
    const size_t head_bytes = 2, end_bytes = 7;
    uint8_t *frame = stored->data + head_bytes;
    size_t size = stored->size - head_bytes - FARO_FRAME_CHECKSUM_BYTES - end_bytes;
    size_t header = 1;
    for (int numbers = 0; numbers < 2; header++)
        numbers += frame[header] < 0x80;
    for (uint64_t changes = 1 + random_next(seed) % 3; changes > 0; changes--) {
        uint8_t *byte = frame + header + random_next(seed) % (size - header);
        uint64_t value = random_next(seed);
        *byte = (uint8_t)(value % 2 ? value >> 8 : *byte + value / 2 % 5 - 2);
    }
    faro_store_le32(frame + size, faro_frame_checksum(&(faro_frame_position){}, frame, size));
}

static void forged_payloads_are_refused_or_fill_the_frame(void **)
{
    size_t refused = 0;
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        (void)faro_cpu_force(round % FARO_ISA_COUNT);
        block b = {};
        row_shape shape = {.fields = 1, .types = {round % FIELD_TYPES}};
        if (round % 2)
            shape = random_row_shape(&seed);
        add_piece(&b, &shape, 40, &seed);
        faro_buffer stored = encode(&b, 0);
        for (int attempt = 0; attempt < 40; attempt++) {
            faro_buffer forged = {}, plain = {};
            assert_ok(faro_buffer_append(&forged, stored.data, stored.size, &err));
            forge(&forged, &seed);
            faro_status rc = decode(faro_buffer_bytes(&forged), &plain, nullptr);
            assert_int_equal(rc, plain.size == b.plain.size ? FARO_OK : FARO_ERR_CORRUPT);
            refused += rc != FARO_OK;
            faro_buffer_free(&forged);
            faro_buffer_free(&plain);
        }
        faro_buffer_free(&stored);
        faro_buffer_free(&b.plain);
    }
    assert_true(refused > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_tables_round_trip),
        cmocka_unit_test(a_column_may_change_its_nature),
        cmocka_unit_test(packing_is_exact_at_every_width_and_length),
        cmocka_unit_test(records_hash_as_xxh64_does),
        cmocka_unit_test(rows_with_stray_bytes_round_trip),
        cmocka_unit_test(records_that_are_not_such_rows_round_trip),
        cmocka_unit_test(rows_without_fields_still_count),
        cmocka_unit_test(each_type_takes_few_bits),
        cmocka_unit_test(a_field_near_another_costs_only_their_difference),
        cmocka_unit_test(rows_that_repeat_whole_take_less_than_sparks_lz4),
        cmocka_unit_test(opaque_bytes_take_less_than_sparks_lz4),
        cmocka_unit_test(opaque_bytes_may_change_their_nature),
        cmocka_unit_test(the_manuals_example_is_what_is_written),
        cmocka_unit_test(forms_nest_only_so_deep),
        cmocka_unit_test(forged_payloads_are_refused_or_fill_the_frame),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
