#include "support/records.h"

#include "base/bytes.h"
#include "base/status.h"

#include <stdlib.h>

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(faro_max(count, 1), size);
    if (!memory)
        abort();
    return memory;
}

static record_set records_allocate(size_t count, bool keyed)
{
    return (record_set){.count = count,
                        .partitions = allocate(count, sizeof(uint32_t)),
                        .keys = allocate(count, sizeof(faro_bytes)),
                        .values = allocate(count, sizeof(faro_bytes)),
                        .keyed = keyed};
}

static faro_bytes make_key(uint64_t seed, size_t most_bytes)
{
    static const uint8_t alphabet[] = {0, 1, 'a', 0xff};
    size_t size = random_next(&seed) % (most_bytes + 1);
    size_t shared = random_next(&seed) % (size + 1);
    uint8_t *key = allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        key[i] = i < shared ? 'a' : alphabet[random_next(&seed) % 4];
    return (faro_bytes){key, size};
}

/* Half noise and half zeros, so that it compresses, but not to nothing. */
static faro_bytes make_value(uint64_t *seed, size_t size)
{
    uint8_t *value = allocate(size + 8, 1);
    for (size_t i = 0; i < size; i += 16)
        faro_store_le64(value + i, random_next(seed));
    return (faro_bytes){value, size};
}

record_set records_generate(record_shape shape, uint64_t seed)
{
    record_set set = records_allocate(shape.count, shape.distinct_keys > 0);
    for (size_t i = 0; i < shape.count; i++) {
        bool is_hot = shape.skewed && random_next(&seed) % 8 > 0;
        set.partitions[i] =
            is_hot ? shape.partitions / 2 : (uint32_t)(random_next(&seed) % shape.partitions);
        if (set.keyed)
            set.keys[i] = make_key(random_next(&seed) % shape.distinct_keys, shape.key_bytes);
        bool is_large = shape.large_bytes && random_next(&seed) % shape.count < 4;
        set.values[i] = make_value(&seed, random_next(&seed) % (shape.value_bytes + 1) +
                                              (is_large ? shape.large_bytes : 0));
    }
    return set;
}

void records_free(record_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        free((void *)set->keys[i].data);
        free((void *)set->values[i].data);
    }
    free(set->partitions);
    free(set->keys);
    free(set->values);
}

faro_batch records_batch(const record_set *set, size_t first, size_t end)
{
    return (faro_batch){end - first, set->partitions + first,
                        set->keyed ? set->keys + first : nullptr, set->values + first};
}

int compare_sizes(void *, faro_bytes a, faro_bytes b)
{
    return (a.size > b.size) - (a.size < b.size);
}

typedef struct model {
    const record_set *set;
    const faro_ordering *ordering;
} model;

static int compare_places(const model *m, size_t a, size_t b)
{
    const record_set *set = m->set;
    if (set->partitions[a] != set->partitions[b])
        return set->partitions[a] < set->partitions[b] ? -1 : 1;
    const faro_ordering *o = m->ordering;
    int order = o->compare ? o->compare(o->compare_context, set->keys[a], set->keys[b]) : 0;
    if (order == 0 && (o->aggregator || (o->by_key && !o->compare)))
        order = faro_bytes_compare(set->keys[a], set->keys[b]);
    return order;
}

static int compare_stably(const void *left, const void *right, void *context)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int order = compare_places(context, a, b);
    return order ? order : (a > b) - (a < b);
}

static faro_bytes join(const faro_bytes *parts, const size_t *places, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[places[i]].size;
    uint8_t *joined = allocate(size, 1);
    for (size_t i = 0, at = 0; i < count; at += parts[places[i++]].size)
        if (parts[places[i]].size)
            memcpy(joined + at, parts[places[i]].data, parts[places[i]].size);
    return (faro_bytes){joined, size};
}

record_set records_expected(const record_set *set, const faro_ordering *ordering)
{
    const size_t count = set->count;
    model m = {set, ordering};
    size_t *places = allocate(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = i;
    qsort_r(places, count, sizeof *places, compare_stably, &m);

    record_set out = records_allocate(count, set->keyed);
    out.count = 0;
    for (size_t first = 0, end = 0; first < count; first = end, out.count++) {
        for (end = first + 1; ordering->aggregator && end < count &&
                              compare_places(&m, places[first], places[end]) == 0;)
            end++;
        out.partitions[out.count] = set->partitions[places[first]];
        out.keys[out.count] = join(set->keys, places + first, 1);
        out.values[out.count] = join(set->values, places + first, end - first);
    }
    free(places);
    return out;
}

static faro_status append_inputs(void *, const faro_fold *fold, faro_error *err)
{
    for (size_t i = 0; i < fold->count; i++) {
        faro_combiner *combiner = fold->combiners[i];
        size_t at = combiner->size_bytes;
        FARO_TRY(faro_combiner_resize(fold, combiner, at + fold->inputs[i].size, err));
        memcpy((uint8_t *)combiner->state + at, fold->inputs[i].data, fold->inputs[i].size);
    }
    return FARO_OK;
}

const faro_aggregator concatenation = {.merge_value = append_inputs,
                                       .merge_combiners = append_inputs};

bool records_match(const record_set *expected, size_t *at, const faro_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++, ++*at) {
        if (*at == expected->count || batch->partitions[i] != expected->partitions[*at] ||
            batch->partitions[i] != batch->partitions[0] ||
            (expected->keyed && faro_bytes_compare(batch->keys[i], expected->keys[*at]) != 0) ||
            faro_bytes_compare(batch->values[i], expected->values[*at]) != 0)
            return false;
    }
    return true;
}

faro_status write_map_output(faro_disk *disk, const faro_writer_options *options, faro_batch batch,
                             faro_writer_metrics *metrics, faro_error *err)
{
    faro_writer *writer;
    FARO_TRY(faro_writer_open(&writer, disk, options, err));
    faro_status rc = faro_writer_add(writer, &batch, err);
    if (rc == FARO_OK)
        rc = faro_writer_commit(writer, err);
    assert_int_equal(faro_writer_stop(writer, true) != nullptr, rc == FARO_OK);
    if (metrics)
        *metrics = faro_writer_get_metrics(writer);
    faro_writer_close(writer);
    return rc;
}

faro_status read_and_compare(faro_disk *disk, const faro_reader_options *options,
                             const record_set *expected, faro_error *err)
{
    faro_reader *reader;
    FARO_TRY(faro_reader_open(&reader, disk, options, err));
    size_t at = 0;
    faro_status rc;
    for (faro_batch batch;
         (rc = faro_reader_next(reader, &batch, err)) == FARO_OK && batch.count > 0;)
        if (!records_match(expected, &at, &batch))
            fail_msg("record %zu of %zu is wrong", at, expected->count);
    faro_reader_close(reader);
    if (rc == FARO_OK)
        assert_int_equal(at, expected->count);
    return rc;
}

faro_reader_options reader_options_for(const faro_writer_options *written, faro_map_output *map)
{
    *map = (faro_map_output){.map_id = written->map_id};
    return (faro_reader_options){
        .shuffle_id = written->shuffle_id,
        .maps = map,
        .map_count = 1,
        .end_partition = written->partitions,
        .format = written->format,
        .checksum = written->checksum,
        .keyed = written->keyed,
    };
}

faro_disk *open_test_disk(const char *directory)
{
    faro_disk *disk;
    const faro_disk_options options = {.roots = &directory, .root_count = 1};
    assert_ok(faro_disk_open(&disk, &options, &err));
    return disk;
}
