/* Blocks in memory, and their eviction, as in Spark's MemoryStore. The caller holds the lock of the
 * block that it passes. */
#pragma once

#include "storage/store/state.h"

/* Takes `size_bytes` of the block's pool, evicting others as needed. If they cannot be had the
 * result is FARO_ERR_LIMIT, or the reason why a victim could not be written to disk. */
[[nodiscard]] faro_status faro_memory_reserve(faro_store *s, const faro_stored_block *b,
                                              uint64_t size_bytes, faro_listener task,
                                              faro_error *err);

void faro_memory_unreserve(faro_store *s, const faro_stored_block *b, uint64_t size_bytes);

/* Gives the block `copy` and its reservation, unless another reader was quicker. Either way the
 * caller owns neither afterwards. Returns the block's copy. */
faro_resident faro_memory_install(faro_store *s, faro_stored_block *b, faro_resident copy);

/* Returns the block's copy, if any, and counts that as a use. */
faro_resident faro_memory_use(faro_store *s, faro_stored_block *b);

/* Counts a use. The caller holds the store's mutex in place of the block's lock. */
void faro_memory_touch(faro_store *s, faro_stored_block *b);

/* Frees a write-locked block's copy, if it has one. */
void faro_memory_remove(faro_store *s, faro_stored_block *b);

/* Makes a copy that belongs to no pool. */
[[nodiscard]] faro_status faro_resident_allocate(faro_resident *out, uint64_t size_bytes,
                                                 faro_error *err);
[[nodiscard]] faro_status faro_resident_decode(faro_resident *out, const faro_store *s,
                                               faro_bytes bytes, faro_error *err);
void faro_resident_free(const faro_store *s, faro_resident *copy);
