#include "frame/help.h"

#include <stdio.h>
#include <string.h>

#include "frame/message.h"

constexpr int PAGE_WIDTH = 80;
constexpr int HELP_COLUMN = 28;

typedef struct option_text {
    char name[96];
    char help[1024];
} option_text;

static option_text describe(const cli_option *option)
{
    option_text text;
    char letter[] = {option->letter ? '-' : '\0', option->letter, ',', ' ', '\0'};
    snprintf(text.name, sizeof text.name, "%s--%s%s%s", letter, option->name,
             option->value_name ? " " : "", option->value_name ? option->value_name : "");
    const char *repeats = option->type == CLI_LIST && option->value_name ? " Repeatable." : "";
    if (option->fallback)
        snprintf(text.help, sizeof text.help, "%s%s Default: %s.", option->help, repeats,
                 option->fallback);
    else
        snprintf(text.help, sizeof text.help, "%s%s%s", option->help, repeats,
                 option->required ? " Required." : "");
    return text;
}

/* Prints `text` between `indent` and the right margin. The cursor is already at `indent`. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int size = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + size > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", size, text);
        text += size;
        if (*text == '\n')
            column = printf("\n\n%*s", indent, "") - 2;
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_entry(int indent, const char *name, const char *help, int column)
{
    int used = printf("%*s%s", indent, "", name);
    if (used + 2 > column)
        printf("\n%*s", column, "");
    else
        printf("%*s", column - used, "");
    print_wrapped(help, column);
}

void cli_print_help(const cli_command *command, const char *path)
{
    printf("%s.\n\nUsage: %s %s\n", command->summary, path, command->synopsis);
    if (command->subcommands)
        puts("\nCommands:");
    for (const cli_command *const *each = command->subcommands; each && *each; each++)
        print_entry(2, (*each)->name, (*each)->summary, 14);
    if (command->description) {
        putchar('\n');
        print_wrapped(command->description, 0);
    }
    puts("\nOptions:");
    const cli_option *option;
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        if (!option->help)
            continue;
        option_text text = describe(option);
        print_entry(option->letter ? 2 : 6, text.name, text.help, HELP_COLUMN);
    }
    print_entry(2, "-h, --help", "Show this help.", HELP_COLUMN);
    if (command->examples)
        fputs("\nExamples:", stdout);
    for (const cli_example *example = command->examples; example && example->line; example++)
        printf("\n  # %s\n  %s\n", example->comment, example->line);
}

/* Prints a request, if there is one, and then lines that roff takes literally. */
static void print_roff(const char *request, const char *text)
{
    printf("%s\\&", request);
    for (; *text; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '\n' ? "\n.sp\n\\&"
                                             : nullptr;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_man_section(const cli_command *command, const char *parent)
{
    cli_command_path path = cli_path_below(parent, command);
    printf(".SS %s ", path.text);
    print_roff("", command->synopsis);
    printf("%s.\n", command->summary);
    if (command->description)
        print_roff(".PP\n", command->description);
    const cli_option *option;
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        if (!option->help)
            continue;
        option_text text = describe(option);
        print_roff(".TP\n.B ", text.name);
        print_roff("", text.help);
    }
    for (const cli_example *example = command->examples; example && example->line; example++) {
        print_roff(".PP\n.EX\n# ", example->comment);
        print_roff("", example->line);
        puts(".EE");
    }
    for (const cli_command *const *each = command->subcommands; each && *each; each++)
        print_man_section(*each, path.text);
}

void cli_print_man_page(void)
{
    printf(".TH FARO 1 \"\" \"Faro %s\"\n.SH NAME\nfaro \\- %s\n", faro_version(),
           cli_program.summary);
    print_roff(".SH SYNOPSIS\n.B faro\n", cli_program.synopsis);
    print_roff(".SH DESCRIPTION\n", cli_program.description);
    puts(".SH COMMANDS");
    for (const cli_command *const *each = cli_program.subcommands; *each; each++)
        print_man_section(*each, cli_program.name);
}

static void print_cell(const char *text)
{
    for (; *text; text++)
        printf("%s%c", *text == '|' ? "\\" : "", *text);
}

void cli_print_markdown(const cli_option *table)
{
    puts("| Option | Meaning |\n| --- | --- |");
    for (const cli_option *option = table; option && option->name; option++) {
        if (!option->help)
            continue;
        option_text text = describe(option);
        fputs("| `", stdout);
        print_cell(text.name);
        fputs("` | ", stdout);
        print_cell(text.help);
        puts(" |");
    }
}
