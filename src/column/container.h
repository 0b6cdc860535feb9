/* What the encoder and the decoder agree on about blocks. docs/frames.md specifies it.
 *
 *   block  head frame... end
 *   head   0xf0 + version, partition
 *   frame  method, decoded size, payload size (unless stored), payload, checksum
 *   end    0, distance to the previous block, distance to the next, checksum
 *
 * Numbers are LEB128. Each checksum also covers the unit's place (shuffle, map, partition and
 * decoded offset), which is not stored, so bytes that were moved, lost or repeated fail it. */
#pragma once

#include "base/bytes.h"
#include "codec/crc32c.h"
#include "column/frame.h"

/* The first byte of each unit. */
typedef enum faro_tag : uint8_t {
    FARO_TAG_END = 0,
    FARO_TAG_STORED = 1,
    FARO_TAG_LZ4 = 2,
    FARO_TAG_TEXT = 3,
    FARO_TAG_COLUMNS = 4,
    FARO_TAG_HEAD = 0xf0 /* The version is added. */
} faro_tag;

constexpr size_t FARO_FRAME_CHECKSUM_BYTES = 4;

/* A tag and two sizes. */
constexpr size_t FARO_FRAME_HEADER_MAX_BYTES = 7;

static inline uint32_t faro_frame_checksum(const faro_frame_position *at, const uint8_t *unit,
                                           size_t size)
{
    uint8_t place[24];
    faro_store_le64(place, (uint32_t)at->shuffle_id | (uint64_t)at->partition << 32);
    faro_store_le64(place + 8, (uint64_t)at->map_id);
    faro_store_le64(place + 16, at->decoded_offset);
    return faro_crc32c(faro_crc32c(0, place, sizeof place), unit, size);
}
