#include <argz.h>
#include <faro/service.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "frame/message.h"
#include "service/secret.h"

typedef struct serve_settings {
    const char *host;
    uint64_t port;
    uint64_t metrics_port;
    cli_list local_dirs;
    const char *state_dir;
    const char *secret_file;
    bool no_auth;
    cli_list peers;
    uint64_t memory_bytes;
    uint64_t disk_limit_bytes;
    uint64_t index_cache_bytes;
    uint64_t max_connections;
    uint64_t idle_timeout_s;
    unsigned log_level;
} serve_settings;

constexpr size_t MAX_DIRECTORIES = 256;

typedef struct directory_list {
    char *texts;
    size_t texts_bytes;
    size_t count;
    const char *paths[MAX_DIRECTORIES];
} directory_list;

#define SETTING(option, kind, field, value)                                                        \
    .name = (option), .type = (kind), .offset = offsetof(serve_settings, field),                   \
    .value_name = (value)

static const cli_option options[] = {
    {SETTING("local-dir", CLI_LIST, local_dirs, "DIR"),
     .help = "Serve executors' directories that lie under DIR, and keep stored blocks in "
             "DIR/faro-store. Give one for each disk, parted by spaces or commas."},
    {SETTING("state-dir", CLI_TEXT, state_dir, "DIR"), .required = true,
     .help = "Keep executors' registrations in DIR."},
    {SETTING("host", CLI_TEXT, host, "HOST"), .fallback = "127.0.0.1",
     .help = "Listen on this name or address. 0.0.0.0 is every IPv4 interface."},
    {SETTING("port", CLI_INTEGER, port, "PORT"), .fallback = "7337", .max = UINT16_MAX,
     .help = "Listen on this port, or on any free one if it is 0."},
    {SETTING("metrics-port", CLI_INTEGER, metrics_port, "PORT"), .min = 1, .max = UINT16_MAX,
     .help = "Answer /metrics and /healthz over HTTP on this port, without authentication."},
    CLI_SECRET_OPTION(serve_settings),
    {SETTING("no-auth", CLI_FLAG, no_auth, nullptr),
     .help = "Let anyone who can connect read and delete blocks."},
    {SETTING("peer", CLI_LIST, peers, "HOST:PORT"),
     .help = "Copy stored blocks to this service, which must have the same secret. Give one for "
             "each peer. A service recognises itself, so all can have the same list."},
    {SETTING("memory", CLI_SIZE, memory_bytes, "SIZE"), .fallback = "256M",
     .help = "Keep this much of stored blocks in memory, and as much again of those at OFF_HEAP."},
    {SETTING("disk-limit", CLI_SIZE, disk_limit_bytes, "SIZE"), .min = 1,
     .help = "Refuse a put that would take the store's files past SIZE."},
    {SETTING("index-cache", CLI_SIZE, index_cache_bytes, "SIZE"), .fallback = "64M",
     .help = "Cache this much of executors' index files."},
    {SETTING("max-connections", CLI_INTEGER, max_connections, "N"), .fallback = "8192", .min = 1,
     .max = 1 << 20, .help = "Close connections beyond this many."},
    {SETTING("idle-timeout", CLI_INTEGER, idle_timeout_s, "SECONDS"), .fallback = "120", .min = 1,
     .max = 1 << 20, .help = "Close a connection after this long without traffic."},
    {SETTING("log-level", CLI_CHOICE, log_level, "debug|info|warning|error"), .fallback = "info",
     .help = "Log this much to standard error."},
    {},
};

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static cli_exit serve_until_stopped(const faro_service_options *service_options)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, nullptr);
    signal(SIGPIPE, SIG_IGN); /* A reader of the log that goes away is no reason to stop. */
    raise_descriptor_limit();

    faro_service *service;
    faro_error err;
    if (faro_service_start(&service, service_options, &err) != FARO_OK)
        return cli_fail(&err);
    printf("Listening on %s\n", faro_service_address(service));
    if (service_options->metrics)
        printf("Metrics at http://%s/metrics\n", faro_service_metrics_address(service));
    fflush(stdout);

    int signal_number = 0;
    sigwait(&stop, &signal_number);
    faro_log(FARO_LOG_NET, FARO_LOG_INFO, "Stopping on SIG%s", sigabbrev_np(signal_number));
    /* A second signal ends the process at once, should a disk hang. */
    pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
    faro_service_close(service);
    return CLI_EXIT_OK;
}

