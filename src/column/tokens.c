/* Text as words that repeat.
 *
 * LZ4 and zstd spend most of their time on mispredicted branches, as they look for where each match
 * starts and ends. Prose, addresses and identifiers repeat whole words, whose ends a vector finds
 * at once. So the text is cut there, and each token is either new or the number of an earlier one,
 * which both directions work out with no branch at all.
 *
 *   text      "to be or not to be "
 *   codes     0 0 0 0 1 2
 *   lengths   3 3 3 4
 *   literals  "to be or not "
 *
 * Codes and lengths go in batches, each as a list of numbers, and the literals follow them all. */
#include "column/distinct.h"
#include "column/text.h"

/* A token's bytes with zeros after them, then 4 bits of length and 20 of code. */
typedef struct seen_token {
    uint64_t low;
    uint64_t high;
} seen_token;

constexpr unsigned CODE_BITS = 20;
constexpr unsigned CODE_SHIFT = 64 - CODE_BITS;

/* A span is a token's offset, shifted by this, and its length. */
constexpr unsigned SPAN_SHIFT = 8;
constexpr unsigned MIN_TABLE_BITS = 6;
constexpr unsigned MAX_TABLE_BITS = 12;

typedef struct matcher {
    const uint8_t *text;
    seen_token *table; /* The latest token with each hash. */
    unsigned table_bits;
    uint32_t distinct;
    uint8_t *literals_end;
} matcher;

#define KEPT_BYTES(count) ((count) < 8 ? (UINT64_C(1) << 8 * ((count) & 7)) - 1 : UINT64_MAX)
#define SHAPE(n) {KEPT_BYTES(n), (n) > 8 ? KEPT_BYTES((n) - 8) : 0, (uint64_t)(n) << 40}

/* For each length: the masks of a token's two words, and the length in its place. */
static const uint64_t shapes[FARO_TOKEN_CUT_BYTES + 1][4] = {
    SHAPE(0), SHAPE(1), SHAPE(2), SHAPE(3),  SHAPE(4),  SHAPE(5),  SHAPE(6),
    SHAPE(7), SHAPE(8), SHAPE(9), SHAPE(10), SHAPE(11), SHAPE(12), SHAPE(13)};

/* Gives each token its code, and lists the indices of the new ones. Returns how many those are. */
[[gnu::noinline]] static size_t match(faro_list_writer *w, matcher *m, const uint32_t *ends,
                                      size_t count, uint64_t *codes, uint64_t *indices)
{
    /* Two short loops let the CPU have more lookups under way than one long one would. */
    FARO_LIST(lows, w);
    FARO_LIST(highs, w);
    const uint8_t *text = m->text;
    size_t last_slot = ((size_t)1 << m->table_bits) - 1;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *shape = shapes[ends[i + 1] - ends[i]];
        uint64_t low = faro_load_le64(text + ends[i]) & shape[0];
        uint64_t high = (faro_load_le64(text + ends[i] + 8) & shape[1]) | shape[2];
        lows[i] = low;
        highs[i] = high;
        codes[i] = (low + high) * FARO_HASH_FACTOR >> (64 - MAX_TABLE_BITS) & last_slot;
    }

    seen_token *table = m->table;
    uint64_t first_code = m->distinct + 1;
    size_t fresh = 0;
    for (size_t i = 0; i < count; i++) {
        seen_token *seen = &table[codes[i]];
        seen_token token = {lows[i], highs[i]};
        uint64_t is_new = ((seen->low ^ token.low) | (seen->high ^ token.high) << CODE_BITS) != 0;
        uint64_t code = seen->high >> CODE_SHIFT & (is_new - 1);
        token.high |= (code | ((first_code + fresh) & -is_new)) << CODE_SHIFT;
        *seen = token;
        codes[i] = code;
        indices[fresh] = i;
        fresh += is_new;
    }
    m->distinct += (uint32_t)fresh;
    return fresh;
}

/* Appends the new tokens to the literals, and turns their indices into lengths less one. */
static void keep_literals(matcher *m, const uint32_t *ends, uint64_t *indices, size_t count)
{
    const uint8_t *text = m->text;
    uint8_t *out = m->literals_end;
    for (size_t i = 0; i < count; i++) {
        size_t start = ends[indices[i]], length = ends[indices[i] + 1] - start;
        memcpy(out, text + start, FARO_TOKEN_MAX_BYTES);
        out += length;
        indices[i] = length - 1;
    }
    m->literals_end = out;
}

static void put_batches(faro_list_writer *w, faro_tokens_plan *plan, matcher *m, size_t size,
                        const uint64_t *breaks)
{
    uint32_t ends[FARO_LIST_ROOM];
    FARO_LIST(codes, w);
    FARO_LIST(lengths, w);
    ends[0] = 0;
    for (size_t block = 0; ends[0] < size && !w->full;) {
        size_t count = w->kernels->cut_tokens(ends, m->text, size, breaks, &block);
        size_t fresh = match(w, m, ends, count, codes, lengths);
        keep_literals(m, ends, lengths, fresh);
        faro_put_count(w, count);
        faro_put_count(w, fresh);
        faro_put_numbers_as(w, &(faro_recipe){}, lengths, fresh);
        faro_put_numbers(w, &plan->codes, codes, count);
        ends[0] = ends[count];
    }
}

