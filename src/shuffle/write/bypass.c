/* The bypass-merge writer: each record goes straight to its partition, so nothing is sorted.
 *
 * A partition has two chains from one pool. Records gather in the raw one; when that holds a piece,
 * it is encoded onto the other. When the pool runs out, more raw chains are encoded, if that
 * shrinks them, until the encoded ones take much of it. Then those are spilled, as one run. So
 * output that fits the budget is written once, and one spill file stands in for Spark's file per
 * partition. */
#include "shuffle/write/chain.h"
#include "shuffle/write/strategy.h"

#include <stdlib.h>

constexpr size_t MIN_CHUNK_BYTES = 128;
constexpr size_t MAX_CHUNK_BYTES = 4096;
constexpr size_t PREFETCH_DISTANCE = 8;

typedef struct bypass {
    faro_write_context *context;
    uint32_t partitions;
    faro_chunk_pool pool;
    faro_chain *raw;
    faro_chain *encoded;
    size_t encoded_bytes;
    faro_buffer piece;
    faro_packer large_records;
    uint32_t next_to_encode;
    uint32_t drained; /* Partitions that are in the data file. */
    bool draining;
    size_t counted_bytes;
} bypass;

/* As large as leaves each partition about eight, so that half-empty ones waste little. */
static size_t chunk_bytes_for(size_t memory_bytes, uint32_t partitions)
{
    size_t bytes = MIN_CHUNK_BYTES;
    while (bytes < MAX_CHUNK_BYTES && 2 * bytes * 8 * partitions <= memory_bytes)
        bytes *= 2;
    return bytes;
}

static faro_status spill_chain(bypass *b, uint32_t partition, faro_error *err)
{
    faro_segments *segments = &b->context->segments;
    faro_chain *chain = &b->encoded[partition];
    b->encoded_bytes -= chain->size_bytes;
    if (chain->size_bytes > 0)
        FARO_TRY(faro_segments_begin(segments, partition, chain->size_bytes, err));
    while (chain->size_bytes > 0)
        FARO_TRY(faro_segments_put(segments, faro_chain_shift(chain, &b->pool), err));
    return FARO_OK;
}

static faro_status spill_encoded(bypass *b, faro_error *err)
{
    if (b->encoded_bytes > 0)
        faro_task_count_spill(&b->context->task, b->encoded_bytes);
    for (uint32_t partition = 0; b->encoded_bytes > 0; partition++)
        FARO_TRY(spill_chain(b, partition, err));
    return FARO_OK;
}

/* Encodes a piece onto its partition's encoded chain. A faro_piece_sink. */
static faro_status keep_piece(void *self, const faro_piece *piece, faro_error *err)
{
    bypass *b = self;
    faro_bytes bytes;
    FARO_TRY(faro_block_encoder_encode(&b->context->encoder, piece, &bytes, err));
    faro_status rc = faro_chunk_pool_reserve(&b->pool, bytes.size, err);
    if (rc == FARO_NEED_MEMORY) {
        FARO_TRY(spill_encoded(b, err));
        return faro_segments_write(&b->context->segments, piece->partition, bytes, err);
    }
    FARO_TRY(rc);
    faro_chain_append(&b->encoded[piece->partition], &b->pool, bytes);
    b->encoded_bytes += bytes.size;
    return FARO_OK;
}

/* Empties a raw chain into one piece, for `sink`. */
static faro_status pass_raw(bypass *b, uint32_t partition, faro_piece_sink *sink, void *context,
                            faro_error *err)
{
    faro_chain *chain = &b->raw[partition];
    if (chain->size_bytes == 0)
        return FARO_OK;
    if (partition + 1 < b->partitions)
        faro_chain_prefetch(&b->raw[partition + 1], &b->pool); /* Often the next to go. */
    uint32_t records = b->context->layout.bare ? 0 : chain->records;
    b->piece.size = 0;
    FARO_TRY(faro_buffer_reserve(&b->piece, chain->size_bytes + FARO_FRAME_INPUT_SLACK_BYTES, err));
    while (chain->size_bytes > 0) {
        faro_bytes bytes = faro_chain_shift(chain, &b->pool);
        FARO_TRY(faro_buffer_append(&b->piece, bytes.data, bytes.size, err));
    }
    return sink(context, &(faro_piece){partition, records, faro_buffer_bytes(&b->piece)}, err);
}

