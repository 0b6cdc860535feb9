/* What this process may use of the machine, within its container's limits. */
#pragma once

#include <stdint.h>

uint64_t machine_cpus(void);
uint64_t machine_memory_bytes(void);

/* The most memory that the process has had resident. */
uint64_t machine_peak_bytes(void);

uint64_t machine_descriptors(void);

/* TMPDIR or /tmp, unless that is memory and /var/tmp is not. */
const char *machine_temp_dir(void);

/* How much can be spilled into `directory` before it is worth compressing. */
uint64_t machine_plain_spill_bytes(const char *directory);
