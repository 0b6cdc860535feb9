/* Spark's transport frames: `i64 length, u8 type, fields`, where the length counts its own bytes.
 * Two types are followed by a trailer of raw bytes, which lies outside that length. */
#pragma once

#include "net/wire.h"

constexpr size_t FARO_FRAME_LENGTH_BYTES = 8;

/* The longest frame that Spark's decoder takes. */
constexpr uint64_t FARO_MAX_FRAME_BYTES = (uint64_t)INT32_MAX - 1 + FARO_FRAME_LENGTH_BYTES;

/* Each type, with the fields of faro_net_frame that it uses. */
typedef enum faro_net_frame_type : uint8_t {
    FARO_CHUNK_REQUEST,       /* id, chunk */
    FARO_CHUNK_SUCCESS,       /* id, chunk, body */
    FARO_CHUNK_FAILURE,       /* id, chunk, error */
    FARO_RPC_REQUEST,         /* id, body */
    FARO_RPC_RESPONSE,        /* id, body */
    FARO_RPC_FAILURE,         /* id, error */
    FARO_STREAM_REQUEST,      /* name */
    FARO_STREAM_RESPONSE,     /* name, following_bytes */
    FARO_STREAM_FAILURE,      /* name, error */
    FARO_ONE_WAY_MESSAGE,     /* body */
    FARO_UPLOAD_STREAM,       /* id, body, following_bytes */
    FARO_MERGED_META_REQUEST, /* id, body: the fields, which Faro has no use for */
    FARO_MERGED_META_SUCCESS  /* id, chunk: their number, body */
} faro_net_frame_type;

typedef struct faro_net_frame {
    faro_net_frame_type type;
    int64_t id; /* Of the request or the stream. */
    int32_t chunk;
    faro_bytes name;
    faro_bytes error;
    faro_bytes body;
    /* The trailer's size. When a FARO_CHUNK_SUCCESS is encoded, more of its body that the caller
     * will send itself. */
    int64_t following_bytes;
} faro_net_frame;

/* Gives the size of the frame that begins with these 8 bytes, or refuses it. */
[[nodiscard]] faro_status faro_net_frame_size(size_t *out, const uint8_t *start, size_t max_bytes,
                                              faro_error *err);

/* `bytes` is exactly one frame, without any trailer. *out points into it. */
[[nodiscard]] faro_status faro_net_frame_decode(faro_net_frame *out, faro_bytes bytes,
                                                faro_error *err);

/* Appends the frame, or leaves `out` as it was. */
[[nodiscard]] faro_status faro_net_frame_encode(faro_buffer *out, faro_net_frame frame,
                                                faro_error *err);
