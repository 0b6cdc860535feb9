#include "tools/json.h"
#include "tools/present.h"

typedef struct clean_settings {
    bool delete_them;
    bool json;
} clean_settings;

static const cli_option options[] = {
    {.name = "delete",
     .offset = offsetof(clean_settings, delete_them),
     .help = "Delete Faro's abandoned directories, and those directories and temp files of Spark's "
             "that are themselves given as a PATH."},
    CLI_JSON_OPTION(clean_settings),
    {},
};

static const char *const kind_names[] = {
    [FARO_LEFTOVER_ABANDONED] = "abandoned",
    [FARO_LEFTOVER_IN_USE] = "in-use",
    [FARO_LEFTOVER_SPARK] = "spark",
    [FARO_LEFTOVER_TEMP_FILE] = "temp-file",
};

static void print_text(const faro_cleaning *report, bool deleting)
{
    if (report->count == 0) {
        puts("There is nothing to clean.");
        return;
    }
    size_t kept[FARO_LEFTOVER_TEMP_FILE + 1] = {};
    printf("%-9s %-7s %10s %8s  %s\n", "Kind", "State", "Size", "Age", "Path");
    for (size_t i = 0; i < report->count; i++) {
        const faro_leftover *l = &report->leftovers[i];
        printf("%-9s %-7s %10s %8s  ", kind_names[l->kind], l->deleted ? "deleted" : "kept",
               cli_format_size(l->usage.bytes).text, cli_format_age(l->age_s).text);
        cli_put_line(l->path);
        kept[l->kind] += !l->deleted;
    }
    if (kept[FARO_LEFTOVER_ABANDONED] > 0 && !deleting)
        puts("Add --delete to delete the abandoned directories.");
    if (kept[FARO_LEFTOVER_SPARK] + kept[FARO_LEFTOVER_TEMP_FILE] > 0)
        puts("Spark's files may still be in use, or be served. To delete one, name it with "
             "--delete.");
}

static cli_exit print_json(const faro_cleaning *report)
{
    json_object *document = cli_json_document();
    json_object *leftovers = cli_json_array(document, "leftovers");
    for (size_t i = 0; i < report->count; i++) {
        const faro_leftover *l = &report->leftovers[i];
        json_object *o = cli_json_object(leftovers, nullptr);
        cli_json_text(o, "path", l->path);
        cli_json_text(o, "kind", kind_names[l->kind]);
        cli_json_usage(o, l->usage);
        cli_json_count(o, "age_seconds", l->age_s);
        cli_json_flag(o, "deleted", l->deleted);
        cli_json_text(o, "failure", l->failure);
    }
    return cli_json_print(document);
}

static cli_exit run(const void *context, cli_list paths)
{
    const clean_settings *settings = context;
    faro_cleaning *report;
    faro_error err;
    if (faro_clean(&report, cli_paths(paths), settings->delete_them, &err) != FARO_OK)
        return cli_fail(&err);
    cli_exit code = CLI_EXIT_OK;
    if (settings->json)
        code = print_json(report);
    else
        print_text(report, settings->delete_them);
    for (size_t i = 0; i < report->count; i++) {
        if (report->leftovers[i].failure) {
            cli_note("%s", report->leftovers[i].failure);
            code = CLI_EXIT_FAILED;
        }
    }
    cli_note_unsearched(&report->unsearched);
    faro_cleaning_free(report);
    return code;
}

const cli_command cli_command_clean = {
    .name = "clean",
    .summary = "Find, and delete, abandoned shuffle directories and temp files",
    .synopsis = "PATH... [OPTION]...",
    .description =
        "Lists the blockmgr-* directories and temp files under each PATH, with their size and "
        "age. It deletes nothing without --delete, follows no symbolic link, and leaves a "
        "persistent store alone.\n"
        "Faro's scratch directories are locked while in use, so the abandoned ones are safe to "
        "delete. Spark's hold no lock, and a shuffle service may still serve a dead executor's "
        "files, so these are deleted only when named one by one.",
    .examples =
        (const cli_example[]){
            {"See what is there", "faro clean /tmp"},
            {"Delete what killed runs of Faro left", "faro clean /tmp --delete"},
            {},
        },
    .options = options,
    .settings_bytes = sizeof(clean_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
