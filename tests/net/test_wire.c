/* The decoders, against forged input and against frames that Spark encoded. */
#include "net/frame.h"
#include "net/message.h"
#include "net/sasl.h"
#include "support/check.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct sample {
    size_t size;
    uint8_t bytes[2048];
} sample;

static sample from_hex(const char *hex)
{
    sample s = {.size = strlen(hex) / 2};
    assert_true(s.size <= sizeof s.bytes);
    for (size_t i = 0; i < s.size; i++)
        s.bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, nullptr, 16);
    return s;
}

static faro_bytes bytes_of(const sample *s)
{
    return (faro_bytes){s->bytes, s->size};
}

static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

/* Spark's own frames come from an optional folder. */
static json_object *load_golden(void)
{
    const char *folder = getenv("FARO_SHARED");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/golden-wire/frames.json", folder ? folder : "../shared");
    json_object *document = json_object_from_file(path);
    if (!document)
        skip();
    return document;
}

static void assert_encoded_as(faro_buffer *encoded, faro_bytes expected)
{
    assert_int_equal(encoded->size, expected.size);
    assert_memory_equal(encoded->data, expected.data, expected.size);
    faro_buffer_free(encoded);
}

static void frame_round_trips(faro_bytes bytes)
{
    size_t size;
    assert_ok(faro_net_frame_size(&size, bytes.data, FARO_MAX_FRAME_BYTES, &err));
    faro_net_frame frame;
    assert_ok(faro_net_frame_decode(&frame, (faro_bytes){bytes.data, size}, &err));
    assert_int_equal(frame.following_bytes, bytes.size - size);
    faro_buffer encoded = {};
    assert_ok(faro_net_frame_encode(&encoded, frame, &err));
    assert_encoded_as(&encoded, (faro_bytes){bytes.data, size});
    for (size_t cut = 0; cut < size; cut++)
        assert_int_equal(faro_net_frame_decode(&frame, (faro_bytes){bytes.data, cut}, nullptr),
                         FARO_ERR_INVALID);
}

static void message_round_trips(faro_bytes bytes)
{
    faro_message message;
    assert_ok(faro_message_decode(&message, bytes, &err));
    faro_buffer encoded = {};
    assert_ok(faro_message_encode(&encoded, message, &err));
    assert_encoded_as(&encoded, bytes);
    for (size_t cut = 0; cut < bytes.size && bytes.data[0] != FARO_AUTH_ENGINE; cut++)
        assert_int_equal(faro_message_decode(&message, (faro_bytes){bytes.data, cut}, nullptr),
                         FARO_ERR_INVALID);
}

/* Uploads between executors, push-based shuffle and Mesos. */
static bool is_refused(uint8_t tag)
{
    return tag == 1 || (tag >= 4 && tag <= 6) || (tag >= 12 && tag <= 15) || tag == 18 || tag == 19;
}

static void sparks_frames_round_trip(void **)
{
    json_object *document = load_golden();
    json_object *entries = json_object_object_get(document, "messages");
    size_t round_trips = 0;
    for (size_t i = 0; i < json_object_array_length(entries); i++) {
        json_object *entry = json_object_array_get_idx(entries, i);
        sample s = from_hex(text_of(entry, "hex"));
        bool is_frame = strcmp(text_of(entry, "layer"), "frame") == 0;
        if (strcmp(text_of(entry, "type"), "SaslToken") == 0)
            continue;
        if (!is_frame && is_refused(s.bytes[0])) {
            assert_fails(faro_message_decode(&(faro_message){}, bytes_of(&s), &err),
                         FARO_ERR_INVALID, "not supported");
            continue;
        }
        (is_frame ? frame_round_trips : message_round_trips)(bytes_of(&s));
        round_trips++;
    }
    assert_true(round_trips >= 35);
    json_object_put(document);
}

static sample golden_named(json_object *document, const char *name)
{
    json_object *entries = json_object_object_get(document, "messages");
    size_t i = 0;
    while (strcmp(text_of(json_object_array_get_idx(entries, i), "name"), name) != 0)
        i++;
    return from_hex(text_of(json_object_array_get_idx(entries, i), "hex"));
}

static void sparks_handshake_is_reproduced_on_both_sides(void **)
{
    json_object *document = load_golden();
    sample challenge = golden_named(document, "sasl_1_server");
    sample request = golden_named(document, "sasl_2_client");
    sample proof = golden_named(document, "sasl_2_server");
    json_object_put(document);
    faro_message message;
    assert_ok(faro_message_decode(&message, bytes_of(&request), &err));
    faro_sasl_key key = faro_sasl_key_of(faro_bytes_of_text("example-secret"));

    faro_sasl_server server = {.challenged = true};
    memcpy(server.nonce.text, strstr((char *)challenge.bytes, "nonce=") + 7, 40);
    faro_sasl_token reply, expected;
    assert_ok(faro_sasl_server_step(&server, &key, message.data, &reply, &err));
    assert_string_equal(reply.text, (char *)proof.bytes);

    faro_sasl_nonce own = {};
    memcpy(own.text, strstr((const char *)message.data.data, "cnonce=") + 8, 40);
    assert_ok(faro_sasl_respond(&key, bytes_of(&challenge), &own, &reply, &expected, &err));
    assert_string_equal(reply.text, (const char *)message.data.data);
    assert_string_equal(expected.text, (char *)proof.bytes);
}

static void a_response_is_good_for_one_secret_and_one_nonce(void **)
{
    faro_sasl_key key = faro_sasl_key_of(faro_bytes_of_text("right"));
    faro_sasl_key other = faro_sasl_key_of(faro_bytes_of_text("wrong"));
    faro_sasl_server server = {.nonce = {"first"}}, later = {{"second"}, true};
    faro_sasl_token challenge, response, proof, reply;
    assert_int_equal(faro_sasl_server_step(&server, &key, (faro_bytes){}, &challenge, nullptr),
                     FARO_AGAIN);
    assert_ok(faro_sasl_respond(&key, faro_bytes_of_text(challenge.text), &(faro_sasl_nonce){"own"},
                                &response, &proof, &err));
    faro_bytes token = faro_bytes_of_text(response.text);
    assert_fails(faro_sasl_server_step(&server, &other, token, &reply, &err), FARO_ERR_DENIED,
                 "wrong");
    assert_fails(faro_sasl_server_step(&later, &key, token, &reply, &err), FARO_ERR_DENIED,
                 "wrong");
    assert_ok(faro_sasl_server_step(&server, &key, token, &reply, &err));
    assert_string_equal(reply.text, proof.text);
    for (token.size -= strlen(",qop=auth"); token.size-- > 0;)
        assert_int_not_equal(faro_sasl_server_step(&server, &key, token, &reply, nullptr), FARO_OK);
}

static void forged_counts_are_refused(void **)
{
    /* OpenBlocks with -1 and with 2^31 - 1 names; a fetch with one map but no reduces. */
    const char *forged[] = {"000000000000000000ffffffff", "0000000000000000007fffffff00000000",
                            "090000000000000000000000000000000100000000000000000000000000"};
    for (size_t i = 0; i < FARO_COUNT_OF(forged); i++) {
        sample s = from_hex(forged[i]);
        assert_fails(faro_message_decode(&(faro_message){}, bytes_of(&s), &err), FARO_ERR_INVALID,
                     "malformed");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparks_frames_round_trip),
        cmocka_unit_test(sparks_handshake_is_reproduced_on_both_sides),
        cmocka_unit_test(a_response_is_good_for_one_secret_and_one_nonce),
        cmocka_unit_test(forged_counts_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
