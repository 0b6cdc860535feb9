/* A block may be larger than memory, so its JSON is printed as it goes. It holds only numbers,
 * hexadecimal and fixed words, none of which needs escaping. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "tools/present.h"

/* How much of a stream without records goes on one line of text. */
constexpr size_t LINE_BYTES = 32;

typedef struct cat_settings {
    bool raw;
    bool json;
} cat_settings;

static const cli_option options[] = {
    {.name = "raw",
     .offset = offsetof(cat_settings, raw),
     .help = "Write the decoded bytes as they are, with any length before each record."},
    CLI_JSON_OPTION(cat_settings),
    {},
};

typedef struct printer {
    cat_settings settings;
    bool started;
} printer;

static void put_hex(faro_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        putchar_unlocked("0123456789abcdef"[bytes.data[i] >> 4]);
        putchar_unlocked("0123456789abcdef"[bytes.data[i] & 15]);
    }
}

static void put_line(uint32_t partition, faro_bytes bytes)
{
    printf("%" PRIu32 "\t%zu\t", partition, bytes.size);
    put_hex(bytes);
    putchar_unlocked('\t');
    for (size_t i = 0; i < bytes.size; i++)
        putchar_unlocked(bytes.data[i] >= ' ' && bytes.data[i] <= '~' ? bytes.data[i] : '.');
    putchar_unlocked('\n');
}

static void put_stream_lines(uint32_t partition, faro_bytes piece)
{
    for (size_t at = 0; at < piece.size; at += LINE_BYTES) {
        size_t left = piece.size - at;
        put_line(partition, (faro_bytes){piece.data + at, left < LINE_BYTES ? left : LINE_BYTES});
    }
}

static void start(printer *p, bool are_records)
{
    if (p->settings.json)
        printf("{\"length_prefixed\": %s, \"records\": [", are_records ? "true" : "false");
    else if (!are_records && !p->settings.raw)
        cli_note("the records have no lengths, as with Kryo or Java serialization, so these lines "
                 "are pieces of the decoded stream");
}

static faro_status print_batch(void *context, const faro_batch *batch, bool are_records,
                               faro_error *err)
{
    printer *p = context;
    for (size_t i = 0; i < batch->count; i++, p->started = true) {
        if (!p->started)
            start(p, are_records);
        faro_bytes value = batch->values[i];
        if (p->settings.raw) {
            fwrite(value.data, 1, value.size, stdout);
        } else if (p->settings.json) {
            printf("%s\n  {\"partition\": %" PRIu32 ", \"bytes\": %zu, \"hex\": \"",
                   p->started ? "," : "", batch->partitions[i], value.size);
            put_hex(value);
            printf("\"}");
        } else if (are_records) {
            put_line(batch->partitions[i], value);
        } else {
            put_stream_lines(batch->partitions[i], value);
        }
    }
    return ferror(stdout) ? faro_error_set_os(err, errno, "cannot write to standard output")
                          : FARO_OK;
}

static cli_exit print_block(const cat_settings *settings, faro_path_list where, const char *name)
{
    faro_block_id id;
    if (faro_block_id_parse(&id, name, nullptr) != FARO_OK)
        return cli_usage_error("'%s' is not the name of a block, such as shuffle_0_3_17", name);
    printer p = {.settings = *settings};
    faro_error err;
    if (faro_cat(where, &id, settings->raw, print_batch, &p, &err) != FARO_OK)
        return cli_fail(&err);
    if (!p.started)
        start(&p, true);
    if (settings->json)
        puts("\n]}");
    return CLI_EXIT_OK;
}

static cli_exit run(const void *context, cli_list operands)
{
    const cat_settings *settings = context;
    if (settings->raw && settings->json)
        return cli_usage_error("--raw and --json exclude each other");
    faro_block_id id;
    faro_path_list where = {operands.items, operands.count - 1};
    const char *name = operands.items[where.count];
    if (where.count > 0) {
        if (faro_block_id_parse(&id, name, nullptr) != FARO_OK &&
            faro_block_id_parse(&id, *where.paths, nullptr) == FARO_OK)
            name = *where.paths++;
        return print_block(settings, where, name);
    }

    char path[PATH_MAX];
    if (!realpath(name, path))
        return cli_usage_error("cannot open %s: %s. Give a file, or directories and a block", name,
                               strerror(errno));
    name = strrchr(path, '/') + 1;
    const char *directory = dirname(dirname(path));
    return print_block(settings, (faro_path_list){&directory, 1}, name);
}

const cli_command cli_command_cat = {
    .name = "cat",
    .summary = "Print the decoded records of a block",
    .synopsis = "{DIR... BLOCK | FILE} [OPTION]...",
    .description =
        "Prints a line for each record: its partition, its size, and its bytes in hexadecimal and "
        "as text. A block that is damaged gives an error and no records.\n"
        "BLOCK is shuffle_S_M_P for partition P of map M in shuffle S, shuffle_S_M_P_END for a "
        "range, shuffle_S_M_0.data for the whole map output, or a stored block such as rdd_4_0. "
        "FILE is a file in a blockmgr-* directory.",
    .examples =
        (const cli_example[]){
            {"Partition 17 of map 3", "faro cat /mnt/disk1/spark shuffle_0_3_17"},
            {"The text in it", "faro cat /mnt/disk1/spark shuffle_0_3_17 --raw | strings"},
            {},
        },
    .options = options,
    .settings_bytes = sizeof(cat_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
