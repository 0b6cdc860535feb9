#include "partition/parts.h"

#include "partition/hive.h"

#include <faro/shutdown.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file that a task is writing. */
typedef struct part {
    const job *job;
    job_task *task;
    bool is_open;
    cli_buffer path; /* Below the output directory. */
} part;

static faro_status cannot_create(const part *p, int os_error, faro_error *err)
{
    return faro_error_set_os(err, os_error, "cannot create %s/%s", p->job->output.name,
                             (const char *)p->path.data);
}

static faro_status close_part(part *p, faro_status rc, faro_error *err)
{
    if (!p->is_open)
        return rc;
    sink *out = p->task->sink;
    if (rc == FARO_OK)
        rc = sink_finish(out, err);
    p->is_open = false;
    if (close(out->fd) != 0 && rc == FARO_OK)
        return faro_error_set_os(err, errno, "cannot write to %s", out->name);
    return rc;
}

/* Opens the part in the directory that `path` holds. A file system that ignores case or Unicode
 * form may have given that directory to another key as well, and then the next number is used. */
static faro_status open_part(part *p, uint32_t number, faro_error *err)
{
    constexpr size_t name_bytes = 32;
    CLI_TRY(cli_buffer_reserve(&p->path, name_bytes, err));
    char *path = (char *)p->path.data;
    const bool is_new = !p->task->continues;
    const int flags = O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : O_APPEND);
    int fd, os_error;
    do {
        snprintf(path + p->path.size, name_bytes, "part-%05" PRIu32 ".csv", number++);
        faro_shutdown_defer();
        fd = openat(p->job->output.fd, path, flags, 0666);
        os_error = errno;
        faro_shutdown_allow();
    } while (fd < 0 && os_error == EEXIST);
    if (fd < 0)
        return cannot_create(p, os_error, err);
    p->is_open = true;
    p->task->files += is_new;
    p->task->sink->fd = fd;
    p->task->sink->name = p->job->output.name;
    return is_new ? sink_put_all(p->task->sink, &p->job->input.layout.header, 1, err) : FARO_OK;
}

static faro_status write_numbered(part *p, faro_error *err)
{
    job_task *task = p->task;
    for (uint32_t next = task->first_partition;;) {
        faro_batch batch;
        CLI_TRY(job_task_next(task, &batch, err));
        for (uint32_t end = batch.count ? batch.partitions[0] + 1 : task->end_partition; next < end;
             next++) {
            CLI_TRY(close_part(p, FARO_OK, err));
            CLI_TRY(open_part(p, next, err));
        }
        if (batch.count == 0)
            return FARO_OK;
        CLI_TRY(sink_put_all(task->sink, batch.values, batch.count, err));
    }
}

faro_status parts_write_numbered(const void *context, job_task *task, faro_error *err)
{
    part p = {.job = context, .task = task};
    faro_status rc = close_part(&p, write_numbered(&p, err), err);
    cli_buffer_free(&p.path);
    return rc;
}

/* The directories are named after the key's first row, since a typed key has lost its spelling. */
static faro_status make_directories(part *p, const text_rows *row, faro_error *err)
{
    const job *j = p->job;
    p->path.size = 0;
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++) {
        CLI_TRY(cli_buffer_reserve(&p->path, NAME_MAX + 1, err));
        char *name = (char *)p->path.data + p->path.size;
        hive_name(name, key, text_cell(row, 0, key->index));
        faro_shutdown_defer();
        int os_error = mkdirat(j->output.fd, (const char *)p->path.data, 0777) == 0 ? 0 : errno;
        faro_shutdown_allow();
        if (os_error && os_error != EEXIST)
            return cannot_create(p, os_error, err);
        p->path.size += strlen(name);
        p->path.data[p->path.size++] = '/';
    }
    return FARO_OK;
}

static faro_status write_by_value(part *p, text_splitter *splitter, cli_buffer *key,
                                  faro_error *err)
{
    for (faro_batch batch;;) {
        CLI_TRY(job_task_next(p->task, &batch, err));
        if (batch.count == 0)
            return FARO_OK;
        for (size_t at = 0, end = 0; at < batch.count; at = end) {
            if (!cli_bytes_equal(batch.keys[at], (faro_bytes){key->data, key->size})) {
                key->size = 0;
                CLI_TRY(cli_buffer_append(key, batch.keys[at].data, batch.keys[at].size, err));
                CLI_TRY(close_part(p, FARO_OK, err));
                CLI_TRY(text_split(splitter, &p->job->input.format, batch.values[at], err));
                CLI_TRY(make_directories(p, &splitter->rows, err));
                CLI_TRY(open_part(p, 0, err));
            }
            /* Keys come in order, so if the last is this one, all between are. */
            end =
                cli_bytes_equal(batch.keys[at], batch.keys[batch.count - 1]) ? batch.count : at + 1;
            while (end < batch.count && cli_bytes_equal(batch.keys[at], batch.keys[end]))
                end++;
            CLI_TRY(sink_put_all(p->task->sink, batch.values + at, end - at, err));
        }
    }
}

faro_status parts_write_by_value(const void *context, job_task *task, faro_error *err)
{
    part p = {.job = context, .task = task};
    text_splitter splitter = {};
    cli_buffer key = {};
    faro_status rc = close_part(&p, write_by_value(&p, &splitter, &key, err), err);
    cli_buffer_free(&key);
    text_splitter_free(&splitter);
    cli_buffer_free(&p.path);
    return rc;
}
