#include "shuffle/write/segments.h"

#include "codec/crc32c.h"
#include "shuffle/write/run_cursor.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr size_t HEAD_BYTES = 16;
constexpr size_t CHECK_BYTES = 4;
constexpr size_t MIN_READ_BYTES = 16 << 10;
constexpr size_t MAX_READ_BYTES = 256 << 10;

/* Below this, a system call for each segment costs more than the copy that it saves. */
constexpr size_t MIN_TRANSFER_BYTES = 256 << 10;

typedef struct spliced_run {
    faro_run_cursor cursor;
    uint32_t partition; /* Of the segment whose payload is next, or FARO_NO_PARTITION. */
    uint64_t size_bytes;
} spliced_run;

/* Visits segments by partition, and within a partition in the order that they were written. */
typedef struct faro_splice {
    const faro_writer_options *options;
    faro_budget *budget;
    size_t bytes; /* Of this allocation. */
    uint32_t partition;
    uint32_t next_partition; /* The least among the runs before `at`. */
    size_t at;
    size_t count;
    spliced_run runs[]; /* Followed by their buffers. */
} faro_splice;

static bool has_payload_check(const faro_writer_options *options)
{
    return options->format != FARO_FORMAT_FRAMES;
}

static uint32_t head_check(const uint8_t *head, uint64_t offset)
{
    return faro_crc32c(~(uint32_t)offset, head, HEAD_BYTES - CHECK_BYTES);
}

static faro_status put_head(faro_appender *out, uint32_t partition, uint64_t size_bytes,
                            faro_error *err)
{
    uint8_t head[HEAD_BYTES];
    faro_store_le32(head, partition);
    faro_store_le64(head + 4, size_bytes);
    faro_store_le32(head + 12, head_check(head, faro_appender_size(out)));
    return faro_appender_put(out, head, sizeof head, err);
}

static faro_status end_run(faro_segments *s, faro_error *err)
{
    bool was_in_run = s->in_run;
    s->in_run = false;
    return was_in_run ? faro_spill_file_end_run(&s->file, err) : FARO_OK;
}

faro_status faro_segments_begin(faro_segments *s, uint32_t partition, uint64_t size_bytes,
                                faro_error *err)
{
    if (partition < s->partition)
        FARO_TRY(end_run(s, err));
    FARO_TRY(faro_spill_file_begin_run(&s->file, err));
    s->in_run = true;
    s->partition = partition;
    s->left_bytes = size_bytes;
    s->check = 0;
    s->file.out.task->metrics.spilled_disk_bytes += size_bytes;
    return put_head(&s->file.out, partition, size_bytes, err);
}

faro_status faro_segments_put(faro_segments *s, faro_bytes bytes, faro_error *err)
{
    FARO_TRY(faro_appender_put(&s->file.out, bytes.data, bytes.size, err));
    if (!has_payload_check(s->options))
        return FARO_OK;
    s->check = faro_crc32c(s->check, bytes.data, bytes.size);
    s->left_bytes -= bytes.size;
    return s->left_bytes ? FARO_OK : faro_appender_put(&s->file.out, &s->check, CHECK_BYTES, err);
}

static faro_status damaged(const spliced_run *run, uint64_t offset, faro_error *err)
{
    return faro_error_set(err, FARO_ERR_CORRUPT,
                          "spill %s is damaged: bad checksum for the segment at offset %" PRIu64,
                          run->cursor.file->path, offset);
}

static faro_status read_head(spliced_run *run, faro_error *err)
{
    run->partition = FARO_NO_PARTITION;
    if (faro_run_cursor_at_end(&run->cursor))
        return FARO_OK;
    uint64_t offset = faro_run_cursor_offset(&run->cursor);
    uint8_t head[HEAD_BYTES];
    FARO_TRY(faro_run_cursor_read(&run->cursor, head, sizeof head, err));
    if (faro_load_le32(head + 12) != head_check(head, offset))
        return damaged(run, offset, err);
    run->partition = faro_load_le32(head);
    run->size_bytes = faro_load_le64(head + 4);
    return FARO_OK;
}

/* Copies a payload, checking it if it has a check, which is then also copied if `keep_check`. */
static faro_status copy_payload(const faro_splice *s, spliced_run *run, faro_appender *to,
                                bool keep_check, faro_error *err)
{
    faro_run_cursor *cursor = &run->cursor;
    const bool checked = has_payload_check(s->options);
    const bool transfer = s->options->transfer_to && !checked;
    const uint64_t offset = faro_run_cursor_offset(cursor) - HEAD_BYTES;
    uint32_t check = 0;
    for (uint64_t left = run->size_bytes; left > 0;) {
        if (transfer && left >= MIN_TRANSFER_BYTES && cursor->buffered.size == 0)
            return faro_run_cursor_transfer(cursor, to, left, err);
        faro_bytes part;
        FARO_TRY(faro_run_cursor_take(cursor, left, &part, err));
        FARO_TRY(faro_appender_put(to, part.data, part.size, err));
        if (checked)
            check = faro_crc32c(check, part.data, part.size);
        left -= part.size;
    }
    if (!checked)
        return FARO_OK;
    uint32_t expected;
    FARO_TRY(faro_run_cursor_read(cursor, &expected, CHECK_BYTES, err));
    if (check != expected)
        return damaged(run, offset, err);
    return keep_check ? faro_appender_put(to, &check, CHECK_BYTES, err) : FARO_OK;
}

