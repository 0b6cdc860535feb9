/* A block is decoded twice: first to see that it is sound and whether it is made of records with
 * lengths, which nothing on disk says, and then to be visited. */
#include "base/bytes.h"
#include "codec/stream_decoder.h"
#include "shuffle/read/stream_blocks.h"
#include "shuffle/tools/probe.h"

#include <fcntl.h>
#include <inttypes.h>

/* Follows record lengths through a decoded stream, without holding any record. */
typedef struct framing {
    uint32_t partition;
    uint32_t length;
    unsigned length_bytes_seen;
    uint64_t skip_bytes;
    bool broken;
} framing;

static bool ends_between_records(const framing *f)
{
    return !f->broken && f->length_bytes_seen == 0 && f->skip_bytes == 0;
}

static void follow_lengths(framing *f, faro_bytes piece)
{
    for (size_t at = 0; at < piece.size && !f->broken;) {
        size_t skipped = faro_min(f->skip_bytes, piece.size - at);
        f->skip_bytes -= skipped;
        at += skipped;
        if (at == piece.size)
            break;
        f->length = f->length << 8 | piece.data[at++];
        if (++f->length_bytes_seen == FARO_RECORD_LENGTH_BYTES) {
            f->length_bytes_seen = 0;
            f->skip_bytes = f->length;
            f->broken = f->length > INT32_MAX;
        }
    }
}

static faro_status check_framing(void *context, const faro_batch *batch, bool, faro_error *)
{
    framing *f = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->partitions[i] != f->partition)
            f->broken = !ends_between_records(f);
        f->partition = batch->partitions[i];
        follow_lengths(f, batch->values[i]);
    }
    return FARO_OK;
}

/* A range of a map output, or else a stored block. */
typedef struct target {
    const faro_surveyed_map *map;
    faro_probe probe;
    uint32_t first_partition;
    uint32_t end_partition;
    faro_file file;
} target;

typedef struct pass {
    bool as_records;
    faro_batch_visitor *visit;
    void *context;
} pass;

static faro_status visit_map(const target *t, pass p, faro_error *err)
{
    faro_reader *reader;
    FARO_TRY(faro_probe_open_reader(&t->probe, t->map, !p.as_records, &reader, err));
    faro_reader_seek(reader, t->first_partition, t->end_partition);
    faro_batch batch;
    faro_status rc;
    while ((rc = faro_reader_next(reader, &batch, err)) == FARO_OK && batch.count > 0 &&
           (rc = p.visit(p.context, &batch, p.as_records, err)) == FARO_OK)
        continue;
    faro_reader_close(reader);
    return rc;
}

static faro_status visit_source(faro_record_source *source, const faro_file *file, pass p,
                                faro_error *err)
{
    faro_block_extent block = {.file = file};
    uint8_t start[FARO_STREAM_SIGNATURE_BYTES];
    FARO_TRY(faro_file_size(file, &block.size_bytes, err));
    faro_bytes signature = {start, faro_min(sizeof start, block.size_bytes)};
    FARO_TRY(faro_file_read(file, 0, start, signature.size, err));
    FARO_TRY(
        faro_block_decoder_open_stream(&source->decoder, faro_stream_recognize(signature), err));
    faro_record_source_begin(source, &block);
    for (;;) {
        faro_batch batch;
        faro_status rc = faro_record_source_next(source, &batch, err);
        if (rc != FARO_OK)
            return faro_error_prefix(err, rc, "%s", file->path);
        if (batch.count == 0)
            return FARO_OK;
        batch.keys = nullptr;
        FARO_TRY(p.visit(p.context, &batch, p.as_records, err));
    }
}

static faro_status visit_target(const target *t, pass p, faro_error *err)
{
    if (t->map)
        return visit_map(t, p, err);
    faro_record_source *source = calloc(1, sizeof *source);
    if (!source)
        return faro_error_no_memory(err, sizeof *source);
    source->layout.bare = !p.as_records;
    source->algorithm = FARO_CHECKSUM_NONE;
    source->piece_bytes = 64 << 10;
    faro_status rc = visit_source(source, &t->file, p, err);
    faro_record_source_close(source);
    free(source);
    return rc;
}

