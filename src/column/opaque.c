/* Spark would use LZ4 in short blocks, so that is the size to beat. Tokens and nibbles are several
 * times quicker, and are used where a trial shows that they beat it safely. */
#include "column/opaque.h"

/* A trial costs as much as three frames, so it waits until a task is plainly not a tiny one. */
constexpr size_t UNTRIED_BYTES = 512 << 10;
constexpr size_t MIN_TRIAL_BYTES = 1024;

static void put_text(faro_list_writer *w, faro_opaque_plan *plan, faro_opaque_method method,
                     bool learn, faro_bytes input)
{
    uint8_t *text = faro_scratch(w, &w->text, input.size);
    if (!text || !faro_prepare_lists(w))
        return;
    memset(mempcpy(text, input.data, input.size), 0, FARO_VECTOR_SLACK_BYTES);
    if (method == FARO_OPAQUE_TOKENS)
        faro_put_tokens(w, &plan->tokens, learn, text, &(uint64_t){input.size}, 1);
    else
        faro_put_nibbles(w, &plan->alphabet, learn, text, input.size);
}

void faro_put_opaque(faro_list_writer *w, faro_opaque_plan *plan, faro_opaque_method method,
                     faro_bytes input)
{
    put_text(w, plan, method, false, input);
}

static size_t text_bytes(faro_list_writer *w, faro_opaque_plan *plan, faro_opaque_method method,
                         faro_bytes input)
{
    uint8_t *start = w->at;
    put_text(w, plan, method, true, input);
    return faro_take_back(w, start) / 8;
}

static size_t lz4_bytes(const faro_list_writer *w, faro_bytes input, size_t frame_bytes)
{
    size_t total = 0;
    for (size_t at = 0; at < input.size; at += frame_bytes) {
        faro_bytes part = {input.data + at, faro_min(frame_bytes, input.size - at)};
        size_t size = faro_lz4_compress(w->at, part.size, part);
        total += size ? size : part.size;
    }
    return total;
}

static faro_opaque_method run_trials(faro_list_writer *w, faro_opaque_plan *plan, faro_bytes input)
{
    size_t in_short = lz4_bytes(w, input, FARO_LZ4_SHORT_BYTES);
    size_t safe = in_short - in_short / 32;
    if (text_bytes(w, plan, FARO_OPAQUE_NIBBLES, input) < safe)
        return FARO_OPAQUE_NIBBLES;
    size_t in_long = input.size > FARO_LZ4_SHORT_BYTES ? lz4_bytes(w, input, input.size) : in_short;
    if (text_bytes(w, plan, FARO_OPAQUE_TOKENS, input) < faro_min(safe, in_long + in_long / 8))
        return FARO_OPAQUE_TOKENS;
    faro_list_writer_free(w); /* LZ4 needs none of what the trials took. */
    return in_long < in_short ? FARO_OPAQUE_LZ4 : FARO_OPAQUE_SHORT_LZ4;
}

static bool is_planned(const faro_opaque_plan *plan, size_t input_bytes)
{
    return plan->untried_bytes >= UNTRIED_BYTES && input_bytes >= MIN_TRIAL_BYTES;
}

faro_opaque_method faro_choose_opaque(faro_list_writer *w, faro_opaque_plan *plan, faro_bytes input)
{
    if (!is_planned(plan, input.size))
        return FARO_OPAQUE_SHORT_LZ4;
    if (faro_review_is_due(&plan->review))
        return plan->method = run_trials(w, plan, input);
    /* Which is smallest depends on the size, so a trial says little about a far shorter input. */
    return input.size < plan->review.count / 4 ? FARO_OPAQUE_SHORT_LZ4 : plan->method;
}

void faro_opaque_note(faro_opaque_plan *plan, size_t input_bytes, size_t stored_bytes)
{
    if (is_planned(plan, input_bytes))
        faro_review_note(&plan->review, input_bytes, stored_bytes);
    else
        plan->untried_bytes += input_bytes;
}