static faro_status bypass_spill(void *self, faro_error *err)
{
    bypass *b = self;
    if (faro_chunk_pool_used_bytes(&b->pool) > 0)
        faro_task_count_spill(&b->context->task, faro_chunk_pool_used_bytes(&b->pool));
    for (uint32_t partition = 0; partition < b->partitions; partition++) {
        FARO_TRY(spill_chain(b, partition, err));
        FARO_TRY(pass_raw(b, partition, faro_write_context_spill_piece, b->context, err));
    }
    faro_chunk_pool_free(&b->pool);
    return FARO_OK;
}

static bool is_tight(const faro_chunk_pool *pool)
{
    return faro_chunk_pool_used_bytes(pool) > pool->carved_bytes / 6 * 5;
}

/* Larger pieces encode smaller and quicker. Taking a few chains at a time, in turn, lets each grow
 * to nearly twice the size that it would have if all were taken at once. */
static faro_status encode_some(bypass *b, faro_error *err)
{
    size_t used_bytes = faro_chunk_pool_used_bytes(&b->pool);
    size_t mean_bytes = (used_bytes - b->encoded_bytes) / b->partitions;
    for (uint32_t i = 0; i < b->partitions && is_tight(&b->pool); i++) {
        if (b->raw[b->next_to_encode].size_bytes >= mean_bytes / 2)
            FARO_TRY(pass_raw(b, b->next_to_encode, keep_piece, b, err));
        b->next_to_encode = (b->next_to_encode + 1) % b->partitions;
    }
    return FARO_OK;
}

/* Frees a good part of the pool while leaving some records in it, or gives FARO_NEED_MEMORY. Once
 * there has been a spill the output is known not to fit, and encoded bytes are let go sooner. */
static faro_status relieve(bypass *b, faro_error *err)
{
    size_t share = b->context->task.metrics.spills ? 4 : 2;
    if (b->encoded_bytes > b->pool.carved_bytes / share)
        FARO_TRY(spill_encoded(b, err));
    else if (faro_block_encoder_shrinks(&b->context->encoder))
        FARO_TRY(encode_some(b, err));
    return is_tight(&b->pool) ? FARO_NEED_MEMORY : FARO_OK;
}

static faro_status make_room(bypass *b, size_t bytes, faro_error *err)
{
    faro_status rc = faro_chunk_pool_reserve(&b->pool, bytes, err);
    if (rc != FARO_NEED_MEMORY)
        return rc;
    /* A host's grants come and go, and only an empty pool can change the size of its chunks. */
    size_t suited = chunk_bytes_for(faro_budget_allowance(&b->context->task.budget), b->partitions);
    if (b->pool.chunk_bytes <= 2 * suited && suited <= 2 * b->pool.chunk_bytes)
        rc = relieve(b, err);
    if (rc == FARO_OK)
        rc = faro_chunk_pool_reserve(&b->pool, bytes, err);
    if (rc != FARO_NEED_MEMORY)
        return rc;
    FARO_TRY(bypass_spill(b, err));
    b->pool.chunk_bytes = suited;
    return faro_chunk_pool_reserve(&b->pool, bytes, err);
}

/* For a record that does not fit in its chain's last chunk. */
[[gnu::noinline]] static faro_status add_across_chunks(bypass *b, uint32_t partition,
                                                       faro_bytes key, faro_bytes value,
                                                       faro_error *err)
{
    faro_chain *chain = &b->raw[partition];
    const size_t piece_bytes = b->context->task.piece_bytes;
    const size_t bound = FARO_RECORD_HEAD_MAX_BYTES + key.size + value.size;
    if (chain->size_bytes + bound > piece_bytes)
        FARO_TRY(pass_raw(b, partition, keep_piece, b, err));
    if (bound > piece_bytes)
        return faro_packer_add(&b->large_records, &(faro_batch){1, &partition, &key, &value}, err);

    FARO_TRY(make_room(b, bound, err));
    uint8_t head[FARO_RECORD_HEAD_MAX_BYTES];
    uint8_t *end = faro_record_put_head(head, b->context->layout, partition, key.size, value.size);
    faro_chain_append(chain, &b->pool, (faro_bytes){head, (size_t)(end - head)});
    faro_chain_append(chain, &b->pool, key);
    faro_chain_append(chain, &b->pool, value);
    chain->records++;
    return FARO_OK;
}

