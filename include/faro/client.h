/* A client of the block stores that services host. It is in the library faro_net.
 *
 * It works on a cluster: the servers that it is given, the peers that they name, and theirs. Use a
 * client from one thread at a time. */
#ifndef FARO_CLIENT_H
#define FARO_CLIENT_H

#include <faro/store.h>

typedef struct faro_client faro_client;

typedef struct faro_client_options {
    const char *const *servers; /* HOST:PORT, or HOST for the default port. */
    size_t server_count;
    faro_bytes secret;   /* Empty for servers that run without authentication. */
    uint32_t timeout_ms; /* For a server that goes silent. 0 means 120 seconds. */
} faro_client_options;

/* Connects to nothing yet. `options` is copied. On success the caller owns *out. */
FARO_API FARO_NODISCARD faro_status faro_client_open(faro_client **out,
                                                     const faro_client_options *options,
                                                     faro_error *err);

FARO_API void faro_client_close(faro_client *client);

/* Puts the whole of the regular file `fd`, as faro_store_put would. *copies gets the number of
 * servers that hold it, and too few is not a failure. */
FARO_API FARO_NODISCARD faro_status faro_client_put(faro_client *client, const char *name, int fd,
                                                    faro_level level, uint32_t *copies,
                                                    faro_error *err);

/* Any status but FARO_OK ends the get and is passed on. */
typedef faro_status faro_client_sink(void *context, faro_bytes piece, faro_error *err);

/* Gives the block to `sink` in order. If a server fails, even part way, another replica carries
 * on. What the sink has been given is known to be right only once the result is FARO_OK. */
FARO_API FARO_NODISCARD faro_status faro_client_get(faro_client *client, const char *name,
                                                    faro_client_sink *sink, void *context,
                                                    faro_error *err);

/* Visits each copy of each block. Servers that fail are named in the error, after the others have
 * been listed. Only the level, the content and `unidentified` are filled in. */
FARO_API FARO_NODISCARD faro_status faro_client_list(faro_client *client, faro_store_visitor *visit,
                                                     void *context, faro_error *err);

/* Removes every copy that it can. Servers that fail are named in the error. */
FARO_API FARO_NODISCARD faro_status faro_client_remove(faro_client *client, const char *name,
                                                       faro_error *err);

#endif
