/* The bodies of RPCs: `u8 tag, fields`. Tags below 0x40 are Spark's BlockTransferMessages, and
 * those from 0x40 are the block store's. The two above 0xe0 begin Spark's authentication. */
#pragma once

#include "net/wire.h"

#include <faro/store.h>

/* Of the block store's messages. */
constexpr int32_t FARO_PROTOCOL_VERSION = 1;

/* Each tag, with the fields of faro_message that it uses. "ids" is `app` and `executor`. */
typedef enum faro_tag : uint8_t {
    FARO_OPEN_BLOCKS = 0,       /* ids, names */
    FARO_REGISTER_EXECUTOR = 2, /* ids, names: directories, count: subdirectories, text: manager */
    FARO_STREAM_HANDLE = 3,     /* id, count: chunks */
    FARO_REMOVE_BLOCKS = 7,     /* ids, names: files */
    FARO_BLOCKS_REMOVED = 8,    /* count */
    FARO_FETCH_SHUFFLE_BLOCKS = 9, /* ids, shuffle, maps, reduces, flag: batch */
    FARO_GET_LOCAL_DIRS = 10,      /* app, executors */
    FARO_LOCAL_DIRS = 11,          /* executors, counts, names: directories */
    FARO_DIAGNOSE_CORRUPTION = 16, /* ids, shuffle, id: map, reduce, checksum, text: algorithm */
    FARO_CORRUPTION_CAUSE = 17,    /* flag: cause */

    FARO_HELLO = 0x40,   /* count: version. Gets WELCOME. */
    FARO_WELCOME = 0x41, /* id: of the store, names: its peers */
    FARO_PUT = 0x42,     /* text: name, level, content, data unless it is uploaded. Gets STORED. */
    FARO_STORED = 0x43,  /* count: copies */
    FARO_GET = 0x44,     /* text: name. Gets DESCRIPTION, then a FARO_STREAM_RESPONSE. */
    FARO_STAT = 0x45,    /* text: name. Gets DESCRIPTION. */
    FARO_DESCRIPTION = 0x46, /* text: name, level, content, flag: unidentified */
    FARO_LIST = 0x47,        /* Gets LISTING. */
    FARO_LISTING = 0x48,     /* names: an encoded DESCRIPTION for each block */
    FARO_REMOVE = 0x49,      /* text: name. Gets BLOCKS_REMOVED. */
    FARO_REFUSAL = 0x4a,     /* flag: a faro_status, text. Any of the above may get this. */

    FARO_SASL = 0xea,       /* app, data: token. Gets a bare token. */
    FARO_AUTH_ENGINE = 0xfb /* app, data: the rest */
} faro_tag;

typedef struct faro_message {
    faro_tag tag;
    uint8_t flag;
    int32_t count;
    int32_t shuffle;
    int32_t reduce;
    int64_t id;
    int64_t checksum;
    faro_bytes app;
    faro_bytes executor;
    faro_bytes text;
    faro_bytes data;
    faro_array names;     /* Strings. */
    faro_array executors; /* Strings. */
    faro_array counts;    /* i32. */
    faro_array maps;      /* i64. */
    faro_array reduces;   /* An array of i32 for each map. */
    faro_level level;
    faro_content content;
} faro_message;

/* *out points into `bytes`. Tags that Faro does not serve are refused. */
[[nodiscard]] faro_status faro_message_decode(faro_message *out, faro_bytes bytes, faro_error *err);

/* Appends the message. */
[[nodiscard]] faro_status faro_message_encode(faro_buffer *out, faro_message message,
                                              faro_error *err);
