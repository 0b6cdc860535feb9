#include "frame/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "frame/message.h"

constexpr size_t MAX_OPTIONS = 64;
constexpr int FIRST_LONG_CODE = 256;

/* A command's table, as getopt_long wants it. */
typedef struct getopt_tables {
    struct option names[MAX_OPTIONS + 2];
    char letters[2 * MAX_OPTIONS + 4];
} getopt_tables;

bool cli_parse_size(uint64_t *out, const char *text)
{
    static const char units[] = "BKMGT";
    size_t digits = strspn(text, "0123456789.");
    char *rest;
    double value = strtod(text, &rest);
    if (digits == 0 || rest != text + digits)
        return false;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest++)) : units;
    if (!unit || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return false;
    value *= (double)(UINT64_C(1) << (10 * (unit - units)));
    if (value >= 0x1p63)
        return false;
    *out = (uint64_t)value;
    return true;
}

static bool parse_integer(uint64_t *out, const char *text)
{
    char *rest;
    errno = 0;
    *out = strtoull(text, &rest, 10);
    return isdigit((unsigned char)*text) && !*rest && errno == 0;
}

static cli_exit set_number(uint64_t *out, const cli_option *option, const char *text)
{
    bool is_size = option->type == CLI_SIZE;
    if (!(is_size ? cli_parse_size(out, text) : parse_integer(out, text)))
        return cli_usage_error("--%s needs %s, not '%s'", option->name,
                               is_size ? "a size such as 256M" : "a whole number", text);
    bool too_small = *out < option->min;
    if (!too_small && (option->max == 0 || *out <= option->max))
        return CLI_EXIT_OK;
    const char *side = too_small ? "least" : "most";
    uint64_t bound = too_small ? option->min : option->max;
    if (is_size)
        return cli_usage_error("--%s must be at %s %s", option->name, side,
                               cli_format_size(bound).text);
    return cli_usage_error("--%s must be at %s %" PRIu64, option->name, side, bound);
}

static cli_exit set_choice(unsigned *out, const cli_option *option, const char *text)
{
    const char *choice = option->value_name;
    for (*out = 0;; ++*out) {
        size_t size = strcspn(choice, "|");
        if (size == strlen(text) && strncasecmp(choice, text, size) == 0)
            return CLI_EXIT_OK;
        if (!choice[size])
            return cli_usage_error("--%s needs one of %s, not '%s'", option->name,
                                   option->value_name, text);
        choice += size + 1;
    }
}

/* No list can have more items than there are arguments, so each is allocated once. */
static cli_exit append(cli_list *list, const char *option_name, const char *item, size_t argc)
{
    if (!list->items) {
        list->items = calloc(2 * argc, sizeof *list->items);
        if (!list->items)
            return cli_fail_no_memory();
        list->option_names = list->items + argc;
    }
    list->option_names[list->count] = option_name;
    list->items[list->count++] = item;
    return CLI_EXIT_OK;
}

static cli_exit set(void *settings, const cli_option *option, const char *text, size_t argc)
{
    assert(option->value_name || option->type == CLI_FLAG || option->type == CLI_LIST);
    void *setting = (char *)settings + option->offset;
    switch (option->type) {
    case CLI_FLAG:
        *(bool *)setting = true;
        return CLI_EXIT_OK;
    case CLI_TEXT:
        *(const char **)setting = text;
        return CLI_EXIT_OK;
    case CLI_INTEGER:
    case CLI_SIZE:
        return set_number(setting, option, text);
    case CLI_CHOICE:
        return set_choice(setting, option, text);
    case CLI_LIST:
        return append(setting, option->name, text, argc);
    }
    unreachable();
}

static void fill_tables(getopt_tables *tables, const cli_command *command)
{
    char *letter = stpcpy(tables->letters, ":h");
    tables->names[0] = (struct option){.name = "help", .val = 'h'};
    const cli_option *option;
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        assert(i < MAX_OPTIONS);
        tables->names[i + 1] = (struct option){.name = option->name,
                                               .has_arg = option->value_name != nullptr,
                                               .val = FIRST_LONG_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value_name)
            *letter++ = ':';
    }
}

static size_t index_of(const cli_command *command, int code)
{
    if (code >= FIRST_LONG_CODE)
        return (size_t)(code - FIRST_LONG_CODE);
    size_t index = 0;
    while (cli_option_at(command, index)->letter != code)
        index++;
    return index;
}

static cli_exit refuse(int code, const char *argument)
{
    if (code == ':')
        return cli_usage_error("%s needs a value", argument);
    if (optopt >= FIRST_LONG_CODE)
        return cli_usage_error("'%s' takes no value", argument);
    if (optopt)
        return cli_usage_error("there is no option '-%c'", optopt);
    return cli_usage_error("there is no option '%s'", argument);
}

static cli_exit fill_defaults(void *settings, const cli_command *command, const bool *given)
{
    cli_exit code = CLI_EXIT_OK;
    const cli_option *option;
    for (size_t i = 0; code == CLI_EXIT_OK && (option = cli_option_at(command, i)); i++) {
        if (!given[i] && option->required)
            code = cli_usage_error("--%s %s is missing", option->name, option->value_name);
        else if (!given[i] && option->fallback)
            code = set(settings, option, option->fallback, 1);
    }
    return code;
}

static cli_exit check_operands(const cli_command *command, cli_list operands)
{
    if (operands.count < command->min_operands)
        return cli_usage_error("an argument is missing: expected %s", command->synopsis);
    if (operands.count > command->max_operands)
        return cli_usage_error("unexpected argument '%s'", operands.items[command->max_operands]);
    return CLI_EXIT_OK;
}

cli_exit cli_arguments_parse(cli_arguments *out, const cli_command *command, int argc, char **argv)
{
    out->settings = calloc(1, command->settings_bytes + 1);
    if (!out->settings)
        return cli_fail_no_memory();
    getopt_tables tables = {};
    fill_tables(&tables, command);

    bool given[MAX_OPTIONS] = {};
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, nullptr)) != -1;) {
        if (code == 'h') {
            out->wants_help = true;
            return CLI_EXIT_OK;
        }
        if (code == '?' || code == ':')
            return refuse(code, argv[optind - 1]);
        size_t index = index_of(command, code);
        const cli_option *option = cli_option_at(command, index);
        if (given[index] && option->value_name && option->type != CLI_LIST)
            return cli_usage_error("--%s is given twice", option->name);
        given[index] = true;
        cli_exit result = set(out->settings, option, optarg, (size_t)argc);
        if (result != CLI_EXIT_OK)
            return result;
    }
    out->operands =
        (cli_list){.count = (size_t)(argc - optind), .items = (const char **)argv + optind};
    cli_exit result = fill_defaults(out->settings, command, given);
    return result == CLI_EXIT_OK ? check_operands(command, out->operands) : result;
}

void cli_arguments_free(cli_arguments *arguments, const cli_command *command)
{
    const cli_option *option;
    for (size_t i = 0; arguments->settings && (option = cli_option_at(command, i)); i++) {
        if (option->type != CLI_LIST)
            continue;
        cli_list *list = (void *)((char *)arguments->settings + option->offset);
        free(list->items);
        *list = (cli_list){};
    }
    free(arguments->settings);
}
