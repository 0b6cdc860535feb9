#include <faro/format.h>

#include "base/bytes.h"

#include <strings.h>

static const char *const names[] = {
    [FARO_FORMAT_FRAMES] = "frames", [FARO_FORMAT_LZ4] = "lz4",       [FARO_FORMAT_ZSTD] = "zstd",
    [FARO_FORMAT_NONE] = "none",     [FARO_FORMAT_SNAPPY] = "snappy", [FARO_FORMAT_LZF] = "lzf",
};

const char *faro_format_name(faro_format format)
{
    return (size_t)format < FARO_COUNT_OF(names) ? names[format] : "unknown";
}

bool faro_format_parse(faro_format *out, const char *name)
{
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *out = (faro_format)i;
            return true;
        }
    }
    return false;
}
