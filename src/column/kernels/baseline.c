/* The kernels for any CPU: SSE2 or NEON. */
#define VECTOR_BYTES 16
#define KERNEL_TARGET
#define KERNEL_TABLE faro_kernels_baseline
#include "column/kernels/table.h"
