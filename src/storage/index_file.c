#include "storage/index_file.h"

#include "base/bytes.h"

#include <inttypes.h>

faro_status faro_index_check_reaches(const faro_file *index, uint64_t size_bytes, uint64_t end,
                                     faro_error *err)
{
    if (size_bytes == 0 || size_bytes % FARO_INDEX_ENTRY_BYTES != 0)
        return faro_error_set(err, FARO_ERR_CORRUPT, "%s is not a whole number of offsets",
                              index->path);
    uint64_t partitions = size_bytes / FARO_INDEX_ENTRY_BYTES - 1;
    if (end > partitions)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "%s has only %" PRIu64 " partitions",
                              index->path, partitions);
    return FARO_OK;
}

faro_status faro_index_read_entry(const faro_file *file, uint64_t position, uint64_t *out,
                                  faro_error *err)
{
    uint8_t bytes[FARO_INDEX_ENTRY_BYTES];
    FARO_TRY(faro_file_read(file, position * sizeof bytes, bytes, sizeof bytes, err));
    *out = faro_load_be64(bytes);
    return FARO_OK;
}
