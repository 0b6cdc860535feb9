/* MD5 comes from libmd. libcrypto would also give Base64, but in the static command it would double
 * the size, and its relocations would slow the start of every subcommand. */
#include "net/sasl.h"

#include "net/wire.h"
#include "storage/uuid.h"

#include <md5.h>
#include <stdio.h>

#define USER "c3BhcmtTYXNsVXNlcg==" /* The Base64 of "sparkSaslUser". */
#define REALM "default"
#define URI "null/default"
#define NONCE_COUNT "00000001"

typedef struct hex_digest {
    char text[MD5_DIGEST_STRING_LENGTH];
} hex_digest;

typedef struct value {
    char text[128];
} value;

static void add(MD5_CTX *md5, const char *text)
{
    MD5Update(md5, (const uint8_t *)text, strlen(text));
}

/* Adds each text with a colon before it, and ends the digest. */
static hex_digest finish_with(MD5_CTX *md5, const char *const *texts)
{
    for (; *texts; texts++) {
        add(md5, ":");
        add(md5, *texts);
    }
    hex_digest out;
    MD5End(md5, out.text);
    return out;
}

/* The password is the secret in Netty's Base64, which breaks lines after 76 characters. */
static void add_password(MD5_CTX *md5, faro_bytes secret)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < secret.size; at += 3) {
        if (at > 0 && at % (76 / 4 * 3) == 0)
            add(md5, "\n");
        uint8_t bytes[4] = {};
        size_t size = faro_min(3, secret.size - at);
        memcpy(bytes, secret.data + at, size);
        char group[] = "====";
        for (size_t i = 0; i <= size; i++)
            group[i] = digits[faro_load_be32(bytes) >> (26 - 6 * i) & 63];
        add(md5, group);
    }
}

faro_sasl_key faro_sasl_key_of(faro_bytes secret)
{
    MD5_CTX md5;
    MD5Init(&md5);
    add(&md5, USER ":" REALM ":");
    add_password(&md5, secret);
    faro_sasl_key key;
    MD5Final(key.digest, &md5);
    return key;
}

faro_status faro_sasl_nonce_random(faro_sasl_nonce *out, faro_error *err)
{
    faro_uuid uuid;
    FARO_TRY(faro_uuid_random(&uuid, err));
    memcpy(out->text, uuid.text, sizeof uuid.text);
    return FARO_OK;
}

/* Section 2.1.2.1. `method` is "AUTHENTICATE" for the response, and empty for rspauth. */
static hex_digest response_value(const faro_sasl_key *key, const char *nonce, const char *cnonce,
                                 const char *method)
{
    MD5_CTX md5;
    MD5Init(&md5);
    MD5Update(&md5, key->digest, sizeof key->digest);
    hex_digest a1 = finish_with(&md5, (const char *[]){nonce, cnonce, nullptr});
    MD5Init(&md5);
    add(&md5, method);
    hex_digest a2 = finish_with(&md5, (const char *[]){URI, nullptr});
    MD5Init(&md5);
    add(&md5, a1.text);
    return finish_with(&md5,
                       (const char *[]){nonce, NONCE_COUNT, cnonce, "auth", a2.text, nullptr});
}

static void write_proof(faro_sasl_token *out, const faro_sasl_key *key, const char *nonce,
                        const char *cnonce)
{
    (void)snprintf(out->text, sizeof out->text, "rspauth=%s",
                   response_value(key, nonce, cnonce, "").text);
}

/* Takes the bytes before the next `end`, and passes over it. */
static faro_bytes take_until(faro_cursor *c, char end)
{
    const uint8_t *found = c->left ? memchr(c->at, end, c->left) : nullptr;
    faro_bytes taken = faro_cursor_take(c, found ? (size_t)(found - c->at) : c->left);
    faro_cursor_take(c, found ? 1 : 0);
    return taken;
}

/* Finds `name` in a list of name=value and name="value". No value that Spark sends has escapes. */
static bool find_directive(value *out, faro_bytes token, const char *name)
{
    for (faro_cursor c = faro_cursor_over(token); c.left > 0;) {
        faro_bytes key = take_until(&c, '=');
        bool quoted = c.left > 0 && *c.at == '"';
        faro_cursor_take(&c, quoted);
        faro_bytes text = take_until(&c, quoted ? '"' : ',');
        if (quoted)
            take_until(&c, ',');
        if (faro_bytes_compare(key, faro_bytes_of_text(name)) == 0)
            return faro_text_from(out->text, sizeof out->text, text);
    }
    return false;
}

static bool equal_in_constant_time(const hex_digest *expected, const value *given)
{
    volatile unsigned difference = 0;
    for (size_t i = 0; i < sizeof expected->text; i++)
        difference |= (unsigned char)(expected->text[i] ^ given->text[i]);
    return difference == 0;
}

/* The response covers the user, realm, nonce, count and URI, so they need no check of their own. */
static faro_status check_response(const faro_sasl_server *server, const faro_sasl_key *key,
                                  faro_bytes token, faro_sasl_token *reply, faro_error *err)
{
    value protection = {"auth"}, cnonce, response = {};
    find_directive(&protection, token, "qop");
    if (strcmp(protection.text, "auth") != 0)
        return faro_error_set(err, FARO_ERR_INVALID,
                              "it asks for encryption by SASL "
                              "(spark.authenticate.enableSaslEncryption), which Faro lacks");
    if (!find_directive(&cnonce, token, "cnonce") || !find_directive(&response, token, "response"))
        return faro_error_set(err, FARO_ERR_INVALID, "its SASL response is malformed");
    hex_digest expected = response_value(key, server->nonce.text, cnonce.text, "AUTHENTICATE");
    if (!equal_in_constant_time(&expected, &response))
        return faro_error_set(err, FARO_ERR_DENIED, "authentication failed: the secret is wrong");
    write_proof(reply, key, server->nonce.text, cnonce.text);
    return FARO_OK;
}

faro_status faro_sasl_server_step(faro_sasl_server *server, const faro_sasl_key *key,
                                  faro_bytes token, faro_sasl_token *reply, faro_error *err)
{
    if (server->challenged)
        return check_response(server, key, token, reply, err);
    /* Encryption is offered only so that a client which wants it says so, and can be told why it
     * is turned away. Otherwise it would give up in silence. */
    server->challenged = true;
    (void)snprintf(reply->text, sizeof reply->text,
                   "realm=\"" REALM "\",nonce=\"%s\",qop=\"auth-conf,auth\",charset=utf-8,"
                   "cipher=\"3des,rc4\",algorithm=md5-sess",
                   server->nonce.text);
    return FARO_AGAIN;
}

faro_status faro_sasl_respond(const faro_sasl_key *key, faro_bytes challenge,
                              const faro_sasl_nonce *own_nonce, faro_sasl_token *response,
                              faro_sasl_token *proof, faro_error *err)
{
    value nonce;
    if (!find_directive(&nonce, challenge, "nonce"))
        return faro_error_set(err, FARO_ERR_DENIED, "its SASL challenge is malformed");
    (void)snprintf(response->text, sizeof response->text,
                   "charset=utf-8,username=\"" USER "\",realm=\"" REALM "\",nonce=\"%s\","
                   "nc=" NONCE_COUNT ",cnonce=\"%s\",digest-uri=\"" URI "\",maxbuf=65536,"
                   "response=%s,qop=auth",
                   nonce.text, own_nonce->text,
                   response_value(key, nonce.text, own_nonce->text, "AUTHENTICATE").text);
    write_proof(proof, key, nonce.text, own_nonce->text);
    return FARO_OK;
}
