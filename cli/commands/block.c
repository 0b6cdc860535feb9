#include <errno.h>
#include <faro/client.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frame/message.h"
#include "job/output.h"
#include "job/sink.h"
#include "service/listing.h"
#include "service/secret.h"

typedef struct block_settings {
    cli_list servers;
    const char *secret_file;
    uint64_t timeout_s;
    const char *level;
} block_settings;

static const cli_option shared_options[] = {
    {.name = "server",
     .letter = 's',
     .type = CLI_LIST,
     .offset = offsetof(block_settings, servers),
     .value_name = "HOST:PORT",
     .help = "A service to ask, along with its peers. Give several, in case one is down. The "
             "default is 127.0.0.1:7337."},
    CLI_SECRET_OPTION(block_settings),
    {.name = "timeout",
     .type = CLI_INTEGER,
     .offset = offsetof(block_settings, timeout_s),
     .value_name = "SECONDS",
     .fallback = "120",
     .min = 1,
     .max = 1 << 20,
     .help = "Give up on a service that is silent for this long."},
    {},
};

static cli_exit open_client(faro_client **out, const block_settings *s)
{
    cli_secret secret;
    cli_exit code = cli_secret_load(&secret, s->secret_file);
    if (code != CLI_EXIT_OK)
        return code;
    const char *fallback = "127.0.0.1";
    faro_client_options options = {.servers = s->servers.count ? s->servers.items : &fallback,
                                   .server_count = s->servers.count ? s->servers.count : 1,
                                   .secret = cli_secret_bytes(&secret),
                                   .timeout_ms = (uint32_t)s->timeout_s * 1000};
    faro_error err;
    faro_status rc = faro_client_open(out, &options, &err);
    if (rc == FARO_ERR_INVALID)
        return cli_usage_error("%s", err.message);
    return rc == FARO_OK ? CLI_EXIT_OK : cli_fail(&err);
}

/* A block's size and digest go before its bytes, so a pipe has to be read to its end first. */
static faro_status spool(int *fd, const char *path, faro_error *err)
{
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    int copy = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (copy < 0)
        return faro_error_set_os(err, errno, "cannot make a temp file in %s", directory);
    faro_status rc = FARO_OK;
    const sink out = {.fd = copy, .name = directory};
    uint8_t piece[64 << 10];
    for (ssize_t got; rc == FARO_OK && (got = read(*fd, piece, sizeof piece)) != 0;)
        rc = got < 0 ? faro_error_set_os(err, errno, "cannot read %s", path)
                     : sink_write(&out, (faro_bytes){piece, (size_t)got}, err);
    close(*fd);
    *fd = copy;
    return rc;
}

static faro_status put_file(faro_client *client, const char *name, const char *path,
                            faro_level level, uint32_t *copies, faro_error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return faro_error_set_os(err, errno, "cannot open %s", path);
    if (is_stdin && isatty(fd))
        cli_note("reading block %s from the terminal, as no FILE was given", name);
    /* Files in /proc and /sys claim a size that they do not have, and take no room. */
    struct stat status;
    bool whole = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                 (status.st_blocks > 0 || status.st_size > 64 << 10) && lseek(fd, 0, SEEK_CUR) == 0;
    faro_status rc = whole ? FARO_OK : spool(&fd, is_stdin ? "standard input" : path, err);
    if (rc == FARO_OK)
        rc = faro_client_put(client, name, fd, level, copies, err);
    close(fd);
    return rc;
}

static cli_exit run_put(const void *context, cli_list operands)
{
    const block_settings *settings = context;
    faro_error err;
    faro_level level;
    if (faro_level_parse(&level, settings->level, &err) != FARO_OK)
        return cli_usage_error("%s", err.message);
    faro_client *client;
    cli_exit code = open_client(&client, settings);
    if (code != CLI_EXIT_OK)
        return code;
    const char *name = operands.items[0];
    uint32_t copies = 0;
    faro_status rc =
        put_file(client, name, operands.count > 1 ? operands.items[1] : "-", level, &copies, &err);
    faro_client_close(client);
    if (rc != FARO_OK)
        return cli_fail(&err);
    if (copies >= level.copies)
        return CLI_EXIT_OK;
    cli_note(
        "block %s is stored, but with only %u of %u copies; put it again when more peers are up",
        name, copies, level.copies);
    return CLI_EXIT_FAILED;
}

