/* Chooses a method for a column of strings by trying each, and applies it. */
#include "column/strings.h"

/* What each method must save, in eighths of a bit for each byte of the strings. As for numbers, a
 * nanosecond is worth about three bits. */
static const size_t prices[] = {
    [FARO_BY_NIBBLES] = 2, [FARO_BY_WORDS] = 2, [FARO_BY_TOKENS] = 9,
    [FARO_BY_LZ4] = 12,    [FARO_BY_ZSTD] = 24,
};

/* In bits for each string. */
constexpr size_t DICTIONARY_PRICE = 5;

/* The general codecs are seldom worth their time. They are there so that no table is much larger
 * than Spark would make it, and this many bits a string are won back on the rest of the row. */
constexpr size_t GENERAL_ALLOWANCE = 48;

/* Less than this is written raw, and the general codecs need more still. */
constexpr size_t MIN_TRIAL_BYTES = 16;
constexpr size_t MIN_LZ4_BYTES = 192;
constexpr size_t MIN_ZSTD_BYTES = 2048;
constexpr size_t MIN_PREFIX_BYTES = 4;

/* Returns the total length, or SIZE_MAX if any padding is not zero. */
static size_t measure(faro_strings s)
{
    size_t total = 0;
    uint64_t dirt = 0;
    for (size_t i = 0; i < s.count; i++) {
        size_t length = faro_ref_length(s.refs[i]);
        uint64_t last = faro_load_le64(s.base + faro_ref_offset(s.refs[i]) + (length & ~(size_t)7));
        dirt |= last >> 8 * (length % 8) & -(uint64_t)(length % 8 != 0);
        total += length;
    }
    return dirt ? SIZE_MAX : total;
}

static uint8_t *join_strings(faro_list_writer *w, faro_strings s, size_t size)
{
    uint8_t *text = faro_scratch(w, &w->text, size);
    if (!text)
        return nullptr;
    uint8_t *at = text;
    for (size_t i = 0; i < s.count; i++) {
        const uint8_t *from = s.base + faro_ref_offset(s.refs[i]);
        size_t length = faro_ref_length(s.refs[i]);
        faro_copy_over(at, from, length);
        at += length;
    }
    memset(at, 0, FARO_VECTOR_SLACK_BYTES); /* The output must not depend on what was here. */
    return text;
}

static void put_lengths(faro_list_writer *w, faro_numbers_plan *plan, faro_strings s)
{
    FARO_LIST(lengths, w);
    w->kernels->extract(lengths, s.refs, s.count, 0, 0, UINT32_MAX);
    faro_put_numbers(w, plan, lengths, s.count);
}

/* With `learn`, fits the method's own plan to the strings. */
static void put_text(faro_list_writer *w, faro_strings_plan *plan, faro_strings_method method,
                     bool learn, faro_strings s, size_t size)
{
    uint8_t *text = join_strings(w, s, size);
    if (!text)
        return;
    switch (method) {
    case FARO_BY_NIBBLES:
        faro_put_nibbles(w, &plan->alphabet, learn, text, size);
        break;
    case FARO_BY_TOKENS:
        faro_put_tokens(w, &plan->tokens, learn, text, s.refs, s.count);
        break;
    case FARO_BY_LZ4:
    case FARO_BY_ZSTD:
        faro_put_compressed(w, method == FARO_BY_LZ4 ? FARO_TEXT_LZ4 : FARO_TEXT_ZSTD,
                            (faro_bytes){text, size});
        break;
    default:
        faro_put_nibbles(w, &(faro_alphabet){}, false, text, size);
    }
}

/* The bytes that all the strings start with, or 0 if they are too few to be worth taking out. */
static size_t shared_prefix(faro_strings s)
{
    const uint8_t *first = s.base + faro_ref_offset(s.refs[0]);
    size_t shared = s.count > 1 ? FARO_PREFIX_MAX_BYTES : 0;
    for (size_t i = 0; i < s.count && shared >= MIN_PREFIX_BYTES; i++) {
        const uint8_t *string = s.base + faro_ref_offset(s.refs[i]);
        shared = faro_min(shared, faro_ref_length(s.refs[i]));
        for (size_t at = 0; at < shared; at += 8) {
            uint64_t differs = faro_load_le64(first + at) ^ faro_load_le64(string + at);
            shared = faro_min(shared, differs ? at + (size_t)__builtin_ctzll(differs) / 8 : shared);
        }
    }
    return shared >= MIN_PREFIX_BYTES ? shared : 0;
}

/* Writes strings of `size` bytes in all, each one in full. */
static void put_stored(faro_list_writer *w, faro_strings_plan *plan, faro_strings_method method,
                       bool learn, faro_strings s, size_t size)
{
    size_t prefix = method == FARO_BY_WORDS ? 0 : shared_prefix(s);
    if (!faro_has_room(w, 2 + prefix))
        return;
    FARO_LIST(rests, w);
    if (prefix > 0) {
        *w->at++ = FARO_STRINGS_PREFIXED_TEXT;
        *w->at++ = (uint8_t)prefix;
        w->at = mempcpy(w->at, s.base + faro_ref_offset(s.refs[0]), prefix);
        w->kernels->extract(rests, s.refs, s.count, prefix - faro_ref(prefix, 0), 0, UINT64_MAX);
        s.refs = rests;
    } else {
        *w->at++ = method == FARO_BY_WORDS ? FARO_STRINGS_WORDS : FARO_STRINGS_TEXT;
    }
    put_lengths(w, &plan->lengths, s);
    if (method == FARO_BY_WORDS)
        faro_put_words(w, plan->words, s);
    else
        put_text(w, plan, method, learn, s, size - s.count * prefix);
}

