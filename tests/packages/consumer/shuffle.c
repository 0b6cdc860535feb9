/* Writes one map output and prints it back by partition. It compiles as C11 and as C++. */
#include <faro/reader.h>
#include <faro/writer.h>
#include <stdio.h>
#include <string.h>

enum {
    PARTITIONS = 2
};

static faro_status write_words(faro_disk *disk, faro_error *err)
{
    const uint32_t partitions[] = {1, 0, 1};
    const faro_bytes words[] = {
        {(const uint8_t *)"one", 3}, {(const uint8_t *)"two", 3}, {(const uint8_t *)"three", 5}};
    faro_batch batch = {3, partitions, NULL, words};
    faro_writer_options options = faro_writer_defaults();
    options.partitions = PARTITIONS;

    faro_writer *writer = NULL;
    faro_status rc = faro_writer_open(&writer, disk, &options, err);
    if (rc == FARO_OK)
        rc = faro_writer_add(writer, &batch, err);
    if (rc == FARO_OK)
        rc = faro_writer_commit(writer, err);
    faro_writer_close(writer);
    return rc;
}

static faro_status print_words(faro_disk *disk, faro_error *err)
{
    const faro_map_output map = {0, NULL, NULL, NULL};
    faro_reader_options options;
    memset(&options, 0, sizeof options);
    options.maps = &map;
    options.map_count = 1;
    options.end_partition = PARTITIONS;

    faro_reader *reader = NULL;
    faro_batch batch;
    faro_status rc = faro_reader_open(&reader, disk, &options, err);
    while (rc == FARO_OK && (rc = faro_reader_next(reader, &batch, err)) == FARO_OK && batch.count)
        for (size_t i = 0; i < batch.count; i++)
            printf("%.*s\n", (int)batch.values[i].size, (const char *)batch.values[i].data);
    faro_reader_close(reader);
    return rc;
}

int main(void)
{
    const char *root = ".";
    faro_disk_options options;
    memset(&options, 0, sizeof options);
    options.roots = &root;
    options.root_count = 1;

    faro_disk *disk = NULL;
    faro_error err;
    faro_status rc = faro_disk_open(&disk, &options, &err);
    if (rc == FARO_OK)
        rc = write_words(disk, &err);
    if (rc == FARO_OK)
        rc = print_words(disk, &err);
    if (rc != FARO_OK)
        fprintf(stderr, "%s\n", err.message);
    faro_disk_close(disk);
    return rc != FARO_OK;
}
