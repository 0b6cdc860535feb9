/* Makes the library's allocations and system calls fail on cue. */
#pragma once

#include <stddef.h>

typedef enum fault_kind {
    FAULT_MEMORY, /* Allocations fail. */
    FAULT_IO,     /* Calls on files fail, a write after doing half of its work. */
    FAULT_KILL    /* The process is killed just before a call on a file. */
} fault_kind;

typedef struct fault {
    fault_kind kind;
    unsigned step;     /* Which call of that kind fails first, from 1. */
    bool persistent;   /* Whether all later ones fail too. */
    int os_error;      /* For FAULT_IO. */
    const char *under; /* If set, only calls that change files under this directory count. */
} fault;

void fault_arm(fault f);

/* Returns whether the fault fired. */
bool fault_disarm(void);

/* Whether a call that deletes has been failed since the fault was armed. */
bool fault_hit_a_delete(void);

/* Bytes mapped and not yet unmapped. The leak sanitizer does not see them. */
long fault_mapped_bytes(void);

/* Allocations made and not yet freed. */
long fault_live_allocations(void);
