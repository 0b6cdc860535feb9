/* Works out which directories belong to one executor, so that a shuffle is summed over its disks.
 *
 * Directories that share a map output do. That is not enough: with two disks, Spark's hash puts all
 * three files of every map output on the same one. But where a file lies also shows how many
 * directories its executor has, and which of them this is. So an executor that lacks some takes
 * them from those that fit, and of several, the one whose first file is nearest in time. */
#include "base/bytes.h"
#include "shuffle/tools/survey.h"
#include "storage/java_hash.h"

/* Of a directory and, at an executor's first directory, of all that it has so far. */
typedef struct placement {
    uint64_t root_counts; /* Bit n - 1 is set if n directories would put every file where it is. */
    uint32_t any_hash;    /* Of one file's name. */
    uint64_t positions;   /* Bit i is set if the executor's directory number i is here. */
    uint64_t first_ns;
} placement;

static size_t executor_of(const faro_surveyed_directory *directories, size_t directory)
{
    while (directories[directory].executor != directory)
        directory = directories[directory].executor;
    return directory;
}

static void join(faro_surveyed_directory *directories, placement *placements, size_t a, size_t b)
{
    size_t first = faro_min(executor_of(directories, a), executor_of(directories, b));
    size_t second = faro_max(executor_of(directories, a), executor_of(directories, b));
    directories[second].executor = first;
    placements[first].positions |= placements[second].positions;
    placements[first].first_ns = faro_min(placements[first].first_ns, placements[second].first_ns);
}

static void add_evidence(placement *p, const faro_surveyed_file *file)
{
    const char *name = basename(file->path);
    uint32_t hash = faro_name_hash(name);
    const char *slash = memrchr(file->path, '/', (size_t)(name - 1 - file->path));
    unsigned long subdirectory = strtoul(slash + 1, nullptr, 16);
    if (!p->positions)
        *p = (placement){UINT64_MAX, hash, .positions = 1, .first_ns = UINT64_MAX};
    p->first_ns = faro_min(p->first_ns, (uint64_t)file->modified_ns);
    for (uint64_t left = p->root_counts; left; left &= left - 1) {
        uint32_t roots = 1 + (uint32_t)__builtin_ctzg(left);
        if (hash % roots != p->any_hash % roots ||
            hash / roots % FARO_DEFAULT_SUBDIRECTORIES != subdirectory)
            p->root_counts &= ~((uint64_t)1 << (roots - 1));
    }
}

/* 1 if no number fits, as with another number of subdirectories. */
static uint32_t root_count(const placement *p)
{
    return 1 + (uint32_t)__builtin_ctzg(p->root_counts, 0);
}

/* The executor that best completes `executor`, or `executor` itself. */
static size_t best_complement(const faro_surveyed_directory *directories,
                              const placement *placements, size_t count, size_t executor)
{
    const placement *own = &placements[executor];
    size_t best = executor;
    uint64_t best_apart_ns = UINT64_MAX;
    for (size_t i = executor + 1; root_count(own) > 1 && i < count; i++) {
        const placement *other = &placements[i];
        uint64_t apart_ns =
            faro_min(own->first_ns - other->first_ns, other->first_ns - own->first_ns);
        if (directories[i].executor == i && root_count(other) == root_count(own) &&
            !(own->positions & other->positions) && apart_ns < best_apart_ns) {
            best = i;
            best_apart_ns = apart_ns;
        }
    }
    return best;
}

faro_status faro_survey_find_executors(faro_survey *s, faro_error *err)
{
    faro_surveyed_directory *directories = FARO_ITEMS(s->directories, faro_surveyed_directory);
    size_t count = FARO_ITEM_COUNT(s->directories, faro_surveyed_directory);
    placement *placements = faro_arena_allocate(&s->arena, count * sizeof *placements, err);
    if (!placements)
        return FARO_ERR_NO_MEMORY;
    for (size_t i = 0; i < FARO_ITEM_COUNT(s->files, faro_surveyed_file); i++) {
        const faro_surveyed_file *file = &FARO_ITEMS(s->files, faro_surveyed_file)[i];
        if (file->part != FARO_MAP_FILE_COUNT && !file->uncommitted)
            add_evidence(&placements[file->directory], file);
    }
    for (placement *p = placements; p < placements + count; p++)
        p->positions <<= p->any_hash % root_count(p);

    for (size_t i = 0; i < FARO_ITEM_COUNT(s->maps, faro_surveyed_map); i++) {
        const faro_surveyed_map *map = &FARO_ITEMS(s->maps, faro_surveyed_map)[i];
        for (size_t part = 0; part < FARO_MAP_FILE_COUNT; part++)
            if (map->files[part])
                join(directories, placements, faro_surveyed_map_file(map)->directory,
                     map->files[part]->directory);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t other; directories[i].executor == i &&
                           (other = best_complement(directories, placements, count, i)) != i;)
            join(directories, placements, i, other);
        directories[i].executor = executor_of(directories, i);
    }
    return FARO_OK;
}
