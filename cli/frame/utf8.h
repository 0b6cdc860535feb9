#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the well-formed UTF-8 character at `at`, which is before `end`, or else 0. */
static inline size_t cli_utf8_length(const uint8_t *at, const uint8_t *end)
{
    if (*at < 0x80)
        return 1;
    size_t length = *at < 0xc2 || *at > 0xf4 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    if (length == 0 || length > (size_t)(end - at))
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF. */
    uint8_t low = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    uint8_t high = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (at[i] < low || at[i] > high)
            return 0;
    return length;
}
