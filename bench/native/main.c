/* Shuffles a table once through faro_writer and faro_reader, checks every row that comes back, and
 * prints the CPU time and the stored bytes for each row, as JSON.
 *
 *   shuffle_bench CONTENDER FILE DIRECTORY NAME=NUMBER...
 *
 * CONTENDER is columns, opaque, lz4, zstd or memcpy. The numbers are listed in `settings`. */
#include "table.h"

#include <faro/reader.h>
#include <faro/writer.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

constexpr size_t BATCH_ROWS = 512;

typedef struct settings {
    size_t fields, key_field, table_bytes, partitions, hot_percent, map_rows, memory_bytes;
} settings;

typedef struct result {
    double write_ns, read_ns;
    uint64_t stored_bytes;
} result;

static faro_error err;

static void check(faro_status status)
{
    if (status != FARO_OK)
        die("libfaro", err.message);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static uint64_t write_map(faro_disk *disk, const faro_writer_options *options, const table *t,
                          size_t first, size_t end)
{
    faro_writer *writer;
    check(faro_writer_open(&writer, disk, options, &err));
    for (size_t row = first; row < end; row += BATCH_ROWS) {
        faro_batch batch = {.count = smaller(BATCH_ROWS, end - row),
                            .partitions = t->partitions + row,
                            .values = t->rows + row};
        check(faro_writer_add(writer, &batch, &err));
    }
    check(faro_writer_commit(writer, &err));
    uint64_t stored_bytes = faro_writer_get_metrics(writer).stored_bytes;
    faro_writer_close(writer);
    return stored_bytes;
}

static void compare_batch(const table *t, size_t position, const faro_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        faro_bytes expected = t->rows[t->shuffled[position + i]];
        if (batch->values[i].size != expected.size ||
            memcmp(batch->values[i].data, expected.data, expected.size) != 0)
            die("reader", "a row differs from what was written");
    }
}

static void read_all(faro_disk *disk, const faro_reader_options *options, const table *t,
                     bool compare)
{
    faro_reader *reader;
    check(faro_reader_open(&reader, disk, options, &err));
    size_t position = 0;
    faro_batch batch;
    do {
        check(faro_reader_next(reader, &batch, &err));
        if (batch.count > t->count - position)
            die("reader", "there are too many rows");
        if (compare)
            compare_batch(t, position, &batch);
        position += batch.count;
    } while (batch.count > 0);
    if (position != t->count)
        die("reader", "rows are missing");
    faro_reader_close(reader);
}

static faro_writer_options writer_options(const char *contender, const settings *s)
{
    faro_writer_options options = faro_writer_defaults();
    options.partitions = (uint32_t)s->partitions;
    options.memory_bytes = s->memory_bytes;
    options.bypass_threshold = faro_bypass_threshold_for(s->memory_bytes);
    options.row_fields = (uint32_t)s->fields;
    if (strcmp(contender, "columns") == 0)
        options.record_kind = FARO_RECORDS_ROWS;
    else if (strcmp(contender, "opaque") != 0 && !faro_format_parse(&options.format, contender))
        die(contender, "no such contender");
    return options;
}

/* Leaves memory as an executor's earlier tasks would: mapped in the workspace, and lately used by
 * the page cache. In a virtual machine, a page's first use can cost ten times as much as its next.
 */
static void warm_up(faro_disk *disk, faro_writer_options options, const table *t, const settings *s)
{
    options.format = FARO_FORMAT_NONE;
    options.map_id = 0;
    write_map(disk, &options, t, 0, smaller(t->count / 2, s->map_rows));
    check(faro_disk_remove(disk, "shuffle_0_0_0.index", &err));
    check(faro_disk_remove(disk, "shuffle_0_0_0.data", &err));
}

