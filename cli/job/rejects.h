/* Bad rows that were set aside. Their lines are known only when every stretch has been read, so
 * until then they wait in a shuffle of their own. */
#pragma once

#include "job/stretch.h"

[[nodiscard]] faro_status rejects_add(stretch *s, size_t file, const text_bad_row *row,
                                      faro_error *err);

/* Writes the rejects file: comma-separated, with the file, line, reason and row of each. */
[[nodiscard]] faro_status rejects_write(job *j, const stretch *stretches, size_t count,
                                        faro_error *err);
