#include "base/cpu.h"

#include <faro/core.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

static const char *const names[FARO_ISA_COUNT] = {"baseline", "avx2", "avx512"};
static _Atomic faro_isa chosen = FARO_ISA_COUNT;

static faro_isa best_supported(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return FARO_ISA_BASELINE;
    /* VBMI2 marks Ice Lake, Zen 4 and later, where wide vectors no longer lower the clock. */
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("vpclmulqdq"))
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
