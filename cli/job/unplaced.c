/* A stream's start is too poor a sample when the ranges are the output. Its records are first
 * written unplaced, and are sampled and placed once all are known. */
#include "job/spool.h"

bool job_places_late(const job *j)
{
    return j->plan.placement == JOB_RANGED && !j->input.is_seekable && !j->sorter;
}

static faro_status sample_unplaced(job *j, faro_reader *reader, faro_error *err)
{
    for (faro_batch batch;;) {
        CLI_TRY(faro_reader_next(reader, &batch, err));
        if (batch.count == 0)
            return faro_range_partitioner_seal(j->ranges, err);
        CLI_TRY(faro_range_partitioner_sample(j->ranges, batch.keys, batch.count, err));
    }
}

static faro_status copy_placed(job *j, faro_reader *reader, spool *placed, faro_error *err)
{
    uint32_t partitions[TEXT_BATCH_ROWS];
    for (faro_batch batch;;) {
        CLI_TRY(faro_reader_next(reader, &batch, err));
        if (batch.count == 0)
            return spool_flush(placed, err);
        for (size_t at = 0; at < batch.count; at += TEXT_BATCH_ROWS) {
            size_t count = cli_min(batch.count - at, TEXT_BATCH_ROWS);
            job_place(j, partitions, batch.keys + at, count);
            CLI_TRY(spool_add(placed, (faro_batch){count, partitions, .values = batch.values + at},
                              err));
        }
    }
}

faro_status job_place_late(job *j, faro_error *err)
{
    spool unplaced = {j, JOB_UNPLACED_SHUFFLE, .maps = j->maps};
    spool placed = {j, JOB_MAIN_SHUFFLE, .workspace = j->workspaces};
    j->maps = (cli_buffer){};
    faro_reader_options options =
        job_reader_options(JOB_UNPLACED_SHUFFLE, map_list_of(&unplaced.maps));
    faro_reader *reader = nullptr;
    faro_status rc = faro_reader_open(&reader, j->disk, &options, err);
    if (rc == FARO_OK)
        rc = sample_unplaced(j, reader, err);
    if (rc == FARO_OK) {
        faro_reader_seek(reader, 0, 1);
        rc = copy_placed(j, reader, &placed, err);
    }
    if (rc == FARO_OK)
        rc = spool_hand_over(&placed, &j->maps, err);
    faro_reader_close(reader);
    spool_discard(&placed);
    spool_discard(&unplaced);
    return rc;
}
