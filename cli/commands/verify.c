#include "job/machine.h"
#include "tools/json.h"
#include "tools/present.h"

typedef struct verify_settings {
    uint64_t threads;
    bool json;
} verify_settings;

static const cli_option options[] = {
    {.name = "threads",
     .type = CLI_INTEGER,
     .offset = offsetof(verify_settings, threads),
     .value_name = "N",
     .min = 1,
     .max = 256,
     .help = "Check this many map outputs at once. The default is the number of processors."},
    CLI_JSON_OPTION(verify_settings),
    {},
};

static bool is_unreadable(const faro_fault *fault)
{
    return fault->status != FARO_ERR_CORRUPT && fault->status != FARO_ERR_NOT_FOUND;
}

static void print_fault(const faro_fault *fault)
{
    if (fault->shuffle_id >= 0) {
        printf("shuffle %" PRId32 ", map %" PRId64, fault->shuffle_id, fault->map_id);
        if (fault->partition != FARO_WHOLE_OUTPUT)
            printf(", partition %" PRIu32, fault->partition);
        printf(": ");
    }
    cli_put_line(fault->message);
}

static void print_text(const faro_verification *report)
{
    bool damaged = false;
    for (size_t i = 0; i < report->fault_count; i++) {
        print_fault(&report->faults[i]);
        damaged |= !is_unreadable(&report->faults[i]);
    }
    size_t maps = report->sound_maps + report->damaged_maps;
    if (report->fault_count > 0)
        printf("%s: %s, in %zu of %s.\n", damaged ? "Damaged" : "Unreadable",
               cli_counted(report->fault_count, "fault", "faults").text, report->damaged_maps,
               cli_counted(maps, "map output", "map outputs").text);
    else if (maps == 0)
        puts("There are no finished map outputs to check.");
    else
        printf("Sound: %s, %s, %s.\n", cli_counted(maps, "map output", "map outputs").text,
               cli_counted(report->blocks, "block", "blocks").text,
               cli_format_size(report->stored_bytes).text);
    if (report->unfinished_maps > 0)
        printf("Not checked, being uncommitted or still changing: %s.\n",
               cli_counted(report->unfinished_maps, "map output", "map outputs").text);
    if (report->maps_without_checksums > 0)
        printf("Without a checksum file, so that some damage would not show: %s.\n",
               cli_counted(report->maps_without_checksums, "map output", "map outputs").text);
}

static cli_exit print_json(const faro_verification *report)
{
    json_object *document = cli_json_document();
    cli_json_flag(document, "sound", report->fault_count == 0);
    cli_json_count(document, "directories", report->directories);
    cli_json_count(document, "sound_maps", report->sound_maps);
    cli_json_count(document, "damaged_maps", report->damaged_maps);
    cli_json_count(document, "unfinished_maps", report->unfinished_maps);
    cli_json_count(document, "maps_without_checksums", report->maps_without_checksums);
    cli_json_count(document, "blocks", report->blocks);
    cli_json_count(document, "stored_bytes", report->stored_bytes);
    cli_json_count(document, "decoded_bytes", report->decoded_bytes);
    json_object *faults = cli_json_array(document, "faults");
    for (size_t i = 0; i < report->fault_count; i++) {
        const faro_fault *fault = &report->faults[i];
        json_object *o = cli_json_object(faults, nullptr);
        cli_json_id(o, "shuffle_id", fault->shuffle_id);
        cli_json_id(o, "map_id", fault->map_id);
        cli_json_id(o, "partition",
                    fault->partition == FARO_WHOLE_OUTPUT ? -1 : (int64_t)fault->partition);
        cli_json_text(o, "kind",
                      is_unreadable(fault)                ? "unreadable"
                      : fault->status == FARO_ERR_CORRUPT ? "damaged"
                                                          : "missing");
        cli_json_text(o, "path", fault->path);
        cli_json_text(o, "message", fault->message);
    }
    return cli_json_print(document);
}

static cli_exit run(const void *context, cli_list directories)
{
    const verify_settings *settings = context;
    unsigned threads = (unsigned)(settings->threads ? settings->threads : machine_cpus());
    faro_verification *report;
    faro_error err;
    if (faro_verify(&report, cli_paths(directories), threads, &err) != FARO_OK)
        return cli_fail(&err);
    cli_exit code = report->fault_count > 0 ? CLI_EXIT_FAILED : CLI_EXIT_OK;
    if (!settings->json)
        print_text(report);
    else if (print_json(report) != CLI_EXIT_OK)
        code = CLI_EXIT_FAILED;
    cli_note_unsearched(&report->unsearched);
    faro_verification_free(report);
    return code;
}

const cli_command cli_command_verify = {
    .name = "verify",
    .summary = "Check the map outputs in shuffle directories",
    .synopsis = "DIR... [OPTION]...",
    .description = "Checks every index and checksum, decodes every block, and names the map output "
                   "and partition of each fault. The exit code is 0 if all is sound, and 1 if "
                   "anything is damaged or cannot be read. A write in progress is not damage.\n"
                   "DIR is a blockmgr-* directory, Spark's or Faro's, or a directory with some "
                   "below it. Give all the local directories of an executor together.",
    .examples =
        (const cli_example[]){
            {"After a FetchFailedException", "faro verify /mnt/disk1/spark /mnt/disk2/spark"},
            {},
        },
    .options = options,
    .settings_bytes = sizeof(verify_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
