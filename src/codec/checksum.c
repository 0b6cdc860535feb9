#include <faro/checksum.h>

#include "base/bytes.h"
#include "codec/crc32c.h"

#include <libdeflate.h>
#include <strings.h>

static const char *const names[] = {
    [FARO_CHECKSUM_ADLER32] = "ADLER32",
    [FARO_CHECKSUM_CRC32] = "CRC32",
    [FARO_CHECKSUM_CRC32C] = "CRC32C",
    [FARO_CHECKSUM_NONE] = "NONE",
};

const char *faro_checksum_name(faro_checksum algorithm)
{
    return (size_t)algorithm < FARO_COUNT_OF(names) ? names[algorithm] : "unknown";
}

bool faro_checksum_parse(faro_checksum *out, const char *name)
{
    for (size_t i = 0; i < FARO_COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *out = (faro_checksum)i;
            return true;
        }
    }
    return false;
}

uint32_t faro_checksum_start(faro_checksum algorithm)
{
    return algorithm == FARO_CHECKSUM_ADLER32 ? 1 : 0;
}

uint32_t faro_checksum_update(faro_checksum algorithm, uint32_t checksum, const void *data,
                              size_t size)
{
    if (size == 0) /* Given a null pointer, libdeflate would start again. */
        return checksum;
    switch (algorithm) {
    case FARO_CHECKSUM_ADLER32:
        return libdeflate_adler32(checksum, data, size);
    case FARO_CHECKSUM_CRC32:
        return libdeflate_crc32(checksum, data, size);
    case FARO_CHECKSUM_CRC32C:
        return faro_crc32c(checksum, data, size);
    case FARO_CHECKSUM_NONE:
        break;
    }
    return 0;
}
