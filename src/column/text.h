/* Runs of bytes: the strings of a column, end to end. */
#pragma once

#include "column/numbers.h"

/* The commonest bytes of a column, 15 to a level from index 1. Those that one level lacks pass on
 * to the next. */
typedef struct faro_alphabet {
    unsigned levels;
    uint8_t symbols[FARO_NIBBLE_MAX_LEVELS][16];
} faro_alphabet;

/* Writes text as nibbles for as many levels as pay, and the rest raw. Overwrites `text`. With
 * `learn`, first fits the alphabet to it. */
void faro_put_nibbles(faro_list_writer *w, faro_alphabet *alphabet, bool learn, uint8_t *text,
                      size_t size);

typedef struct faro_tokens_plan {
    faro_numbers_plan codes;
    faro_alphabet alphabet; /* For the tokens that are new. */
} faro_tokens_plan;

/* Writes as tokens the text of `count` strings, end to end. Their refs give only their lengths. */
void faro_put_tokens(faro_list_writer *w, faro_tokens_plan *plan, bool learn, const uint8_t *text,
                     const uint64_t *refs, size_t count);

/* `form` is FARO_TEXT_LZ4 or FARO_TEXT_ZSTD. */
void faro_put_compressed(faro_list_writer *w, faro_text_form form, faro_bytes text);

/* `out` has FARO_TEXT_SLACK_BYTES after it. The second takes only what faro_put_nibbles writes. */
[[nodiscard]] bool faro_get_text(faro_list_reader *r, uint8_t *out, size_t size);
[[nodiscard]] bool faro_get_nibbles(faro_list_reader *r, uint8_t *out, size_t size);

/* Reads what follows the form's byte. */
[[nodiscard]] bool faro_get_tokens(faro_list_reader *r, uint8_t *out, size_t size);
