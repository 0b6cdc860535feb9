#pragma once

#include "storage/store/state.h"

/* Registers the blocks in a persistent store's directories, and deletes what a killed process left
 * half written. It reads only trailers: a block's bytes are checked when they are read. */
[[nodiscard]] faro_status faro_store_recover(faro_store *s, faro_error *err);
