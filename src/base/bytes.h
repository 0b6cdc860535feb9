/* Unaligned loads and stores, and small arithmetic. Faro runs on little-endian machines only. */
#pragma once

#include <faro/core.h>

#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

#define FARO_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define FARO_DEFINE_LOAD_STORE(bits)                                                               \
    static inline uint##bits##_t faro_load_le##bits(const void *at)                                \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        return value;                                                                              \
    }                                                                                              \
    static inline void faro_store_le##bits(void *at, uint##bits##_t value)                         \
    {                                                                                              \
        memcpy(at, &value, sizeof value);                                                          \
    }                                                                                              \
    static inline uint##bits##_t faro_load_be##bits(const void *at)                                \
    {                                                                                              \
        return __builtin_bswap##bits(faro_load_le##bits(at));                                      \
    }                                                                                              \
    static inline void faro_store_be##bits(void *at, uint##bits##_t value)                         \
    {                                                                                              \
        faro_store_le##bits(at, __builtin_bswap##bits(value));                                     \
    }
FARO_DEFINE_LOAD_STORE(16)
FARO_DEFINE_LOAD_STORE(32)
FARO_DEFINE_LOAD_STORE(64)

static inline size_t faro_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t faro_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t faro_clamp(size_t value, size_t low, size_t high)
{
    return faro_max(low, faro_min(value, high));
}

/* `unit` is a power of two. */
static inline size_t faro_round_up(size_t value, size_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

static inline unsigned faro_bit_width(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzg(value, 64);
}

constexpr size_t FARO_VARINT_MAX_BYTES = 10;

/* Writes unsigned LEB128 and returns its end. */
static inline uint8_t *faro_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline size_t faro_varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

/* Orders as unsigned bytes, a prefix first. */
static inline int faro_bytes_compare(faro_bytes a, faro_bytes b)
{
    size_t common = faro_min(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
