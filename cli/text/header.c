#include "text/header.h"

#include "frame/utf8.h"
#include "text/rows.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wctype.h>

static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Takes one character and gives it in one case. A byte that is not UTF-8 equals only itself. */
static wint_t take_folded(faro_bytes *text)
{
    const uint8_t *bytes = text->data;
    size_t length = cli_utf8_length(bytes, bytes + text->size);
    *text = (faro_bytes){bytes + cli_max(length, 1), text->size - cli_max(length, 1)};
    if (length <= 1)
        return length ? (wint_t)tolower(*bytes) : ~(wint_t)*bytes;
    wint_t character = *bytes & 0x7fU >> length;
    for (size_t i = 1; i < length; i++)
        character = character << 6 | (bytes[i] & 0x3f);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode);
    return unicode ? towlower_l(towupper_l(character, unicode), unicode) : character;
}

bool text_names_alike(faro_bytes a, faro_bytes b)
{
    while (a.size > 0 && b.size > 0)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return a.size == b.size;
}

size_t text_name_as_number(faro_bytes name)
{
    size_t number = 0;
    for (size_t i = 0; i < name.size; i++) {
        if (!isdigit(name.data[i]) || number > TEXT_MAX_FIELDS)
            return 0;
        number = number * 10 + (size_t)(name.data[i] - '0');
    }
    return number;
}

static faro_status no_such_column(const faro_bytes *names, size_t columns, faro_bytes name,
                                  const char *file_name, faro_error *err)
{
    if (!names)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "there is no column '%s' in %s: without a header, give a number "
                              "from 1 to %zu",
                              text_excerpt_of(name).text, file_name, columns);
    char list[600] = "";
    size_t listed = 0;
    for (size_t used = 0; listed < columns && used + 2 * sizeof(text_excerpt) < sizeof list;)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", used ? ", " : "",
                                 text_excerpt_of(names[listed++]).text);
    return faro_error_set(err, FARO_ERR_INVALID, "there is no column '%s' in %s, which has %s%s",
                          text_excerpt_of(name).text, file_name, list,
                          listed < columns ? " and more" : "");
}

faro_status text_find_column(size_t *out, const faro_bytes *names, size_t columns, faro_bytes name,
                             const char *file_name, faro_error *err)
{
    bool (*const tests[])(faro_bytes, faro_bytes) = {cli_bytes_equal, text_names_alike};
    for (size_t t = 0; names && t < 2; t++) {
        bool found = false;
        for (size_t i = 0; i < columns; i++) {
            if (!tests[t](names[i], name))
                continue;
            if (found)
                return faro_error_set(err, FARO_ERR_INVALID,
                                      "'%s' is ambiguous: it could be column %zu or %zu of %s; "
                                      "give the column's number",
                                      text_excerpt_of(name).text, *out + 1, i + 1, file_name);
            found = true;
            *out = i;
        }
        if (found)
            return FARO_OK;
    }
    *out = text_name_as_number(name) - 1;
    return *out < columns ? FARO_OK : no_such_column(names, columns, name, file_name, err);
}
