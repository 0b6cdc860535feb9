#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *faro_version(void)
{
    return FARO_VERSION_TEXT;
}

[[gnu::format(printf, 2, 0)]] static void describe(faro_error *err, const char *format,
                                                   va_list arguments, const char *cause)
{
    char text[sizeof err->message];
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (cause) {
        /* A long path gives way to the cause, which is the part that cannot be guessed. */
        size_t cause_size = strnlen(cause, sizeof text / 2);
        size_t at = length < 0 ? 0 : (size_t)length;
        if (at > sizeof text - cause_size - 3)
            at = sizeof text - cause_size - 3;
        (void)snprintf(text + at, sizeof text - at, ": %.*s", (int)cause_size, cause);
    }
    memcpy(err->message, text, sizeof text);
}

static faro_status status_of(int os_error)
{
    switch (os_error) {
    case ENOSPC:
    case EDQUOT:
        return FARO_ERR_NO_SPACE;
    case ENOMEM:
        return FARO_ERR_NO_MEMORY;
    case ENOENT:
        return FARO_ERR_NOT_FOUND;
    default:
        return FARO_ERR_IO;
    }
}

faro_status faro_error_set(faro_error *err, faro_status status, const char *format, ...)
{
    if (err) {
        va_list arguments;
        va_start(arguments, format);
        describe(err, format, arguments, nullptr);
        va_end(arguments);
        err->status = status;
        err->os_error = 0;
    }
    return status;
}

faro_status faro_error_set_os(faro_error *err, int os_error, const char *format, ...)
{
    if (err) {
        char cause[128];
        va_list arguments;
        va_start(arguments, format);
        describe(err, format, arguments, strerror_r(os_error, cause, sizeof cause));
        va_end(arguments);
        err->status = status_of(os_error);
        err->os_error = os_error;
    }
    return status_of(os_error);
}

faro_status faro_error_prefix(faro_error *err, faro_status status, const char *format, ...)
{
    if (err) {
        va_list arguments;
        va_start(arguments, format);
        describe(err, format, arguments, err->message);
        va_end(arguments);
        err->status = status;
    }
    return status;
}
