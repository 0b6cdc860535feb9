/* Works out how a surveyed map output was written, and opens a faro_reader on it. */
#pragma once

#include "shuffle/tools/survey.h"

/* Zeroed, it is closed. It must not move while it is open. */
typedef struct faro_probe {
    faro_map_output output;
    uint32_t partitions;
    uint64_t *offsets; /* partitions + 1 of them. */
    faro_format format;
    faro_checksum checksum;
    faro_reader *reader;       /* Gives decoded streams, not records. Seek before reading. */
    uint32_t failed_partition; /* If opening fails: the first that is lost, or FARO_WHOLE_OUTPUT. */
} faro_probe;

/* Fails unless the sizes of the three files agree. Close the probe after a failure too. */
[[nodiscard]] faro_status faro_probe_open(faro_probe *p, const faro_surveyed_map *map,
                                          faro_error *err);

/* Opens another reader on the same files, for the caller to seek and close. */
[[nodiscard]] faro_status faro_probe_open_reader(const faro_probe *p, const faro_surveyed_map *map,
                                                 bool bare_records, faro_reader **out,
                                                 faro_error *err);

/* Checks and decodes partitions [first, end), and gives their decoded size. */
[[nodiscard]] faro_status faro_probe_decode(const faro_probe *p, uint32_t first, uint32_t end,
                                            uint64_t *decoded_bytes, faro_error *err);

/* 0 if the index has its offsets out of order there. */
static inline uint64_t faro_probe_block_bytes(const faro_probe *p, uint32_t partition)
{
    const uint64_t *at = p->offsets + partition;
    return at[0] <= at[1] && at[1] <= p->offsets[p->partitions] ? at[1] - at[0] : 0;
}

void faro_probe_close(faro_probe *p);
