/* Servers know nothing of where blocks are, so the client asks each one in turn. */
#include <faro/client.h>

#include "net/link.h"
#include "net/socket.h"
#include "storage/store/content.h"

#include <stdio.h>
#include <stdlib.h>

constexpr uint32_t DEFAULT_TIMEOUT_MS = 120'000;
constexpr size_t MAX_SERVERS = 4096;

typedef struct server {
    faro_peer address;
    faro_link link;
} server;

struct faro_client {
    faro_link_settings settings;
    size_t count;
    server *servers[MAX_SERVERS];
};

/* One operation's way through the cluster, which grows as servers name their peers. */
typedef struct tour {
    faro_client *client;
    size_t next;
    server *at;
    faro_error error;    /* Of the step at hand. */
    faro_error failures; /* Of all the servers so far. */
} tour;

static faro_status add_server(faro_client *c, const char *text, faro_error *err)
{
    faro_peer address;
    FARO_TRY(faro_address_parse(&address, text, err));
    for (size_t i = 0; i < c->count; i++)
        if (strcmp(c->servers[i]->address.address, address.address) == 0)
            return FARO_OK;
    if (c->count == MAX_SERVERS)
        return faro_error_set(err, FARO_ERR_LIMIT, "there are more than %zu servers", MAX_SERVERS);
    server *s = calloc(1, sizeof *s);
    if (!s)
        return faro_error_no_memory(err, sizeof *s);
    s->address = address;
    c->servers[c->count++] = s;
    return FARO_OK;
}

static faro_status reach(faro_client *c, server *s, faro_error *err)
{
    if (faro_link_is_usable(&s->link))
        return FARO_OK;
    faro_link_close(&s->link);
    faro_message welcome;
    FARO_TRY(faro_link_open(&s->link, &s->address, &c->settings, &welcome, err));
    faro_status rc = FARO_OK;
    for (faro_cursor peers = faro_cursor_over(welcome.names.items); rc == FARO_OK && peers.left;) {
        faro_peer peer;
        if (faro_text_from(peer.address, sizeof peer.address, faro_next_string(&peers)))
            rc = add_server(c, peer.address, err);
    }
    if (rc != FARO_OK)
        faro_link_close(&s->link);
    return rc;
}

static void note_failure(tour *t)
{
    faro_error *all = &t->failures;
    bool first = all->status == FARO_OK;
    faro_error_set(all, first ? t->error.status : all->status, "%s%s%s: %s", all->message,
                   first ? "" : "; ", t->at->address.address, t->error.message);
}

static bool is_alias(const tour *t)
{
    for (server *const *s = t->client->servers; *s != t->at; s++)
        if ((*s)->link.open && (*s)->link.store_id == t->at->link.store_id)
            return true;
    return false;
}

/* Moves to the next server that answers and has not been met under another address. */
static bool next_server(tour *t)
{
    while (t->next < t->client->count) {
        t->at = t->client->servers[t->next++];
        if (reach(t->client, t->at, &t->error) != FARO_OK)
            note_failure(t);
        else if (!is_alias(t))
            return true;
    }
    return false;
}

static faro_status fail(const tour *t, const char *action, const char *name, faro_error *err)
{
    if (t->failures.status == FARO_OK)
        return faro_error_set(err, FARO_ERR_NOT_FOUND, "there is no block %s", name);
    return faro_error_set(err, t->failures.status, "cannot %s %s: %s", action, name,
                          t->failures.message);
}

static faro_status ask(tour *t, faro_tag tag, const char *name, faro_tag expected,
                       faro_message *reply)
{
    faro_message request = {.tag = tag, .text = faro_bytes_of_text(name)};
    return faro_link_call(&t->at->link, request, expected, reply, &t->error);
}

faro_status faro_client_open(faro_client **out, const faro_client_options *options, faro_error *err)
{
    *out = nullptr;
    if (options->server_count == 0)
        return faro_error_set(err, FARO_ERR_INVALID, "a client needs at least one server");
    faro_client *c = calloc(1, sizeof *c);
    if (!c)
        return faro_error_no_memory(err, sizeof *c);
    c->settings = faro_link_settings_of(options->secret, options->timeout_ms ? options->timeout_ms
                                                                             : DEFAULT_TIMEOUT_MS);
    faro_status rc = FARO_OK;
    for (size_t i = 0; rc == FARO_OK && i < options->server_count; i++)
        rc = add_server(c, options->servers[i], err);
    if (rc == FARO_OK)
        *out = c;
    else
        faro_client_close(c);
    return rc;
}

void faro_client_close(faro_client *client)
{
    for (size_t i = 0; client && i < client->count; i++) {
        faro_link_close(&client->servers[i]->link);
        free(client->servers[i]);
    }
    free(client);
}

/* Makes sure that no server has other bytes under the name, and finds one that has these. */
static faro_status survey(tour *t, const faro_replica *block, size_t *holder, faro_error *err)
{
    bool found = false;
    while (next_server(t)) {
        faro_message reply;
        faro_status rc = ask(t, FARO_STAT, block->name, FARO_DESCRIPTION, &reply);
        if (rc != FARO_OK && rc != FARO_ERR_NOT_FOUND)
            note_failure(t);
        if (rc != FARO_OK || reply.flag)
            continue;
        if (!faro_content_equal(reply.content, block->content))
            return faro_error_set(err, FARO_ERR_CONFLICT,
                                  "block %s already exists with different bytes on %s", block->name,
                                  t->at->address.address);
        if (!found)
            *holder = t->next - 1;
        found = true;
    }
    return FARO_OK;
}

