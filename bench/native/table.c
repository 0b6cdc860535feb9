#include "table.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void die(const char *what, const char *why)
{
    fprintf(stderr, "shuffle_bench: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        die("calloc", strerror(errno));
    return memory;
}

static faro_bytes map_file(const char *path, size_t most_bytes)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        die(path, strerror(errno));
    size_t size = (size_t)status.st_size < most_bytes ? (size_t)status.st_size : most_bytes;
    void *data = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (data == MAP_FAILED)
        die(path, strerror(errno));
    close(fd);
    return (faro_bytes){data, size};
}

/* Advances `*offset` past the next row, if there is a whole one. */
static bool next_row(faro_bytes file, size_t *offset, faro_bytes *row)
{
    uint32_t length;
    if (file.size - *offset < sizeof length)
        return false;
    for (size_t line = 0; line < 4; line++) /* Or each length would wait for main memory. */
        __builtin_prefetch(file.data + *offset + 4096 + 64 * line);
    memcpy(&length, file.data + *offset, sizeof length);
    *row = (faro_bytes){file.data + *offset + sizeof length, be32toh(length)};
    if (row->size > file.size - *offset - sizeof length)
        return false;
    *offset += sizeof length + row->size;
    return true;
}

static uint32_t partition_of(faro_bytes row, const table_options *options)
{
    uint64_t hash;
    size_t key_offset = sizeof hash * ((options->fields + 63) / 64 + options->key_field);
    if (row.size < key_offset + sizeof hash)
        die(options->path, "a row is too short for its key");
    memcpy(&hash, row.data + key_offset, sizeof hash);
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
    bool is_hot = (hash >> 16 & 0xffff) % 100 < options->hot_percent;
    return is_hot ? 0 : (uint32_t)(hash >> 32) % options->partitions;
}

static size_t *order_by_partition(const table *t, uint32_t partitions)
{
    size_t *starts = allocate(partitions + 1, sizeof *starts);
    for (size_t row = 0; row < t->count; row++)
        starts[t->partitions[row] + 1]++;
    for (uint32_t partition = 0; partition < partitions; partition++)
        starts[partition + 1] += starts[partition];
    size_t *order = allocate(t->count, sizeof *order);
    for (size_t row = 0; row < t->count; row++)
        order[starts[t->partitions[row]]++] = row;
    free(starts);
    return order;
}

table table_load(const table_options *options)
{
    table t = {.file = map_file(options->path, options->most_bytes)};
    faro_bytes row;
    for (size_t offset = 0; next_row(t.file, &offset, &row);)
        t.count++;
    t.rows = allocate(t.count, sizeof *t.rows);
    t.partitions = allocate(t.count, sizeof *t.partitions);
    size_t offset = 0;
    for (size_t i = 0; i < t.count && next_row(t.file, &offset, &t.rows[i]); i++)
        t.partitions[i] = partition_of(t.rows[i], options);
    t.file.size = offset;
    t.shuffled = order_by_partition(&t, options->partitions);
    return t;
}
