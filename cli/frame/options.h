/* Parses a command line against a command's table. */
#pragma once

#include "frame/command.h"

typedef struct cli_arguments {
    void *settings;
    cli_list operands;
    bool wants_help; /* The rest is then incomplete. */
} cli_arguments;

/* Prints any mistake. Free `out`, which starts zeroed, whatever the result. */
cli_exit cli_arguments_parse(cli_arguments *out, const cli_command *command, int argc, char **argv);
void cli_arguments_free(cli_arguments *arguments, const cli_command *command);

/* Reads a size such as "256M". */
bool cli_parse_size(uint64_t *out, const char *text);
