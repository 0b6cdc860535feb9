/* Writes a run of records as one map output after another.
 *
 * A writer that outgrows its memory spills and then copies its spills. Committing it when it is
 * full, and starting the next, writes each byte once. */
#pragma once

#include "job/stages.h"

#include <faro/writer.h>

/* What a writer takes of its thread's memory, unless it has reason to take more. */
constexpr size_t JOB_WRITER_BYTES = 48 << 20;

/* A guess: groups hold only some of the columns, and each stands for several rows. */
constexpr uint64_t JOB_TEXT_PER_GROUP_BYTE = 4;

/* Set the first three fields, and zero the rest. */
typedef struct spool {
    job *job;
    job_shuffle_id shuffle;
    faro_workspace *workspace;

    faro_writer *writer;
    faro_writer_options options;
    cli_buffer maps; /* The committed ones, as faro_map_output. */
} spool;

[[nodiscard]] faro_status spool_add(spool *s, faro_batch batch, faro_error *err);

/* Commits what has been added. */
[[nodiscard]] faro_status spool_flush(spool *s, faro_error *err);

/* Frees the writer, and deletes the map outputs that are still listed. It stays usable. */
void spool_discard(spool *s);

/* Moves the list of map outputs to the end of another. */
[[nodiscard]] faro_status spool_hand_over(spool *s, cli_buffer *maps, faro_error *err);
