#include "storage/java_hash.h"

#include <string.h>

constexpr uint32_t REPLACEMENT_CHARACTER = 0xfffd;

/* Takes a sequence that begins with a byte of 0x80 or more. As in Java, the longest start of a
 * well-formed sequence becomes one replacement character, and so does an encoded surrogate. */
static uint32_t take_code_point(const uint8_t **at, const uint8_t *end)
{
    uint8_t lead = *(*at)++;
    if (lead < 0xc2 || lead > 0xf4)
        return REPLACEMENT_CHARACTER;
    unsigned more = 1U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code = lead & (0x3fU >> more);
    uint8_t low = 0x80;
    if (lead == 0xe0 || lead == 0xf0)
        low = lead == 0xe0 ? 0xa0 : 0x90;
    uint8_t high = lead == 0xf4 ? 0x8f : 0xbf;
    for (; more > 0; more--, low = 0x80, high = 0xbf) {
        if (*at == end || **at < low || **at > high)
            return REPLACEMENT_CHARACTER;
        code = code << 6 | (*(*at)++ & 0x3f);
    }
    return code >= 0xd800 && code <= 0xdfff ? REPLACEMENT_CHARACTER : code;
}

int32_t faro_java_string_hash(faro_bytes utf8)
{
    if (utf8.size == 0)
        return 0;
    uint32_t hash = 0;
    for (const uint8_t *at = utf8.data, *end = at + utf8.size; at < end;) {
        uint32_t unit = *at < 0x80 ? *at++ : take_code_point(&at, end);
        if (unit > 0xffff) {
            hash = 31 * hash + 0xd800 + ((unit - 0x10000) >> 10);
            unit = 0xdc00 + (unit & 0x3ff);
        }
        hash = 31 * hash + unit;
    }
    return (int32_t)hash;
}

/* INT32_MIN has no absolute value, and gives 0. */
uint32_t faro_name_hash(const char *name)
{
    int32_t hash = faro_java_string_hash((faro_bytes){(const uint8_t *)name, strlen(name)});
    return (hash < 0 ? -(uint32_t)hash : (uint32_t)hash) & INT32_MAX;
}
