/* A table of UnsafeRows in memory, each with its partition. */
#pragma once

#include <faro/core.h>

typedef struct table_options {
    const char *path;  /* Length-prefixed rows. */
    size_t most_bytes; /* Of the file. */
    uint32_t fields;
    uint32_t key_field; /* An integer column. */
    uint32_t partitions;
    uint32_t hot_percent; /* The share of keys that all go to partition 0. */
} table_options;

typedef struct table {
    faro_bytes file; /* As far as the last row. */
    size_t count;
    faro_bytes *rows;
    uint32_t *partitions;
    size_t *shuffled; /* The rows' numbers, in the order in which a reader must give them. */
} table;

/* Exits on failure. The table lasts as long as the process. */
table table_load(const table_options *options);

/* Both exit on failure. */
void *allocate(size_t count, size_t size);
[[noreturn]] void die(const char *what, const char *why);