static faro_status write_piece(void *context, faro_bytes piece, faro_error *err)
{
    const output *o = context;
    return sink_write(&(sink){.fd = o->fd, .name = o->name}, piece, err);
}

static cli_exit run_get(const void *settings, cli_list operands)
{
    faro_client *client;
    cli_exit code = open_client(&client, settings);
    if (code != CLI_EXIT_OK)
        return code;
    faro_error err;
    output o = {};
    faro_status rc = output_open_bytes(&o, operands.count > 1 ? operands.items[1] : "-", &err);
    if (rc == FARO_OK)
        rc = faro_client_get(client, operands.items[0], write_piece, &o, &err);
    if (rc == FARO_OK)
        rc = output_publish(&o, &err);
    output_close(&o);
    faro_client_close(client);
    return rc == FARO_OK ? CLI_EXIT_OK : cli_fail(&err);
}

static cli_exit run_ls(const void *settings, cli_list)
{
    faro_client *client;
    cli_exit code = open_client(&client, settings);
    if (code != CLI_EXIT_OK)
        return code;
    faro_error err;
    faro_status rc = cli_list_blocks(client, &err);
    faro_client_close(client);
    return rc == FARO_OK ? CLI_EXIT_OK : cli_fail(&err);
}

static cli_exit run_rm(const void *settings, cli_list names)
{
    faro_client *client;
    cli_exit code = open_client(&client, settings);
    if (code != CLI_EXIT_OK)
        return code;
    for (size_t i = 0; i < names.count; i++) {
        faro_error err;
        if (faro_client_remove(client, names.items[i], &err) != FARO_OK)
            code = cli_fail(&err);
    }
    faro_client_close(client);
    return code;
}

#define BLOCK_COMMAND(word, function, least, most)                                                 \
    .name = (word), .run = (function), .min_operands = (least), .max_operands = (most),            \
    .shared_options = shared_options, .settings_bytes = sizeof(block_settings)

static const cli_command put_command = {
    BLOCK_COMMAND("put", run_put, 1, 2),
    .summary = "Store a file as a block",
    .synopsis = "NAME [FILE] [OPTION]...",
    .description =
        "Stores FILE, or standard input, as the block NAME. If the block exists with the "
        "same bytes its copies are topped up; with other bytes the put fails. A put "
        "that reaches fewer copies than its level asks for says so, and exits with 1.",
    .options =
        (const cli_option[]){
            {.name = "level",
             .type = CLI_TEXT,
             .offset = offsetof(block_settings, level),
             .value_name = "LEVEL",
             .fallback = "DISK_ONLY",
             .help = "One of Spark's storage levels, such as MEMORY_ONLY, MEMORY_AND_DISK or "
                     "DISK_ONLY. Add _2, _3 and so on for more copies."},
            {},
        },
};

static const cli_command get_command = {
    BLOCK_COMMAND("get", run_get, 1, 2),
    .summary = "Fetch a block",
    .synopsis = "NAME [FILE] [OPTION]...",
    .description = "Writes the block NAME to FILE, or to standard output. If a copy is damaged or "
                   "its server fails, another is used.",
};

static const cli_command ls_command = {
    BLOCK_COMMAND("ls", run_ls, 0, 0),
    .summary = "List the blocks and count their copies",
    .synopsis = "[OPTION]...",
    .description = "Lists the blocks of every server. One that cannot be reached is named, and the "
                   "exit code is then 1.",
};

static const cli_command rm_command = {
    BLOCK_COMMAND("rm", run_rm, 1, SIZE_MAX),
    .summary = "Remove every copy of blocks",
    .synopsis = "NAME... [OPTION]...",
    .description = "Removes each block from every server. One that cannot be reached is named, and "
                   "the exit code is then 1: run the command again when it is back.",
};

const cli_command cli_command_block = {
    .name = "block",
    .summary = "Put, get, list and remove blocks in the store that faro serve hosts",
    .synopsis = "COMMAND [ARGUMENT]...",
    .description = "Works on the servers that it is given, and on the peers that they name.",
    .examples =
        (const cli_example[]){
            {"Keep two copies of a file", "faro block put model model.bin --level DISK_ONLY_2"},
            {"Fetch it from either of two servers", "faro block get model -s a:7337 -s b:7337"},
            {},
        },
    .subcommands =
        (const cli_command *const[]){&put_command, &get_command, &ls_command, &rm_command, nullptr},
};
