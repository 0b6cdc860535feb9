#include "base/cpu.h"

#include <faro/core.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

/* glibc 2.33 and later tell what they found at start-up. The compiler's way asks the CPU again, in
 * a dozen instructions that each leave a virtual machine: 6% of a command on a small file. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define CPU_HAS(glibc_name, gcc_name) CPU_FEATURE_ACTIVE(glibc_name)
#else
#define CPU_HAS(glibc_name, gcc_name) __builtin_cpu_supports(gcc_name)
#endif

static const char *const names[FARO_ISA_COUNT] = {"baseline", "avx2", "avx512"};
static _Atomic faro_isa chosen = FARO_ISA_COUNT;

static faro_isa best_supported(void)
{
#ifdef __x86_64__
    if (!CPU_HAS(AVX2, "avx2") || !CPU_HAS(BMI2, "bmi2") || !CPU_HAS(PCLMULQDQ, "pclmul"))
        return FARO_ISA_BASELINE;
    /* VBMI2 marks Ice Lake, Zen 4 and later, where wide vectors no longer lower the clock. */
    if (CPU_HAS(AVX512_VBMI2, "avx512vbmi2") && CPU_HAS(VPCLMULQDQ, "vpclmulqdq"))
        return FARO_ISA_AVX512;
    return FARO_ISA_AVX2;
#else
    return FARO_ISA_BASELINE;
#endif
}

faro_isa faro_cpu_isa(void)
{
    faro_isa isa = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (isa == FARO_ISA_COUNT) {
        const char *cap = getenv("FARO_KERNELS");
        faro_isa best = best_supported();
        isa = FARO_ISA_BASELINE;
        while (isa < best && !(cap && strcasecmp(cap, names[isa]) == 0))
            isa++;
        atomic_store_explicit(&chosen, isa, memory_order_relaxed);
    }
    return isa;
}

bool faro_cpu_force(faro_isa isa)
{
    if (isa > best_supported())
        return false;
    atomic_store_explicit(&chosen, isa, memory_order_relaxed);
    return true;
}

const char *faro_kernels_name(void)
{
    return names[faro_cpu_isa()];
}
