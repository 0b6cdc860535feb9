/* The input files of a job, which together hold one table. */
#pragma once

#include "job/settings.h"
#include "text/column.h"
#include "text/reader.h"

typedef struct input_file {
    text_file file;
    text_reader *held; /* Opened to be sampled, and still holding all that it has read. */
    size_t title_lines;
    text_excerpt title;
} input_file;

typedef struct input {
    input_file *files;
    size_t count;
    text_options options;

    /* Of the first file that is not empty. If all are, there are no columns. */
    text_layout layout;
    const char *layout_name;
    text_format format;

    bool has_pipe;
    bool is_seekable;
    uint64_t file_bytes; /* Not counting pipes. */
} input;

/* Opens the input as far as its header, and finds `columns` there. With no paths it is standard
 * input. Close `in`, which starts zeroed, whatever the result. */
[[nodiscard]] faro_status input_open(input *in, cli_list paths, const job_settings *settings,
                                     text_column *columns, size_t column_count, faro_error *err);

/* Gives a reader at the first row of a file whose header matches. The caller closes *out, even
 * after a failure. Threads may take readers at once, unless one is held. */
[[nodiscard]] faro_status input_take_reader(input *in, size_t file, text_reader **out,
                                            faro_error *err);

/* A guess at the size of a file's text. */
uint64_t input_text_bytes(const input_file *f);

/* Sets *more to say whether it wants further rows. */
typedef faro_status input_visitor(void *context, const text_rows *rows, bool *more,
                                  faro_error *err);

/* Shows the visitor rows from the start, without using them up. Only the first few megabytes of a
 * pipe can be shown. Bad rows are passed over. */
[[nodiscard]] faro_status input_peek(input *in, input_visitor *visit, void *context,
                                     faro_error *err);

/* Whether there is no pipe, or each has been read to its end by peeking. */
bool input_is_all_known(const input *in);

/* Infers what the user has not stated of the columns. */
[[nodiscard]] faro_status input_infer(input *in, text_column *columns, size_t column_count,
                                      faro_error *err);

/* Whether the file with this identity is an input. A pipe may come from any file. */
bool input_has(const input *in, dev_t device, ino_t inode);

void input_close(input *in);