faro_status faro_client_put(faro_client *client, const char *name, int fd, faro_level level,
                            uint32_t *copies, faro_error *err)
{
    *copies = 0;
    faro_replica block = {.name = name, .level = level, .fd = fd};
    faro_file file = {.path = (char[]){"the block's file"}, .fd = fd};
    FARO_TRY(faro_file_size(&file, &block.content.size_bytes, err));
    FARO_TRY(faro_content_of_file(&block.content, &file, block.content.size_bytes, err));

    /* A repeated put starts at a holder, so that it tops the copies up and adds no more. */
    tour t = {.client = client};
    size_t first = 0;
    FARO_TRY(survey(&t, &block, &first, err));
    for (size_t i = 0; i < client->count; i++) {
        t.at = client->servers[(first + i) % client->count];
        if (!t.at->link.open || is_alias(&t))
            continue;
        faro_status rc = faro_link_put(&t.at->link, &block, copies, &t.error);
        if (rc == FARO_OK)
            return FARO_OK;
        if (rc == FARO_ERR_CONFLICT || rc == FARO_ERR_INVALID)
            return faro_error_set(err, rc, "%s", t.error.message);
        note_failure(&t);
    }
    return fail(&t, "put", name, err);
}

typedef struct download {
    faro_hasher hasher; /* Of what the sink has been given. */
    uint64_t delivered_bytes;
    faro_content content;
    faro_client_sink *sink;
    void *context;
    bool sink_failed;
} download;

/* Skips what an earlier replica delivered. */
static faro_status download_from(faro_link *link, const char *name, download *d, faro_error *err)
{
    faro_content content;
    FARO_TRY(faro_link_get(link, name, &content, err));
    if (d->delivered_bytes > 0 && !faro_content_equal(content, d->content)) {
        faro_link_close(link);
        return faro_error_set(err, FARO_ERR_CONFLICT, "its copy has different bytes");
    }
    d->content = content;
    for (uint64_t at = 0; at < content.size_bytes;) {
        bool skipping = at < d->delivered_bytes;
        faro_bytes piece;
        FARO_TRY(faro_link_read(link, (skipping ? d->delivered_bytes : content.size_bytes) - at,
                                &piece, err));
        at += piece.size;
        if (skipping)
            continue;
        d->delivered_bytes = at;
        faro_hasher_add(&d->hasher, piece);
        faro_status rc = d->sink(d->context, piece, err);
        if (rc != FARO_OK) {
            d->sink_failed = true;
            faro_link_close(link);
            return rc;
        }
    }
    return FARO_OK;
}

faro_status faro_client_get(faro_client *client, const char *name, faro_client_sink *sink,
                            void *context, faro_error *err)
{
    download d = {.sink = sink, .context = context};
    faro_hasher_start(&d.hasher);
    tour t = {.client = client};
    while (next_server(&t)) {
        faro_status rc = download_from(&t.at->link, name, &d, &t.error);
        if (d.sink_failed)
            return faro_error_set(err, rc, "%s", t.error.message);
        if (rc == FARO_OK && !faro_content_equal(faro_hasher_content(&d.hasher), d.content))
            return faro_error_set(err, FARO_ERR_CORRUPT, "block %s was damaged on its way here",
                                  name);
        if (rc == FARO_OK)
            return FARO_OK;
        if (rc != FARO_ERR_NOT_FOUND)
            note_failure(&t);
    }
    return fail(&t, "get", name, err);
}

static faro_status visit_listing(faro_array listing, faro_store_visitor *visit, void *context,
                                 faro_error *err)
{
    for (faro_cursor items = faro_cursor_over(listing.items); items.left > 0;) {
        faro_message m;
        char name[256];
        FARO_TRY(faro_message_decode(&m, faro_next_string(&items), err));
        if (!faro_text_from(name, sizeof name, m.text))
            return faro_error_set(err, FARO_ERR_INVALID, "a server listed a malformed name");
        faro_block_info info = {.level = m.level, .content = m.content, .unidentified = m.flag};
        FARO_TRY(visit(context, name, &info, err));
    }
    return FARO_OK;
}

faro_status faro_client_list(faro_client *client, faro_store_visitor *visit, void *context,
                             faro_error *err)
{
    tour t = {.client = client};
    while (next_server(&t)) {
        faro_message reply;
        if (ask(&t, FARO_LIST, "", FARO_LISTING, &reply) == FARO_OK)
            FARO_TRY(visit_listing(reply.names, visit, context, err));
        else
            note_failure(&t);
    }
    return t.failures.status == FARO_OK ? FARO_OK : fail(&t, "list", "every server", err);
}

faro_status faro_client_remove(faro_client *client, const char *name, faro_error *err)
{
    tour t = {.client = client};
    bool removed = false;
    while (next_server(&t)) {
        faro_message reply;
        faro_status rc = ask(&t, FARO_REMOVE, name, FARO_BLOCKS_REMOVED, &reply);
        removed |= rc == FARO_OK;
        if (rc != FARO_OK && rc != FARO_ERR_NOT_FOUND)
            note_failure(&t);
    }
    return removed && t.failures.status == FARO_OK ? FARO_OK
                                                   : fail(&t, "remove every copy of", name, err);
}
