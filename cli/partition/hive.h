/* Names the directories of Hive's layout, col=value, so that Spark, DuckDB and Polars read the
 * values back and no value can reach another's directory or leave its parent. */
#pragma once

#include "text/column.h"

#include <limits.h>

/* Writes the name and a NUL, or gives false if that is longer than a file name may be. */
bool hive_name(char out[static NAME_MAX + 1], const text_column *column, faro_bytes cell);

/* Whether the name surely fits, which is far quicker to tell than to write it. */
static inline bool hive_name_surely_fits(const text_column *column, faro_bytes cell)
{
    return 3 * (column->name.size + cli_max(cell.size, 9)) + 1 <= NAME_MAX;
}
