/* Faro's frames. Any bytes decode, or fail, alike on every kernel and however they are cut into
 * pieces. Any records, rows or not, come back from the encoder as they went in.
 *
 *   input: 0, step, stored blocks of partitions 0 to 7
 *      or: 1 + record kind, fields, length-prefixed records */
#include "base/cpu.h"
#include "column/frame.h"
#include "fuzz/harness.h"
#include "support/unsafe_rows.h"

#include <faro/decoder.h>

#include <stdlib.h>

constexpr size_t OUTPUT_LIMIT_BYTES = 2 << 20;
constexpr size_t SEED_MAX_BYTES = 16 << 10;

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

static void add_rows(fuzz_seed_sink *add, const row_shape *shape, faro_record_kind kind,
                     size_t count, uint64_t *seed)
{
    faro_buffer rows = {};
    faro_buffer stored = {};
    fuzz_append(&rows, (uint8_t[]){(uint8_t)(1 + kind), (uint8_t)shape->fields}, 2);
    fuzz_append(&stored, (uint8_t[]){0, (uint8_t)count}, 2);
    count = append_rows(&rows, shape, count, 128 << 10, seed);
    faro_bytes records = {rows.data + 2, rows.size - 2};
    encode(&stored, kind, shape->fields, records, (uint32_t)count, count < 100 ? 2 : 1);
    if (stored.size <= SEED_MAX_BYTES)
        add(faro_buffer_bytes(&stored));
    if (rows.size <= SEED_MAX_BYTES)
        add(faro_buffer_bytes(&rows));
    faro_buffer_free(&rows);
    faro_buffer_free(&stored);
}

/* Each type of column alone, at sizes that suit different encodings, and then mixtures. */
void fuzz_make_seeds(fuzz_seed_sink *add)
{
    const size_t counts[] = {3, 20, 130, 600, 1100};
    uint64_t seed = 1;
    for (field_type type = 0; type < FIELD_TYPES; type++) {
        for (size_t i = 0; i < FARO_COUNT_OF(counts); i++) {
            row_shape shape = {.fields = 1, .types = {type}, .null_percent = {i % 2 ? 10 : 0}};
            add_rows(add, &shape, FARO_RECORDS_ROWS, counts[i], &seed);
        }
    }
    for (unsigned i = 0; i < 30; i++) {
        row_shape shape = random_row_shape(&seed);
        faro_record_kind kind = i < 6 ? i % 3 : FARO_RECORDS_ROWS;
        add_rows(add, &shape, kind, counts[i % 2], &seed);
    }
}
