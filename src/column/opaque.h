/* Chooses how to compress bytes whose structure is unknown. */
#pragma once

#include "column/text.h"

typedef enum faro_opaque_method : uint8_t {
    FARO_OPAQUE_SHORT_LZ4, /* In frames of at most FARO_LZ4_SHORT_BYTES. */
    FARO_OPAQUE_LZ4,
    FARO_OPAQUE_TOKENS,
    FARO_OPAQUE_NIBBLES
} faro_opaque_method;

/* Up to this size LZ4 looks for matches of four bytes, as it does in Spark's 32 KB blocks. Beyond
 * it the window is longer but the matches must be too, which suits some data and not other. */
constexpr size_t FARO_LZ4_SHORT_BYTES = 64 << 10;

/* What has suited a task's bytes. Zeroed, it knows nothing. */
typedef struct faro_opaque_plan {
    faro_opaque_method method;
    faro_review review;
    size_t untried_bytes; /* Those before the first review. */
    faro_alphabet alphabet;
    faro_tokens_plan tokens;
} faro_opaque_plan;

/* May use the writer's output for trials. Call faro_opaque_note once the input is encoded. */
faro_opaque_method faro_choose_opaque(faro_list_writer *w, faro_opaque_plan *plan,
                                      faro_bytes input);
void faro_opaque_note(faro_opaque_plan *plan, size_t input_bytes, size_t stored_bytes);

/* Writes the input as text, by tokens or nibbles. */
void faro_put_opaque(faro_list_writer *w, faro_opaque_plan *plan, faro_opaque_method method,
                     faro_bytes input);