/* Spark's lists of directories have commas, so they can be given as they are. */
static cli_exit add_directories(directory_list *list, cli_list words)
{
    for (size_t i = 0; i < words.count; i++)
        if (argz_add_sep(&list->texts, &list->texts_bytes, words.items[i], ',') != 0)
            return cli_fail_no_memory();
    list->count = 0;
    for (const char *text = nullptr; (text = argz_next(list->texts, list->texts_bytes, text));) {
        if (list->count == MAX_DIRECTORIES)
            return cli_usage_error("there are more than %zu local directories", MAX_DIRECTORIES);
        list->paths[list->count] = text;
        list->count += *text != '\0';
    }
    return CLI_EXIT_OK;
}

static cli_exit serve(const serve_settings *s, const directory_list *directories)
{
    if (s->no_auth && s->secret_file)
        return cli_usage_error("--no-auth and --secret-file contradict each other");
    cli_secret secret = {};
    cli_exit code = s->no_auth ? CLI_EXIT_OK : cli_secret_load(&secret, s->secret_file);
    if (code != CLI_EXIT_OK)
        return code;
    if (!s->no_auth && secret.size == 0)
        return cli_usage_error("give a secret, by --secret-file or FARO_SECRET, or --no-auth");

    cli_log_to_stderr((faro_log_level)s->log_level);
    return serve_until_stopped(&(faro_service_options){
        .host = s->host,
        .port = (uint16_t)s->port,
        .metrics = s->metrics_port != 0,
        .metrics_port = (uint16_t)s->metrics_port,
        .secret = cli_secret_bytes(&secret),
        .no_auth = s->no_auth,
        .local_dirs = directories->paths,
        .local_dir_count = directories->count,
        .state_dir = s->state_dir,
        .peers = s->peers.items,
        .peer_count = s->peers.count,
        .memory_bytes = s->memory_bytes,
        .disk_limit_bytes = s->disk_limit_bytes,
        .index_cache_bytes = s->index_cache_bytes,
        .max_connections = (uint32_t)s->max_connections,
        .idle_timeout_ms = (uint32_t)s->idle_timeout_s * 1000,
    });
}

static cli_exit run(const void *context, cli_list operands)
{
    const serve_settings *s = context;
    directory_list directories = {};
    cli_exit code = add_directories(&directories, s->local_dirs);
    if (code == CLI_EXIT_OK && directories.count == 0)
        code = cli_usage_error("give --local-dir");
    if (code == CLI_EXIT_OK)
        code = add_directories(&directories, operands);
    if (code == CLI_EXIT_OK)
        code = serve(s, &directories);
    free(directories.texts);
    return code;
}

const cli_command cli_command_serve = {
    .name = "serve",
    .summary = "Serve Spark's shuffle files, and host a replicated block store",
    .synopsis = "--local-dir DIR... --state-dir DIR [OPTION]...",
    .description =
        "Takes the place of Spark's external shuffle service, and hosts the block store that "
        "faro block uses. It runs until SIGTERM or SIGINT.\n"
        "It starts only with a secret, which is Spark's spark.authenticate.secret, or with "
        "--no-auth. It does not encrypt, and disconnects a client that asks for encryption.",
    .examples =
        (const cli_example[]){
            {"Serve the executors of a Worker with two disks",
             "faro serve --host 0.0.0.0 --local-dir /disk1/spark /disk2/spark "
             "--state-dir /var/lib/faro --secret-file /etc/faro/secret"},
            {},
        },
    .options = options,
    .settings_bytes = sizeof(serve_settings),
    .max_operands = SIZE_MAX,
    .run = run,
};
