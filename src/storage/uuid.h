#pragma once

#include <faro/core.h>

constexpr size_t FARO_UUID_LENGTH = 36;

typedef struct faro_uuid {
    char text[FARO_UUID_LENGTH + 1];
} faro_uuid;

/* Where the text holds the version. */
constexpr size_t FARO_UUID_VERSION_AT = 14;

[[nodiscard]] faro_status faro_random_bytes(void *out, size_t size, faro_error *err);

/* A version 4 UUID, as java.util.UUID.randomUUID prints it. */
[[nodiscard]] faro_status faro_uuid_random(faro_uuid *out, faro_error *err);

/* Whether `text` is exactly one UUID in lower case. */
bool faro_uuid_is_valid(const char *text);
