/* TCP addresses, listening and connecting. */
#pragma once

#include "base/status.h"

#include <faro/store.h>

#include <sys/socket.h>

/* Takes HOST, HOST:PORT, [IPV6] or [IPV6]:PORT, and gives it with its port spelled out. */
[[nodiscard]] faro_status faro_address_parse(faro_peer *out, const char *text, faro_error *err);

/* As numbers. */
void faro_address_print(char *out, size_t capacity, const struct sockaddr_storage *address);

/* Gives a non-blocking socket, and where it is bound. */
[[nodiscard]] faro_status faro_socket_listen(int *out, faro_peer *bound, const char *host,
                                             uint16_t port, faro_error *err);

/* Gives a blocking socket, with that timeout set. Every failure is FARO_ERR_NETWORK. */
[[nodiscard]] faro_status faro_socket_connect(int *out, const faro_peer *address,
                                              uint64_t timeout_ms, faro_error *err);

/* How long each call on a blocking socket may wait. */
void faro_socket_set_timeout(int fd, uint64_t timeout_ms);

/* Describes a failed call on a socket, and returns FARO_ERR_NETWORK. */
faro_status faro_socket_error(faro_error *err, int os_error, const char *action);
