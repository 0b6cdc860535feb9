/* A progress bar on standard error, if that is a terminal and the job takes long enough to need
 * one. There is one for the process. Only progress_add is thread-safe. */
#pragma once

#include <stdint.h>

/* Starts a phase of `total_bytes`, or of unknown size if that is 0. */
void progress_begin(const char *label, uint64_t total_bytes);
void progress_add(uint64_t bytes);

/* Erases the bar. */
void progress_end(void);

/* Since the first call. */
double progress_seconds(void);
