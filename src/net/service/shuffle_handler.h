#pragma once

#include "net/service/connection.h"

/* Answers one of Spark's messages, as its ExternalBlockHandler does, or fails without a reply. */
[[nodiscard]] faro_status faro_shuffle_handle(faro_connection *c, int64_t request_id,
                                              const faro_message *m, faro_error *err);
