/* The reader: the scan finds blocks, each is held against its checksum, and the source turns it
 * into records. With an ordering they pass through the sorter, a partition at a time. */
#include <faro/reader.h>

#include "shuffle/read/scan.h"
#include "shuffle/read/stream_blocks.h"
#include "shuffle/sort/external_sort.h"

#include <inttypes.h>
#include <stdlib.h>

struct faro_reader {
    faro_reader_options options;
    faro_task task;
    faro_scan scan;
    faro_record_source source;
    faro_scanned_block block;
    bool in_block;
    bool failed;
    faro_reader_metrics metrics;
    size_t counted_bytes;

    faro_external_sort sort; /* Used only with an ordering. */
    bool sort_is_full;
    faro_batch held; /* Read already, but of a later partition than the sorter's. */
};

static faro_status set_up(faro_reader *r, faro_disk *disk, faro_error *err)
{
    const faro_reader_options *o = &r->options;
    bool sorts = faro_ordering_uses_keys(&o->ordering);
    if (sorts && !disk)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "a reader with an ordering needs a disk block manager to spill to");
    if (sorts && o->bare_records)
        return faro_error_set(err, FARO_ERR_INVALID, "bare records cannot be ordered");
    if (o->checksum > FARO_CHECKSUM_NONE)
        return faro_error_set(err, FARO_ERR_INVALID, "checksum is not one of its enum's values");
    faro_task_init(&r->task, disk, o->memory_bytes, o->workspace);
    r->scan = (faro_scan){.task = &r->task, .options = o};
    faro_scan_seek(&r->scan, o->first_partition, o->end_partition);
    r->source.layout = (faro_record_layout){.bare = o->bare_records, .keyed = o->keyed || sorts};
    r->source.algorithm = o->checksum;
    r->source.piece_bytes = r->task.piece_bytes;
    faro_budget_set_overhead(&r->task.budget, &r->counted_bytes,
                             faro_scan_memory_bytes(&r->scan) + 3 * r->task.piece_bytes);
    FARO_TRY(o->format == FARO_FORMAT_FRAMES
                 ? faro_block_decoder_open_frames(&r->source.decoder, err)
                 : faro_block_decoder_open_stream(&r->source.decoder, o->format, err));
    const faro_sorter_options sorter = {
        .ordering = o->ordering, .spill_records = o->spill_records, .spill_kind = o->spill_kind};
    return sorts ? faro_external_sort_init(&r->sort, &r->task, &sorter, err) : FARO_OK;
}

faro_status faro_reader_open(faro_reader **out, faro_disk *disk, const faro_reader_options *options,
                             faro_error *err)
{
    *out = nullptr;
    faro_reader *r = calloc(1, sizeof *r);
    if (!r)
        return faro_error_no_memory(err, sizeof *r);
    r->options = *options;
    faro_status rc = set_up(r, disk, err);
    if (rc != FARO_OK)
        faro_reader_close(r);
    else
        *out = r;
    return rc;
}

static faro_status check_checksum(const faro_reader *r, uint32_t checksum, faro_error *err)
{
    if (checksum == r->block.checksum)
        return FARO_OK;
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "its %s is %08" PRIx32 ", but the checksum file has %08" PRIx64,
                          faro_checksum_name(r->options.checksum), checksum, r->block.checksum);
}

/* No record may come from unchecked bytes. Frames check themselves, so a streamed block of them can
 * leave Spark's checksum to its end; one in Spark's formats has to be read twice. */
static faro_status begin_block(faro_reader *r, faro_error *err)
{
    const faro_block_extent *stored = &r->block.stored;
    const faro_checksum algorithm = r->options.checksum;
    r->metrics.stored_bytes += stored->bytes.size + stored->size_bytes;
    if (!stored->file) {
        uint32_t start = faro_checksum_start(algorithm);
        FARO_TRY(check_checksum(
            r, faro_checksum_update(algorithm, start, stored->bytes.data, stored->bytes.size),
            err));
    } else if (r->options.format != FARO_FORMAT_FRAMES && algorithm != FARO_CHECKSUM_NONE) {
        faro_record_source_begin(&r->source, stored);
        FARO_TRY(faro_record_source_skim(&r->source, err));
        FARO_TRY(check_checksum(r, r->source.checksum, err));
    }
    faro_record_source_begin(&r->source, stored);
    r->in_block = true;
    return FARO_OK;
}

