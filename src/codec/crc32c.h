/* CRC-32C (Castagnoli), on the best instructions that the CPU has. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Extends `crc` over more bytes. The checksum of no bytes is 0. */
uint32_t faro_crc32c(uint32_t crc, const void *data, size_t size);
