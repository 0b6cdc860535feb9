/* Three views of a command's table, on standard output. `path` is as in "faro block put". */
#pragma once

#include "frame/command.h"

void cli_print_help(const cli_command *command, const char *path);

/* The man page of the whole program. */
void cli_print_man_page(void);

/* A Markdown table of the options in `table`. */
void cli_print_markdown(const cli_option *table);
