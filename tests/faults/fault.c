/* The build reads the WRAP lines below to know which symbols to redirect. */
#include "faults/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static fault armed; /* Changed only while no other thread runs. */
static atomic_uint calls;
static atomic_bool hit_a_delete;
static atomic_long mapped_bytes;
static atomic_long live_allocations;

void fault_arm(fault f)
{
    armed = f;
    calls = 0;
    hit_a_delete = false;
}

bool fault_disarm(void)
{
    bool fired = armed.step > 0 && calls >= armed.step;
    armed = (fault){};
    return fired;
}

bool fault_hit_a_delete(void)
{
    return hit_a_delete;
}

long fault_mapped_bytes(void)
{
    return mapped_bytes;
}

long fault_live_allocations(void)
{
    return live_allocations;
}

static bool is_due(void)
{
    unsigned call = ++calls;
    return call == armed.step || (call > armed.step && armed.persistent);
}

static bool memory_fails(void)
{
    if (armed.step == 0 || armed.kind != FAULT_MEMORY || !is_due())
        return false;
    errno = ENOMEM;
    return true;
}

typedef enum effect {
    READS,
    CHANGES,
    DELETES
} effect;

static bool is_under(int fd, const char *path, const char *directory)
{
    char link[32];
    char target[4096] = {};
    if (!path || path[0] != '/') {
        (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (readlink(link, target, sizeof target - 1) < 0)
            return false;
        path = target;
    }
    return strncmp(path, directory, strlen(directory)) == 0;
}

static bool io_fails(effect what, int fd, const char *path)
{
    if (armed.step == 0 || armed.kind == FAULT_MEMORY)
        return false;
    if (armed.under && (what != CHANGES || !is_under(fd, path, armed.under)))
        return false;
    if (!is_due())
        return false;
    if (armed.kind == FAULT_KILL)
        (void)raise(SIGKILL);
    if (what == DELETES)
        hit_a_delete = true;
    errno = armed.os_error;
    return true;
}

static void *counted(void *memory)
{
    live_allocations += memory != nullptr;
    return memory;
}

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#define WRAP_IO(type, name, what, fd, path, parameters, arguments)                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return io_fails(what, fd, path) ? -1 : __real_##name arguments;                            \
    }

WRAP(void *, malloc, size_t size)
{
    return memory_fails() ? nullptr : counted(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return memory_fails() ? nullptr : counted(__real_calloc(count, size));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return memory_fails() ? nullptr : counted(__real_aligned_alloc(alignment, size));
}

WRAP(void *, realloc, void *old, size_t size)
{
    if (memory_fails())
        return nullptr;
    return old ? __real_realloc(old, size) : counted(__real_realloc(old, size));
}

WRAP(char *, strdup, const char *text)
{
    return memory_fails() ? nullptr : counted(__real_strdup(text));
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
     void *argument)
{
    return memory_fails() ? EAGAIN : __real_pthread_create(thread, how, run, argument);
}

WRAP(void, free, void *memory)
{
    live_allocations -= memory != nullptr;
    __real_free(memory);
}

WRAP(void *, mmap, void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *mapping =
        memory_fails() ? MAP_FAILED : __real_mmap(at, size, protection, flags, fd, offset);
    mapped_bytes += mapping == MAP_FAILED ? 0 : (long)size;
    return mapping;
}

/* The library only ever moves a mapping over another of the same size. */
WRAP(void *, mremap, void *from, size_t size, size_t new_size, int flags, void *to)
{
    void *mapping = memory_fails() ? MAP_FAILED : __real_mremap(from, size, new_size, flags, to);
    mapped_bytes -= mapping == MAP_FAILED ? 0 : (long)size;
    return mapping;
}

WRAP(int, munmap, void *at, size_t size)
{
    mapped_bytes -= (long)size;
    return __real_munmap(at, size);
}

WRAP(int, openat, int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    effect what = flags & O_CREAT ? CHANGES : READS;
    return io_fails(what, directory, path) ? -1 : __real_openat(directory, path, flags, mode);
}

WRAP(int, open, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return __wrap_openat(AT_FDCWD, path, flags, mode);
}

WRAP(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset)
{
    if (!io_fails(CHANGES, fd, nullptr))
        return __real_pwrite(fd, data, size, offset);
    (void)__real_pwrite(fd, data, size / 2, offset);
    errno = armed.os_error;
    return -1;
}

/* No power is lost here, so a sync only needs to be able to fail. */
WRAP(int, fsync, int fd)
{
    return io_fails(CHANGES, fd, nullptr) ? -1 : 0;
}

/* The library polls only to pause for other processes, and a sweep has none. */
WRAP(int, poll, struct pollfd *, nfds_t, int)
{
    return 0;
}

/* clang-format off */
WRAP_IO(ssize_t, pread, READS, fd, nullptr, (int fd, void *p, size_t n, off_t at), (fd, p, n, at))
WRAP_IO(ssize_t, sendfile, CHANGES, to, nullptr, (int to, int from, off_t *at, size_t n), (to, from, at, n))
WRAP_IO(off_t, lseek, READS, fd, nullptr, (int fd, off_t at, int whence), (fd, at, whence))
WRAP_IO(int, ftruncate, CHANGES, fd, nullptr, (int fd, off_t size), (fd, size))
WRAP_IO(int, flock, READS, fd, nullptr, (int fd, int how), (fd, how))
WRAP_IO(int, fstat, READS, fd, nullptr, (int fd, struct stat *s), (fd, s))
WRAP_IO(int, stat, READS, -1, path, (const char *path, struct stat *s), (path, s))
WRAP_IO(int, lstat, READS, -1, path, (const char *path, struct stat *s), (path, s))
WRAP_IO(int, fstatat, READS, fd, path, (int fd, const char *path, struct stat *s, int f), (fd, path, s, f))
WRAP_IO(int, access, READS, -1, path, (const char *path, int how), (path, how))
WRAP_IO(int, mkdir, CHANGES, -1, path, (const char *path, mode_t mode), (path, mode))
WRAP_IO(int, mknodat, CHANGES, fd, path, (int fd, const char *path, mode_t m, dev_t d), (fd, path, m, d))
WRAP_IO(int, rename, CHANGES, -1, to, (const char *from, const char *to), (from, to))
WRAP_IO(int, unlink, DELETES, -1, path, (const char *path), (path))
WRAP_IO(int, unlinkat, DELETES, fd, path, (int fd, const char *path, int flags), (fd, path, flags))
WRAP_IO(int, rmdir, DELETES, -1, path, (const char *path), (path))
WRAP_IO(ssize_t, getrandom, READS, -1, "/", (void *p, size_t n, unsigned flags), (p, n, flags))
/* clang-format on */
