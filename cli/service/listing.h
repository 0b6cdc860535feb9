/* What `faro block ls` prints. */
#pragma once

#include <faro/client.h>

/* Prints a line for each block, with its copies counted. After a failure, it has still printed what
 * the other servers hold. */
[[nodiscard]] faro_status cli_list_blocks(faro_client *client, faro_error *err);
