/* The shared secret, as `faro serve` and `faro block` find it. */
#pragma once

#include "frame/command.h"

typedef struct cli_secret {
    size_t size; /* 0 if there is none. */
    uint8_t bytes[4096];
} cli_secret;

#define CLI_SECRET_OPTION(settings)                                                                \
    {.name = "secret-file",                                                                        \
     .type = CLI_TEXT,                                                                             \
     .offset = offsetof(settings, secret_file),                                                    \
     .value_name = "FILE",                                                                         \
     .help = "Read the secret from FILE, without its final line break. Otherwise it is taken "     \
             "from FARO_SECRET, or else _SPARK_AUTH_SECRET, in the environment."}

/* Reads `file` or, if that is null, the environment. Prints any failure. */
cli_exit cli_secret_load(cli_secret *out, const char *file);

static inline faro_bytes cli_secret_bytes(const cli_secret *secret)
{
    return (faro_bytes){secret->bytes, secret->size};
}
