#include "job/settings.h"

#define AT(setting) offsetof(job_settings, setting)

const cli_option job_options[] = {
    {"delimiter", 'd', CLI_TEXT, AT(delimiter), "CHAR",
     .help = "What separates fields: one character, or `tab`. By default a comma, semicolon, tab "
             "or pipe, as found in the input."},
    {"no-header", .type = CLI_FLAG, AT(no_header),
     .help = "The first row is data. Columns go by number, and the output has no header."},
    {"null", .type = CLI_LIST, AT(nulls), "TEXT",
     .help = "A marker, such as NA, that counts as an empty cell."},
    {"decimal", .type = CLI_CHOICE, AT(decimal), "point|comma|auto", "auto",
     .help = "The decimal mark of numbers."},
    {"date-order", .type = CLI_CHOICE, AT(date_order), "day-first|month-first|auto", "auto",
     .help = "How to read a date such as 01/02/2024."},
    {"rejects", .type = CLI_TEXT, AT(rejects), "FILE",
     .help = "Set bad rows aside in FILE, with their file, line and reason, and carry on."},
    {"max-row-size", .type = CLI_SIZE, AT(max_row_bytes), "SIZE", "64M", 1, 512 << 20,
     .help = "Refuse a longer row, which is usually an unclosed quote."},
    {"memory", 'm', CLI_SIZE, AT(memory_bytes), "SIZE", .min = 1 << 20,
     .help = "The memory budget of all threads together. By default 256M, or 64M a thread if that "
             "is more, but at most a quarter of the container's or machine's memory. The "
             "program's own code takes about 2M more."},
    {"threads", 'j', CLI_INTEGER, AT(threads), "N", .min = 1, .max = 1024,
     .help = "The most threads to use. By default one for each CPU that the container allows."},
    {"temp-dir", 'T', CLI_LIST, AT(temp_dirs), "DIR",
     .help = "Where to spill. By default TMPDIR or /tmp, or /var/tmp if that one is a tmpfs."},
    {"disk-limit", .type = CLI_SIZE, AT(disk_limit_bytes), "SIZE", .min = 1,
     .help = "Fail rather than spill more than this."},
    {"compress", .type = CLI_CHOICE, AT(compression), "auto|always|never", "auto",
     .help = "Whether to compress spills. `auto` does once they outgrow the file cache or crowd "
             "the disk, and under --disk-limit."},
    {"stats", .type = CLI_FLAG, AT(stats), .help = "Print a summary on standard error."},
    {"test-spill-rows", .type = CLI_INTEGER, AT(spill_rows), "N"},
    {"test-stretch-size", .type = CLI_SIZE, AT(stretch_bytes), "SIZE"},
    {},
};
