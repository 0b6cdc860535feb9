/* Faro's frames. Any bytes decode, or fail, alike on every kernel and however they are cut into
 * pieces. Any records, rows or not, come back from the encoder as they went in.
 *
 *   input: 0, step, stored blocks of partitions 0 to 7
 *      or: 1 + record kind, fields, length-prefixed records */
#include "base/cpu.h"
#include "column/frame.h"
#include "fuzz/harness.h"
#include "support/check.h"

#include <faro/decoder.h>

#include <stdio.h>
#include <stdlib.h>

constexpr size_t OUTPUT_LIMIT_BYTES = 2 << 20;

/* Input and room are allocations of exactly the size offered, so a sanitizer sees any overrun. */
static faro_status run_once(faro_decoder *d, faro_bytes *stored, size_t step_bytes,
                            faro_decode_io *last, faro_buffer *out)
{
    size_t offered = faro_min(faro_max(last->input_needed_bytes, step_bytes), stored->size);
    offered = faro_max(offered, last->input.size);
    size_t room = faro_max(last->output_needed_bytes, step_bytes);
    uint8_t *input = fuzz_copy((faro_bytes){stored->data, offered});
    uint8_t *output = malloc(room);
    REQUIRE(output);
    *last = (faro_decode_io){.input = {input, offered}, .output = output, .output_bytes = room};
    faro_error err;
    faro_status rc = faro_decoder_run(d, last, &err);
    REQUIRE(rc != FARO_OK || !last->input_needed_bytes != !last->output_needed_bytes);
    REQUIRE(faro_max(last->input_needed_bytes, last->output_needed_bytes) <= FARO_MAX_UNIT_BYTES);
    fuzz_append(out, output, room - last->output_bytes);
    stored->data += offered - last->input.size;
    stored->size -= offered - last->input.size;
    free(input);
    free(output);
    return rc;
}

static faro_status decode(faro_bytes stored, size_t step_bytes, faro_buffer *out)
{
    faro_decoder *d;
    REQUIRE(faro_decoder_open(&d, nullptr) == FARO_OK);
    faro_decoder_begin(d, &(faro_block_range){.end_partition = 8});
    faro_decode_io io = {};
    faro_status rc = FARO_OK;
    while (rc == FARO_OK && io.input_needed_bytes <= stored.size)
        rc = out->size > OUTPUT_LIMIT_BYTES ? FARO_ERR_LIMIT
                                            : run_once(d, &stored, step_bytes, &io, out);
    if (rc == FARO_OK)
        rc = faro_decoder_finish(d, stored.size, nullptr);
    faro_decoder_close(d);
    REQUIRE(rc == FARO_OK || rc == FARO_ERR_CORRUPT || rc == FARO_ERR_LIMIT);
    return rc;
}

static void decode_on_every_kernel(faro_bytes stored, size_t step_bytes)
{
    faro_buffer first = {};
    faro_cpu_force(FARO_ISA_BASELINE);
    faro_status first_rc = decode(stored, 64 << 10, &first);
    for (faro_isa isa = 1; first_rc != FARO_ERR_LIMIT && isa < FARO_ISA_COUNT; isa++) {
        faro_buffer other = {};
        faro_cpu_force(isa);
        faro_status rc = decode(stored, step_bytes, &other);
        REQUIRE(rc == FARO_ERR_LIMIT || rc == first_rc);
        REQUIRE(rc != FARO_OK || fuzz_equal(faro_buffer_bytes(&first), faro_buffer_bytes(&other)));
        faro_buffer_free(&other);
    }
    faro_buffer_free(&first);
}

/* Appends the block of partition 3, with the records in it `frames` times. */
static void encode(faro_buffer *out, faro_record_kind kind, uint32_t fields, faro_bytes input,
                   uint32_t records, unsigned frames)
{
    uint8_t *padded = calloc(input.size + FARO_FRAME_INPUT_SLACK_BYTES, 1);
    REQUIRE(padded);
    input.data = memcpy(padded, input.data, input.size);
    faro_frame_encoder *e;
    REQUIRE(faro_frame_encoder_open(&e, kind, fields, nullptr) == FARO_OK);
    uint8_t mark[FARO_FRAME_MARK_MAX_BYTES];
    faro_frame_position at = {.partition = 3};
    fuzz_append(out, mark, faro_frame_put_head(mark, at.partition));
    for (; frames > 0; frames--, at.decoded_offset += input.size)
        REQUIRE(faro_frame_encode(e, &at, input, records, out, nullptr) == FARO_OK);
    fuzz_append(out, mark, faro_frame_put_end(mark, &at, FARO_NO_PARTITION, FARO_NO_PARTITION));
    faro_frame_encoder_close(e);
    free(padded);
}