/* Gives a bit for each byte of the text, set where a string ends, or null. */
static const uint64_t *find_breaks(faro_list_writer *w, const uint64_t *refs, size_t count,
                                   size_t text_bytes)
{
    size_t size = (text_bytes / 64 + 1) * sizeof(uint64_t);
    uint64_t *breaks = faro_scratch(w, &w->breaks, size);
    if (!breaks)
        return nullptr;
    memset(breaks, 0, size);
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        end += faro_ref_length(refs[i]);
        if (end > 0)
            breaks[(end - 1) / 64] |= UINT64_C(1) << (end - 1) % 64;
    }
    return breaks;
}

void faro_put_tokens(faro_list_writer *w, faro_tokens_plan *plan, bool learn, const uint8_t *text,
                     const uint64_t *refs, size_t count)
{
    size_t size = faro_total_length(refs, count);
    const uint64_t *breaks = find_breaks(w, refs, count, size);
    unsigned bits = (unsigned)faro_clamp(faro_bit_width(size / 4), MIN_TABLE_BITS, MAX_TABLE_BITS);
    seen_token *table = faro_scratch(w, &w->token_table, sizeof *table << bits);
    uint8_t *literals = faro_scratch(w, &w->literals, size);
    if (size == 0 || !breaks || !table || !literals || !faro_has_room(w, 4))
        return;
    memset(table, 0, sizeof *table << bits);
    matcher m = {.text = text, .table = table, .table_bits = bits, .literals_end = literals};

    *w->at = FARO_TEXT_TOKENS;
    uint8_t *batches = w->at += 4;
    put_batches(w, plan, &m, size, breaks);
    faro_store_le24(batches - 3, (size_t)(w->at - batches));

    size_t literal_bytes = (size_t)(m.literals_end - literals);
    faro_put_count(w, literal_bytes);
    faro_put_nibbles(w, &plan->alphabet, learn, literals, literal_bytes);
}

typedef struct expander {
    uint8_t *at;
    uint8_t *end;
    size_t distinct;
    size_t literals_used;
    size_t literal_bytes;
} expander;

/* Adds the spans of `count` new tokens, from index 1 on. */
static bool get_spans(faro_list_reader *r, expander *x, size_t count)
{
    FARO_LIST(lengths, r);
    r->tokens.size = x->distinct ? (x->distinct + 1) * sizeof(uint32_t) : 0;
    if (!faro_get_numbers(r, lengths, count) ||
        !faro_make_room(r, &r->tokens, count * sizeof(uint32_t)) ||
        (count > 0 && r->kernels->any_bits(lengths, count) >= FARO_TOKEN_MAX_BYTES))
        return false;
    uint32_t *spans = (uint32_t *)r->tokens.data + 1 + x->distinct;
    size_t used = x->literals_used;
    for (size_t i = 0; i < count; i++) {
        spans[i] = (uint32_t)(used << SPAN_SHIFT | (lengths[i] + 1));
        used += lengths[i] + 1;
    }
    x->literals_used = used;
    return used <= x->literal_bytes;
}

static bool get_batch(faro_list_reader *r, expander *x)
{
    FARO_LIST(codes, r);
    size_t count, fresh;
    if (!faro_get_count(r, &count, FARO_LIST_MAX) || !faro_get_count(r, &fresh, count) ||
        count == 0 || !get_spans(r, x, fresh) || !faro_get_numbers(r, codes, count))
        return false;

    const uint32_t *spans = (const uint32_t *)r->tokens.data;
    const uint8_t *literals = r->literals.data;
    uint8_t *at = x->at, *end = x->end;
    size_t latest = x->distinct, known = latest + fresh;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t is_new = codes[i] == 0;
        latest += is_new;
        size_t code = codes[i] | (latest & -is_new);
        if (code > known || at >= end)
            return false;
        uint32_t span = spans[code];
        memcpy(at, literals + (span >> SPAN_SHIFT), FARO_TOKEN_MAX_BYTES);
        at += (uint8_t)span;
    }
    x->at = at;
    x->distinct = known;
    return latest == known;
}

bool faro_get_tokens(faro_list_reader *r, uint8_t *out, size_t size)
{
    expander x = {.at = out, .end = out + size};
    faro_bytes batches = faro_get_sized(r);
    if (!faro_get_count(r, &x.literal_bytes, size) ||
        !faro_make_room(r, &r->literals, x.literal_bytes) ||
        !faro_get_nibbles(r, r->literals.data, x.literal_bytes))
        return false;

    faro_cursor after = r->in;
    for (r->in = faro_cursor_over(batches); r->in.left > 0;)
        if (!get_batch(r, &x))
            return false;
    r->in = after;
    return x.at == x.end && x.literals_used == x.literal_bytes;
}