[[gnu::always_inline]] static inline faro_status scatter(bypass *b, const faro_batch *slice,
                                                         faro_record_layout layout, faro_error *err)
{
    faro_chain *const chains = b->raw;
    const faro_batch in = *slice;
    for (size_t i = 0; i < in.count; i++) {
        if (i + PREFETCH_DISTANCE < in.count)
            __builtin_prefetch(&chains[in.partitions[i + PREFETCH_DISTANCE]]);
        faro_chain *chain = &chains[in.partitions[i]];
        faro_bytes key = layout.keyed ? in.keys[i] : (faro_bytes){};
        faro_bytes value = in.values[i];
        if (FARO_RECORD_HEAD_MAX_BYTES + key.size + value.size > chain->room_bytes) {
            FARO_TRY(add_across_chunks(b, in.partitions[i], key, value, err));
            continue;
        }
        uint8_t *start = chain->end;
        faro_chain_advance(chain, (size_t)(faro_record_put(start, layout, 0, key, value) - start));
        chain->records++;
        /* Fetches room for a record like this one, long before the partition's next comes. */
        for (size_t at = 0; at < key.size + value.size; at += FARO_CACHE_LINE_BYTES)
            __builtin_prefetch(chain->end + FARO_CACHE_LINE_BYTES + at, 1);
    }
    return FARO_OK;
}

static faro_status bypass_add(void *self, const faro_batch *slice, faro_error *err)
{
    bypass *b = self;
    if (b->context->layout.keyed)
        return scatter(b, slice, (faro_record_layout){.keyed = true}, err);
    return scatter(b, slice, (faro_record_layout){.bare = b->context->layout.bare}, err);
}

/* A block is its spilled segments, then its encoded chain, then its raw one. */
static faro_status bypass_drain(void *self, faro_error *err)
{
    bypass *b = self;
    faro_data_file *data = &b->context->data;
    if (!b->draining && faro_segments_need_room(&b->context->segments))
        FARO_TRY(bypass_spill(b, err));
    b->draining = true;
    for (; b->drained < b->partitions; b->drained++) {
        FARO_TRY(faro_segments_splice(&b->context->segments, b->drained, data, err));
        faro_chain *chain = &b->encoded[b->drained];
        if (chain->size_bytes > 0)
            FARO_TRY(faro_data_file_seek(data, b->drained, err));
        while (chain->size_bytes > 0) {
            faro_bytes bytes = faro_chain_shift(chain, &b->pool);
            FARO_TRY(faro_appender_put(&data->out, bytes.data, bytes.size, err));
            FARO_TRY(faro_data_file_pace(data));
        }
        FARO_TRY(pass_raw(b, b->drained, faro_data_file_put_piece, data, err));
        FARO_TRY(faro_data_file_pace(data));
    }
    return FARO_OK;
}

static faro_status bypass_open(void **out, faro_write_context *context, faro_error *err)
{
    faro_task *task = &context->task;
    const uint32_t partitions = context->options.partitions;
    const size_t bytes = sizeof(bypass) + 2 * sizeof(faro_chain) * partitions;
    bypass *b = *out = calloc(1, bytes);
    if (!b)
        return faro_error_no_memory(err, bytes);
    b->context = context;
    b->partitions = partitions;
    b->raw = (faro_chain *)(b + 1);
    b->encoded = b->raw + partitions;
    b->pool.region.budget = &task->budget;
    b->pool.chunk_bytes = chunk_bytes_for(task->budget.cap_bytes, partitions);
    b->large_records = (faro_packer){.layout = context->layout,
                                     .piece_bytes = task->piece_bytes,
                                     .sink = keep_piece,
                                     .context = b};
    faro_budget_set_overhead(&task->budget, &b->counted_bytes, bytes + 2 * task->piece_bytes);
    return FARO_OK;
}

static void bypass_close(void *self)
{
    bypass *b = self;
    faro_chunk_pool_free(&b->pool);
    faro_buffer_free(&b->piece);
    faro_packer_free(&b->large_records);
    free(b);
}

const faro_write_strategy faro_bypass_strategy = {bypass_open, bypass_add, bypass_spill,
                                                  bypass_drain, bypass_close};
