#include "service/secret.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "frame/message.h"

static faro_status read_file(cli_secret *out, const char *path, faro_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return faro_error_set_os(err, errno, "cannot open %s", path);
    out->size = fread(out->bytes, 1, sizeof out->bytes, file);
    int os_error = ferror(file) ? errno : 0;
    fclose(file);
    if (os_error)
        return faro_error_set_os(err, os_error, "cannot read %s", path);
    if (out->size == sizeof out->bytes)
        return FARO_OK;
    while (out->size > 0 &&
           (out->bytes[out->size - 1] == '\n' || out->bytes[out->size - 1] == '\r'))
        out->size--;
    return out->size > 0 ? FARO_OK : faro_error_set(err, FARO_ERR_INVALID, "%s is empty", path);
}

static void read_environment(cli_secret *out)
{
    const char *text = getenv("FARO_SECRET");
    if (!text || !*text)
        text = getenv("_SPARK_AUTH_SECRET");
    if (text) {
        out->size = strnlen(text, sizeof out->bytes);
        memcpy(out->bytes, text, out->size);
    }
}

cli_exit cli_secret_load(cli_secret *out, const char *file)
{
    out->size = 0;
    faro_error err;
    if (!file)
        read_environment(out);
    else if (read_file(out, file, &err) != FARO_OK)
        return cli_fail(&err);
    if (out->size < sizeof out->bytes)
        return CLI_EXIT_OK;
    cli_note("the secret must be shorter than %zu bytes", sizeof out->bytes);
    return CLI_EXIT_FAILED;
}
