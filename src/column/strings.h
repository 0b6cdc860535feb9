/* Lists of strings: any values in the tail of a row, nested ones included. */
#pragma once

#include "column/text.h"

/* Strings as they lie in rows: each is followed by padding up to a multiple of eight bytes. */
typedef struct faro_strings {
    const uint8_t *base;
    const uint64_t *refs;
    size_t count;
} faro_strings;

/* Copies at least 64 bytes, which for a short string is quicker than copying its length. */
static inline void faro_copy_over(uint8_t *to, const uint8_t *from, size_t length)
{
    memcpy(to, from, 64);
    if (length > 64)
        memcpy(to + 64, from + 64, length - 64);
}

typedef enum faro_strings_method : uint8_t {
    FARO_BY_RAW_TEXT,
    FARO_BY_NIBBLES,
    FARO_BY_WORDS,
    FARO_BY_TOKENS,
    FARO_BY_LZ4,
    FARO_BY_ZSTD
} faro_strings_method;

/* What has suited one column. Zeroed, it knows nothing. */
typedef struct faro_strings_plan {
    bool dictionary;
    faro_strings_method method; /* For the strings, or for the entries of their dictionary. */
    faro_review review;
    faro_numbers_plan codes;
    faro_numbers_plan lengths;
    faro_alphabet alphabet;
    faro_tokens_plan tokens;
    faro_numbers_plan words[FARO_WORD_LISTS + 1];
} faro_strings_plan;

/* Padding is not stored. Returns false, having written nothing, unless it is all zero. */
[[nodiscard]] bool faro_put_strings(faro_list_writer *w, faro_strings_plan *plan,
                                    faro_strings strings);

/* Adds the strings to the heap, and gives their refs with FARO_REF_PRESENT set. */
[[nodiscard]] bool faro_get_strings(faro_list_reader *r, uint64_t *refs, size_t count);

/* The words form, after its lengths. The decoder's refs already give each string its room. */
void faro_put_words(faro_list_writer *w, faro_numbers_plan plans[FARO_WORD_LISTS + 1],
                    faro_strings strings);
[[nodiscard]] bool faro_get_words(faro_list_reader *r, const uint64_t *refs, size_t count);

/* The distinct strings of a list, and the code of each of its items. */
typedef struct faro_dictionary {
    size_t count;
    uint64_t *refs;
    uint64_t *codes;
} faro_dictionary;

/* Fills the lists that `out` has. Returns false if too few strings repeat. */
[[nodiscard]] bool faro_find_dictionary(faro_list_writer *w, faro_dictionary *out,
                                        faro_strings strings);
