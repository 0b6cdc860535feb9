/* Builds keys whose bytes sort as their values do. Append one column after another: no encoded
 * column is a prefix of a different one, so the first that differs decides. */
#ifndef FARO_KEY_H
#define FARO_KEY_H

#include <faro/core.h>

typedef enum faro_key_order {
    FARO_ASCENDING,
    FARO_DESCENDING
} faro_key_order;

/* Each of these writes at `out` and returns the end of what it wrote. */

/* 8 bytes. */
FARO_API uint8_t *faro_key_put_int64(uint8_t *out, int64_t value, faro_key_order order);

/* 8 bytes. As in Spark SQL, -0.0 equals 0.0, and every NaN is the same, greatest value. */
FARO_API uint8_t *faro_key_put_double(uint8_t *out, double value, faro_key_order order);

/* At most FARO_KEY_TEXT_BOUND(text.size) bytes. Any bytes are allowed, zero included. */
FARO_API uint8_t *faro_key_put_text(uint8_t *out, faro_bytes text, faro_key_order order);
#define FARO_KEY_TEXT_BOUND(size) (2 * (size_t)(size) + 2)

/* 1 byte, to go before a column that may be null. After a null, append nothing for the column. */
FARO_API uint8_t *faro_key_put_null_mark(uint8_t *out, bool is_null, bool nulls_first);

/* Reads back a whole column that faro_key_put_text wrote at `in`, and returns its end. `out` needs
 * no more room than the column has bytes. */
FARO_API const uint8_t *faro_key_get_text(const uint8_t *in, faro_key_order order, uint8_t *out,
                                          size_t *size);

#endif
