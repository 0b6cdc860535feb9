/* Builds and prints the JSON of the offline tools.
 *
 * Each call adds to an object under `key`, or to an array if `key` is nullptr. Running out of
 * memory is remembered and reported by cli_json_print, so that no other call need be checked. */
#pragma once

#include <faro/tools.h>

#include "frame/command.h"

typedef struct json_object json_object;

json_object *cli_json_document(void);
json_object *cli_json_object(json_object *parent, const char *key);
json_object *cli_json_array(json_object *parent, const char *key);
void cli_json_count(json_object *parent, const char *key, uint64_t value);
void cli_json_flag(json_object *parent, const char *key, bool value);

/* Null if `value` is negative. */
void cli_json_id(json_object *parent, const char *key, int64_t value);

/* Null if `text` is. A byte that is not UTF-8 becomes the four characters \xNN. */
void cli_json_text(json_object *parent, const char *key, const char *text);

/* Adds "files" and "bytes". */
void cli_json_usage(json_object *object, faro_usage usage);

/* Prints and frees the document. */
cli_exit cli_json_print(json_object *document);
