/* SASL DIGEST-MD5 (RFC 2831), with the user, realm and URI that Spark's SparkSaslServer uses.
 *
 *     client: an empty token    server: a challenge
 *     client: a response        server: rspauth, which proves that it too has the secret
 *
 * Only faro_sasl_nonce_random makes a system call, and nothing allocates. */
#pragma once

#include "base/status.h"

/* All that the exchange needs of a secret. */
typedef struct faro_sasl_key {
    uint8_t digest[16];
} faro_sasl_key;

typedef struct faro_sasl_nonce {
    char text[48];
} faro_sasl_nonce;

typedef struct faro_sasl_token {
    char text[512];
} faro_sasl_token;

faro_sasl_key faro_sasl_key_of(faro_bytes secret);

[[nodiscard]] faro_status faro_sasl_nonce_random(faro_sasl_nonce *out, faro_error *err);

/* Start with only `nonce` set, to one that has never been used. */
typedef struct faro_sasl_server {
    faro_sasl_nonce nonce;
    bool challenged;
} faro_sasl_server;

/* Gives FARO_AGAIN with the challenge, then FARO_OK with the proof. A wrong secret is
 * FARO_ERR_DENIED. A malformed token, or one that asks for encryption, is FARO_ERR_INVALID. */
[[nodiscard]] faro_status faro_sasl_server_step(faro_sasl_server *server, const faro_sasl_key *key,
                                                faro_bytes token, faro_sasl_token *reply,
                                                faro_error *err);

/* Gives the client's response to a challenge, and the proof that the server must then send. */
[[nodiscard]] faro_status faro_sasl_respond(const faro_sasl_key *key, faro_bytes challenge,
                                            const faro_sasl_nonce *own_nonce,
                                            faro_sasl_token *response, faro_sasl_token *proof,
                                            faro_error *err);
