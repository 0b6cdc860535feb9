/* The kernels for AVX-512. */
#ifdef __x86_64__
#define VECTOR_BYTES 64
#define KERNEL_TARGET FARO_TARGET_AVX512
#define KERNEL_TABLE faro_kernels_avx512
#include "column/kernels/table.h"
#endif
