/* Column names, and the way that users refer to them. */
#pragma once

#include "frame/buffer.h"

/* Equal but for letter case, in any script. */
bool text_names_alike(faro_bytes a, faro_bytes b);

/* The column number, from 1, that `name` spells, or else 0. */
size_t text_name_as_number(faro_bytes name);

/* Finds the column with this name, or else with a name alike, or else with this number. `names` is
 * nullptr without a header. Fails with FARO_ERR_INVALID, saying what the columns are. */
[[nodiscard]] faro_status text_find_column(size_t *out, const faro_bytes *names, size_t columns,
                                           faro_bytes name, const char *file_name, faro_error *err);
