#include "faults/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static bool names_the_fault(const fault *f, faro_status rc, const faro_error *err)
{
    if (rc != err->status)
        return false;
    if (rc == FARO_ERR_NO_LOCAL_DIR)
        return true; /* Each root's own cause is in the log, as in Spark. */
    if (f->kind == FAULT_MEMORY)
        return rc == FARO_ERR_NO_MEMORY && strstr(err->message, "memory");
    return rc == (f->os_error == ENOSPC ? FARO_ERR_NO_SPACE : FARO_ERR_IO) &&
           strstr(err->message, strerror(f->os_error));
}

/* Returns whether the fault fired. */
static bool attempt_with(const sweep *s, fault f)
{
    const int descriptors = count_descriptors();
    const long allocations = fault_live_allocations();
    const long mappings = fault_mapped_bytes();
    if (s->prepare)
        s->prepare(s->context);

    faro_error err = {};
    fault_arm(f);
    faro_status rc = s->attempt(s->context, &err);
    bool fired = fault_disarm();
    if (rc != FARO_OK && !(fired && names_the_fault(&f, rc, &err)))
        fail_msg("fault %d at step %u gave status %d: %s", f.kind, f.step, rc, err.message);

    s->inspect(s->context, rc);
    if (count_descriptors() != descriptors || fault_live_allocations() != allocations ||
        fault_mapped_bytes() != mappings)
        fail_msg("fault %d at step %u leaked, after: %s", f.kind, f.step, err.message);
    return fired;
}

void sweep_faults(const sweep *s)
{
    static const fault faults[] = {
        {.kind = FAULT_MEMORY},
        {.kind = FAULT_MEMORY, .persistent = true},
        {.kind = FAULT_IO, .os_error = ENOSPC},
        {.kind = FAULT_IO, .os_error = EIO, .persistent = true},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        fault f = faults[i];
        for (f.step = 1; attempt_with(s, f);)
            f.step++;
        assert_true(f.step > 1);
    }
}