static void round_trip(faro_record_kind kind, uint32_t fields, faro_bytes input)
{
    faro_cursor in = faro_cursor_over(input);
    uint32_t records = 0;
    for (input.size = 0; faro_cursor_take(&in, faro_cursor_be32(&in)), !in.failed; records++)
        input.size = (size_t)(in.at - input.data);
    if (records == 0)
        return;
    faro_buffer stored = {};
    faro_buffer decoded = {};
    faro_cpu_force(records % FARO_ISA_COUNT);
    encode(&stored, kind, fields, input, records, 2);
    REQUIRE(decode(faro_buffer_bytes(&stored), 64 << 10, &decoded) == FARO_OK);
    REQUIRE(decoded.size == 2 * input.size && memcmp(decoded.data, input.data, input.size) == 0 &&
            memcmp(decoded.data + input.size, input.data, input.size) == 0);
    faro_buffer_free(&stored);
    faro_buffer_free(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    unsigned mode = faro_cursor_u8(&in) % 4;
    unsigned number = faro_cursor_u8(&in);
    if (mode == 0)
        decode_on_every_kernel(fuzz_rest(&in), 32 + number * 8);
    else
        round_trip(mode - 1, number, fuzz_rest(&in));
    return 0;
}

constexpr uint32_t SEED_FIELDS = 3;
constexpr unsigned COLUMN_SHAPES = 14;

/* Gives a slot's value, or text for it to point to, in one of the shapes that real columns have. */
static uint64_t make_cell(unsigned shape, uint64_t row, uint64_t random, char text[static 40])
{
    static const char *const words[] = {"", "AIR", "TRUCK", "carefully final ", "deposits sleep "};
    double decimal = (double)(random % 100'000) / 100;
    const uint64_t numbers[] = {
        7,      random % 50,  1000 + row * 3,           row / 9, random % 20 ? 0 : random,
        random, random >> 32, faro_load_le64(&decimal),
    };
    const char *word = words[random % 5];
    switch (shape) {
    case 8:
        return (uint64_t)sprintf(text, "%s", word);
    case 9:
        return (uint64_t)sprintf(text, "%s%s", word, words[random / 5 % 5]);
    case 10:
        return (uint64_t)sprintf(text, "Customer#%09u", (unsigned)(random % 150'000));
    case 11:
        return (uint64_t)sprintf(text, "%llx", (unsigned long long)random);
    case 12:
        return (uint64_t)sprintf(text, "%c", (char)('A' + random % 3));
    default:
        return numbers[shape % FARO_COUNT_OF(numbers)];
    }
}

/* Appends a length and an UnsafeRow. In the last shape, some cells are null. */
static void append_row(faro_buffer *out, unsigned first_shape, uint64_t row, uint64_t *seed)
{
    uint8_t record[4 + 8 + SEED_FIELDS * 48] = {};
    uint8_t *body = record + 4;
    size_t size = 8 + 8 * SEED_FIELDS;
    for (size_t field = 0; field < SEED_FIELDS; field++) {
        unsigned shape = (unsigned)(first_shape + field * 5) % COLUMN_SHAPES;
        uint64_t slot = make_cell(shape, row, random_next(seed), (char *)body + size);
        if (shape >= 8 && shape <= 12) {
            size_t length = slot;
            slot |= size << 32;
            size += faro_round_up(length, 8);
        } else if (shape == COLUMN_SHAPES - 1 && slot % 3 == 0) {
            body[0] |= (uint8_t)(1 << field);
            slot = 0;
        }
        faro_store_le64(body + 8 + 8 * field, slot);
    }
    faro_store_be32(record, (uint32_t)size);
    fuzz_append(out, record, 4 + size);
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    const uint32_t counts[] = {1, 6, 40, 170, 1100};
    for (unsigned i = 0; i < COLUMN_SHAPES * FARO_COUNT_OF(counts); i++) {
        faro_record_kind kind = i % 11 < 9 ? FARO_RECORDS_ROWS : i % 11 % 2 * FARO_RECORDS_STORED;
        uint32_t count = counts[i / COLUMN_SHAPES];
        faro_buffer rows = {};
        faro_buffer stored = {};
        fuzz_append(&rows, (uint8_t[]){(uint8_t)(1 + kind), SEED_FIELDS}, 2);
        fuzz_append(&stored, (uint8_t[]){0, (uint8_t)i}, 2);
        uint64_t seed = i + 1;
        for (uint32_t row = 0; row < count; row++)
            append_row(&rows, i, row, &seed);
        faro_bytes records = {rows.data + 2, rows.size - 2};
        encode(&stored, kind, SEED_FIELDS, records, count, count < 100 ? 2 : 1);
        add(faro_buffer_bytes(&stored));
        if (count < 1000)
            add(faro_buffer_bytes(&rows));
        faro_buffer_free(&rows);
        faro_buffer_free(&stored);
    }
}
