/* Fails each allocation that encoding and decoding rows of every type makes. */
#include "base/bytes.h"
#include "column/frame.h"
#include "faults/fault.h"
#include "support/check.h"
#include "support/unsafe_rows.h"

#include <faro/decoder.h>

constexpr uint32_t ROWS = 100;

static faro_status encode(faro_bytes rows, faro_buffer *stored, faro_error *err)
{
    uint8_t head[FARO_FRAME_MARK_MAX_BYTES];
    FARO_TRY(faro_buffer_append(stored, head, faro_frame_put_head(head, 0), err));
    faro_frame_encoder *e;
    FARO_TRY(faro_frame_encoder_open(&e, FARO_RECORDS_ROWS, FIELD_TYPES, err));
    faro_status rc = faro_frame_encode(e, &(faro_frame_position){}, rows, ROWS, stored, err);
    faro_frame_encoder_close(e);
    return rc;
}

static faro_status decode_and_compare(faro_bytes stored, faro_bytes rows, faro_error *err)
{
    static uint8_t decoded[FARO_MAX_UNIT_BYTES];
    faro_decoder *d;
    FARO_TRY(faro_decoder_open(&d, err));
    faro_decoder_begin(d, &(faro_block_range){.end_partition = 1});
    faro_decode_io io = {.input = stored, .output = decoded, .output_bytes = sizeof decoded};
    faro_status rc = faro_decoder_run(d, &io, err);
    faro_decoder_close(d);
    if (rc == FARO_OK) {
        faro_bytes made = {decoded, (size_t)(io.output - decoded)};
        assert_int_equal(faro_bytes_compare(made, rows), 0);
    }
    return rc;
}

/* Returns whether the fault fired. */
static bool round_trip_with(fault f, faro_bytes rows)
{
    long allocations = fault_live_allocations();
    faro_buffer stored = {};
    faro_error err = {};
    fault_arm(f);
    faro_status rc = encode(rows, &stored, &err);
    if (rc == FARO_OK)
        rc = decode_and_compare(faro_buffer_bytes(&stored), rows, &err);
    bool fired = fault_disarm();
    faro_buffer_free(&stored);

    assert_int_equal(rc, fired ? FARO_ERR_NO_MEMORY : FARO_OK);
    assert_int_equal(err.status, rc);
    assert_int_equal(fault_live_allocations(), allocations);
    return fired;
}

static void each_failed_allocation_is_reported_and_leaks_nothing(void **)
{
    row_shape shape = {.fields = FIELD_TYPES};
    for (field_type type = 0; type < FIELD_TYPES; type++)
        shape.types[type] = type;
    faro_buffer rows = {};
    append_rows(&rows, &shape, ROWS, FARO_FRAME_MAX_BYTES, &(uint64_t){1});
    assert_ok(faro_buffer_reserve(&rows, FARO_FRAME_INPUT_SLACK_BYTES, &err));

    for (int persistent = 0; persistent < 2; persistent++) {
        fault f = {.kind = FAULT_MEMORY, .step = 1, .persistent = persistent};
        while (round_trip_with(f, faro_buffer_bytes(&rows)))
            f.step++;
        assert_true(f.step > 25);
    }
    faro_buffer_free(&rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
