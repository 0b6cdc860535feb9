#include "frame/help.h"
#include "frame/message.h"

typedef struct help_settings {
    bool man;
    bool markdown;
    bool shared;
} help_settings;

/* These are hidden: they are for building the man page and the manual. */
static const cli_option options[] = {
    {.name = "man", .offset = offsetof(help_settings, man)},
    {.name = "markdown", .offset = offsetof(help_settings, markdown)},
    {.name = "shared", .offset = offsetof(help_settings, shared)},
    {},
};

static cli_exit run(const void *context, cli_list names)
{
    const help_settings *settings = context;
    const cli_command *command = &cli_program;
    cli_command_path path = cli_path_below("", command);
    for (size_t i = 0; i < names.count; i++) {
        command = cli_find_subcommand(command, names.items[i]);
        if (!command)
            return cli_usage_error("there is no command '%s'", names.items[i]);
        path = cli_path_below(path.text, command);
    }
    if (settings->man)
        cli_print_man_page();
    else if (settings->markdown)
        cli_print_markdown(settings->shared ? command->shared_options : command->options);
    else
        cli_print_help(command, path.text);
    return CLI_EXIT_OK;
}

const cli_command cli_command_help = {
    .name = "help",
    .summary = "Describe a command",
    .synopsis = "[COMMAND]",
    .options = options,
    .settings_bytes = sizeof(help_settings),
    .max_operands = SIZE_MAX,
    .run = run,
};
