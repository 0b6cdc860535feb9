/* Runs a slow producer of bytes on its own thread, a few blocks ahead of one consumer. */
#pragma once

#include <faro/core.h>

/* Gives fewer bytes than were asked for only at the end. */
typedef faro_status text_produce_fn(void *context, uint8_t *out, size_t size, size_t *got,
                                    faro_error *err);

typedef struct text_read_ahead text_read_ahead;

/* Gives nullptr if there is no thread or memory to be had. The caller then produces for itself. */
text_read_ahead *text_read_ahead_start(text_produce_fn *produce, void *context);

/* Behaves as the producer does. */
[[nodiscard]] faro_status text_read_ahead_take(text_read_ahead *r, uint8_t *out, size_t size,
                                               size_t *got, faro_error *err);

/* Accepts nullptr. */
void text_read_ahead_stop(text_read_ahead *r);
