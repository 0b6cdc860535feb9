#include <faro/store.h>

#include "base/bytes.h"

#include <stdio.h>
#include <strings.h>

static const struct {
    const char *name;
    uint8_t flags;
} levels[] = {
    {"DISK_ONLY", FARO_LEVEL_DISK},
    {"MEMORY_ONLY", FARO_LEVEL_MEMORY | FARO_LEVEL_DESERIALIZED},
    {"MEMORY_ONLY_SER", FARO_LEVEL_MEMORY},
    {"MEMORY_AND_DISK", FARO_LEVEL_MEMORY | FARO_LEVEL_DISK | FARO_LEVEL_DESERIALIZED},
    {"MEMORY_AND_DISK_SER", FARO_LEVEL_MEMORY | FARO_LEVEL_DISK},
    {"OFF_HEAP", FARO_LEVEL_MEMORY | FARO_LEVEL_DISK | FARO_LEVEL_OFF_HEAP},
};

bool faro_level_is_valid(faro_level level)
{
    return level.flags < 2 * FARO_LEVEL_DISK &&
           (level.flags & (FARO_LEVEL_MEMORY | FARO_LEVEL_DISK)) && level.copies >= 1 &&
           level.copies <= FARO_LEVEL_MAX_COPIES;
}

faro_level_name faro_level_print(faro_level level)
{
    faro_level_name name = {"NONE"};
    if (!faro_level_is_valid(level))
        return name;
    int length = snprintf(name.text, sizeof name.text, "FLAGS%u", level.flags);
    for (size_t i = 0; i < FARO_COUNT_OF(levels); i++)
        if (levels[i].flags == level.flags)
            length = snprintf(name.text, sizeof name.text, "%s", levels[i].name);
    if (level.copies > 1)
        (void)snprintf(name.text + length, sizeof name.text - (size_t)length, "_%u", level.copies);
    return name;
}

faro_status faro_level_parse(faro_level *out, const char *name, faro_error *err)
{
    for (size_t i = 0; i < FARO_COUNT_OF(levels); i++) {
        for (unsigned copies = 1; copies <= FARO_LEVEL_MAX_COPIES; copies++) {
            *out = (faro_level){levels[i].flags, (uint8_t)copies};
            if (strcasecmp(name, faro_level_print(*out).text) == 0)
                return FARO_OK;
        }
    }
    *out = (faro_level){};
    return faro_error_set(err, FARO_ERR_INVALID,
                          "\"%s\" is not a storage level: use DISK_ONLY, MEMORY_ONLY, "
                          "MEMORY_ONLY_SER, MEMORY_AND_DISK, MEMORY_AND_DISK_SER or OFF_HEAP, "
                          "with _2 to _%d for more copies",
                          name, FARO_LEVEL_MAX_COPIES);
}
