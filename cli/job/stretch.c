#include "job/stretch.h"

#include <stdlib.h>

/* Several stretches to a thread even out their speeds, but each ends in a map that is not full. */
constexpr uint64_t MAX_STRETCHES_PER_THREAD = 4;

static size_t count_stretches(const job *j)
{
    if (j->input.has_pipe) /* It cannot be read again after a wrong guess. */
        return 1;
    if (j->settings->stretch_bytes)
        return j->text_bytes / j->settings->stretch_bytes + 1;
    if (j->threads == 1 || j->plan.aggregator)
        return j->threads;
    uint64_t fills = j->text_bytes / j->threads / j->task_memory_bytes;
    return j->threads * cli_clamp(fills / 2, 1, MAX_STRETCHES_PER_THREAD);
}

static faro_status guess_row(input *in, stretch_place *place, faro_error *err)
{
    text_reader *r;
    faro_status rc = input_take_reader(in, place->file, &r, err);
    if (rc == FARO_OK) {
        r->read_bytes = 32 << 10;
        rc = text_reader_guess_row(r, cli_max(place->offset, r->layout.data_offset), err);
        place->offset = text_reader_offset(r);
    }
    text_reader_close(r);
    return rc;
}

static bool precedes(stretch_place a, stretch_place b)
{
    return a.file < b.file || (a.file == b.file && a.offset < b.offset);
}

faro_status stretch_plan(stretch **out, size_t *count, job *j, faro_error *err)
{
    input *in = &j->input;
    const size_t wanted = count_stretches(j);
    stretch *stretches = *out = calloc(wanted, sizeof *stretches);
    if (!stretches)
        return cli_no_memory(err);
    *count = 1;
    size_t file = 0;
    uint64_t passed_bytes = 0;
    for (size_t i = 1; i < wanted && j->text_bytes > 0; i++) {
        uint64_t cut = j->text_bytes / wanted * i;
        while (file + 1 < in->count && cut >= passed_bytes + input_text_bytes(&in->files[file]))
            passed_bytes += input_text_bytes(&in->files[file++]);
        stretch_place place = {file, cut - cli_min(passed_bytes, cut)};
        if (!text_file_is_seekable(&in->files[file].file))
            place =
                (stretch_place){file + (2 * place.offset > input_text_bytes(&in->files[file])), 0};
        else if (place.offset > 0)
            CLI_TRY(guess_row(in, &place, err));
        if (place.file < in->count && precedes(stretches[*count - 1].start, place)) {
            stretches[*count - 1].stop = place;
            stretches[(*count)++].start = place;
        }
    }
    stretches[*count - 1].stop = (stretch_place){.file = in->count};
    return FARO_OK;
}