static spliced_run *next_segment(faro_splice *s, uint32_t last_partition)
{
    for (;;) {
        for (; s->at < s->count; s->at++) {
            spliced_run *run = &s->runs[s->at];
            if (run->partition == s->partition)
                return run;
            s->next_partition = (uint32_t)faro_min(s->next_partition, run->partition);
        }
        if (s->next_partition > last_partition)
            return nullptr;
        s->partition = s->next_partition;
        s->next_partition = FARO_NO_PARTITION;
        s->at = 0;
    }
}

/* The spill file's write buffer is freed before splicing, so that much is always there. */
static size_t read_buffers_bytes(const faro_task *task)
{
    return faro_max(faro_budget_room(&task->budget), task->file_buffer_bytes);
}

static size_t fan_in(const faro_task *task)
{
    return faro_max(read_buffers_bytes(task) / MIN_READ_BYTES, 2);
}

static void splice_close(faro_splice *s)
{
    if (s)
        faro_budget_give_back(s->budget, s->bytes);
    free(s);
}

/* The caller closes *out, even after a failure. */
static faro_status splice_open(faro_splice **out, const faro_writer_options *options,
                               const faro_spill_file *file, size_t first, size_t count,
                               faro_error *err)
{
    faro_task *task = file->out.task;
    size_t buffer_bytes = faro_clamp(read_buffers_bytes(task) / count - sizeof(spliced_run),
                                     MIN_READ_BYTES / 2, MAX_READ_BYTES);
    size_t bytes = sizeof(faro_splice) + count * (sizeof(spliced_run) + buffer_bytes);
    faro_splice *s = *out = malloc(bytes);
    if (!s)
        return faro_error_no_memory(err, bytes);
    *s = (faro_splice){.options = options,
                       .budget = &task->budget,
                       .count = count,
                       .bytes = bytes - faro_min(bytes, task->file_buffer_bytes),
                       .next_partition = FARO_NO_PARTITION};
    faro_budget_take(s->budget, s->bytes);
    uint8_t *buffers = (uint8_t *)&s->runs[count];
    for (size_t i = 0; i < count; i++) {
        s->runs[i].cursor = (faro_run_cursor){.file = &file->out.temp.file,
                                              .unread = faro_spill_file_run(file, first + i),
                                              .buffer = buffers + i * buffer_bytes,
                                              .buffer_bytes = buffer_bytes};
        FARO_TRY(read_head(&s->runs[i], err));
    }
    return FARO_OK;
}

static faro_status copy_segments(faro_splice *s, faro_appender *to, faro_error *err)
{
    for (spliced_run *run; (run = next_segment(s, FARO_MAX_PARTITIONS));) {
        FARO_TRY(put_head(to, run->partition, run->size_bytes, err));
        FARO_TRY(copy_payload(s, run, to, true, err));
        FARO_TRY(read_head(run, err));
    }
    return FARO_OK;
}

static faro_status merge_runs(void *context, const faro_spill_file *from, size_t first,
                              size_t count, faro_spill_file *to, faro_error *err)
{
    const faro_segments *segments = context;
    faro_splice *s;
    faro_status rc = splice_open(&s, segments->options, from, first, count, err);
    if (rc == FARO_OK)
        rc = copy_segments(s, &to->out, err);
    splice_close(s);
    return rc;
}

bool faro_segments_need_room(const faro_segments *s)
{
    return faro_spill_file_run_count(&s->file) + s->in_run > fan_in(s->file.out.task);
}

faro_status faro_segments_splice(faro_segments *s, uint32_t last_partition, faro_data_file *to,
                                 faro_error *err)
{
    if (!s->splice) {
        if (!s->in_run)
            return FARO_OK; /* Nothing was spilled. */
        FARO_TRY(end_run(s, err));
        FARO_TRY(faro_spill_file_reduce(&s->file, fan_in(s->file.out.task), merge_runs, s, err));
        FARO_TRY(splice_open(&s->splice, s->options, &s->file, 0,
                             faro_spill_file_run_count(&s->file), err));
    }
    for (spliced_run *run; (run = next_segment(s->splice, last_partition));) {
        FARO_TRY(faro_data_file_seek(to, run->partition, err));
        FARO_TRY(copy_payload(s->splice, run, &to->out, false, err));
        FARO_TRY(read_head(run, err));
        FARO_TRY(faro_data_file_pace(to));
    }
    return FARO_OK;
}

void faro_segments_close(faro_segments *s)
{
    splice_close(s->splice);
    s->splice = nullptr;
    faro_spill_file_close(&s->file);
}
