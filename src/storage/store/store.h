/* Steps that the store's public functions share. */
#pragma once

#include "storage/store/state.h"

/* Fills in a view of a read-locked block. On success the view holds that lock. */
[[nodiscard]] faro_status faro_view_open(faro_view *out, faro_store *s, faro_stored_block *b,
                                         const faro_get_options *options, faro_error *err);

/* Frees a write-locked block with its memory and its file, reporting nothing. */
void faro_store_discard(faro_store *s, faro_stored_block *b);