static faro_status ambiguous(const char *first, const char *second, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_CONFLICT,
                          "both %s and %s match: give the directories of one executor", first,
                          second);
}

static faro_status not_found(const char *name, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_NOT_FOUND, "there is no %s in these directories", name);
}

static faro_status open_map(target *t, const faro_survey *s, const faro_block_id *id,
                            const char *name, faro_error *err)
{
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->maps, faro_surveyed_map); i++) {
        const faro_surveyed_map *map = &FARO_ITEMS(s->maps, faro_surveyed_map)[i];
        if (map->shuffle_id != id->shuffle_id || map->map_id != id->map_id)
            continue;
        if (t->map)
            return ambiguous(faro_surveyed_map_file(t->map)->path,
                             faro_surveyed_map_file(map)->path, err);
        t->map = map;
    }
    if (!t->map)
        return not_found(name, err);
    FARO_TRY(faro_probe_open(&t->probe, t->map, err));

    t->end_partition = t->probe.partitions;
    if (id->kind == FARO_BLOCK_SHUFFLE || id->kind == FARO_BLOCK_SHUFFLE_BATCH) {
        t->first_partition = (uint32_t)id->reduce_id;
        t->end_partition =
            id->kind == FARO_BLOCK_SHUFFLE ? t->first_partition + 1 : (uint32_t)id->end_reduce_id;
    }
    if (t->first_partition > t->end_partition || t->end_partition > t->probe.partitions)
        return faro_error_set(err, FARO_ERR_NOT_FOUND,
                              "there is no %s: its map output has %" PRIu32 " partitions", name,
                              t->probe.partitions);
    return FARO_OK;
}

static faro_status open_stored(target *t, const faro_survey *s, const char *name, faro_error *err)
{
    const char *found = nullptr;
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->files, faro_surveyed_file); i++) {
        const char *path = FARO_ITEMS(s->files, faro_surveyed_file)[i].path;
        if (strcmp(basename(path), name) != 0)
            continue;
        if (found)
            return ambiguous(found, path, err);
        found = path;
    }
    return found ? faro_file_open(&t->file, found, O_RDONLY, err) : not_found(name, err);
}

/* What was not found may be where the survey could not look. */
static faro_status explain_absence(const faro_survey *s, faro_error *err)
{
    const faro_surveyed_directory *failed = faro_survey_first_failure(s);
    if (failed)
        return faro_error_set(err, failed->status, "%s; %s", err->message, failed->failure);
    if (s->unsearched.count > 0)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "%s; there is no permission to search %s",
                              err->message, s->unsearched.first.text);
    return FARO_ERR_NOT_FOUND;
}

static faro_status open_target(target *t, const faro_survey *s, const faro_block_id *id,
                               const char *name, faro_error *err)
{
    faro_status rc = id->kind <= FARO_BLOCK_SHUFFLE_CHECKSUM ? open_map(t, s, id, name, err)
                                                             : open_stored(t, s, name, err);
    return rc == FARO_ERR_NOT_FOUND ? explain_absence(s, err) : rc;
}

faro_status faro_cat(faro_path_list where, const faro_block_id *id, bool as_stream,
                     faro_batch_visitor *visit, void *context, faro_error *err)
{
    faro_block_name name;
    FARO_TRY(faro_block_id_print(&name, id, err));
    faro_survey survey;
    target t = {};
    framing f = {};
    faro_status rc = faro_survey_take(&survey, where, err);
    if (rc == FARO_OK)
        rc = open_target(&t, &survey, id, name.text, err ? err : &(faro_error){});
    if (rc == FARO_OK)
        rc = visit_target(&t, (pass){false, check_framing, &f}, err);
    if (rc == FARO_OK)
        rc = visit_target(&t, (pass){!as_stream && ends_between_records(&f), visit, context}, err);
    faro_probe_close(&t.probe);
    faro_file_close(&t.file);
    faro_survey_free(&survey);
    return rc;
}
