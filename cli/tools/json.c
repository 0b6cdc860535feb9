#include "tools/json.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "frame/message.h"
#include "frame/utf8.h"

static bool out_of_memory;

/* json-c writes null for nullptr. Returns the value, now the parent's, or nullptr. */
static json_object *add_nullable(json_object *parent, const char *key, json_object *value)
{
    if (parent && (key ? json_object_object_add(parent, key, value)
                       : json_object_array_add(parent, value)) == 0)
        return value;
    json_object_put(value);
    out_of_memory = true;
    return nullptr;
}

static json_object *add(json_object *parent, const char *key, json_object *value)
{
    out_of_memory |= !value;
    return add_nullable(parent, key, value);
}

json_object *cli_json_document(void)
{
    return json_object_new_object();
}

json_object *cli_json_object(json_object *parent, const char *key)
{
    return add(parent, key, json_object_new_object());
}

json_object *cli_json_array(json_object *parent, const char *key)
{
    return add(parent, key, json_object_new_array());
}

void cli_json_count(json_object *parent, const char *key, uint64_t value)
{
    add(parent, key, json_object_new_uint64(value));
}

void cli_json_flag(json_object *parent, const char *key, bool value)
{
    add(parent, key, json_object_new_boolean(value));
}

void cli_json_id(json_object *parent, const char *key, int64_t value)
{
    if (value < 0)
        add_nullable(parent, key, nullptr);
    else
        cli_json_count(parent, key, (uint64_t)value);
}

void cli_json_text(json_object *parent, const char *key, const char *text)
{
    if (!text) {
        add_nullable(parent, key, nullptr);
        return;
    }
    size_t size = strlen(text);
    char *valid = malloc(4 * size + 1);
    char *out = valid;
    for (const uint8_t *at = (const uint8_t *)text, *end = at + size; valid && at < end;) {
        size_t length = cli_utf8_length(at, end);
        out = length ? mempcpy(out, at, length) : out + sprintf(out, "\\x%02x", *at);
        at += length ? length : 1;
    }
    add(parent, key, valid ? json_object_new_string_len(valid, (int)(out - valid)) : nullptr);
    free(valid);
}

void cli_json_usage(json_object *object, faro_usage usage)
{
    cli_json_count(object, "files", usage.files);
    cli_json_count(object, "bytes", usage.bytes);
}

cli_exit cli_json_print(json_object *document)
{
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = out_of_memory ? nullptr : json_object_to_json_string_ext(document, style);
    cli_exit code = text ? CLI_EXIT_OK : cli_fail_no_memory();
    if (text)
        puts(text);
    json_object_put(document);
    return code;
}
