#include "frame/message.h"
#include "partition/hive.h"
#include "partition/parts.h"

typedef struct partition_settings {
    job_settings job;
    uint64_t partitions;
    bool by_value;
    bool range;
    bool overwrite;
} partition_settings;

/* As Spark SQL's HashPartitioning places rows whose columns are strings. */
static size_t convert_by_hash(const void *context, const text_rows *rows, size_t, job_records *out)
{
    const job *j = context;
    int32_t *hashes = (int32_t *)out->partitions;
    out->count = rows->count;
    faro_sql_hash_start(hashes, rows->count);
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++) {
        for (size_t row = 0; row < rows->count; row++)
            out->keys[row] = text_cell(rows, row, key->index);
        faro_sql_hash_bytes(hashes, out->keys, rows->count);
    }
    faro_hash_partitions(out->partitions, hashes, rows->count, j->plan.partitions);
    for (size_t row = 0; row < rows->count; row++)
        out->values[row] = text_row(rows, row);
    return rows->count;
}

static bool has_names_that_fit(const job *j, const text_rows *rows, size_t row, text_fault *fault)
{
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++) {
        const faro_bytes cell = text_cell(rows, row, key->index);
        char name[NAME_MAX + 1];
        if (hive_name_surely_fits(key, cell) || hive_name(name, key, cell))
            continue;
        text_fault_set(fault, false, "partition by a shorter key, or with --partitions",
                       "'%s' in column '%s' is too long for a file name, which may have %d bytes",
                       text_excerpt_of(cell).text, text_excerpt_of(key->name).text, NAME_MAX);
        return false;
    }
    return true;
}

static size_t convert_by_value(const void *context, const text_rows *rows, size_t first,
                               job_records *out)
{
    const job *j = context;
    size_t row = first;
    for (; row < rows->count && has_names_that_fit(j, rows, row, &out->fault) &&
           job_put_key(j, rows, row, out);
         row++)
        out->values[out->count++] = text_row(rows, row);
    return row;
}

static faro_status check_hashed_keys(const job *j, faro_error *err)
{
    for (const text_column *key = j->columns; key < j->columns + j->key_count; key++)
        if (key->direction == FARO_DESCENDING || (key->is_stated && key->type != TEXT_TEXT))
            return faro_error_set(err, FARO_ERR_INVALID,
                                  "hashing reads '%s' as text: a type or an order needs --range "
                                  "or --by-value",
                                  text_excerpt_of(key->name).text);
    return FARO_OK;
}

static faro_status partition(job *j, cli_list paths, faro_error *err)
{
    const partition_settings *settings = (const partition_settings *)j->settings;
    CLI_TRY(job_open(j, paths, settings->range ? TEXT_ORDERED : TEXT_GROUPED, nullptr, 0, err));
    job_plan plan = {.partitions = (uint32_t)settings->partitions,
                     .copies = j->key_count,
                     .reduce = parts_write_numbered,
                     .context = j};
    if (settings->by_value) {
        plan.placement = JOB_SORTED;
        plan.convert = convert_by_value;
        plan.reduce = parts_write_by_value;
    } else if (settings->range) {
        plan.placement = JOB_RANGED;
        plan.convert = job_convert_rows;
    } else {
        CLI_TRY(check_hashed_keys(j, err));
        plan.placement = JOB_GIVEN;
        plan.convert = convert_by_hash;
    }
    CLI_TRY(output_open_directory(&j->output, settings->job.output, settings->overwrite, &j->input,
                                  err));
    return job_run(j, &plan, (faro_bytes){}, err);
}

static cli_exit run(const void *context, cli_list paths)
{
    const partition_settings *settings = context;
    if (settings->by_value && (settings->partitions || settings->range))
        return cli_usage_error("--by-value makes a part for each key, so it takes neither "
                               "--partitions nor --range");
    if (!settings->by_value && !settings->partitions)
        return cli_usage_error("--partitions N is missing%s",
                               settings->range ? "" : ", and so is --by-value");
    return job_command(&settings->job, paths, partition);
}

#define AT(setting) offsetof(partition_settings, setting)

static const cli_option options[] = {
    {"key", 'k', CLI_LIST, AT(job.keys), "COL,...", .required = true,
     .help = "The columns to partition by, by name or by number from 1. With --range or "
             "--by-value, each may have a type and an order as in `faro sort`."},
    {"output", 'o', CLI_TEXT, AT(job.output), "DIR", .required = true,
     .help = "The directory to write, which must be empty or not exist."},
    {"partitions", 'n', CLI_INTEGER, AT(partitions), "N", .min = 1, .max = 100'000,
     .help = "The number of parts."},
    {"range", .type = CLI_FLAG, AT(range),
     .help = "Make parts of about equal size, each with lower keys than the next."},
    {"by-value", .type = CLI_FLAG, AT(by_value),
     .help = "Make a part for each key, as DIR/col=value/part-00000.csv."},
    {"overwrite", .type = CLI_FLAG, AT(overwrite),
     .help = "Replace the parts that DIR holds. Its other files stay."},
    {},
};

const cli_command cli_command_partition = {
    .name = "partition",
    .summary = "Split delimited text into files by key",
    .synopsis = "[FILE]... --key COLS --output DIR [OPTION]...",
    .description =
        "Reads the files, plain, .gz or .zst, or else standard input, and writes "
        "DIR/part-00000.csv and so on. Each part has the header, and then its rows byte for byte "
        "in input order.\n"
        "With --partitions N alone, a row goes where Spark SQL's repartition(N, cols) would put "
        "it, reading the columns as strings.",
    .examples =
        (const cli_example[]){
            {"200 parts, with all of a customer's rows in one",
             "faro partition orders.csv --key customer --partitions 200 --output parts"},
            {"A directory for each year and country",
             "faro partition 20*.csv.gz --key year,country --by-value --output table"},
            {"Eight spans of time", "faro partition log.csv -k time:date --range -n 8 -o spans"},
            {},
        },
    .options = options,
    .shared_options = job_options,
    .settings_bytes = sizeof(partition_settings),
    .max_operands = SIZE_MAX,
    .run = run,
};
