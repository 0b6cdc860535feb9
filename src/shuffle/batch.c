#include "shuffle/batch.h"

#include "base/bytes.h"

#include <inttypes.h>

/* The memory budget is looked at between slices, so this bounds how far one can overrun it. */
constexpr size_t SLICE_BYTES = 256 << 10;

static const faro_batch_arrays absent;

faro_status faro_slice_of(faro_slice *out, const faro_batch *batch, uint64_t max_records,
                          uint32_t partitions, faro_error *err)
{
    faro_batch records = {
        .partitions = batch->partitions ? batch->partitions : absent.partitions,
        .keys = batch->keys ? batch->keys : absent.keys,
        .values = batch->values,
    };
    size_t most = faro_min(faro_min(batch->count, max_records), FARO_SLICE_RECORDS);
    size_t bytes = 0;
    for (; records.count < most && bytes < SLICE_BYTES; records.count++) {
        size_t key_bytes = records.keys[records.count].size;
        size_t size = key_bytes + records.values[records.count].size;
        uint32_t partition = records.partitions[records.count];
        if (size > FARO_MAX_RECORD_BYTES || size < key_bytes)
            return faro_error_set(err, FARO_ERR_LIMIT,
                                  "a record of %zu bytes is over the limit of %zu",
                                  faro_max(size, key_bytes), FARO_MAX_RECORD_BYTES);
        if (partition >= partitions)
            return faro_error_set(err, FARO_ERR_INVALID,
                                  "a record is for partition %" PRIu32
                                  ", but there are only %" PRIu32,
                                  partition, partitions);
        bytes += size;
    }
    *out = (faro_slice){records, bytes};
    return FARO_OK;
}
