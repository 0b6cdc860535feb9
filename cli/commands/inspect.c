#include "tools/json.h"
#include "tools/present.h"

constexpr unsigned BAR_WIDTH = 40;
constexpr size_t SHOWN_TEMP_FILES = 10;

typedef struct inspect_settings {
    bool json;
} inspect_settings;

static void print_bar(uint64_t value, uint64_t full)
{
    putchar(' ');
    for (unsigned i = 0; i < BAR_WIDTH && (double)value * BAR_WIDTH > (double)full * i; i++)
        putchar('#');
    putchar('\n');
}

static uint64_t class_floor_bytes(unsigned size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

/* Classes between the smallest and the largest are shown even if empty: the gap is the skew. */
static void print_histogram(const faro_shuffle_summary *s)
{
    unsigned first = FARO_SIZE_CLASSES;
    unsigned last = 0;
    uint32_t most = s->size_classes[0];
    for (unsigned k = 1; k < FARO_SIZE_CLASSES; k++) {
        if (s->size_classes[k] > 0) {
            first = k < first ? k : first;
            last = k;
            most = s->size_classes[k] > most ? s->size_classes[k] : most;
        }
    }
    printf("  %-16s %10s\n", "Size", "Partitions");
    for (unsigned k = 0; k <= last; k++) {
        if (k < first && s->size_classes[k] == 0)
            continue;
        printf("  %-5s %10s %10" PRIu32, k ? "from" : "empty",
               k ? cli_format_size(class_floor_bytes(k)).text : "", s->size_classes[k]);
        if (s->size_classes[k] > 0)
            print_bar(s->size_classes[k], most);
        else
            putchar('\n');
    }
}

static void print_largest(const faro_shuffle_summary *s)
{
    printf("  %-16s %10s %9s\n", "Largest", "Size", "x median");
    for (size_t i = 0; i < FARO_LARGEST_PARTITIONS && s->largest[i].bytes > 0; i++) {
        printf("  partition %-6" PRIu32 " %10s %9.1f", s->largest[i].partition,
               cli_format_size(s->largest[i].bytes).text,
               (double)s->largest[i].bytes / (double)s->median_bytes);
        print_bar(s->largest[i].bytes, s->largest[0].bytes);
    }
}

static void print_shuffle(const faro_shuffle_summary *s)
{
    printf("Shuffle %" PRId32 ": %s, %s, %s\n", s->shuffle_id, cli_format_size(s->usage.bytes).text,
           cli_counted(s->maps, "map", "maps").text,
           cli_counted(s->partitions, "partition", "partitions").text);
    if (s->unreadable_maps > 0)
        printf("  Left out as unfinished or damaged: %s. See faro verify.\n",
               cli_counted(s->unreadable_maps, "map", "maps").text);
    if (s->median_bytes == 0)
        return;
    printf("  Format %s, checksum %s", faro_format_name(s->format),
           faro_checksum_name(s->checksum));
    if (s->sample_stored_bytes > 0)
        printf(", compressed about %.1fx",
               (double)s->sample_decoded_bytes / (double)s->sample_stored_bytes);
    putchar('\n');
    print_histogram(s);
    print_largest(s);
}

/* The kinds of block, and then the two sorts of file that are not blocks. */
constexpr unsigned USAGE_ROWS = FARO_BLOCK_KIND_COUNT + 2;

static faro_usage usage_row(const faro_inspection *report, unsigned row, const char **name)
{
    if (row < FARO_BLOCK_KIND_COUNT) {
        *name = faro_block_kind_name(row);
        return report->by_kind[row];
    }
    *name = row == FARO_BLOCK_KIND_COUNT ? "uncommitted" : "other";
    return row == FARO_BLOCK_KIND_COUNT ? report->uncommitted : report->other;
}

static void print_temp_files(const faro_inspection *report)
{
    printf("\n%s, in use or left over:\n",
           cli_counted(report->temp_file_count, "temp file", "temp files").text);
    for (size_t i = 0; i < report->temp_file_count && i < SHOWN_TEMP_FILES; i++) {
        const faro_temp_file_info *file = &report->temp_files[i];
        printf("  %10s %8s old  ", cli_format_size(file->size_bytes).text,
               cli_format_age(file->age_s).text);
        cli_put_line(file->path);
    }
    if (report->temp_file_count > SHOWN_TEMP_FILES)
        printf("  and %zu more, which --json lists\n", report->temp_file_count - SHOWN_TEMP_FILES);
}

static void print_text(const faro_inspection *report)
{
    printf("%s in %s, in %s\n", cli_format_size(report->total.bytes).text,
           cli_counted(report->total.files, "file", "files").text,
           cli_counted(report->directories, "directory", "directories").text);
    for (unsigned row = 0; row < USAGE_ROWS; row++) {
        const char *name;
        faro_usage usage = usage_row(report, row, &name);
        if (usage.files > 0)
            printf("  %-16s %10s  %s\n", name, cli_format_size(usage.bytes).text,
                   cli_counted(usage.files, "file", "files").text);
    }
    for (size_t i = 0; i < report->shuffle_count; i++) {
        const faro_shuffle_summary *s = &report->shuffles[i];
        putchar('\n');
        if (report->directories > 1 && (i == 0 || strcmp(s->directory, s[-1].directory) != 0)) {
            printf("Of the executor that has ");
            cli_put_line(s->directory);
        }
        print_shuffle(s);
    }
    if (report->temp_file_count > 0)
        print_temp_files(report);
}

static void add_shuffle(json_object *o, const faro_shuffle_summary *s)
{
    cli_json_id(o, "shuffle_id", s->shuffle_id);
    cli_json_text(o, "directory", s->directory);
    cli_json_usage(o, s->usage);
    cli_json_count(o, "maps", s->maps);
    cli_json_count(o, "unreadable_maps", s->unreadable_maps);
    cli_json_text(o, "format", s->median_bytes ? faro_format_name(s->format) : nullptr);
    cli_json_text(o, "checksum",
                  s->checksum == FARO_CHECKSUM_NONE ? nullptr : faro_checksum_name(s->checksum));
    cli_json_count(o, "sample_stored_bytes", s->sample_stored_bytes);
    cli_json_count(o, "sample_decoded_bytes", s->sample_decoded_bytes);
    cli_json_count(o, "partitions", s->partitions);
    cli_json_count(o, "median_bytes", s->median_bytes);
    cli_json_count(o, "largest_bytes", s->largest[0].bytes);
    json_object *sizes = cli_json_array(o, "partition_bytes");
    for (uint32_t i = 0; i < s->partitions; i++)
        cli_json_count(sizes, nullptr, s->partition_bytes[i]);
}

static cli_exit print_json(const faro_inspection *report)
{
    json_object *document = cli_json_document();
    cli_json_count(document, "directories", report->directories);
    cli_json_usage(document, report->total);
    json_object *kinds = cli_json_object(document, "kinds");
    for (unsigned row = 0; row < USAGE_ROWS; row++) {
        const char *name;
        faro_usage usage = usage_row(report, row, &name);
        if (usage.files > 0)
            cli_json_usage(cli_json_object(kinds, name), usage);
    }
    json_object *shuffles = cli_json_array(document, "shuffles");
    for (size_t i = 0; i < report->shuffle_count; i++)
        add_shuffle(cli_json_object(shuffles, nullptr), &report->shuffles[i]);
    json_object *temp_files = cli_json_array(document, "temp_files");
    for (size_t i = 0; i < report->temp_file_count; i++) {
        json_object *o = cli_json_object(temp_files, nullptr);
        cli_json_text(o, "path", report->temp_files[i].path);
        cli_json_count(o, "bytes", report->temp_files[i].size_bytes);
        cli_json_count(o, "age_seconds", report->temp_files[i].age_s);
    }
    return cli_json_print(document);
}

static cli_exit run(const void *context, cli_list directories)
{
    const inspect_settings *settings = context;
    faro_inspection *report;
    faro_error err;
    if (faro_inspect(&report, cli_paths(directories), &err) != FARO_OK)
        return cli_fail(&err);
    cli_exit code = CLI_EXIT_OK;
    if (settings->json)
        code = print_json(report);
    else
        print_text(report);
    for (size_t i = 0; i < report->warning_count; i++) {
        cli_note("%s", report->warnings[i]);
        code = CLI_EXIT_FAILED;
    }
    cli_note_unsearched(&report->unsearched);
    faro_inspection_free(report);
    return code;
}

const cli_command cli_command_inspect = {
    .name = "inspect",
    .summary = "Show what takes the space in shuffle directories, and any skew",
    .synopsis = "DIR... [OPTION]...",
    .description = "Reports space by kind of block and by shuffle, each shuffle's compression and "
                   "the sizes of its partitions, and temp files.\n"
                   "DIR is a blockmgr-* directory, Spark's or Faro's, or a directory with some "
                   "below it. Give all the local directories of an executor together.",
    .examples =
        (const cli_example[]){
            {"An executor with two disks", "faro inspect /mnt/disk1/spark /mnt/disk2/spark"},
            {"Every partition's size, for a script", "faro inspect /tmp/blockmgr-* --json"},
            {},
        },
    .options = (const cli_option[]){CLI_JSON_OPTION(inspect_settings), {}},
    .settings_bytes = sizeof(inspect_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
