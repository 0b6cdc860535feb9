#include "job/output_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int entry_fn(void *context, int directory, const char *name, const struct stat *status);

static int open_below(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Visits the entries of `name`, which is in `parent`. */
static int each_entry(int parent, const char *name, entry_fn *visit, void *context)
{
    int fd = open_below(parent, name);
    DIR *listing = fd < 0 ? nullptr : fdopendir(fd);
    int os_error = listing ? 0 : errno;
    while (listing && !os_error) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        struct stat status;
        if (!entry || fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            os_error = errno;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            os_error = visit(context, fd, entry->d_name, &status);
    }
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
    return os_error;
}

static bool is_part_name(const char *name)
{
    if (strncmp(name, "part-", strlen("part-")) != 0)
        return false;
    name += strlen("part-");
    size_t digits = strspn(name, "0123456789");
    return digits >= 5 && strcmp(name + digits, ".csv") == 0;
}

static bool is_own_file(const char *name, const struct stat *status)
{
    return S_ISREG(status->st_mode) && is_part_name(name);
}

static bool is_own_directory(const char *name, const struct stat *status)
{
    return S_ISDIR(status->st_mode) && strchr(name, '=');
}

typedef struct survey {
    output_tree *tree;
    const input *in;
} survey;

/* A scratch directory, whose UUID has version 8, or the register that is kept beside it. */
static bool is_scratch(const char *name)
{
    int matched = 0;
    sscanf(name, "blockmgr-%*8[0-9a-f]-%*4[0-9a-f]-8%n", &matched);
    return matched > 0 || strncmp(name, ".faro-", strlen(".faro-")) == 0;
}

static int survey_entry(void *context, int directory, const char *name, const struct stat *status)
{
    survey *s = context;
    output_tree *tree = s->tree;
    if (is_own_file(name, status) || is_own_directory(name, status)) {
        tree->has_own = true;
        if (S_ISDIR(status->st_mode))
            return each_entry(directory, name, survey_entry, s);
        tree->has_input =
            tree->has_input || s->in->has_pipe || input_has(s->in, status->st_dev, status->st_ino);
    } else if (is_scratch(name)) {
        tree->has_scratch = true;
    } else {
        tree->has_foreign = true;
        if (is_part_name(name) || (strchr(name, '=') && !S_ISREG(status->st_mode)))
            snprintf(tree->obstacle, sizeof tree->obstacle, "%s", name);
    }
    return 0;
}

int output_tree_survey(output_tree *out, int directory, const input *in)
{
    return each_entry(directory, ".", survey_entry, &(survey){out, in});
}

static int clear_entry(void *, int directory, const char *name, const struct stat *status)
{
    if (is_own_file(name, status))
        return unlinkat(directory, name, 0) == 0 ? 0 : errno;
    if (!is_own_directory(name, status))
        return 0;
    int os_error = each_entry(directory, name, clear_entry, nullptr);
    if (!os_error && unlinkat(directory, name, AT_REMOVEDIR) != 0 && errno != ENOTEMPTY)
        return errno;
    return os_error;
}

int output_tree_clear(int directory)
{
    return each_entry(directory, ".", clear_entry, nullptr);
}

static int move_entry(void *context, int directory, const char *name, const struct stat *status)
{
    const int to = *(int *)context;
    struct stat existing;
    if (fstatat(to, name, &existing, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && renameat(directory, name, to, name) == 0 ? 0 : errno;
    if (!S_ISDIR(status->st_mode))
        return EEXIST;
    int below = open_below(to, name);
    if (below < 0)
        return errno;
    int os_error = each_entry(directory, name, move_entry, &below);
    close(below);
    return os_error;
}

int output_tree_move(int from, int to)
{
    return each_entry(from, ".", move_entry, &to);
}
