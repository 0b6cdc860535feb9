#include "shuffle/batch.h"

#include "base/bytes.h"

#include <inttypes.h>

/* The memory budget is looked at between slices, so this bounds how far one can overrun it. */
constexpr size_t SLICE_BYTES = 256 << 10;

static const faro_batch_arrays absent;

/* The usual case, in a loop without branches. */
static bool is_small_and_valid(const faro_batch *records, uint32_t partitions, size_t *bytes)
{
    size_t total = 0;
    size_t any_size = 0;
    uint32_t highest = 0;
    for (size_t i = 0; i < records->count; i++) {
        total += records->keys[i].size + records->values[i].size;
        any_size |= records->keys[i].size | records->values[i].size;
        highest = records->partitions[i] > highest ? records->partitions[i] : highest;
    }
    *bytes = total;
    return (total | any_size) < SLICE_BYTES && highest < partitions;
}

/* Ends the slice with the record that fills it. */
static faro_status shorten(faro_slice *slice, uint32_t partitions, faro_error *err)
{
    const faro_batch *records = &slice->records;
    size_t count = 0;
    for (slice->bytes = 0; count < records->count && slice->bytes < SLICE_BYTES; count++) {
        size_t key_bytes = records->keys[count].size;
        size_t size = key_bytes + records->values[count].size;
        if (size > FARO_MAX_RECORD_BYTES || size < key_bytes)
            return faro_error_set(err, FARO_ERR_LIMIT,
                                  "a record of %zu bytes is over the limit of %zu",
                                  faro_max(size, key_bytes), FARO_MAX_RECORD_BYTES);
        if (records->partitions[count] >= partitions)
            return faro_error_set(err, FARO_ERR_INVALID,
                                  "a record is for partition %" PRIu32
                                  ", but there are only %" PRIu32,
                                  records->partitions[count], partitions);
        slice->bytes += size;
    }
    slice->records.count = count;
    return FARO_OK;
}

faro_status faro_slice_of(faro_slice *out, const faro_batch *batch, uint64_t max_records,
                          uint32_t partitions, faro_error *err)
{
    out->records = (faro_batch){
        .count = faro_min(faro_min(batch->count, max_records), FARO_SLICE_RECORDS),
        .partitions = batch->partitions ? batch->partitions : absent.partitions,
        .keys = batch->keys ? batch->keys : absent.keys,
        .values = batch->values,
    };
    return is_small_and_valid(&out->records, partitions, &out->bytes)
               ? FARO_OK
               : shorten(out, partitions, err);
}
