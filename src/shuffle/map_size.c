#include <faro/map_size.h>

#include <math.h>

constexpr double LOG_BASE = 1.1;

uint8_t faro_map_size_encode(uint64_t size_bytes)
{
    if (size_bytes <= 1)
        return (uint8_t)size_bytes;
    return (uint8_t)fmin(UINT8_MAX, ceil(log((double)size_bytes) / log(LOG_BASE)));
}

uint64_t faro_map_size_decode(uint8_t code)
{
    return code ? (uint64_t)pow(LOG_BASE, code) : 0;
}

void faro_map_sizes_report(uint64_t *out, const uint64_t *sizes_bytes, uint32_t partitions,
                           uint32_t highly_compress_partitions, uint64_t accurate_block_bytes)
{
    uint64_t averaged_below = partitions > highly_compress_partitions ? accurate_block_bytes : 0;
    uint64_t small_bytes = 0;
    uint64_t small_count = 0;
    for (uint32_t i = 0; i < partitions; i++) {
        if (sizes_bytes[i] > 0 && sizes_bytes[i] < averaged_below) {
            small_bytes += sizes_bytes[i];
            small_count++;
        }
    }
    uint64_t mean_bytes = small_count ? small_bytes / small_count : 0;
    for (uint32_t i = 0; i < partitions; i++) {
        bool is_small = sizes_bytes[i] > 0 && sizes_bytes[i] < averaged_below;
        out[i] = is_small ? mean_bytes : faro_map_size_decode(faro_map_size_encode(sizes_bytes[i]));
    }
}
