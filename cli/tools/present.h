/* What the offline tools share in how they take paths and word their reports. */
#pragma once

#include <faro/tools.h>
#include <inttypes.h>
#include <string.h>

#include "frame/message.h"

#define CLI_JSON_OPTION(settings)                                                                  \
    {.name = "json", .offset = offsetof(settings, json), .help = "Print one JSON object instead."}

static inline faro_path_list cli_paths(cli_list operands)
{
    return (faro_path_list){operands.items, operands.count};
}

/* Ends a line of standard output with a path or a message. */
static inline void cli_put_line(const char *text)
{
    cli_put_text(stdout, text, strlen(text));
    putchar('\n');
}

typedef struct cli_phrase {
    char text[64];
} cli_phrase;

/* Such as "1 file" or "2 files". `one` and `many` are the noun's two forms. */
static inline cli_phrase cli_counted(uint64_t count, const char *one, const char *many)
{
    cli_phrase out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", count, count == 1 ? one : many);
    return out;
}

static inline void cli_note_unsearched(const faro_unsearched *unsearched)
{
    if (unsearched->count == 1)
        cli_note("there is no permission to search %s", unsearched->first.text);
    else if (unsearched->count > 1)
        cli_note("there is no permission to search %s, and %zu more", unsearched->first.text,
                 unsearched->count - 1);
}

/* Such as "40 s" or "3 d". */
static inline cli_phrase cli_format_age(uint64_t age_s)
{
    static const struct {
        uint64_t seconds;
        const char *name;
    } units[] = {{86'400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;
    while (units[unit].seconds > 1 && age_s < 2 * units[unit].seconds)
        unit++;
    cli_phrase out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", age_s / units[unit].seconds,
             units[unit].name);
    return out;
}
