/* What every level of the column encoder shares: the output and scratch memory. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "column/general.h"
#include "column/kernels.h"
#include "column/list_pool.h"
#include "column/review.h"

/* Room for the longest list of numbers in its worst form. */
constexpr size_t FARO_NUMBER_MAX_BYTES = 28;
constexpr size_t FARO_NUMBERS_FIXED_BYTES = 256;

/* Zeroed, it is ready to begin. */
typedef struct faro_list_writer {
    const faro_kernels *kernels;

    /* Once something does not fit, `full` is set and what was written is of no use. */
    uint8_t *at;
    uint8_t *end;
    bool full;

    /* A failed allocation also sets `full`, and is kept here. */
    faro_status status;
    faro_error *err;

    faro_compressor general;
    faro_list_pool lists;
    faro_buffer columns;     /* The slots of a group. */
    faro_buffer recent;      /* For faro_find_distinct. */
    faro_buffer text;        /* A column's strings, end to end. */
    faro_buffer breaks;      /* A bit for the last byte of each. */
    faro_buffer token_table; /* The latest token with each hash. */
    faro_buffer literals;    /* The tokens that were new. */
} faro_list_writer;

/* The room that encoding may use beyond the size of its input. */
static inline size_t faro_list_margin_bytes(size_t input_bytes)
{
    return 1024 + FARO_NUMBER_MAX_BYTES * faro_min(input_bytes, FARO_LIST_MAX);
}

/* `out` has room for `input_bytes` and their margin. */
void faro_list_writer_begin(faro_list_writer *w, uint8_t *out, size_t input_bytes, faro_error *err);

size_t faro_list_writer_memory_bytes(const faro_list_writer *w);

/* Frees the scratch memory. The writer can still be used. */
void faro_list_writer_free(faro_list_writer *w);

static inline bool faro_has_room(faro_list_writer *w, size_t size)
{
    w->full |= size + FARO_VECTOR_SLACK_BYTES > (size_t)(w->end - w->at);
    return !w->full;
}

static inline void faro_put_byte(faro_list_writer *w, uint8_t byte)
{
    if (faro_has_room(w, 1))
        *w->at++ = byte;
}

static inline void faro_put_count(faro_list_writer *w, size_t count)
{
    if (faro_has_room(w, FARO_VARINT_MAX_BYTES))
        w->at = faro_put_varint(w->at, count);
}

static inline bool faro_note_status(faro_list_writer *w, faro_status status)
{
    if (status != FARO_OK) {
        w->status = status;
        w->full = true;
    }
    return status == FARO_OK;
}

/* At least `size` bytes and slack, aligned for vectors, or null. Their contents are undefined. */
static inline void *faro_scratch(faro_list_writer *w, faro_buffer *b, size_t size)
{
    if (!faro_note_status(w, faro_buffer_reserve(b, size + FARO_VECTOR_SLACK_BYTES + 64, w->err)))
        return nullptr;
    return faro_aligned_start(b);
}

/* Call before borrowing lists. The deepest chain of calls holds 3 for rows, 3 for a field, 3 for
 * strings, 3 for words and 3 for numbers. */
static inline bool faro_prepare_lists(faro_list_writer *w)
{
    return faro_note_status(w, faro_list_pool_fill(&w->lists, 15, w->err));
}

/* Forgets what was written since `start`, and returns its size in bits: huge if it did not fit. */
static inline size_t faro_take_back(faro_list_writer *w, uint8_t *start)
{
    size_t bits = w->full ? SIZE_MAX / 2 : 8 * (size_t)(w->at - start);
    w->at = start;
    w->full = w->status != FARO_OK;
    return bits;
}

/* A size that is filled in after what it measures has a fixed width. */
static inline void faro_store_le24(uint8_t *at, size_t size)
{
    faro_store_le16(at, (uint16_t)size);
    at[2] = (uint8_t)(size >> 16);
}
