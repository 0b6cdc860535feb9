#pragma once

#include <faro/core.h>

/* String.hashCode of the string that Java decodes from `utf8`. */
int32_t faro_java_string_hash(faro_bytes utf8);

/* What Spark spreads a block's file by: Utils.nonNegativeHash of its name. */
uint32_t faro_name_hash(const char *name);

/* The default of spark.diskStore.subDirectories. */
constexpr uint32_t FARO_DEFAULT_SUBDIRECTORIES = 64;
