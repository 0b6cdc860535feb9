/* Growable bytes with slack at their end, and the small helpers that the commands share. The
 * library's own are no part of its API, which is all that the command may use. */
#pragma once

#include <faro/core.h>
#include <string.h>

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        faro_status tried = (call);                                                                \
        if (tried != FARO_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* This much may be read or written past the end of a buffer, so vector code needs no tails. */
constexpr size_t CLI_SLACK_BYTES = 64;

typedef struct cli_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
} cli_buffer;

/* Makes room for `more` bytes after `size`. */
[[nodiscard]] faro_status cli_buffer_reserve(cli_buffer *b, size_t more, faro_error *err);
[[nodiscard]] faro_status cli_buffer_append(cli_buffer *b, const void *data, size_t size,
                                            faro_error *err);
void cli_buffer_free(cli_buffer *b);

static inline faro_status cli_no_memory(faro_error *err)
{
    faro_error_set(err, FARO_ERR_NO_MEMORY, "out of memory");
    return FARO_ERR_NO_MEMORY;
}

static inline uint64_t cli_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t cli_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `high` wins if the bounds cross. */
static inline uint64_t cli_clamp(uint64_t value, uint64_t low, uint64_t high)
{
    return cli_min(cli_max(value, low), high);
}

static inline faro_bytes cli_bytes_of(const char *text)
{
    return (faro_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool cli_bytes_equal(faro_bytes a, faro_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* These two move a cursor over unaligned bytes. */
static inline uint8_t *cli_put(uint8_t *out, const void *data, size_t size)
{
    return size ? (uint8_t *)memcpy(out, data, size) + size : out;
}

static inline const uint8_t *cli_take(const uint8_t *in, void *out, size_t size)
{
    memcpy(out, in, size);
    return in + size;
}
