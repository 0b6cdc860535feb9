/* What the block store's tests share. */
#pragma once

#include "support/check.h"

#include <faro/store.h>

/* Up to 64 KiB of bytes that depend on `name`. They last for ever. */
faro_bytes sample(const char *name, size_t size);

faro_level level_named(const char *name);

/* Puts the sample of `name`, as bytes or through a temp file. */
faro_status put_as_bytes(faro_store *store, const char *name, size_t size, const char *level,
                         faro_error *err);
faro_status put_as_upload(faro_store *store, const char *name, size_t size, const char *level,
                          faro_error *err);

/* The block must read back as the sample of its name. */
void assert_holds(faro_store *store, const char *name, size_t size);

void flip_byte(const char *path, uint64_t offset);

/* Entries that end in ';'. A report reads "<name> <flags>x<copies> <memory> <disk>". */
typedef struct journal {
    char text[4096];
} journal;

void journal_add(journal *j, const char *entry);
void journal_clear(journal *j);
faro_listener journal_listener(journal *j);
