/* Each form reads what it needs, reads the list that it wraps, and undoes its step. */
#include "column/numbers.h"

static bool get_list(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth);

static uint64_t get_signed(faro_list_reader *r)
{
    return faro_unzigzag(faro_cursor_varint(&r->in));
}

static bool get_packed(faro_list_reader *r, uint64_t *out, size_t count, unsigned width)
{
    faro_range range = {.base = get_signed(r), .width = width};
    faro_bytes bits = faro_cursor_take(&r->in, (count * width + 7) / 8);
    if (r->in.failed)
        return false;
    r->kernels->unpack(out, bits.data, count, range);
    return true;
}

static bool get_int32(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    if (!get_list(r, out, count, depth))
        return false;
    r->kernels->extract(out, out, count, 0, 0, UINT32_MAX);
    return true;
}

static bool get_decimal(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    FARO_LIST(errors, r);
    unsigned digits = faro_cursor_u8(&r->in);
    if (digits > FARO_DECIMAL_MAX_DIGITS || !get_list(r, errors, count, depth) ||
        !get_list(r, out, count, depth))
        return false;
    r->kernels->from_decimal(out, errors, count, faro_power_of_ten(digits));
    return true;
}

static bool get_scaled(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    uint64_t factor = faro_cursor_varint(&r->in);
    if (!get_list(r, out, count, depth))
        return false;
    r->kernels->multiply(out, count, factor);
    return true;
}

static bool get_delta(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    uint64_t sum = get_signed(r);
    if (!get_list(r, out, count, depth))
        return false;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        out[i] = sum += out[i];
    return true;
}

static bool get_sparse(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    faro_bytes bitmap = faro_cursor_take(&r->in, (count + 7) / 8);
    if (r->in.failed)
        return false;
    FARO_LIST(kept, r);
    if (!get_list(r, kept, r->kernels->count_marks(bitmap.data, count), depth))
        return false;
    r->kernels->expand(out, kept, count, bitmap.data);
    return true;
}

static bool get_split(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    FARO_LIST(low, r);
    unsigned bits = faro_cursor_u8(&r->in);
    uint64_t base = get_signed(r);
    if (bits >= 64 || !get_list(r, low, count, depth) || !get_list(r, out, count, depth))
        return false;
    r->kernels->join(out, low, count, base, bits);
    return true;
}

bool faro_look_up(uint64_t *codes, size_t count, const uint64_t *entries, size_t entry_count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (codes[i] >= entry_count)
            return false;
        codes[i] = entries[codes[i]];
    }
    return true;
}

static bool get_dictionary(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    FARO_LIST(entries, r);
    size_t entry_count;
    return faro_get_count(r, &entry_count, count) && get_list(r, entries, entry_count, depth) &&
           get_list(r, out, count, depth) && faro_look_up(out, count, entries, entry_count);
}

static bool get_list(faro_list_reader *r, uint64_t *out, size_t count, unsigned depth)
{
    if (count == 0)
        return true;
    uint8_t form = faro_cursor_u8(&r->in);
    if (form <= 64)
        return get_packed(r, out, count, form);
    if (++depth > FARO_NUMBERS_MAX_DEPTH)
        return false;
    switch (form) {
    case FARO_NUMBERS_INT32:
        return get_int32(r, out, count, depth);
    case FARO_NUMBERS_DECIMAL:
        return get_decimal(r, out, count, depth);
    case FARO_NUMBERS_SCALED:
        return get_scaled(r, out, count, depth);
    case FARO_NUMBERS_DELTA:
        return get_delta(r, out, count, depth);
    case FARO_NUMBERS_SPARSE:
        return get_sparse(r, out, count, depth);
    case FARO_NUMBERS_SPLIT:
        return get_split(r, out, count, depth);
    case FARO_NUMBERS_DICTIONARY:
        return get_dictionary(r, out, count, depth);
    default:
        return false;
    }
}

bool faro_get_numbers(faro_list_reader *r, uint64_t *out, size_t count)
{
    return get_list(r, out, count, 0);
}
