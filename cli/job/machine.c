#include "job/machine.h"

#include "frame/buffer.h"

#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

/* Gives the limit that the cgroup in `directory` sets, or UINT64_MAX. */
typedef uint64_t limit_fn(const char *directory);

/* Reads up to two numbers from the start of a file, and counts them. "max" and -1 are none. */
static int read_numbers(const char *directory, const char *name, uint64_t out[static 2])
{
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    int count = 0;
    for (; at && count < 2 && *at >= '0' && *at <= '9'; at += *at == ' ')
        out[count++] = strtoull(at, &at, 10);
    return count;
}

static uint64_t memory_limit(const char *directory)
{
    const char *names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    uint64_t least = UINT64_MAX, numbers[2];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (read_numbers(directory, names[i], numbers) > 0)
            least = cli_min(least, numbers[0]);
    return least;
}

static uint64_t cpu_limit(const char *directory)
{
    uint64_t share[3] = {}; /* The quota and its period. */
    bool is_limited = read_numbers(directory, "cpu.max", share) == 2 ||
                      (read_numbers(directory, "cpu.cfs_quota_us", share) > 0 &&
                       read_numbers(directory, "cpu.cfs_period_us", share + 1) > 0);
    return is_limited && share[1] ? (share[0] + share[1] - 1) / share[1] : UINT64_MAX;
}

/* The least limit of the process's cgroup and its ancestors, in either version of cgroups. */
static uint64_t cgroup_limit(const char *controller, limit_fn *limit)
{
    uint64_t least = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, controller)))
            continue;
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "/sys/fs/cgroup/%s%s", controllers, group);
        while (strlen(directory) >= strlen("/sys/fs/cgroup")) {
            least = cli_min(least, limit(directory));
            *strrchr(directory, '/') = '\0';
        }
    }
    fclose(groups);
    return least;
}

uint64_t machine_cpus(void)
{
    cpu_set_t set;
    long cpus = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                            : sysconf(_SC_NPROCESSORS_ONLN);
    return cli_max(cli_min((uint64_t)cpus, cgroup_limit("cpu", cpu_limit)), 1);
}

uint64_t machine_memory_bytes(void)
{
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return cli_min(physical, cgroup_limit("memory", memory_limit));
}

/* Finds a line such as "MemAvailable: 1024 kB". */
static uint64_t read_kilobytes(const char *path, const char *label, uint64_t fallback_bytes)
{
    uint64_t bytes = fallback_bytes;
    FILE *file = fopen(path, "re");
    if (!file)
        return bytes;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = strtoull(line + strlen(label), nullptr, 10) << 10;
    fclose(file);
    return bytes;
}

/* getrusage would also count what the parent held when it started this process. */
uint64_t machine_peak_bytes(void)
{
    return read_kilobytes("/proc/self/status", "VmHWM:", 0);
}

uint64_t machine_descriptors(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

static bool is_memory(const struct statfs *system)
{
    return system->f_type == TMPFS_MAGIC || (uint32_t)system->f_type == RAMFS_MAGIC;
}

const char *machine_temp_dir(void)
{
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    struct statfs system;
    if (statfs(directory, &system) == 0 && is_memory(&system) && statfs("/var/tmp", &system) == 0 &&
        !is_memory(&system) && access("/var/tmp", W_OK | X_OK) == 0)
        return "/var/tmp";
    return directory;
}

/* Compressing costs more than a copy into the file cache, and less than a disk. */
uint64_t machine_plain_spill_bytes(const char *directory)
{
    struct statfs system;
    if (statfs(directory, &system) != 0 || is_memory(&system))
        return 0;
    uint64_t cache_bytes = cli_min(machine_memory_bytes(),
                                   read_kilobytes("/proc/meminfo", "MemAvailable:", UINT64_MAX));
    return cli_min(cache_bytes / 2, system.f_bavail * (uint64_t)system.f_bsize / 4);
}
