#pragma once

#include "net/service/connection.h"

/* Authenticates the client, and then passes each request to its handler. */
[[nodiscard]] faro_status faro_dispatch(faro_connection *c, const faro_net_frame *frame,
                                        faro_error *err);

/* Whether a failure says only that the service is short of something. Spark recomputes a map's
 * output after a reply that is a failure, but merely tries again after a lost connection. A handler
 * asks for that by failing with FARO_ERR_NETWORK. */
bool faro_is_overload(const faro_error *cause);
