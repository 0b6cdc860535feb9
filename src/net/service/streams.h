/* Streams of chunks, as in Spark's OneForOneStreamManager. A client opens one for a list of blocks
 * and then asks for each in order. It belongs to its connection, and ends with its last chunk. */
#pragma once

#include "net/service/connection.h"

/* Takes FARO_OPEN_BLOCKS or FARO_FETCH_SHUFFLE_BLOCKS, and gives the reply. */
[[nodiscard]] faro_status faro_stream_open(faro_connection *c, const faro_message *request,
                                           faro_message *reply, faro_error *err);

/* Answers FARO_CHUNK_REQUEST or FARO_STREAM_REQUEST. */
[[nodiscard]] faro_status faro_stream_serve(faro_connection *c, const faro_net_frame *request,
                                            faro_error *err);

void faro_streams_close(faro_connection *c);
