/* What a peer can send. Whatever decodes encodes back to the same bytes, every array can be walked
 * to its exact end, and nothing passes authentication without the secret.
 *
 *   input: 0 and a frame, 1 and a message, 2 and a SASL response, or 3 and a SASL challenge */
#include "fuzz/harness.h"
#include "net/frame.h"
#include "net/message.h"
#include "net/sasl.h"

typedef enum input_kind : uint8_t {
    FRAME,
    MESSAGE,
    RESPONSE,
    CHALLENGE,
    INPUT_KINDS
} input_kind;

static const faro_sasl_nonce nonce = {"bm9uY2U="};

static void walk_strings(faro_array strings)
{
    faro_cursor items = faro_cursor_over(strings.items);
    for (int32_t i = 0; i < strings.count; i++) {
        char text[16];
        faro_bytes string = faro_next_string(&items);
        REQUIRE(!faro_text_from(text, sizeof text, string) || strlen(text) == string.size);
    }
    REQUIRE(strings.count >= 0 && !items.failed && items.left == 0);
}

static void check_message(faro_bytes bytes)
{
    faro_message m;
    faro_error err;
    if (faro_message_decode(&m, bytes, &err) != FARO_OK)
        return;
    walk_strings(m.names);
    walk_strings(m.executors);
    REQUIRE(m.maps.items.size == (size_t)m.maps.count * sizeof(int64_t));
    REQUIRE(m.counts.items.size == (size_t)m.counts.count * sizeof(int32_t));
    faro_cursor reduces = faro_cursor_over(m.reduces.items);
    for (int32_t i = 0; i < m.maps.count; i++)
        faro_cursor_take(&reduces, faro_cursor_be32(&reduces) * sizeof(int32_t));
    REQUIRE(!reduces.failed && reduces.left == 0);

    faro_buffer again = {};
    REQUIRE(faro_message_encode(&again, m, &err) == FARO_OK);
    REQUIRE(fuzz_equal(faro_buffer_bytes(&again), bytes));
    faro_buffer_free(&again);
}

static void check_frame(faro_bytes bytes)
{
    size_t size = 0;
    faro_net_frame frame;
    faro_error err;
    if (bytes.size < FARO_FRAME_LENGTH_BYTES ||
        faro_net_frame_size(&size, bytes.data, bytes.size, &err) != FARO_OK)
        return;
    REQUIRE(size > FARO_FRAME_LENGTH_BYTES && size <= bytes.size);
    bytes.size = size;
    if (faro_net_frame_decode(&frame, bytes, &err) != FARO_OK)
        return;
    REQUIRE(frame.following_bytes >= 0);
    check_message(frame.body);

    faro_buffer again = {};
    REQUIRE(faro_net_frame_encode(&again, frame, &err) == FARO_OK && again.size == size);
    if (frame.type == FARO_RPC_REQUEST || frame.type == FARO_RPC_RESPONSE ||
        frame.type == FARO_ONE_WAY_MESSAGE) {
        /* As in Spark, the length before the body is ignored. */
        size_t length_at = size - frame.body.size - sizeof(int32_t);
        memcpy(again.data + length_at, bytes.data + length_at, sizeof(int32_t));
    }
    REQUIRE(fuzz_equal(faro_buffer_bytes(&again), bytes));
    faro_buffer_free(&again);
}

static faro_sasl_server challenged_server(const faro_sasl_key *key, faro_sasl_token *challenge)
{
    faro_sasl_server server = {.nonce = nonce};
    REQUIRE(faro_sasl_server_step(&server, key, faro_bytes_of_text(""), challenge, nullptr) ==
            FARO_AGAIN);
    return server;
}

static faro_status authenticate(const char *secret, faro_bytes response)
{
    faro_sasl_key key = faro_sasl_key_of(faro_bytes_of_text(secret));
    faro_sasl_token reply;
    faro_sasl_server server = challenged_server(&key, &reply);
    faro_error err;
    return faro_sasl_server_step(&server, &key, response, &reply, &err);
}

static faro_status respond(faro_bytes challenge, faro_sasl_token *response)
{
    faro_sasl_key key = faro_sasl_key_of(faro_bytes_of_text("known to the seeds"));
    faro_sasl_token proof;
    faro_error err;
    return faro_sasl_respond(&key, challenge, &nonce, response, &proof, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faro_cursor in = faro_cursor_over((faro_bytes){data, size});
    input_kind kind = faro_cursor_u8(&in) % INPUT_KINDS;
    faro_bytes bytes = fuzz_rest(&in);
    faro_sasl_token response;
    if (kind == FRAME) {
        check_frame(bytes);
    } else if (kind == MESSAGE) {
        check_message(bytes);
    } else if (kind == RESPONSE) {
        REQUIRE(authenticate("known to the seeds", bytes) != FARO_AGAIN);
        REQUIRE(authenticate("known to no input", bytes) != FARO_OK);
    } else if (respond(bytes, &response) == FARO_OK) {
        REQUIRE(memchr(response.text, '\0', sizeof response.text));
    }
    return 0;
}

static void add_as(fuzz_seed_sink *add, input_kind kind, faro_bytes bytes)
{
    faro_buffer seed = {};
    fuzz_append(&seed, &kind, 1);
    fuzz_append(&seed, bytes.data, bytes.size);
    add(faro_buffer_bytes(&seed));
    faro_buffer_free(&seed);
}

static void add_message(fuzz_seed_sink *add, faro_tag tag)
{
    const faro_bytes text = faro_bytes_of_text("app-1");
    const faro_array one_string = {1, {(const uint8_t *)"\0\0\0\4name", 8}};
    const faro_array one_array = {1, {(const uint8_t *)"\0\0\0\1\0\0\0\7", 8}};
    const faro_message m = {.tag = tag,
                            .app = text,
                            .text = text,
                            .data = text,
                            .names = one_string,
                            .executors = one_string,
                            .counts = {2, one_array.items},
                            .maps = one_array,
                            .reduces = one_array};
    faro_buffer body = {};
    faro_buffer framed = {};
    faro_message back;
    if (faro_message_encode(&body, m, nullptr) == FARO_OK &&
        faro_message_decode(&back, faro_buffer_bytes(&body), nullptr) == FARO_OK) {
        add_as(add, MESSAGE, faro_buffer_bytes(&body));
        faro_net_frame frame = {.type = tag % (FARO_MERGED_META_SUCCESS + 1),
                                .name = text,
                                .error = text,
                                .body = faro_buffer_bytes(&body)};
        REQUIRE(faro_net_frame_encode(&framed, frame, nullptr) == FARO_OK);
        add_as(add, FRAME, faro_buffer_bytes(&framed));
    }
    faro_buffer_free(&body);
    faro_buffer_free(&framed);
}

void fuzz_make_seeds(fuzz_seed_sink *add)
{
    for (unsigned tag = 0; tag <= UINT8_MAX; tag++)
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it keeps those that decode.
        add_message(add, (faro_tag)tag);
    faro_sasl_token challenge;
    faro_sasl_token response;
    challenged_server(&(faro_sasl_key){}, &challenge);
    REQUIRE(respond(faro_bytes_of_text(challenge.text), &response) == FARO_OK);
    REQUIRE(authenticate("known to the seeds", faro_bytes_of_text(response.text)) == FARO_OK);
    add_as(add, CHALLENGE, faro_bytes_of_text(challenge.text));
    add_as(add, RESPONSE, faro_bytes_of_text(response.text));
}
