#include "shuffle/sort/run_writer.h"

static faro_status put_piece(void *context, const faro_piece *piece, faro_error *err)
{
    faro_run_writer *w = context;
    w->encoded.size = 0;
    FARO_TRY(faro_frame_encode(w->encoder, &w->position, piece->bytes, piece->records, &w->encoded,
                               err));
    w->position.decoded_offset += piece->bytes.size;
    return faro_appender_put(w->out, w->encoded.data, w->encoded.size, err);
}

static faro_status put_records(faro_run_writer *w, faro_batch_supplier *next, void *context,
                               faro_error *err)
{
    for (;;) {
        faro_batch batch;
        FARO_TRY(next(context, &batch, err));
        if (batch.count == 0)
            return faro_packer_flush(&w->packer, err);
        for (size_t i = 0; i < batch.count; i++)
            w->largest_record_bytes =
                faro_max(w->largest_record_bytes, batch.keys[i].size + batch.values[i].size);
        if (w->largest_record_bytes > FARO_MAX_RECORD_BYTES)
            return faro_error_set(err, FARO_ERR_LIMIT,
                                  "a key and its combiner are over the limit of %zu bytes",
                                  FARO_MAX_RECORD_BYTES);
        FARO_TRY(faro_packer_add(&w->packer, &batch, err));
    }
}

faro_status faro_run_writer_write(faro_run_writer *w, faro_appender *out, faro_batch_supplier *next,
                                  void *context, faro_error *err)
{
    if (!w->encoder) {
        /* A key makes the record something other than a row. */
        faro_record_kind kind = w->kind == FARO_RECORDS_ROWS ? FARO_RECORDS_OPAQUE : w->kind;
        FARO_TRY(faro_frame_encoder_open(&w->encoder, kind, 0, err));
        w->packer = (faro_packer){.layout = FARO_RUN_LAYOUT,
                                  .piece_bytes = faro_run_piece_bytes(w->task),
                                  .sink = put_piece,
                                  .context = w};
    }
    faro_block_range id = faro_run_id(faro_appender_size(out));
    w->out = out;
    w->position = (faro_frame_position){.shuffle_id = id.shuffle_id, .map_id = id.map_id};

    uint8_t mark[FARO_FRAME_MARK_MAX_BYTES];
    FARO_TRY(faro_appender_put(out, mark, faro_frame_put_head(mark, 0), err));
    FARO_TRY(put_records(w, next, context, err));
    faro_budget_set_overhead(&w->task->budget, &w->counted_bytes,
                             faro_frame_encoder_memory_bytes(w->encoder));
    size_t size = faro_frame_put_end(mark, &w->position, FARO_NO_PARTITION, FARO_NO_PARTITION);
    return faro_appender_put(out, mark, size, err);
}

void faro_run_writer_free(faro_run_writer *w)
{
    faro_frame_encoder_close(w->encoder);
    w->encoder = nullptr;
    faro_packer_free(&w->packer);
    faro_buffer_free(&w->encoded);
    faro_budget_set_overhead(&w->task->budget, &w->counted_bytes, 0);
}
