#pragma once

#include <faro/core.h>

/* String.hashCode of the string that Java decodes from `utf8`. */
int32_t faro_java_string_hash(faro_bytes utf8);
