/* A row's key is its cells in an order-preserving form, and its value is the row.
 *
 * For --unique the value is a list of rows, which combines by keeping the first of each spelling:
 * with an inferred type 7 and 007 have one key, and so keep their order, but both stay. */
#include "job/job.h"

typedef struct sort_settings {
    job_settings job;
    bool unique;
} sort_settings;

/* Followed by the row and the spelling. */
typedef struct list_entry {
    uint32_t row_bytes;
    uint32_t spelling_bytes;
} list_entry;

static faro_status write_rows(const void *, job_task *task, faro_error *err)
{
    for (faro_batch batch;; task->rows += batch.count) {
        CLI_TRY(job_task_next(task, &batch, err));
        if (batch.count == 0)
            return FARO_OK;
        CLI_TRY(sink_put_all(task->sink, batch.values, batch.count, err));
    }
}

static size_t convert_unique(const void *context, const text_rows *rows, size_t first,
                             job_records *out)
{
    const job *j = context;
    size_t row = first;
    for (; row < rows->count && job_put_key(j, rows, row, out); row++) {
        const faro_bytes text = text_row(rows, row);
        uint8_t *spelling = cli_put(out->free + sizeof(list_entry), text.data, text.size);
        uint8_t *end = spelling;
        for (const text_column *key = j->columns; key < j->columns + j->key_count; key++)
            if (!key->is_stated && key->type != TEXT_TEXT)
                end = faro_key_put_text(end, text_cell(rows, row, key->index), FARO_ASCENDING);
        const list_entry entry = {(uint32_t)text.size, (uint32_t)(end - spelling)};
        memcpy(out->free, &entry, sizeof entry);
        out->values[out->count++] = job_records_keep(out, end);
    }
    return row;
}

/* Takes the first entry off a list, and gives all its bytes. */
static faro_bytes take_entry(faro_bytes *list, faro_bytes *row, faro_bytes *spelling)
{
    list_entry entry;
    *row = (faro_bytes){cli_take(list->data, &entry, sizeof entry), 0};
    row->size = entry.row_bytes;
    *spelling = (faro_bytes){row->data + row->size, entry.spelling_bytes};
    faro_bytes taken = {list->data, sizeof entry + row->size + spelling->size};
    *list = (faro_bytes){list->data + taken.size, list->size - taken.size};
    return taken;
}

static bool has_spelling(faro_bytes list, faro_bytes wanted)
{
    for (faro_bytes row, spelling; list.size > 0;) {
        take_entry(&list, &row, &spelling);
        if (cli_bytes_equal(spelling, wanted))
            return true;
    }
    return false;
}

static faro_status keep_first_rows(void *, const faro_fold *fold, faro_error *err)
{
    for (size_t i = 0; i < fold->count; i++) {
        faro_combiner *kept = fold->combiners[i];
        for (faro_bytes list = fold->inputs[i], row, spelling; list.size > 0;) {
            const faro_bytes entry = take_entry(&list, &row, &spelling);
            const size_t size = kept->size_bytes;
            if (has_spelling((faro_bytes){kept->state, size}, spelling))
                continue;
            CLI_TRY(faro_combiner_resize(fold, kept, size + entry.size, err));
            cli_put((uint8_t *)kept->state + size, entry.data, entry.size);
        }
    }
    return FARO_OK;
}

static faro_status write_lists(const void *, job_task *task, faro_error *err)
{
    for (faro_batch batch;;) {
        CLI_TRY(job_task_next(task, &batch, err));
        if (batch.count == 0)
            return FARO_OK;
        for (size_t i = 0; i < batch.count; i++) {
            for (faro_bytes list = batch.values[i], row, spelling; list.size > 0; task->rows++) {
                take_entry(&list, &row, &spelling);
                CLI_TRY(sink_put_all(task->sink, &row, 1, err));
            }
        }
    }
}

static faro_status sort(job *j, cli_list paths, faro_error *err)
{
    static const faro_aggregator first_rows = {.merge_combiners = keep_first_rows};
    const sort_settings *settings = (const sort_settings *)j->settings;
    CLI_TRY(job_open(j, paths, TEXT_ORDERED, nullptr, 0, err));
    CLI_TRY(output_open_file(&j->output, settings->job.output, &j->input, err));
    job_plan plan = {.placement = JOB_SORTED,
                     .convert = job_convert_rows,
                     .copies = j->key_count,
                     .reduce = write_rows,
                     .context = j};
    if (settings->unique) {
        plan.aggregator = &first_rows;
        plan.values_are_combiners = true;
        plan.convert = convert_unique;
        plan.copies = 2 * j->key_count + 1;
        plan.reduce = write_lists;
    }
    return job_run(j, &plan, j->input.layout.header, err);
}

static cli_exit run(const void *settings, cli_list paths)
{
    return job_command(settings, paths, sort);
}

static const cli_option options[] = {
    {"key", 'k', CLI_LIST, offsetof(sort_settings, job.keys), "COL[:TYPE][:desc],...",
     .required = true,
     .help = "The columns to sort by, by name or by number from 1. TYPE is `text`, `num` or "
             "`date`, and is inferred if it is left out."},
    {"unique", 'u', CLI_FLAG, offsetof(sort_settings, unique),
     .help = "Keep only the first row of each key."},
    {"output", 'o', CLI_TEXT, offsetof(sort_settings, job.output), "FILE",
     .help = "Write here instead of to standard output. It may be an input."},
    {},
};

const cli_command cli_command_sort = {
    .name = "sort",
    .summary = "Sort the rows of delimited text",
    .synopsis = "[FILE]... --key COLS [OPTION]...",
    .description =
        "Reads the files, plain, .gz or .zst, or else standard input. Rows come out byte for byte, "
        "and those with equal keys keep their order. Numbers compare exactly, text compares by "
        "bytes, and empty values come last.\n"
        "An inferred type affects only the order: for --unique, 007 and 7 differ unless the type "
        "is stated.",
    .examples =
        (const cli_example[]){
            {"By city, and within a city the largest amount first",
             "faro sort sales.csv --key city,amount:desc --output sorted.csv"},
            {"The first row of each id, in place", "faro sort big.csv -k id --unique -o big.csv"},
            {"From a pipe, by the third column as dates",
             "cut -f1-4 log.tsv | faro sort --no-header --key 3:date --memory 64M"},
            {},
        },
    .options = options,
    .shared_options = job_options,
    .settings_bytes = sizeof(sort_settings),
    .max_operands = SIZE_MAX,
    .run = run,
};
