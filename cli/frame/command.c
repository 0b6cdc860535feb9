#include "frame/command.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frame/help.h"
#include "frame/message.h"
#include "frame/options.h"

#define CLI_COMMAND(name) extern const cli_command cli_command_##name;
#include "commands.inc"
#undef CLI_COMMAND

static const cli_command *const commands[] = {
#define CLI_COMMAND(name) &cli_command_##name,
#include "commands.inc"
    nullptr};

const cli_command cli_program = {
    .name = "faro",
    .summary = "Shuffle, sort and aggregate data that is larger than memory",
    .synopsis = "COMMAND [ARGUMENT]...",
    .description = "`faro COMMAND --help` describes a command, and `faro --version` gives the "
                   "version.\n"
                   "The exit code is 0 for success, 1 for failure, 2 for a mistake in the command "
                   "line and 53 if no temporary directory is usable.",
    .subcommands = commands,
};

const cli_command *cli_find_subcommand(const cli_command *parent, const char *name)
{
    for (const cli_command *const *each = parent->subcommands; each && *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    return nullptr;
}

const cli_option *cli_option_at(const cli_command *command, size_t index)
{
    const cli_option *tables[] = {command->options, command->shared_options};
    for (size_t t = 0; t < 2; t++)
        for (const cli_option *option = tables[t]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return nullptr;
}

static cli_exit run_leaf(const cli_command *command, const char *path, int argc, char **argv)
{
    assert(command->run);
    cli_arguments arguments = {};
    cli_exit code = cli_arguments_parse(&arguments, command, argc, argv);
    if (code == CLI_EXIT_OK && arguments.wants_help)
        cli_print_help(command, path);
    else if (code == CLI_EXIT_OK)
        code = command->run(arguments.settings, arguments.operands);
    cli_arguments_free(&arguments, command);
    return code;
}

static cli_exit dispatch(const cli_command *command, const char *parent, int argc, char **argv)
{
    cli_command_path path = cli_path_below(parent, command);
    cli_set_command_path(&path);
    if (!command->subcommands)
        return run_leaf(command, path.text, argc, argv);
    if (argc < 2)
        return cli_usage_error("a command is missing");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        cli_print_help(command, path.text);
        return CLI_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("faro %s (%s kernels)\n", faro_version(), faro_kernels_name());
        return CLI_EXIT_OK;
    }
    const cli_command *next = cli_find_subcommand(command, argv[1]);
    if (!next)
        return cli_usage_error("there is no command '%s'", argv[1]);
    return dispatch(next, path.text, argc - 1, argv + 1);
}

/* A file must not take the number of a standard descriptor that is closed, and be written in its
 * place. What fills the gap is open the wrong way, so using it still fails. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

cli_exit cli_run(int argc, char **argv)
{
    fill_standard_descriptors();
    cli_log_to_stderr(FARO_LOG_WARN);
    cli_exit code = dispatch(&cli_program, "", argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == CLI_EXIT_OK) {
        cli_note("cannot write to standard output: %s", strerror(errno));
        return CLI_EXIT_FAILED;
    }
    return code;
}