static faro_status read_block(faro_reader *r, faro_batch *out, faro_error *err)
{
    if (!r->in_block)
        FARO_TRY(begin_block(r, err));
    FARO_TRY(faro_record_source_next(&r->source, out, err));
    r->metrics.records += out->count;
    r->in_block = out->count > 0;
    if (!r->in_block && r->block.stored.file)
        return check_checksum(r, r->source.checksum, err);
    return FARO_OK;
}

static faro_status next_stored(faro_reader *r, faro_batch *out, faro_error *err)
{
    for (*out = (faro_batch){}; out->count == 0;) {
        FARO_TRY(faro_task_check(&r->task, err));
        bool found = r->in_block;
        if (!found)
            FARO_TRY(faro_scan_next(&r->scan, &r->block, &found, err));
        if (!found)
            break;
        faro_status rc = read_block(r, out, err);
        if (rc != FARO_OK) {
            faro_path path;
            return faro_error_prefix(
                err, rc, "partition %" PRIu32 " at offset %" PRIu64 " of %s",
                r->block.stored.id.first_partition, r->block.offset,
                faro_map_files_describe(&r->block.files, FARO_MAP_DATA, &path));
        }
    }
    return FARO_OK;
}

/* Gives the sorter all of the next partition that has records, if there is one. */
static faro_status fill_sort(faro_reader *r, faro_error *err)
{
    if (r->held.count == 0)
        FARO_TRY(next_stored(r, &r->held, err));
    r->sort_is_full = r->held.count > 0;
    const uint32_t partition = r->sort_is_full ? r->held.partitions[0] : 0;
    while (r->held.count > 0 && r->held.partitions[0] == partition) {
        FARO_TRY(faro_external_sort_add(&r->sort, r->held, err));
        FARO_TRY(next_stored(r, &r->held, err));
    }
    return FARO_OK;
}

static faro_status next_sorted(faro_reader *r, faro_batch *out, faro_error *err)
{
    for (*out = (faro_batch){}; out->count == 0;) {
        if (!r->sort_is_full)
            FARO_TRY(fill_sort(r, err));
        if (!r->sort_is_full)
            break;
        FARO_TRY(faro_external_sort_next(&r->sort, out, err));
        r->sort_is_full = out->count > 0;
    }
    return FARO_OK;
}

faro_status faro_reader_next(faro_reader *r, faro_batch *out, faro_error *err)
{
    if (r->failed)
        return faro_error_set(err, FARO_ERR_INVALID, "the reader has failed");
    faro_status rc = r->sort.task ? next_sorted(r, out, err) : next_stored(r, out, err);
    r->failed = rc != FARO_OK && rc != FARO_ERR_CANCELLED;
    if (rc != FARO_OK)
        out->count = 0;
    if (!r->source.layout.keyed)
        out->keys = nullptr;
    return rc;
}

void faro_reader_seek(faro_reader *r, uint32_t first_partition, uint32_t end_partition)
{
    if (r->sort_is_full || r->failed)
        faro_external_sort_reset(&r->sort);
    r->in_block = r->sort_is_full = r->failed = false;
    r->held.count = 0;
    faro_scan_seek(&r->scan, first_partition, end_partition);
}

void faro_reader_cancel(faro_reader *r)
{
    r->task.cancelled = true;
}

faro_reader_metrics faro_reader_get_metrics(const faro_reader *r)
{
    faro_reader_metrics metrics = r->metrics;
    metrics.decoded_bytes = r->source.decoded_bytes;
    metrics.memory = faro_task_metrics(&r->task);
    return metrics;
}

void faro_reader_close(faro_reader *r)
{
    if (!r)
        return;
    faro_external_sort_reset(&r->sort);
    faro_record_source_close(&r->source);
    faro_scan_close(&r->scan);
    faro_task_free(&r->task);
    free(r);
}
