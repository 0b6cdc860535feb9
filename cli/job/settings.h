/* The options that partition, sort and aggregate share. */
#pragma once

#include "frame/command.h"

typedef enum job_compression {
    JOB_COMPRESS_AUTO,
    JOB_COMPRESS_ALWAYS,
    JOB_COMPRESS_NEVER
} job_compression;

/* A command's own settings begin with these. */
typedef struct job_settings {
    cli_list keys;
    const char *output;

    const char *delimiter;
    bool no_header;
    cli_list nulls;
    unsigned decimal;    /* A text_mark. */
    unsigned date_order; /* A text_date_order. */
    const char *rejects;
    uint64_t max_row_bytes;

    uint64_t memory_bytes;
    uint64_t threads;
    cli_list temp_dirs;
    uint64_t disk_limit_bytes;
    unsigned compression; /* A job_compression. */
    bool stats;

    /* For tests, which make a small input take the paths of a large one. */
    uint64_t spill_rows;
    uint64_t stretch_bytes;
} job_settings;

extern const cli_option job_options[];
