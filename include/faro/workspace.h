/* Keeps memory warm from one writer, sorter or reader to the next.
 *
 * The kernel zeroes fresh memory, which can cost as much as shuffling the records that fill it. A
 * host that runs many tasks avoids that by lending each thread's tasks the same workspace. What a
 * task uses and what its workspace keeps never add up to more than the task's `memory_bytes`. */
#ifndef FARO_WORKSPACE_H
#define FARO_WORKSPACE_H

#include <faro/core.h>

/* Zeroed, it is empty. Lend it to one open writer, sorter or reader at a time. */
typedef struct faro_workspace {
    size_t kept_bytes;
    void *pages; /* Private. */
} faro_workspace;

/* Gives what it keeps back to the system, and leaves it empty. */
FARO_API void faro_workspace_free(faro_workspace *workspace);

#endif
