#include "shuffle/write/data_file.h"

constexpr uint64_t TURN_BYTES = 32 << 20;

static faro_status create(faro_data_file *d, faro_error *err)
{
    faro_disk *disk = d->out.task->disk;
    d->partition = FARO_NO_PARTITION;
    d->pause_at_bytes = TURN_BYTES;
    return d->host_path ? faro_temp_file_create_at(&d->out.temp, disk, d->host_path, err)
                        : faro_temp_file_create_for(&d->out.temp, disk, d->block_name, err);
}

/* A block's end mark names the next block, so it waits until that one starts. */
static faro_status end_block(faro_data_file *d, uint32_t next, faro_error *err)
{
    uint8_t mark[FARO_FRAME_MARK_MAX_BYTES];
    size_t size = faro_block_encoder_end(d->encoder, mark, d->partition, d->previous, next);
    return faro_appender_put(&d->out, mark, size, err);
}

faro_status faro_data_file_seek(faro_data_file *d, uint32_t partition, faro_error *err)
{
    if (!faro_appender_is_open(&d->out))
        FARO_TRY(create(d, err));
    else if (partition == d->partition)
        return FARO_OK;
    else
        FARO_TRY(end_block(d, partition, err));
    d->previous = d->partition;
    d->partition = partition;
    return FARO_OK;
}

faro_status faro_data_file_put_piece(void *data_file, const faro_piece *piece, faro_error *err)
{
    faro_data_file *d = data_file;
    faro_bytes encoded;
    FARO_TRY(faro_data_file_seek(d, piece->partition, err));
    FARO_TRY(faro_block_encoder_encode(d->encoder, piece, &encoded, err));
    return faro_appender_put(&d->out, encoded.data, encoded.size, err);
}

faro_status faro_data_file_pace(faro_data_file *d)
{
    uint64_t size = faro_appender_size(&d->out);
    if (size <= d->pause_at_bytes)
        return FARO_OK;
    d->pause_at_bytes = size + TURN_BYTES;
    return FARO_AGAIN;
}

faro_status faro_data_file_finish(faro_data_file *d, faro_error *err)
{
    if (!faro_appender_is_open(&d->out))
        return FARO_OK;
    FARO_TRY(end_block(d, FARO_NO_PARTITION, err));
    return faro_appender_finish(&d->out, err);
}
