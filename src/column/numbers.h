/* Lists of 64-bit numbers. */
#pragma once

#include "column/list_reader.h"
#include "column/list_writer.h"

/* The steps before packing, in the order that they are taken. Each writes its form and what is
 * needed to undo it, and leaves smaller or fewer numbers for the next. */
typedef struct faro_recipe {
    uint64_t factor;  /* If not 0: divide by it. */
    uint8_t decimals; /* If not 0: they are doubles, with one decimal digit fewer than this. */
    bool delta;       /* Take from each the one before. */
    bool sparse;      /* Drop the zeros. */
    enum : uint8_t {
        FARO_SPLIT_NONE,
        FARO_SPLIT_OUTLIERS, /* Pack the low bits of all, and the high bits of the few with any. */
        FARO_SPLIT_FIELDS    /* The low and the high bits are unrelated, so pack them apart. */
    } split;
    uint8_t split_bits;
    bool dictionary;
} faro_recipe;

/* What has suited one column. Zeroed, it knows nothing. */
typedef struct faro_numbers_plan {
    faro_recipe recipe;
    faro_review review;
} faro_numbers_plan;

/* An empty list takes no bytes. */
void faro_put_numbers(faro_list_writer *w, faro_numbers_plan *plan, const uint64_t *values,
                      size_t count);
void faro_put_numbers_as(faro_list_writer *w, const faro_recipe *recipe, const uint64_t *values,
                         size_t count);

typedef struct faro_choice {
    faro_recipe recipe;
    size_t cost; /* The bits that it takes, and more for its time. */
} faro_choice;

faro_choice faro_choose_recipe(faro_list_writer *w, const uint64_t *values, size_t count);

[[nodiscard]] bool faro_get_numbers(faro_list_reader *r, uint64_t *out, size_t count);

/* Replaces each code with its entry. Returns false if one has none. */
[[nodiscard]] bool faro_look_up(uint64_t *codes, size_t count, const uint64_t *entries,
                                size_t entry_count);
