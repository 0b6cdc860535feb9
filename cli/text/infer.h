/* Infers a column's type, decimal mark and order of day and month from its cells. */
#pragma once

#include "text/column.h"

/* Counts of cells. Start zeroed. */
typedef struct text_evidence {
    uint64_t values;  /* Not empty. */
    uint64_t markers; /* Such as NA or #DIV/0!, which speak for no type. */
    uint64_t digit_strings;
    uint64_t numbers, by_point, by_comma, by_either_mark;
    uint64_t dates, by_day, by_month, by_either_order;
} text_evidence;

void text_evidence_add(text_evidence *e, const text_column *column, faro_bytes cell);

/* Whether more cells must be seen before the column can be read. `table` is the evidence of all
 * columns, which says what decimal mark the file uses. */
bool text_evidence_is_lacking(const text_evidence *e, const text_evidence *table,
                              const text_column *column, uint8_t delimiter);

/* Fills in what the user has not stated: the type, and a mark or date order that is "either". */
void text_evidence_decide(const text_evidence *e, const text_evidence *table, text_column *column,
                          uint8_t delimiter);