/* How one method did on a list. */
typedef struct trial {
    faro_strings_method method;
    size_t bits;
    size_t cost; /* The bits, and the method's price. */
} trial;

static trial try_method(faro_list_writer *w, faro_strings_plan *plan, faro_strings_method method,
                        faro_strings s, size_t size)
{
    uint8_t *start = w->at;
    put_stored(w, plan, method, true, s, size);
    size_t bits = faro_take_back(w, start);
    return (trial){method, bits, bits + size * prices[method] / 8};
}

/* Gives up speed, a step at a time, while `best` is far larger than a general codec would be. */
static trial keep_up_with_general(faro_list_writer *w, faro_strings_plan *plan, faro_strings s,
                                  size_t size, trial best, trial smallest)
{
    size_t allowance = s.count * GENERAL_ALLOWANCE;
    if (size < MIN_LZ4_BYTES || best.bits < 2 * allowance || w->full)
        return best;
    trial lz4 = try_method(w, plan, FARO_BY_LZ4, s, size);
    trial zstd = size < MIN_ZSTD_BYTES ? lz4 : try_method(w, plan, FARO_BY_ZSTD, s, size);
    if (best.bits > zstd.bits + zstd.bits / 4 + allowance)
        best = smallest;
    if (best.bits > lz4.bits + allowance)
        best = lz4;

    /* Where there are repeats to find, zstd is several times slower than where there are none. */
    bool repeats = lz4.bits < 6 * size;
    if (best.bits > zstd.bits + zstd.bits / (repeats ? 2 : 5) + allowance)
        return zstd;
    faro_compressor_free(&w->general);
    return best;
}

/* Sets the best method for strings of `size` bytes in all, and returns its cost. */
static size_t choose_method(faro_list_writer *w, faro_strings_plan *plan, faro_strings s,
                            size_t size)
{
    if (w->full)
        return 0;
    for (size_t i = 0; i <= FARO_WORD_LISTS; i++)
        plan->words[i].review.wait = 0;
    trial best = try_method(w, plan, FARO_BY_RAW_TEXT, s, size), smallest = best;
    for (faro_strings_method method = FARO_BY_NIBBLES; method <= FARO_BY_TOKENS; method++) {
        if (size < MIN_TRIAL_BYTES || size * prices[method] / 8 >= best.cost || w->full)
            break;
        trial t = try_method(w, plan, method, s, size);
        best = t.cost < best.cost ? t : best;
        smallest = t.bits < smallest.bits ? t : smallest;
    }
    best = keep_up_with_general(w, plan, s, size, best, smallest);
    plan->method = best.method;
    return best.cost;
}

/* Returns whether a dictionary is best, and if so leaves it in `d`. */
static bool choose(faro_list_writer *w, faro_strings_plan *plan, faro_strings s, faro_dictionary *d)
{
    size_t size = faro_total_length(s.refs, s.count);
    plan->dictionary = faro_find_dictionary(w, d, s);
    if (!plan->dictionary) {
        choose_method(w, plan, s, size);
        return false;
    }

    faro_strings entries = {s.base, d->refs, d->count};
    size_t entry_bytes = faro_total_length(d->refs, d->count);
    size_t with = choose_method(w, plan, entries, entry_bytes);
    if (d->count <= s.count / 4)
        return true;

    faro_strings_plan plain = *plan;
    size_t without = choose_method(w, &plain, s, size);

    size_t code_bits = s.count * (faro_bit_width(d->count - 1) + DICTIONARY_PRICE);
    if (with + code_bits >= without) {
        *plan = plain;
        plan->dictionary = false;
    }
    return plan->dictionary;
}

bool faro_put_strings(faro_list_writer *w, faro_strings_plan *plan, faro_strings strings)
{
    if (strings.count == 0 || w->full)
        return true;
    FARO_LIST(entries, w);
    FARO_LIST(codes, w);
    faro_dictionary d = {.refs = entries, .codes = codes};

    bool coded = faro_review_is_due(&plan->review)
                     ? choose(w, plan, strings, &d)
                     : plan->dictionary && faro_find_dictionary(w, &d, strings);
    faro_strings stored = coded ? (faro_strings){strings.base, d.refs, d.count} : strings;
    size_t size = measure(stored);
    if (size == SIZE_MAX)
        return false;

    const uint8_t *start = w->at;
    if (coded) {
        faro_put_byte(w, FARO_STRINGS_DICTIONARY);
        faro_put_count(w, d.count);
        faro_put_numbers(w, &plan->codes, d.codes, strings.count);
    }
    faro_strings_method method = size < MIN_TRIAL_BYTES ? FARO_BY_RAW_TEXT : plan->method;
    put_stored(w, plan, method, false, stored, size);
    faro_review_note(&plan->review, strings.count, (size_t)(w->at - start));
    return true;
}
