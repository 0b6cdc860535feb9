#include "column/list_reader.h"

/* The deepest chain of calls holds 3 for rows, 1 for a field, 1 for a dictionary and 3 for words,
 * and then one for each form that numbers nest. */
constexpr size_t MOST_LISTS = 8 + FARO_NUMBERS_MAX_DEPTH;

bool faro_list_reader_begin(faro_list_reader *r, faro_bytes payload, size_t slack_bytes,
                            faro_error *err)
{
    r->kernels = faro_kernels_best();
    r->err = err;
    r->status = faro_list_pool_fill(&r->lists, MOST_LISTS, err);
    if (r->status != FARO_OK)
        return false;
    if (slack_bytes < FARO_VECTOR_SLACK_BYTES) {
        if (!faro_make_room(r, &r->payload, payload.size))
            return false;
        payload.data = memcpy(r->payload.data, payload.data, payload.size);
    }
    r->in = faro_cursor_over(payload);
    return true;
}

void faro_list_reader_free(faro_list_reader *r)
{
    faro_buffer_free(&r->lists.memory);
    faro_buffer_free(&r->payload);
    faro_buffer_free(&r->columns);
    faro_buffer_free(&r->heap);
    faro_buffer_free(&r->rests);
    faro_buffer_free(&r->literals);
    faro_buffer_free(&r->tokens);
    faro_decompressor_free(&r->general);
}
