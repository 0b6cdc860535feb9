/* Sorts a million numbers in 2 MiB. A sample of the keys gives range bounds, the writer splits the
 * records by range, and the reader sorts each range. Ranges could be read by separate threads. */
#include <faro/key.h>
#include <faro/partitioner.h>
#include <faro/reader.h>
#include <faro/writer.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int64_t COUNT = 1'000'000;
constexpr int64_t BATCH = 1000;
constexpr uint32_t PARTS = 4;
constexpr size_t MEMORY_BYTES = 2 << 20;

static faro_error err;

static void check(faro_status status)
{
    if (status != FARO_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

/* A batch of the input: every number from -500,000 to 499,999 comes once, out of order. */
static faro_batch input_from(int64_t first)
{
    static int64_t numbers[BATCH];
    static uint8_t key_bytes[BATCH][8];
    static faro_bytes keys[BATCH];
    static faro_bytes values[BATCH];
    for (int64_t i = 0; i < BATCH; i++) {
        numbers[i] = (first + i) * 618'033 % COUNT - COUNT / 2;
        faro_key_put_int64(key_bytes[i], numbers[i], FARO_ASCENDING);
        keys[i] = (faro_bytes){key_bytes[i], sizeof key_bytes[i]};
        values[i] = (faro_bytes){(const uint8_t *)&numbers[i], sizeof numbers[i]};
    }
    return (faro_batch){.count = BATCH, .keys = keys, .values = values};
}

static void write_by_range(faro_disk *disk)
{
    faro_range_partitioner *ranges;
    check(faro_range_partitioner_open(&ranges, PARTS, MEMORY_BYTES, &err));
    for (int64_t first = 0; first < COUNT; first += 100 * BATCH)
        check(faro_range_partitioner_sample(ranges, input_from(first).keys, BATCH, &err));
    check(faro_range_partitioner_seal(ranges, &err));

    faro_writer_options options = faro_writer_defaults();
    options.partitions = PARTS;
    options.keyed = true;
    options.memory_bytes = MEMORY_BYTES;
    faro_writer *writer;
    check(faro_writer_open(&writer, disk, &options, &err));
    for (int64_t first = 0; first < COUNT; first += BATCH) {
        uint32_t parts[BATCH];
        faro_batch batch = input_from(first);
        faro_range_partitioner_assign(ranges, parts, batch.keys, batch.count);
        batch.partitions = parts;
        check(faro_writer_add(writer, &batch, &err));
    }
    check(faro_writer_commit(writer, &err));
    faro_writer_close(writer);
    faro_range_partitioner_close(ranges);
}

int main(void)
{
    faro_disk *disk;
    check(faro_disk_open(&disk, &(faro_disk_options){.shutdown_hook = true}, &err));
    write_by_range(disk);

    const faro_reader_options options = {
        .maps = &(faro_map_output){.map_id = 0},
        .map_count = 1,
        .end_partition = PARTS,
        .ordering.by_key = true,
        .memory_bytes = MEMORY_BYTES,
    };
    faro_reader *reader;
    check(faro_reader_open(&reader, disk, &options, &err));
    int64_t count = 0, least = 0, last = INT64_MIN;
    uint32_t parts = 0;
    bool in_order = true;
    faro_batch batch;
    do {
        check(faro_reader_next(reader, &batch, &err));
        for (size_t i = 0; i < batch.count; i++, count++) {
            int64_t number;
            memcpy(&number, batch.values[i].data, sizeof number);
            in_order &= number > last;
            least = count == 0 ? number : least;
            last = number;
            parts = batch.partitions[i] + 1;
        }
    } while (batch.count > 0);
    printf("%" PRId64 " numbers %s, from %" PRId64 " to %" PRId64 ", in %" PRIu32 " parts\n", count,
           in_order ? "in order" : "OUT OF ORDER", least, last, parts);
    faro_reader_close(reader);
    faro_disk_close(disk);
}
