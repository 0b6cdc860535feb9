/* The hooks run inside the signal handler while other threads carry on, and one of those could make
 * a directory again just after it was deleted. So whatever creates a file first passes a gate:
 *
 *   a thread:  blocks the signals, counts itself in, then looks at `phase`
 *   the hooks: set `phase`, then wait for the count to reach zero
 *
 * Either the thread sees the phase or the hooks see the thread. As the signals are blocked inside
 * the gate, the handler never waits for its own thread. Its wait is bounded all the same, because
 * a thread inside may need a lock, such as malloc's, that the interrupted thread holds. */
#include "storage/shutdown.h"

#include "base/bytes.h"
#include "base/status.h"
#include "storage/tree.h"

#include <faro/log.h>

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr int FATAL_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
constexpr int GATE_WAIT_MS = 2000;

struct faro_shutdown_hook {
    faro_shutdown_hook *_Atomic next;
    faro_shutdown_action *action;
    pid_t owner; /* A forked child must not delete its parent's files. */
    char path[];
};

typedef enum shutdown_phase {
    RUNNING,
    EXITING,
    SIGNALLED
} shutdown_phase;

static _Atomic shutdown_phase phase;
static atomic_bool installed;
static atomic_uint threads_in_gate;
static thread_local unsigned gate_depth;
static thread_local bool gate_counted;
static thread_local sigset_t mask_outside_gate;

/* Changed inside the gate and under the mutex. The handler reads it without. */
static faro_shutdown_hook *_Atomic hooks;
static pthread_mutex_t hooks_mutex = PTHREAD_MUTEX_INITIALIZER;

static sigset_t fatal_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < FARO_COUNT_OF(FATAL_SIGNALS); i++)
        sigaddset(&set, FATAL_SIGNALS[i]);
    return set;
}

[[noreturn]] static void wait_for_death(void)
{
    for (;;)
        pause();
}

void faro_shutdown_defer(void)
{
    if (gate_depth++ > 0 || !installed)
        return;
    sigset_t signals = fatal_signals();
    pthread_sigmask(SIG_BLOCK, &signals, &mask_outside_gate);
    gate_counted = true;
    threads_in_gate++;
    if (phase == SIGNALLED) {
        threads_in_gate--;
        wait_for_death();
    }
}

void faro_shutdown_allow(void)
{
    if (--gate_depth > 0 || !gate_counted)
        return;
    gate_counted = false;
    threads_in_gate--;
    pthread_sigmask(SIG_SETMASK, &mask_outside_gate, nullptr);
}

bool faro_shutdown_has_run(void)
{
    return phase == EXITING;
}

static void wait_for_gate(void)
{
    for (int waited_ms = 0; threads_in_gate > gate_counted && waited_ms < GATE_WAIT_MS; waited_ms++)
        poll(nullptr, 0, 1);
}

/* Listing a tree takes a descriptor for each level. A process that has used them all, and is about
 * to die, can do without its last few. */
static void make_room_for_descriptors(void)
{
    constexpr int needed = 4;
    int probes[needed];
    int spare = 0;
    while (spare < needed && (probes[spare] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        spare++;
    for (int i = 0; i < spare; i++)
        close(probes[i]);
    struct rlimit limit;
    if (spare < needed && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        for (int i = 1; i <= needed; i++)
            close((int)limit.rlim_cur - i);
}

static void run_hooks(void)
{
    pid_t self = getpid();
    for (faro_shutdown_hook *hook = hooks; hook; hook = hook->next)
        if (hook->owner == self)
            hook->action(hook->path);
}

static void on_signal(int number)
{
    if (atomic_exchange(&phase, SIGNALLED) == SIGNALLED)
        wait_for_death();
    wait_for_gate();
    make_room_for_descriptors();
    run_hooks();

    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    (void)raise(number);
    _exit(128 + number); /* The first process of a container survives signals it does not handle. */
}

static void on_exit_called(void)
{
    shutdown_phase running = RUNNING;
    if (!atomic_compare_exchange_strong(&phase, &running, EXITING))
        wait_for_death();
    if (!hooks)
        return;
    faro_log(FARO_LOG_DISK, FARO_LOG_INFO, "Shutdown hook called");
    wait_for_gate();
    pthread_mutex_lock(&hooks_mutex);
    run_hooks();
    pthread_mutex_unlock(&hooks_mutex);
}

/* The other threads are gone, whatever they were doing. */
static void on_fork_in_child(void)
{
    threads_in_gate = gate_counted;
    pthread_mutex_init(&hooks_mutex, nullptr);
}

static void install(void)
{
    faro_log(FARO_LOG_DISK, FARO_LOG_DEBUG, "Adding shutdown hook");
    installed = true;
    if (atexit(on_exit_called) != 0 || pthread_atfork(nullptr, nullptr, on_fork_in_child) != 0)
        faro_log(FARO_LOG_DISK, FARO_LOG_WARN, "Failed to add the shutdown hook for exit");
    struct sigaction action = {.sa_handler = on_signal, .sa_mask = fatal_signals()};
    for (size_t i = 0; i < FARO_COUNT_OF(FATAL_SIGNALS); i++) {
        struct sigaction old;
        if (sigaction(FATAL_SIGNALS[i], nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(FATAL_SIGNALS[i], &action, nullptr);
    }
}

faro_status faro_shutdown_hook_add_action(faro_shutdown_hook **out, const char *path,
                                          faro_shutdown_action *action, faro_error *err)
{
    size_t path_bytes = strlen(path) + 1;
    faro_shutdown_hook *hook = malloc(sizeof *hook + path_bytes);
    *out = hook;
    if (!hook)
        return faro_error_no_memory(err, sizeof *hook + path_bytes);
    hook->action = action;
    hook->owner = getpid();
    memcpy(hook->path, path, path_bytes);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    faro_shutdown_defer();
    pthread_mutex_lock(&hooks_mutex);
    hook->next = hooks;
    hooks = hook;
    pthread_mutex_unlock(&hooks_mutex);
    faro_shutdown_allow();
    return FARO_OK;
}

static void remove_tree(const char *path)
{
    (void)faro_tree_remove(path);
}

faro_status faro_shutdown_hook_add(faro_shutdown_hook **out, const char *path, faro_error *err)
{
    return faro_shutdown_hook_add_action(out, path, remove_tree, err);
}

void faro_shutdown_hook_remove(faro_shutdown_hook *hook)
{
    if (!hook)
        return;
    faro_shutdown_defer();
    pthread_mutex_lock(&hooks_mutex);
    faro_shutdown_hook *_Atomic *link = &hooks;
    while (*link != hook)
        link = &(*link)->next;
    *link = hook->next;
    pthread_mutex_unlock(&hooks_mutex);
    bool handler_may_hold_it = phase == SIGNALLED;
    faro_shutdown_allow();
    if (!handler_may_hold_it)
        free(hook);
}

void faro_shutdown_hook_run(faro_shutdown_hook *hook)
{
    if (hook)
        hook->action(hook->path);
    faro_shutdown_hook_remove(hook);
}
