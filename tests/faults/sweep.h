/* Runs a job once for each allocation and each I/O call that it makes, failing that one. */
#pragma once

#include "faults/fault.h"
#include "support/check.h"

typedef struct sweep {
    void *context;
    /* Runs without faults before each attempt. May be NULL. */
    void (*prepare)(void *context);
    /* Runs with the fault armed. It fails the test itself on seeing a wrong result. */
    faro_status (*attempt)(void *context, faro_error *err);
    /* Runs without faults: checks what the attempt left, and releases what `prepare` made. */
    void (*inspect)(void *context, faro_status outcome);
} sweep;

/* Fails each call once, and then from that call on. Each attempt must succeed or give an error that
 * names the fault, and leave no memory or descriptor behind. */
void sweep_faults(const sweep *s);
