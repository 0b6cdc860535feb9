#pragma once

#include "shuffle/record_source.h"

/* A block decoder for one of Spark's stream formats. */
[[nodiscard]] faro_status faro_block_decoder_open_stream(faro_block_decoder *out,
                                                         faro_format format, faro_error *err);
