/* A subcommand is one table, which drives parsing, --help, the man page and the option reference.
 *
 * To add one, define `const cli_command cli_command_NAME` in commands/NAME.c. */
#pragma once

#include <faro/core.h>

/* Each type names the C type of the setting that it fills. */
typedef enum cli_option_type {
    CLI_FLAG,    /* bool */
    CLI_INTEGER, /* uint64_t */
    CLI_SIZE,    /* uint64_t, from "4096", "256M" or "1.5GiB". Units are powers of 1024. */
    CLI_TEXT,    /* const char *, or nullptr if there is none */
    CLI_CHOICE,  /* unsigned: the position of the value in `value_name`, which reads "a|b|c" */
    CLI_LIST     /* cli_list. The option may repeat, and several options may share one list. */
} cli_option_type;

typedef struct cli_option {
    const char *name; /* Without dashes. A table ends with an entry that has none. */
    char letter;
    cli_option_type type;
    size_t offset;          /* Of the setting, which is zero if there is no value or default. */
    const char *value_name; /* For the help. Only an option that has one takes a value. */
    const char *fallback;   /* The default, as a user would type it. */
    uint64_t min, max;      /* For numbers. A `max` of 0 means no limit. */
    bool required;
    const char *help; /* Whole sentences. An option without any is hidden. */
} cli_option;

/* Words of the command line, in order. They last as long as the process. */
typedef struct cli_list {
    size_t count;
    const char **items;
    const char **option_names; /* Which option gave each item. Operands have none. */
} cli_list;

typedef struct cli_example {
    const char *comment;
    const char *line; /* A table ends with an entry that has none. */
} cli_example;

typedef enum cli_exit {
    CLI_EXIT_OK = 0,
    CLI_EXIT_FAILED = 1,
    CLI_EXIT_USAGE = 2,
    CLI_EXIT_NO_LOCAL_DIR = 53 /* Spark's DISK_STORE_FAILED_TO_CREATE_DIR. */
} cli_exit;

typedef struct cli_command {
    const char *name;
    const char *summary;     /* One line, with no full stop. */
    const char *synopsis;    /* What follows the name, such as "DIR... [OPTION]...". */
    const char *description; /* Paragraphs, parted by "\n". They are wrapped when printed. */
    const cli_example *examples;

    const cli_option *options;
    const cli_option *shared_options; /* A second table, for what several commands take. */
    size_t settings_bytes;            /* The size of the struct that the options fill. */
    size_t min_operands;
    size_t max_operands; /* SIZE_MAX for any number. */

    /* A command has either a function or subcommands, which end with nullptr. */
    cli_exit (*run)(const void *settings, cli_list operands);
    const struct cli_command *const *subcommands;
} cli_command;

/* `faro` itself, with every command under it. */
extern const cli_command cli_program;

/* Finds the subcommand of `parent` that has this name, or gives nullptr. */
const cli_command *cli_find_subcommand(const cli_command *parent, const char *name);

/* Gives the command's options one by one, and then nullptr. */
const cli_option *cli_option_at(const cli_command *command, size_t index);

/* Finds the command that the arguments name, parses the rest and runs it. */
cli_exit cli_run(int argc, char **argv);
