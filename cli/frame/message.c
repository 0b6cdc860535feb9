#include "frame/message.h"

#include <faro/shutdown.h>
#include <stdarg.h>
#include <string.h>

#include "frame/utf8.h"

static cli_command_path command_path;

void cli_put_text(FILE *out, const char *text, size_t size)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
    while (at < end) {
        size_t length = cli_utf8_length(at, end);
        bool is_control = *at < 0x20 || *at == 0x7f || (length == 2 && *at == 0xc2 && at[1] < 0xa0);
        if (length == 0 || is_control) {
            fprintf(out, "\\x%02x", *at++);
        } else {
            fwrite(at, 1, length, out);
            at += length;
        }
    }
}

[[gnu::format(printf, 1, 0)]] static void print_line(const char *format, va_list arguments)
{
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    flockfile(stderr);
    fputs("faro: ", stderr);
    cli_put_text(stderr, line, strlen(line));
    fputc('\n', stderr);
    funlockfile(stderr);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments);
    print_line(format, arguments);
    va_end(arguments);
}

cli_exit cli_fail(const faro_error *err)
{
    /* A signal's clean-up makes other threads fail, and those failures are not worth a word. */
    faro_shutdown_defer();
    faro_shutdown_allow();
    cli_note("%s", err->message);
    return err->status == FARO_ERR_NO_LOCAL_DIR ? CLI_EXIT_NO_LOCAL_DIR : CLI_EXIT_FAILED;
}

cli_exit cli_fail_no_memory(void)
{
    cli_note("out of memory");
    return CLI_EXIT_FAILED;
}

cli_exit cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments);
    print_line(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", command_path.text);
    return CLI_EXIT_USAGE;
}

static void log_line(void *, faro_log_component, faro_log_level level, const char *line)
{
    static const char *const levels[] = {"debug", "info", "warning", "error"};
    cli_note("%s: %s", levels[level], line);
}

void cli_log_to_stderr(faro_log_level level)
{
    /* A whole line in one write does not mix with those of other processes. */
    static char line_buffer[BUFSIZ];
    setvbuf(stderr, line_buffer, _IOLBF, sizeof line_buffer);
    faro_log_set_sink(log_line, nullptr);
    for (faro_log_component component = 0; component < FARO_LOG_COMPONENT_COUNT; component++)
        faro_log_set_level(component, level);
}

cli_command_path cli_path_below(const char *parent, const cli_command *command)
{
    cli_command_path path;
    snprintf(path.text, sizeof path.text, "%.30s%s%.30s", parent, *parent ? " " : "",
             command->name);
    return path;
}

void cli_set_command_path(const cli_command_path *path)
{
    command_path = *path;
}

cli_size_text cli_format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = bytes ? (63 - __builtin_clzg(bytes)) / 10 : 0;
    cli_size_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit ? 1 : 0,
             (double)bytes / (double)(UINT64_C(1) << (10 * unit)), units[unit]);
    return out;
}
