/* The table of blocks, their locks and their status, as in Spark's BlockInfoManager. */
#pragma once

#include "storage/store/state.h"

typedef enum faro_lock_mode {
    FARO_LOCK_READ,
    FARO_LOCK_WRITE
} faro_lock_mode;

/* Waits for the lock. Gives null if there is no such block, or it was removed meanwhile. */
faro_stored_block *faro_table_lock(faro_store *s, const char *name, faro_lock_mode mode);

/* The same, but a block that does not exist is registered, not yet `stored` and write-locked. */
[[nodiscard]] faro_status faro_table_lock_or_add(faro_store *s, const char *name,
                                                 faro_lock_mode mode, faro_stored_block **out,
                                                 faro_error *err);

void faro_table_unlock(faro_store *s, faro_stored_block *b);

/* Turns a write lock into a read lock, and leaves a read lock as it is. */
void faro_table_downgrade(faro_store *s, faro_stored_block *b);

/* Unregisters and frees a write-locked block that is neither in memory nor on disk. */
void faro_table_erase(faro_store *s, faro_stored_block *b);

void faro_table_set_file(faro_store *s, faro_stored_block *b, faro_block_file file);

faro_block_info faro_table_info(faro_store *s, const faro_stored_block *b);

/* Tells the task, and the master if both `tell_master` and the block's own flag are set. The caller
 * holds the block's lock, so reports of one block arrive in order. */
void faro_table_report(const faro_store *s, const faro_stored_block *b, faro_block_status status,
                       bool tell_master, faro_listener task);
