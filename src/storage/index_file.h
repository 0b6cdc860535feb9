/* Looks up single entries of a map output's index or checksum file: big-endian 64-bit numbers. */
#pragma once

#include "base/file.h"

constexpr size_t FARO_INDEX_ENTRY_BYTES = 8;

/* Fails unless an index of this size has the offset at which partition `end` starts. */
[[nodiscard]] faro_status faro_index_check_reaches(const faro_file *index, uint64_t size_bytes,
                                                   uint64_t end, faro_error *err);

[[nodiscard]] faro_status faro_index_read_entry(const faro_file *file, uint64_t position,
                                                uint64_t *out, faro_error *err);
