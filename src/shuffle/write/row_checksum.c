#include "shuffle/write/row_checksum.h"

#include "column/kernels.h"
#include "shuffle/batch.h"

void faro_row_checksum_add(faro_row_checksum *partitions, const faro_batch *slice)
{
    uint64_t hashes[FARO_SLICE_RECORDS];
    faro_kernels_best()->hash_records(hashes, slice->values, slice->count);
    for (size_t i = 0; i < slice->count; i++) {
        faro_row_checksum *checksum = &partitions[slice->partitions[i]];
        checksum->xor_of_hashes ^= hashes[i];
        checksum->sum_of_hashes += hashes[i];
    }
}

uint64_t faro_row_checksum_total(const faro_row_checksum *partitions, uint32_t count)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t sum = partitions[i].sum_of_hashes;
        total = 31 * total + (partitions[i].xor_of_hashes ^ (sum << 27 | sum >> 37));
    }
    return total;
}
