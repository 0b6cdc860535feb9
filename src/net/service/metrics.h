#pragma once

#include "net/service/connection.h"

/* Answers one HTTP request, for /metrics or /healthz, and has the connection closed. Gives
 * FARO_AGAIN until `request` holds all of its header. */
[[nodiscard]] faro_status faro_metrics_handle(faro_connection *c, faro_bytes request,
                                              faro_error *err);