static result shuffle(const char *contender, const table *t, const settings *s, const char *root)
{
    faro_disk *disk;
    check(faro_disk_open(&disk, &(faro_disk_options){.roots = &root, .root_count = 1}, &err));
    faro_workspace workspace = {};
    faro_writer_options writing = writer_options(contender, s);
    writing.workspace = &workspace;
    size_t map_count = (t->count + s->map_rows - 1) / s->map_rows;
    faro_map_output *maps = allocate(map_count, sizeof *maps);

    warm_up(disk, writing, t, s);

    result r = {};
    double start = cpu_ns();
    for (size_t map = 0; map < map_count; map++) {
        writing.map_id = maps[map].map_id = (int64_t)map;
        size_t first = map * s->map_rows;
        r.stored_bytes +=
            write_map(disk, &writing, t, first, smaller(first + s->map_rows, t->count));
    }
    r.write_ns = cpu_ns() - start;

    faro_reader_options reading = {.maps = maps,
                                   .map_count = map_count,
                                   .end_partition = writing.partitions,
                                   .format = writing.format,
                                   .checksum = writing.checksum,
                                   .workspace = &workspace};
    start = cpu_ns();
    read_all(disk, &reading, t, false);
    r.read_ns = cpu_ns() - start;
    read_all(disk, &reading, t, true);
    free(maps);
    faro_workspace_free(&workspace);
    faro_disk_close(disk);
    return r;
}

/* The limit: the same bytes into memory that is already mapped, and out again piece by piece. */
static result copy(const table *t)
{
    static uint8_t piece[128 << 10];
    uint8_t *held = allocate(t->file.size, 1);
    explicit_bzero(held, t->file.size);

    result r = {.stored_bytes = t->file.size};
    double start = cpu_ns();
    memcpy(held, t->file.data, t->file.size);
    r.write_ns = cpu_ns() - start;
    start = cpu_ns();
    for (size_t at = 0; at < t->file.size; at += sizeof piece) {
        memcpy(piece, held + at, smaller(sizeof piece, t->file.size - at));
        __asm__ volatile("" : : "r"(piece) : "memory"); /* Or the copy would be optimised away. */
    }
    r.read_ns = cpu_ns() - start;
    free(held);
    return r;
}

static size_t setting(char **arguments, const char *name)
{
    size_t length = strlen(name);
    for (; *arguments; arguments++)
        if (strncmp(*arguments, name, length) == 0 && (*arguments)[length] == '=')
            return strtoull(*arguments + length + 1, nullptr, 10);
    die(name, "this setting is missing");
}

int main(int argc, char **argv)
{
    if (argc < 4)
        die("usage", "shuffle_bench CONTENDER FILE DIRECTORY NAME=NUMBER...");
#define SETTING(name) .name = setting(argv + 4, #name)
    settings s = {SETTING(fields),      SETTING(key_field),   SETTING(table_bytes),
                  SETTING(partitions),  SETTING(hot_percent), SETTING(map_rows),
                  SETTING(memory_bytes)};
    if (s.partitions == 0 || s.map_rows == 0)
        die("settings", "partitions and map_rows must not be 0");
    table t = table_load(&(table_options){.path = argv[2],
                                          .most_bytes = s.table_bytes,
                                          .fields = (uint32_t)s.fields,
                                          .key_field = (uint32_t)s.key_field,
                                          .partitions = (uint32_t)s.partitions,
                                          .hot_percent = (uint32_t)s.hot_percent});

    if (t.count == 0)
        die(argv[2], "there are no rows");

    result r = strcmp(argv[1], "memcpy") == 0 ? copy(&t) : shuffle(argv[1], &t, &s, argv[3]);
    double rows = (double)t.count;
    printf("{\"write_ns\": %.2f, \"read_ns\": %.2f, \"cpu_ns\": %.2f, \"bytes\": %.3f, "
           "\"kernels\": \"%s\"}\n",
           r.write_ns / rows, r.read_ns / rows, (r.write_ns + r.read_ns) / rows,
           (double)r.stored_bytes / rows, faro_kernels_name());
    return 0;
}
