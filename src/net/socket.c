#include "net/socket.h"

#include <faro/service.h>

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct endpoint {
    char host[256];
    uint16_t port;
} endpoint;

static bool split(endpoint *out, const char *text)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":");
    if (length == 0 || length >= sizeof out->host || (bracketed && !host[length]))
        return false;
    *out = (endpoint){.port = FARO_DEFAULT_PORT};
    memcpy(out->host, host, length);
    const char *rest = host + length + bracketed;
    if (strpbrk(out->host, " ,/") || (*rest && *rest != ':'))
        return false;
    if (!*rest)
        return true;
    char *end;
    unsigned long port = strtoul(rest + 1, &end, 10);
    out->port = (uint16_t)port;
    return !*end && port >= 1 && port <= UINT16_MAX;
}

static void join(char *out, size_t capacity, const char *host, unsigned port)
{
    (void)snprintf(out, capacity, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

faro_status faro_address_parse(faro_peer *out, const char *text, faro_error *err)
{
    endpoint e;
    if (!split(&e, text))
        return faro_error_set(err, FARO_ERR_INVALID,
                              "\"%s\" is not an address: use HOST:PORT, or [IPV6]:PORT", text);
    join(out->address, sizeof out->address, e.host, e.port);
    return FARO_OK;
}

void faro_address_print(char *out, size_t capacity, const struct sockaddr_storage *address)
{
    char host[INET6_ADDRSTRLEN] = "?", port[8] = "0";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    join(out, capacity, host, (unsigned)strtoul(port, nullptr, 10));
}

faro_status faro_socket_error(faro_error *err, int os_error, const char *action)
{
    bool timed_out = os_error == EAGAIN || os_error == EINPROGRESS;
    faro_error_set_os(err, timed_out ? ETIMEDOUT : os_error, "cannot %s", action);
    if (err)
        err->status = FARO_ERR_NETWORK;
    return FARO_ERR_NETWORK;
}

void faro_socket_set_timeout(int fd, uint64_t timeout_ms)
{
    struct timeval timeout = {(time_t)(timeout_ms / 1000), (suseconds_t)(timeout_ms % 1000 * 1000)};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

/* Listens if there is no timeout. Sockets that a listener accepts inherit its TCP_NODELAY. */
static int open_socket(const struct addrinfo *a, uint64_t timeout_ms)
{
    int fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC | (timeout_ms ? 0 : SOCK_NONBLOCK), 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (timeout_ms) {
        faro_socket_set_timeout(fd, timeout_ms);
        if (connect(fd, a->ai_addr, a->ai_addrlen) == 0)
            return fd;
    } else {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        if (bind(fd, a->ai_addr, a->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
            return fd;
    }
    int os_error = errno;
    close(fd);
    errno = os_error;
    return -1;
}

static faro_status open_first(int *out, const char *host, uint16_t port, uint64_t timeout_ms,
                              const char *action, faro_error *err)
{
    *out = -1;
    char service[8];
    (void)snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int code = getaddrinfo(host, service, &hints, &found);
    if (code != 0)
        return faro_error_set(err, FARO_ERR_NETWORK, "cannot find host %s: %s", host,
                              gai_strerror(code));
    for (const struct addrinfo *a = found; a && *out < 0; a = a->ai_next)
        *out = open_socket(a, timeout_ms);
    int os_error = errno;
    freeaddrinfo(found);
    return *out >= 0 ? FARO_OK : faro_socket_error(err, os_error, action);
}

faro_status faro_socket_listen(int *out, faro_peer *bound, const char *host, uint16_t port,
                               faro_error *err)
{
    char action[400];
    (void)snprintf(action, sizeof action, "listen on port %u of %s", port, host);
    faro_status rc = open_first(out, host, port, 0, action, err);
    if (*out < 0)
        return rc;
    struct sockaddr_storage address = {};
    getsockname(*out, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    faro_address_print(bound->address, sizeof bound->address, &address);
    return FARO_OK;
}

faro_status faro_socket_connect(int *out, const faro_peer *address, uint64_t timeout_ms,
                                faro_error *err)
{
    endpoint e = {};
    split(&e, address->address);
    return open_first(out, e.host, e.port, timeout_ms, "connect", err);
}
