/* One table of patterns drives both parsing and printing, so the two cannot disagree. */
#include <faro/block.h>

#include "base/bytes.h"
#include "storage/uuid.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>

/* After %, a letter of `numbers` below, or: t for any text, a for a word, u for a UUID, and f for
 * nothing or an underscore and a word. The first pattern that matches wins. */
static const struct {
    const char *word;
    const char *pattern;
} kinds[FARO_BLOCK_KIND_COUNT] = {
    [FARO_BLOCK_SHUFFLE] = {"shuffle", "shuffle_%s_%m_%r"},
    [FARO_BLOCK_SHUFFLE_BATCH] = {"shuffle_batch", "shuffle_%s_%m_%r_%e"},
    [FARO_BLOCK_SHUFFLE_DATA] = {"shuffle_data", "shuffle_%s_%m_%r.data"},
    [FARO_BLOCK_SHUFFLE_INDEX] = {"shuffle_index", "shuffle_%s_%m_%r.index"},
    [FARO_BLOCK_SHUFFLE_CHECKSUM] = {"shuffle_checksum", "shuffle_%s_%m_%r.checksum.%a"},
    [FARO_BLOCK_SHUFFLE_PUSH] = {"shuffle_push", "shufflePush_%s_%g_%m_%r"},
    [FARO_BLOCK_SHUFFLE_CHUNK] = {"shuffle_chunk", "shuffleChunk_%s_%g_%r_%p"},
    [FARO_BLOCK_MERGED] = {"merged", "shuffleMerged_%s_%g_%r"},
    [FARO_BLOCK_MERGED_DATA] = {"merged_data", "shuffleMerged_%t_%s_%g_%r.data"},
    [FARO_BLOCK_MERGED_INDEX] = {"merged_index", "shuffleMerged_%t_%s_%g_%r.index"},
    [FARO_BLOCK_MERGED_META] = {"merged_meta", "shuffleMerged_%t_%s_%g_%r.meta"},
    [FARO_BLOCK_RDD] = {"rdd", "rdd_%i_%p"},
    [FARO_BLOCK_BROADCAST] = {"broadcast", "broadcast_%I%f"},
    [FARO_BLOCK_TASK_RESULT] = {"task_result", "taskresult_%I"},
    [FARO_BLOCK_STREAM] = {"stream", "input-%i-%P"},
    [FARO_BLOCK_PYTHON_STREAM] = {"python_stream", "python-stream-%i-%P"},
    [FARO_BLOCK_CACHE] = {"cache", "cache_%t"},
    [FARO_BLOCK_TEMP_LOCAL] = {"temp_local", "temp_local_%u"},
    [FARO_BLOCK_TEMP_SHUFFLE] = {"temp_shuffle", "temp_shuffle_%u"},
    [FARO_BLOCK_PYTHON_LOG] = {"python_log", "python_worker_log_%I_%t"},
    [FARO_BLOCK_TEST_LOG] = {"test_log", "test_log_%I_%t"},
    [FARO_BLOCK_TEST] = {"test", "test_%t"},
};

typedef struct number {
    char letter;
    size_t offset;
    size_t width;
    int64_t min;
    int64_t max;
} number;

#define NUMBER(letter, field, min, max)                                                            \
    {letter, offsetof(faro_block_id, field), sizeof((faro_block_id){}.field), min, max}

static const number numbers[] = {
    NUMBER('s', shuffle_id, 0, INT32_MAX),
    NUMBER('m', map_id, 0, INT64_MAX),
    NUMBER('r', reduce_id, 0, INT32_MAX),
    NUMBER('e', end_reduce_id, 0, INT32_MAX),
    NUMBER('g', merge_id, INT32_MIN, INT32_MAX),
    NUMBER('i', id, 0, INT32_MAX),
    NUMBER('I', id, 0, INT64_MAX),
    NUMBER('p', part, 0, INT32_MAX),
    NUMBER('P', part, 0, INT64_MAX),
};

constexpr char WORD_CHARACTERS[] =
    "_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

const char *faro_block_kind_name(faro_block_kind kind)
{
    return kind < FARO_BLOCK_KIND_COUNT ? kinds[kind].word : "unknown";
}

