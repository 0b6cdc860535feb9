/* The framing of lz4-java's LZ4BlockOutputStream, which is Spark's default codec.
 *
 *   "LZ4Block" | token | stored length | raw length | check | payload      (uint32 little-endian)
 *
 * The token holds the method and the writer's block size. A block of no bytes ends the stream. */
#pragma once

#include <faro/core.h>

#include <xxhash.h>

constexpr char FARO_LZ4_MAGIC[8] = {'L', 'Z', '4', 'B', 'l', 'o', 'c', 'k'};
constexpr size_t FARO_LZ4_HEADER_BYTES = 21;
constexpr uint8_t FARO_LZ4_METHOD_RAW = 0x10;
constexpr uint8_t FARO_LZ4_METHOD_LZ4 = 0x20;

static inline size_t faro_lz4_block_limit_bytes(uint8_t token)
{
    return (size_t)1024 << (token & 0x0f);
}

/* lz4-java's checksum adapter drops the top four bits. */
static inline uint32_t faro_lz4_check(const void *raw, size_t size)
{
    return XXH32(raw, size, 0x9747b28c) & 0x0fffffff;
}
