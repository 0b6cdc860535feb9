/* Puts blocks and gets them back, through the store's C API or by the least that the job needs.
 *
 *     store_bench faro|floor memory|disk|persistent DIRECTORY BLOCK_BYTES BLOCKS
 *
 * It prints the seconds of each phase as JSON. The floor copies or writes each block and reads it
 * again, with no table, lock or digest, and syncs where the persistent store would. */
#include <faro/store.h>

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct job {
    bool in_memory;
    bool persistent;
    size_t count;
    faro_bytes bytes;
    faro_store *store; /* Null for the floor. */
    int directory;
    uint8_t **copies;
} job;

static void check(faro_status rc, const faro_error *error)
{
    if (rc != FARO_OK)
        errx(1, "%s", error->message);
}

static uint8_t *allocate(size_t size)
{
    uint8_t *data = malloc(size);
    if (!data)
        err(1, "malloc");
    return data;
}

static void verify(const job *j, const uint8_t *data, size_t size)
{
    if (size != j->bytes.size || data[size - 1] != j->bytes.data[size - 1])
        errx(1, "a block came back changed");
}

static void put(const job *j, const char *name, size_t index)
{
    faro_error error;
    if (j->store) {
        faro_put_options options = {
            .level = {j->in_memory ? FARO_LEVEL_MEMORY : FARO_LEVEL_DISK, 1}};
        check(faro_store_put(j->store, name, j->bytes, &options, nullptr, &error), &error);
    } else if (j->in_memory) {
        j->copies[index] = memcpy(allocate(j->bytes.size), j->bytes.data, j->bytes.size);
    } else {
        int fd = openat(j->directory, "temp", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0 || write(fd, j->bytes.data, j->bytes.size) != (ssize_t)j->bytes.size ||
            (j->persistent && fsync(fd) != 0) || close(fd) != 0 ||
            renameat(j->directory, "temp", j->directory, name) != 0 ||
            (j->persistent && fsync(j->directory) != 0))
            err(1, "%s", name);
    }
}

static void get(const job *j, const char *name, size_t index)
{
    if (j->store) {
        faro_error error;
        faro_view view;
        check(faro_store_get(j->store, name, nullptr, &view, &error), &error);
        verify(j, view.bytes.data, view.bytes.size);
        faro_view_release(&view);
    } else if (j->in_memory) {
        verify(j, j->copies[index], j->bytes.size);
    } else {
        uint8_t *data = allocate(j->bytes.size);
        int fd = openat(j->directory, name, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            err(1, "%s", name);
        verify(j, data, (size_t)read(fd, data, j->bytes.size));
        close(fd);
        free(data);
    }
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void time_phase(const job *j, const char *phase,
                       void (*step)(const job *, const char *, size_t))
{
    double wall_s = seconds(CLOCK_MONOTONIC), cpu_s = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; i < j->count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "rdd_1_%zu", i);
        step(j, name, i);
    }
    printf("\"%s_wall_s\": %.9f, \"%s_cpu_s\": %.9f", phase, seconds(CLOCK_MONOTONIC) - wall_s,
           phase, seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_s);
}

static faro_store *open_store(const job *j, const char *root)
{
    faro_error error;
    faro_store_options options = {.memory_bytes = UINT64_MAX,
                                  .persistent_roots = &root,
                                  .persistent_root_count = j->persistent};
    if (!j->persistent)
        check(faro_disk_open(&options.disk, &(faro_disk_options){.roots = &root, .root_count = 1},
                             &error),
              &error);
    faro_store *store;
    check(faro_store_open(&store, &options, &error), &error);
    return store;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2,
             "usage: store_bench faro|floor memory|disk|persistent DIRECTORY BLOCK_BYTES BLOCKS");
    static job j; /* All of it lasts until the exit, and the caller deletes the directory. */
    j.in_memory = strcmp(argv[2], "memory") == 0;
    j.persistent = strcmp(argv[2], "persistent") == 0;
    j.directory = open(argv[3], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (j.directory < 0)
        err(1, "%s", argv[3]);
    size_t size = strtoul(argv[4], nullptr, 10);
    j.bytes = (faro_bytes){memset(allocate(size), 'x', size), size};
    j.count = strtoul(argv[5], nullptr, 10);
    j.copies = (uint8_t **)allocate(j.count * sizeof *j.copies);
    if (strcmp(argv[1], "faro") == 0)
        j.store = open_store(&j, argv[3]);
    printf("{");
    time_phase(&j, "put", put);
    printf(", ");
    time_phase(&j, "get", get);
    printf("}\n");
}
