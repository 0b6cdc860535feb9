/* Chooses among kernels that are compiled once per instruction set. */
#pragma once

typedef enum faro_isa {
    FARO_ISA_BASELINE, /* SSE2 or NEON. */
    FARO_ISA_AVX2,
    FARO_ISA_AVX512,
    FARO_ISA_COUNT
} faro_isa;

#ifdef __x86_64__
#define FARO_TARGET_AVX2 [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul,sse4.2")]]
#define FARO_TARGET_AVX512                                                                         \
    [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul,sse4.2,avx512f,avx512bw,avx512dq,avx512vl,"   \
                  "avx512cd,avx512vbmi,avx512vbmi2,vpclmulqdq")]]
#endif

/* The best set that this CPU runs, capped by the environment variable FARO_KERNELS. */
faro_isa faro_cpu_isa(void);

/* For tests: makes faro_cpu_isa give `isa`. Returns false if the CPU cannot run it. */
bool faro_cpu_force(faro_isa isa);
