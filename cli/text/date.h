/* Dates as people write them, with or without a time and a zone. */
#pragma once

#include "text/number.h"

typedef enum text_date_order {
    TEXT_DAY_FIRST,
    TEXT_MONTH_FIRST,
    TEXT_EITHER_FIRST /* Takes a date that reads one way only, such as 31/01/2024. */
} text_date_order;

/* An instant. A time without a zone counts as UTC. */
typedef struct text_date {
    uint32_t day; /* From a day before the year 0, so under 2^22. */
    uint32_t second;
    uint32_t nanosecond;
} text_date;

/* Takes 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024, January 31, 2024 and the like,
 * followed perhaps by 14:05, T14:05:09.25+01:00 or 2:05 PM. */
text_reading text_date_read(text_date *out, faro_bytes cell, text_date_order order);
