/* The bytes of an input: a file or a pipe, plain, gzip or Zstandard. */
#pragma once

#include "frame/buffer.h"

#include <sys/types.h>

typedef enum text_packing {
    TEXT_PLAIN,
    TEXT_GZIP,
    TEXT_ZSTD
} text_packing;

/* What a file's name says of its contents. */
text_packing text_packing_of(const char *path);

typedef struct text_file {
    const char *path; /* "-" is standard input. */
    const char *name; /* For messages. */
    text_packing packing;
    bool is_pipe; /* It can be read only once, and has no size. */
    uint64_t size_bytes;
    dev_t device;
    ino_t inode;
} text_file;

[[nodiscard]] faro_status text_file_describe(text_file *out, const char *path, faro_error *err);

static inline bool text_file_is_seekable(const text_file *file)
{
    return !file->is_pipe && file->packing == TEXT_PLAIN;
}

typedef struct text_source text_source;

/* The caller closes *out, even after a failure. `file` must outlive it. */
[[nodiscard]] faro_status text_source_open(text_source **out, const text_file *file,
                                           faro_error *err);

/* Gives fewer bytes than were asked for only at the end. */
[[nodiscard]] faro_status text_source_read(text_source *s, uint8_t *out, size_t size, size_t *got,
                                           faro_error *err);

/* For a seekable file. */
void text_source_seek(text_source *s, uint64_t offset);

/* From now on, decompresses on a thread of its own. Does nothing for plain input. */
void text_source_read_ahead(text_source *s);

/* How far the file itself has been read. */
uint64_t text_source_offset(const text_source *s);

void text_source_close(text_source *s);
