/* How records are stored in a block.
 *
 * In every format a block decodes to one byte stream: each record as an int32 big-endian length
 * and that many bytes, which is how Spark SQL writes rows. A keyed record's bytes are its key's
 * length (unsigned LEB128), the key and the value. */
#ifndef FARO_FORMAT_H
#define FARO_FORMAT_H

#include <faro/core.h>

typedef enum faro_format {
    FARO_FORMAT_FRAMES, /* Faro's own, which proves that a block is whole. The rest are Spark's. */
    FARO_FORMAT_LZ4,
    FARO_FORMAT_ZSTD,
    FARO_FORMAT_NONE,
    FARO_FORMAT_SNAPPY, /* Read only. */
    FARO_FORMAT_LZF     /* Read only. */
} faro_format;

/* The version of the frames that this library writes. */
#define FARO_FRAMES_VERSION 1

/* What frames may assume about records. It affects size and speed, never the bytes read back. */
typedef enum faro_record_kind {
    FARO_RECORDS_OPAQUE, /* Any bytes, through a general codec. */
    FARO_RECORDS_ROWS,   /* Spark's UnsafeRow, by columns. */
    FARO_RECORDS_STORED  /* Any bytes, checksummed but not compressed. */
} faro_record_kind;

/* "frames", or Spark's name for the codec. */
FARO_API const char *faro_format_name(faro_format format);

/* Finds a format by its name, in any letter case. */
FARO_API bool faro_format_parse(faro_format *out, const char *name);

/* Names the blocks of one map output for partitions [first_partition, end_partition). */
typedef struct faro_block_range {
    int32_t shuffle_id;
    int64_t map_id;
    uint32_t first_partition;
    uint32_t end_partition;
} faro_block_range;

/* The two ends of a decoder. It moves whole units (frames, chunks) from `input` to `output` until
 * one of them runs short, and then says which, and how much the next unit needs. */
typedef struct faro_decode_io {
    faro_bytes input;    /* Advanced past what was consumed. Offer the rest again. */
    uint8_t *output;     /* Advanced past what was produced. All the room is scratch. */
    size_t output_bytes; /* Room left at `output`. */

    /* Set on return; exactly one is not zero. Neither exceeds FARO_MAX_UNIT_BYTES for frames. */
    size_t input_needed_bytes;  /* What `input` must hold to go on. */
    size_t output_needed_bytes; /* The room that `output` must have to go on. */
} faro_decode_io;

/* No frame needs more input or output than this. Larger records span frames. */
#define FARO_MAX_UNIT_BYTES ((size_t)2 << 20)

#endif
