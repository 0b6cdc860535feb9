/* The kernels for AVX2. */
#ifdef __x86_64__
#define VECTOR_BYTES 32
#define KERNEL_TARGET FARO_TARGET_AVX2
#define KERNEL_TABLE faro_kernels_avx2
#include "column/kernels/table.h"
#endif
