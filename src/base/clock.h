#pragma once

#include <stdint.h>
#include <time.h>

/* Monotonic time. */
static inline uint64_t faro_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1'000'000'000 + (uint64_t)now.tv_nsec;
}
