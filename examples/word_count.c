/* Counts words. Each map task combines its own counts before writing, and the reader combines the
 * maps' results. Both would spill if the words outgrew their memory. */
#include <faro/reader.h>
#include <faro/writer.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static faro_error err;

static void check(faro_status status)
{
    if (status != FARO_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

static uint64_t count_in(faro_bytes bytes)
{
    uint64_t count;
    memcpy(&count, bytes.data, sizeof count);
    return count;
}

/* A value and a combiner are both a count, so one function merges either. */
static faro_status add_counts(void *, const faro_fold *fold, faro_error *)
{
    for (size_t i = 0; i < fold->count; i++)
        *(uint64_t *)fold->combiners[i]->state += count_in(fold->inputs[i]);
    return FARO_OK;
}

static const faro_aggregator counter = {
    .initial_bytes = sizeof(uint64_t), .merge_value = add_counts, .merge_combiners = add_counts};

static void map(faro_disk *disk, int64_t map_id, const char *text)
{
    static const uint64_t one = 1;
    faro_bytes words[16];
    faro_bytes ones[16];
    faro_batch batch = {.keys = words, .values = ones};
    for (; *text; batch.count++) {
        size_t size = strcspn(text, " ");
        words[batch.count] = (faro_bytes){(const uint8_t *)text, size};
        ones[batch.count] = (faro_bytes){(const uint8_t *)&one, sizeof one};
        text += size + strspn(text + size, " ");
    }

    faro_writer_options options = faro_writer_defaults();
    options.map_id = map_id;
    options.partitions = 1;
    options.ordering.aggregator = &counter;
    faro_writer *writer;
    check(faro_writer_open(&writer, disk, &options, &err));
    check(faro_writer_add(writer, &batch, &err));
    check(faro_writer_commit(writer, &err));
    faro_writer_close(writer);
}

int main(void)
{
    faro_disk *disk;
    check(faro_disk_open(&disk, &(faro_disk_options){.shutdown_hook = true}, &err));
    map(disk, 0, "to be or not to be that is a question");
    map(disk, 1, "let it be let it be");

    const faro_reader_options options = {
        .maps = (faro_map_output[]){{.map_id = 0}, {.map_id = 1}},
        .map_count = 2,
        .end_partition = 1,
        .ordering = {.aggregator = &counter, .values_are_combiners = true},
    };
    faro_reader *reader;
    check(faro_reader_open(&reader, disk, &options, &err));
    faro_batch batch;
    do {
        check(faro_reader_next(reader, &batch, &err));
        for (size_t i = 0; i < batch.count; i++)
            printf("%.*s %" PRIu64 "\n", (int)batch.keys[i].size, batch.keys[i].data,
                   count_in(batch.values[i]));
    } while (batch.count > 0);
    faro_reader_close(reader);
    faro_disk_close(disk);
}
