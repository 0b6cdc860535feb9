#include "frame/message.h"
#include "job/machine.h"
#include "job/progress.h"
#include "job/stages.h"

#include <inttypes.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void report_skipped(const job *j)
{
    for (size_t i = 0; i < j->input.count; i++) {
        const input_file *f = &j->input.files[i];
        if (f->title_lines > 0)
            cli_note("%s: skipped %zu title line%s above the header: '%s'%s", f->file.name,
                     f->title_lines, plural(f->title_lines), f->title.text,
                     f->title_lines > 1 ? " and more" : "");
    }
    const uint64_t bare = j->totals.bare_rows;
    if (bare > 0)
        cli_note("skipped %" PRIu64 " empty row%s with nothing but delimiters", bare, plural(bare));
}

static void report_stats(const job *j)
{
    const job_totals *t = &j->totals;
    fprintf(stderr, "read         %" PRIu64 " row%s, %s in %zu file%s\n",
            t->rows + t->rejected_rows, plural(t->rows + t->rejected_rows),
            cli_format_size(t->input_bytes).text, j->input.count, plural(j->input.count));
    fprintf(stderr, "rejected     %" PRIu64 " row%s\n", t->rejected_rows, plural(t->rejected_rows));
    const uint64_t rows = j->output.is_directory ? t->rows : t->output_rows;
    const uint64_t files = j->output.is_directory ? t->output_files : 1;
    fprintf(stderr, "wrote        %" PRIu64 " row%s in %" PRIu64 " file%s\n", rows, plural(rows),
            files, plural(files));
    const uint64_t spills = t->spills + (j->sorter ? faro_sorter_metrics(j->sorter).spills : 0);
    fprintf(stderr, "shuffled     %s in %" PRIu64 " map output%s, with %" PRIu64 " spill%s\n",
            cli_format_size(t->stored_bytes).text, t->maps, plural(t->maps), spills,
            plural(spills));
    fprintf(stderr, "peak memory  %s\n", cli_format_size(machine_peak_bytes()).text);
    fprintf(stderr, "time         %.2f s on %zu thread%s, %s kernels\n", progress_seconds(),
            j->threads, plural(j->threads), faro_kernels_name());
}

void job_summarise(const job *j, bool succeeded)
{
    report_skipped(j);
    const uint64_t rejected = j->totals.rejected_rows;
    if (succeeded && rejected > 0)
        cli_note("rejected %" PRIu64 " row%s: see %s", rejected, plural(rejected), j->rejects.name);
    if (succeeded && j->settings->stats)
        report_stats(j);
}
