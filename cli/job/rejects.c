#include "job/rejects.h"

#include <inttypes.h>
#include <stdio.h>

/* A reject's key is this, as far as the end of the reason. Its value is the row. */
typedef struct reject {
    size_t file;
    uint64_t line;
    char reason[sizeof(text_fault){}.reason];
} reject;

faro_status rejects_add(stretch *s, size_t file, const text_bad_row *row, faro_error *err)
{
    reject head = {.file = file, .line = row->line};
    const size_t size = (size_t)snprintf(head.reason, sizeof head.reason, "%s", row->fault.reason);
    const faro_bytes key = {(const uint8_t *)&head, offsetof(reject, reason) + size};
    s->rejected_rows++;
    return spool_add(&s->rejects, (faro_batch){.count = 1, .keys = &key, .values = &row->text},
                     err);
}

static faro_status write_reject(const job *j, const stretch *s, faro_bytes key, faro_bytes row,
                                sink *out, faro_error *err)
{
    reject head = {};
    memcpy(&head, key.data, key.size);
    while (row.data[row.size - 1] == '\n' || row.data[row.size - 1] == '\r')
        row.size--;
    char line[24];
    snprintf(line, sizeof line, "%" PRIu64, stretch_line(s, head.file, head.line));
    const faro_bytes cells[] = {cli_bytes_of(j->input.files[head.file].file.name),
                                cli_bytes_of(line), cli_bytes_of(head.reason), row};
    for (size_t i = 0; i < 4; i++) {
        uint8_t *at;
        CLI_TRY(sink_reserve(out, 2 * cells[i].size + 3, &at, err));
        at = text_put_field(at, cells[i], ',');
        *at++ = i < 3 ? ',' : '\n';
        sink_advance(out, at);
    }
    return FARO_OK;
}

static faro_status write_stretch(const job *j, const stretch *s, sink *out, faro_error *err)
{
    const faro_reader_options options =
        job_reader_options(JOB_REJECTS_SHUFFLE, map_list_of(&s->rejects.maps));
    faro_reader *reader = nullptr;
    faro_status rc = faro_reader_open(&reader, j->disk, &options, err);
    for (faro_batch batch = {.count = 1}; rc == FARO_OK && batch.count > 0;) {
        rc = faro_reader_next(reader, &batch, err);
        for (size_t i = 0; rc == FARO_OK && i < batch.count; i++)
            rc = write_reject(j, s, batch.keys[i], batch.values[i], out, err);
    }
    faro_reader_close(reader);
    return rc;
}

faro_status rejects_write(job *j, const stretch *stretches, size_t count, faro_error *err)
{
    sink out = {.fd = j->rejects.fd, .name = j->rejects.name};
    const faro_bytes header = cli_bytes_of("file,line,reason,row\n");
    faro_status rc = sink_put_all(&out, &header, 1, err);
    for (size_t i = 0; rc == FARO_OK && i < count; i++)
        if (stretches[i].rejected_rows > 0)
            rc = write_stretch(j, &stretches[i], &out, err);
    if (rc == FARO_OK)
        rc = sink_finish(&out, err);
    sink_free(&out);
    return rc;
}
