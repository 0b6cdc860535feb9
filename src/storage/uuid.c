#include "storage/uuid.h"

#include "base/status.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

constexpr char PATTERN[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
constexpr char DIGITS[] = "0123456789abcdef";
constexpr size_t VARIANT_AT = 19;

faro_status faro_random_bytes(void *out, size_t size, faro_error *err)
{
    if (TEMP_FAILURE_RETRY(getrandom(out, size, 0)) != (ssize_t)size)
        return faro_error_set_os(err, errno, "cannot get random bytes");
    return FARO_OK;
}

faro_status faro_uuid_random(faro_uuid *out, faro_error *err)
{
    uint8_t random[FARO_UUID_LENGTH];
    FARO_TRY(faro_random_bytes(random, sizeof random, err));
    for (size_t i = 0; i < FARO_UUID_LENGTH; i++)
        out->text[i] = (char)(PATTERN[i] == '-' ? '-' : DIGITS[random[i] % 16]);
    out->text[FARO_UUID_VERSION_AT] = '4';
    out->text[VARIANT_AT] = DIGITS[8 + random[VARIANT_AT] % 4];
    out->text[FARO_UUID_LENGTH] = '\0';
    return FARO_OK;
}

bool faro_uuid_is_valid(const char *text)
{
    for (size_t i = 0; i < FARO_UUID_LENGTH; i++) {
        bool is_digit = (text[i] >= '0' && text[i] <= '9') || (text[i] >= 'a' && text[i] <= 'f');
        if (PATTERN[i] == '-' ? text[i] != '-' : !is_digit)
            return false;
    }
    return text[FARO_UUID_LENGTH] == '\0';
}
