/* Finds the repeats in a list, for the dictionaries of numbers and of strings. */
#pragma once

#include "column/list_writer.h"

/* Gives each key a code, and `firsts` the index where each code first appears. Returns how many
 * codes there are, or 0 if memory ran out. Keys with one code are equal. Equal keys nearly always
 * have one code. */
size_t faro_find_distinct(faro_list_writer *w, const uint64_t *keys, size_t count, uint64_t *codes,
                          uint16_t *firsts);

constexpr uint64_t FARO_HASH_FACTOR = 0x9e3779b97f4a7c15;
