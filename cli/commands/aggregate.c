#include "aggregate/report.h"

#include <stdlib.h>

typedef struct aggregate_settings {
    job_settings job;
    cli_list measures;
} aggregate_settings;

static faro_status parse_measures(text_column *columns, size_t *count, cli_list asked,
                                  faro_error *err)
{
    for (size_t i = 0; i < asked.count; i++) {
        const measure_kind kind = measure_kind_of(asked.option_names[i]);
        if (kind == MEASURE_COUNT)
            continue;
        const bool sums = kind == MEASURE_SUM || kind == MEASURE_MEAN;
        text_column column =
            text_column_parse(cli_bytes_of(asked.items[i]), sums ? TEXT_SUMMED : TEXT_ORDERED);
        if (column.name.size == 0 || column.direction == FARO_DESCENDING ||
            (sums && column.is_stated && column.type != TEXT_NUMBER))
            return faro_error_set(err, FARO_ERR_INVALID, "--%s needs a column%s, not '%s'",
                                  asked.option_names[i], sums ? " of numbers" : "", asked.items[i]);
        columns[(*count)++] = column;
    }
    return FARO_OK;
}

static faro_status open_job(job *j, cli_list paths, cli_list asked, faro_error *err)
{
    text_column *columns = calloc(asked.count + 1, sizeof *columns);
    if (!columns)
        return cli_no_memory(err);
    size_t count = 0;
    faro_status rc = parse_measures(columns, &count, asked, err);
    if (rc == FARO_OK)
        rc = job_open(j, paths, TEXT_GROUPED, columns, count, err);
    free(columns);
    return rc;
}

static faro_status aggregate(job *j, cli_list paths, faro_error *err)
{
    const aggregate_settings *settings = (const aggregate_settings *)j->settings;
    CLI_TRY(open_job(j, paths, settings->measures, err));
    CLI_TRY(output_open_file(&j->output, settings->job.output, &j->input, err));
    report r = {};
    faro_status rc = report_plan(&r, j, settings->measures, err);
    const faro_aggregator aggregator = group_aggregator(&r.shape);
    const job_plan plan = {.placement = JOB_SORTED,
                           .aggregator = &aggregator,
                           .convert = group_convert,
                           .copies = j->key_count + r.shape.sum_count + 2 * r.shape.pick_count,
                           .reduce = report_write,
                           .context = &r};
    if (rc == FARO_OK)
        rc = job_run(j, &plan, (faro_bytes){r.header.data, r.header.size}, err);
    report_free(&r);
    return rc;
}

static cli_exit run(const void *settings, cli_list paths)
{
    return job_command(settings, paths, aggregate);
}

#define AT(setting) offsetof(aggregate_settings, setting)

static const cli_option options[] = {
    {"key", 'k', CLI_LIST, AT(job.keys), "COL,...", .required = true,
     .help = "The columns to group by, by name or by number from 1. Each may have a type and an "
             "order as in `faro sort`."},
    {"count", .type = CLI_LIST, AT(measures), .help = "The number of rows."},
    {"sum", .type = CLI_LIST, AT(measures), "COL", .help = "The exact sum."},
    {"mean", .type = CLI_LIST, AT(measures), "COL",
     .help = "The mean, to 17 significant digits or more."},
    {"min", .type = CLI_LIST, AT(measures), "COL[:TYPE]", .help = "The least value."},
    {"max", .type = CLI_LIST, AT(measures), "COL[:TYPE]", .help = "The greatest value."},
    {"output", 'o', CLI_TEXT, AT(job.output), "FILE",
     .help = "Write here instead of to standard output. It may be an input."},
    {},
};

const cli_command cli_command_aggregate = {
    .name = "aggregate",
    .summary = "Count, sum and summarise delimited text by key",
    .synopsis = "[FILE]... --key COLS [OPTION]...",
    .description =
        "Reads the files, plain, .gz or .zst, or else standard input. Writes a header and a row "
        "for each key, in order of key, with the measures in the order asked for. Empty cells are "
        "skipped.\n"
        "Keys are equal when their unquoted bytes are, so 007 and 7 differ unless the type is "
        "stated.",
    .examples =
        (const cli_example[]){
            {"Orders and revenue by city",
             "faro aggregate sales.csv --key city --count --sum amount"},
            {"Delays by route, where NA marks a missing one",
             "faro aggregate flights.csv -k origin,dest --mean delay --max delay --null NA"},
            {},
        },
    .options = options,
    .shared_options = job_options,
    .settings_bytes = sizeof(aggregate_settings),
    .max_operands = SIZE_MAX,
    .run = run,
};
