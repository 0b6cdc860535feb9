/* Nibbles do the work of a Huffman code, a little less tightly, but a vector at a time and with no
 * table to build, which is what a frame of a hundred rows needs. */
#include "column/text.h"

/* Below this, a level's symbols cost more than it saves. */
constexpr size_t MIN_NIBBLE_TEXT_BYTES = 64;
constexpr size_t SAMPLE_BYTES = 4096;

/* Lists the bytes of a sample, each as its count times 256 plus itself. Returns how many differ. */
static size_t tally(uint32_t tallies[256], const uint8_t *text, size_t size)
{
    uint32_t counts[256] = {};
    for (size_t i = 0; i < size; i++)
        counts[text[i]]++;
    size_t distinct = 0;
    for (uint32_t byte = 0; byte < 256; byte++) {
        tallies[distinct] = counts[byte] << 8 | byte;
        distinct += counts[byte] > 0;
    }
    return distinct;
}

/* Gives a byte with no count once they have all been taken. */
static uint32_t take_commonest(uint32_t *tallies, size_t *count)
{
    if (*count == 0)
        return 0;
    size_t best = 0;
    for (size_t i = 1; i < *count; i++)
        best = tallies[i] > tallies[best] ? i : best;
    uint32_t taken = tallies[best];
    tallies[best] = tallies[--*count];
    return taken;
}

static void learn_alphabet(faro_alphabet *out, const uint8_t *text, size_t size)
{
    size_t left = faro_min(size, SAMPLE_BYTES);
    uint32_t tallies[256];
    size_t distinct = tally(tallies, text, left);

    /* A level pays if it takes more than half of the bytes that reach it. Ask for a margin. */
    for (out->levels = 0; out->levels < FARO_NIBBLE_MAX_LEVELS && left > 0; out->levels++) {
        size_t taken = 0;
        for (size_t code = 1; code <= FARO_NIBBLE_SYMBOLS; code++) {
            uint32_t commonest = take_commonest(tallies, &distinct);
            out->symbols[out->levels][code] = (uint8_t)commonest;
            taken += commonest >> 8;
        }
        if (16 * taken < 9 * left)
            break;
        left -= taken;
    }
}

static bool is_one_byte_repeated(const uint8_t *text, size_t size)
{
    return size > 1 && text[0] == text[1] && memcmp(text, text + 1, size - 1) == 0;
}

void faro_put_nibbles(faro_list_writer *w, faro_alphabet *alphabet, bool learn, uint8_t *text,
                      size_t size)
{
    if (learn)
        learn_alphabet(alphabet, text, size);
    for (unsigned level = 0; size > 0 && faro_has_room(w, size + 32); level++) {
        if (is_one_byte_repeated(text, size)) {
            *w->at++ = FARO_TEXT_FILL;
            *w->at++ = text[0];
            return;
        }
        if (level >= faro_min(alphabet->levels, FARO_NIBBLE_MAX_LEVELS) ||
            size < MIN_NIBBLE_TEXT_BYTES) {
            *w->at++ = FARO_TEXT_RAW;
            w->at = mempcpy(w->at, text, size);
            return;
        }
        const uint8_t *symbols = alphabet->symbols[level];
        *w->at++ = FARO_TEXT_NIBBLES;
        w->at = mempcpy(w->at, symbols + 1, FARO_NIBBLE_SYMBOLS);
        size_t escapes = w->kernels->to_nibbles(w->at, text, size, symbols);
        w->at = faro_put_varint(w->at + (size + 1) / 2, escapes);
        size = escapes;
    }
}

void faro_put_compressed(faro_list_writer *w, faro_text_form form, faro_bytes text)
{
    constexpr size_t header_bytes = 4;
    if (text.size == 0 || !faro_has_room(w, header_bytes + text.size))
        return;
    uint8_t *out = w->at + header_bytes;
    size_t size = 0;
    if (form == FARO_TEXT_LZ4)
        size = faro_lz4_compress(out, text.size, text);
    else
        faro_note_status(w, faro_zstd_compress(&w->general, &size, out, text.size, text, w->err));

    if (size == 0) {
        *w->at++ = FARO_TEXT_RAW;
        w->at = mempcpy(w->at, text.data, text.size);
        return;
    }
    *w->at = form;
    faro_store_le24(w->at + 1, size);
    w->at = out + size;
}
