/* Reads a shuffle that stock Spark wrote with Faro's reader, and prints a digest of its rows. If
 * Faro can write the format, it then replaces each map output with one from Faro's writer.
 *
 * Usage: rewrite_shuffle BLOCKMGR_DIR FORMAT CHECKSUM SHUFFLE PARTITIONS BYPASS_THRESHOLD MAP... */
#include <faro/reader.h>
#include <faro/writer.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DIRECTORY = 1,
    FORMAT,
    CHECKSUM,
    SHUFFLE,
    PARTITIONS,
    BYPASS_THRESHOLD,
    FIRST_MAP
};

typedef struct digest {
    uint64_t rows;
    uint32_t crc;
} digest;

static faro_error error;

static void check(faro_status status)
{
    if (status != FARO_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        _Exit(EXIT_FAILURE);
    }
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, nullptr, 10);
}

static void remove_output(faro_disk *disk, const faro_writer_options *o)
{
    char checksum[32];
    (void)snprintf(checksum, sizeof checksum, "checksum.%s", faro_checksum_name(o->checksum));
    const char *suffixes[] = {"data", "index", checksum};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char name[128];
        (void)snprintf(name, sizeof name, "shuffle_%" PRId32 "_%" PRId64 "_0.%s", o->shuffle_id,
                       o->map_id, suffixes[i]);
        check(faro_disk_remove(disk, name, &error));
    }
}

static void rewrite_map(faro_disk *disk, const faro_writer_options *o, digest *digests)
{
    faro_writer *writer = nullptr;
    if (o->format != FARO_FORMAT_SNAPPY && o->format != FARO_FORMAT_LZF)
        check(faro_writer_open(&writer, disk, o, &error));
    faro_reader_options source = {
        .shuffle_id = o->shuffle_id,
        .maps = &(faro_map_output){.map_id = o->map_id},
        .map_count = 1,
        .end_partition = o->partitions,
        .format = o->format,
        .checksum = o->checksum,
    };
    faro_reader *reader;
    check(faro_reader_open(&reader, disk, &source, &error));
    faro_batch batch;
    while (check(faro_reader_next(reader, &batch, &error)), batch.count > 0) {
        digest *d = &digests[batch.partitions[0]];
        d->rows += batch.count;
        for (size_t i = 0; i < batch.count; i++)
            d->crc = faro_checksum_update(FARO_CHECKSUM_CRC32, d->crc, batch.values[i].data,
                                          batch.values[i].size);
        if (writer)
            check(faro_writer_add(writer, &batch, &error));
    }
    faro_reader_close(reader);
    if (writer) {
        remove_output(disk, o);
        check(faro_writer_commit(writer, &error));
        faro_writer_close(writer);
    }
}

int main(int argc, char **argv)
{
    faro_writer_options options = faro_writer_defaults();
    if (argc <= FIRST_MAP || !faro_format_parse(&options.format, argv[FORMAT]) ||
        !faro_checksum_parse(&options.checksum, argv[CHECKSUM]))
        return EXIT_FAILURE;
    options.shuffle_id = (int32_t)number(argv[SHUFFLE]);
    options.partitions = number(argv[PARTITIONS]);
    options.bypass_threshold = number(argv[BYPASS_THRESHOLD]);
    options.memory_bytes = FARO_MIN_MEMORY_BYTES; /* So that blocks are spliced from spills. */

    faro_disk *disk;
    const char *root = argv[DIRECTORY];
    faro_disk_options attach = {.mode = FARO_DISK_ATTACH, .roots = &root, .root_count = 1};
    check(faro_disk_open(&disk, &attach, &error));
    digest *digests = calloc(options.partitions, sizeof *digests);
    if (!digests)
        return EXIT_FAILURE;
    for (int i = FIRST_MAP; i < argc; i++) {
        options.map_id = number(argv[i]);
        rewrite_map(disk, &options, digests);
    }
    for (uint32_t i = 0; i < options.partitions; i++)
        printf("%" PRIu64 " %" PRIu32 "\n", digests[i].rows, digests[i].crc);
    free(digests);
    faro_disk_close(disk);
    return EXIT_SUCCESS;
}