static const number *find_number(char letter)
{
    for (size_t i = 0; i < FARO_COUNT_OF(numbers); i++)
        if (numbers[i].letter == letter)
            return &numbers[i];
    return nullptr;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes an unpadded decimal. */
static bool take_number(const char **name, const number *field, faro_block_id *id)
{
    const char *at = *name;
    bool negative = *at == '-';
    at += negative;
    if (!is_digit(*at) || (*at == '0' && (negative || is_digit(at[1]))))
        return false;
    int64_t value = 0;
    for (; is_digit(*at); at++)
        if (ckd_mul(&value, value, 10) || ckd_add(&value, value, *at - '0'))
            return false;
    value = negative ? -value : value;
    memcpy((char *)id + field->offset, &value, field->width);
    *name = at;
    return value >= field->min && value <= field->max;
}

/* Matches up to the pattern's text, or to its end. */
static bool take_fixed(const char **pattern, const char **name, faro_block_id *id)
{
    while (**pattern) {
        if (**pattern != '%') {
            if (*(*pattern)++ != **name)
                return false;
            (*name)++;
            continue;
        }
        const number *field = find_number((*pattern)[1]);
        if (!field)
            break;
        if (!take_number(name, field, id))
            return false;
        *pattern += 2;
    }
    return true;
}

static bool keep_text(char letter, const char *text, size_t length, faro_block_id *id)
{
    if (letter == 'f' && length > 0) {
        if (*text != '_' || length == 1)
            return false;
        text++;
        length--;
    }
    memcpy(id->text, text, length);
    id->text[length] = '\0';
    if (letter == 'u')
        return faro_uuid_is_valid(id->text);
    return letter == 't' ||
           (strspn(id->text, WORD_CHARACTERS) == length && (length > 0 || letter == 'f'));
}

/* A pattern has one text at most, which takes as much as it can. */
static bool match(const char *pattern, const char *name, faro_block_id *id)
{
    if (!take_fixed(&pattern, &name, id))
        return false;
    if (!*pattern)
        return !*name;
    for (size_t length = strlen(name) + 1; length-- > 0;) {
        const char *rest_of_pattern = pattern + 2;
        const char *rest_of_name = name + length;
        if (take_fixed(&rest_of_pattern, &rest_of_name, id) && !*rest_of_name)
            return keep_text(pattern[1], name, length, id);
    }
    return false;
}

faro_status faro_block_id_parse(faro_block_id *out, const char *name, faro_error *err)
{
    if (strnlen(name, sizeof(faro_block_name)) < sizeof(faro_block_name) && !strchr(name, '/')) {
        for (faro_block_kind kind = 0; kind < FARO_BLOCK_KIND_COUNT; kind++) {
            *out = (faro_block_id){.kind = kind};
            if (match(kinds[kind].pattern, name, out))
                return FARO_OK;
        }
    }
    *out = (faro_block_id){};
    return faro_error_set(err, FARO_ERR_INVALID, "Failed to parse %.300s into a block ID", name);
}

static size_t print_field(char *out, size_t room, char letter, const faro_block_id *id)
{
    const number *field = find_number(letter);
    if (!field)
        return (size_t)snprintf(out, room, "%s%.*s", letter == 'f' && *id->text ? "_" : "",
                                (int)sizeof id->text, id->text);
    const char *at = (const char *)id + field->offset;
    int64_t value = field->width == 4 ? (int32_t)faro_load_le32(at) : (int64_t)faro_load_le64(at);
    return (size_t)snprintf(out, room, "%" PRId64, value);
}

faro_status faro_block_id_print(faro_block_name *out, const faro_block_id *id, faro_error *err)
{
    *out = (faro_block_name){};
    if (id->kind >= FARO_BLOCK_KIND_COUNT)
        return faro_error_set(err, FARO_ERR_INVALID, "unknown kind of block %u", id->kind);
    char text[2 * sizeof out->text] = {}; /* No pattern comes near this. */
    size_t length = 0;
    for (const char *pattern = kinds[id->kind].pattern; *pattern; pattern++) {
        if (*pattern == '%')
            length += print_field(text + length, sizeof text - length, *++pattern, id);
        else
            text[length++] = *pattern;
    }
    faro_block_id read_back;
    if (faro_block_id_parse(&read_back, text, nullptr) != FARO_OK || read_back.kind != id->kind)
        return faro_error_set(err, FARO_ERR_INVALID, "%s is not a valid name for a %s block", text,
                              kinds[id->kind].word);
    memcpy(out->text, text, length);
    return FARO_OK;
}
