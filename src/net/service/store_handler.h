/* The block store's side of a connection. What the store refuses is a FARO_REFUSAL, which keeps its
 * status, where an RpcFailure would have only text. */
#pragma once

#include "net/service/connection.h"

[[nodiscard]] faro_status faro_store_handle(faro_connection *c, int64_t request_id,
                                            const faro_message *m, faro_error *err);

/* Starts on a FARO_UPLOAD_STREAM. One that is refused is read to its end before the reply, so that
 * the connection stays usable. */
[[nodiscard]] faro_status faro_incoming_begin(faro_connection *c, const faro_net_frame *frame,
                                              faro_error *err);

/* Takes part of the trailer, which has already been counted off `trailer_bytes`. */
[[nodiscard]] faro_status faro_incoming_add(faro_connection *c, faro_bytes bytes, faro_error *err);

/* Sends more of a body that is a block in the store's memory. */
[[nodiscard]] faro_status faro_download_send(faro_connection *c, faro_error *err);

void faro_store_transfers_close(faro_connection *c);
