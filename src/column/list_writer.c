#include "column/list_writer.h"

void faro_list_writer_begin(faro_list_writer *w, uint8_t *out, size_t input_bytes, faro_error *err)
{
    w->kernels = faro_kernels_best();
    w->at = out;
    w->end = out + input_bytes + faro_list_margin_bytes(input_bytes);
    w->full = false;
    w->status = FARO_OK;
    w->err = err;
}

size_t faro_list_writer_memory_bytes(const faro_list_writer *w)
{
    return w->lists.memory.capacity + w->columns.capacity + w->recent.capacity + w->text.capacity +
           w->breaks.capacity + w->token_table.capacity + w->literals.capacity +
           faro_compressor_memory_bytes(&w->general);
}

void faro_list_writer_free(faro_list_writer *w)
{
    faro_buffer_free(&w->lists.memory);
    faro_buffer_free(&w->columns);
    faro_buffer_free(&w->recent);
    faro_buffer_free(&w->text);
    faro_buffer_free(&w->breaks);
    faro_buffer_free(&w->token_table);
    faro_buffer_free(&w->literals);
    faro_compressor_free(&w->general);
}
