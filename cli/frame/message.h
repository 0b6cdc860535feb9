/* What the command says on standard error. Users' text stays text: control characters and bytes
 * that are not UTF-8 are shown as \xNN, so that no name or cell can forge a line or drive the
 * terminal. All but the setters are thread-safe. */
#pragma once

#include <faro/log.h>
#include <stdio.h>

#include "frame/command.h"

/* Prints "faro: " and one line. */
[[gnu::format(printf, 1, 2)]] void cli_note(const char *format, ...);

/* Each of these prints a failure and gives its exit code. */
cli_exit cli_fail(const faro_error *err);
cli_exit cli_fail_no_memory(void);
[[gnu::format(printf, 1, 2)]] cli_exit cli_usage_error(const char *format, ...);

/* Writes users' text, such as a file name, with the same escapes. */
void cli_put_text(FILE *out, const char *text, size_t size);

/* Sends the library's log to standard error. Commands start at FARO_LOG_WARN. */
void cli_log_to_stderr(faro_log_level level);

/* The words that name a command, such as "faro block put". */
typedef struct cli_command_path {
    char text[64];
} cli_command_path;

cli_command_path cli_path_below(const char *parent, const cli_command *command);

/* Names the command whose --help a usage error points to. */
void cli_set_command_path(const cli_command_path *path);

typedef struct cli_size_text {
    char text[32];
} cli_size_text;

/* Such as "512 B" or "1.5 MiB". */
cli_size_text cli_format_size(uint64_t bytes);
