#include "partition/hive.h"

#include "frame/utf8.h"
#include "text/header.h"

#include <stdio.h>

static const char null_name[] = "__HIVE_DEFAULT_PARTITION__";

/* Escapes what Spark's ExternalCatalogUtils.escapePathName does, on Windows too, and bytes that are
 * not UTF-8. Other scripts stay as they are, because Spark reads an escaped byte as Latin-1. */
static bool put_escaped(char *out, size_t *size, faro_bytes text, bool escape_first)
{
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; at < end;) {
        size_t length = cli_utf8_length(at, end);
        bool escapes = length == 0 || *at < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^<>|", *at) ||
                       (at == text.data && escape_first) || (at + 1 == end && *at == ' ');
        if (*size + (escapes ? 3 : length) > NAME_MAX)
            return false;
        if (escapes) {
            *size += (size_t)sprintf(out + *size, "%%%02X", *at++);
        } else {
            memcpy(out + *size, at, length);
            *size += length;
            at += length;
        }
    }
    out[*size] = '\0';
    return true;
}

bool hive_name(char out[static NAME_MAX + 1], const text_column *column, faro_bytes cell)
{
    size_t size = 0;
    bool is_hidden = column->name.data[0] == '.' || column->name.data[0] == '_';
    if (!put_escaped(out, &size, column->name, is_hidden) || size == NAME_MAX)
        return false;
    out[size++] = '=';
    if (cell.size == 0)
        return put_escaped(out, &size, cli_bytes_of(null_name), false);
    /* DuckDB also takes NULL for a null. */
    bool looks_null = text_names_alike(cell, cli_bytes_of(null_name)) ||
                      text_names_alike(cell, cli_bytes_of("NULL"));
    return put_escaped(out, &size, cell, looks_null);
}
