/* Tokens that no honest provider would sign. */
#include "gateway/signin/id_token.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <cjose/cjose.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { NOW = 1000000 };

static cjose_jwk_t *rsa, *curve, *stranger, *weak, *shared;
static json_t *key_set;

static void publish(const cjose_jwk_t *key, const char *id)
{
    AUTO_FREE char *text = cjose_jwk_to_json(key, key == shared, NULL);
    json_t *described = json_loads(text, 0, NULL);
    field_set_text(described, "kid", id);
    json_array_append_new(field(key_set, "keys"), described);
}

static int make_keys(void **state)
{
    (void)state;
    rsa = cjose_jwk_create_RSA_random(2048, NULL, 0, NULL);
    weak = cjose_jwk_create_RSA_random(1024, NULL, 0, NULL);
    curve = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
    stranger = cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
    shared = cjose_jwk_create_oct_random(256, NULL);
    key_set = json_pack("{s[i{ss}]}", "keys", 7, "kty", "RSA");
    publish(rsa, "rsa");
    publish(curve, "curve");
    publish(weak, "weak");
    publish(shared, "shared");
    return 0;
}

static int release_keys(void **state)
{
    (void)state;
    cjose_jwk_t *keys[] = {rsa, curve, stranger, weak, shared};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cjose_jwk_release(keys[i]);
    json_decref(key_set);
    return 0;
}

/* `changes` replace the sound claims, and null removes one. */
static char *sign(const cjose_jwk_t *key, const char *header_text, const char *changes_text)
{
    json_auto_t *sound = json_pack("{sssssssssisi}", "iss", "https://issuer", "aud", "askq", "sub",
                                   "someone", "nonce", "once", "iat", NOW, "exp", NOW + 300);
    json_auto_t *changes = json_loads(changes_text, 0, NULL);
    json_auto_t *claims = fields_merged(sound, changes);
    json_auto_t *header = json_loads(header_text, 0, NULL);
    AUTO_BUFFER buffer payload = {0};
    json_append(&payload, claims);
    cjose_jws_t *signed_token =
        cjose_jws_sign(key, (cjose_header_t *)header, (uint8_t *)payload.data, payload.size, NULL);
    const char *compact = NULL;
    assert_true(cjose_jws_export(signed_token, &compact, NULL));
    char *token = text_copy(compact);
    cjose_jws_release(signed_token);
    return token;
}

/* Takes the token. `reason` is NULL for one that must pass. */
static void assert_verdict(char *token, const char *reason)
{
    token_terms terms = {key_set, "https://issuer", "askq", "once", NOW};
    failure why = {0};
    json_auto_t *claims = id_token_verify(token, &terms, &why);
    free(token);
    if (reason ? claims || !strstr(why.message, reason) : !claims)
        fail_msg("expected %s, and got '%s'", reason ? reason : "a pass", why.message);
}

static void only_a_published_strong_key_signs(void **state)
{
    (void)state;
    assert_verdict(sign(rsa, "{\"alg\": \"RS256\", \"kid\": \"rsa\"}", "{}"), NULL);
    assert_verdict(sign(rsa, "{\"alg\": \"PS256\"}", "{}"), NULL);
    assert_verdict(sign(curve, "{\"alg\": \"ES256\"}", "{}"), NULL);
    assert_verdict(sign(stranger, "{\"alg\": \"ES256\", \"kid\": \"curve\"}", "{}"), "signature");
    assert_verdict(sign(curve, "{\"alg\": \"ES256\", \"kid\": \"gone\"}", "{}"), "signature");
    assert_verdict(sign(weak, "{\"alg\": \"RS256\", \"kid\": \"weak\"}", "{}"), "signature");
    assert_verdict(sign(shared, "{\"alg\": \"HS256\", \"kid\": \"shared\"}", "{}"), "algorithm");
    assert_verdict(sign(curve, "{\"alg\": \"ES256\", \"crit\": [\"b64\"]}", "{}"), "extension");
}

static void a_token_cannot_be_changed_or_left_unsigned(void **state)
{
    (void)state;
    AUTO_FREE char *own = sign(curve, "{\"alg\": \"ES256\"}", "{}");
    AUTO_FREE char *other = sign(curve, "{\"alg\": \"ES256\"}", "{\"sub\": \"another\"}");
    *strrchr(other, '.') = '\0';
    assert_verdict(text_format("%s%s", other, strrchr(own, '.')), "signature");
    assert_verdict(text_format("%s.", other), "ID token");
    assert_verdict(text_format("eyJhbGciOiJub25lIn0%s.", strchr(other, '.')), "algorithm");
    const char *const malformed[] = {"", ".", "..", "a.b.c", "e30.e30.e30", "W10.e30.e30"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_verdict(text_copy(malformed[i]), "ID token");
}

static void each_claim_is_checked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"iss\": \"https://issuer/\"}", "issuer"},
        {"{\"iss\": null}", "issuer"},
        {"{\"aud\": \"other\"}", "audience"},
        {"{\"aud\": null}", "audience"},
        {"{\"aud\": [\"askq\"]}", NULL},
        {"{\"aud\": [\"askq\", \"other\"]}", "audience"},
        {"{\"aud\": [\"askq\", \"other\"], \"azp\": \"askq\"}", NULL},
        {"{\"azp\": \"other\"}", "audience"},
        {"{\"exp\": 999950}", NULL},
        {"{\"exp\": 999940}", "expired"},
        {"{\"exp\": \"2000000\"}", "expired"},
        {"{\"exp\": null}", "expired"},
        {"{\"iat\": 1000061}", "not valid yet"},
        {"{\"nbf\": 1000061}", "not valid yet"},
        {"{\"nonce\": \"twice\"}", "nonce"},
        {"{\"nonce\": null}", "nonce"},
        {"{\"sub\": \"\"}", "subject"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_verdict(sign(curve, "{\"alg\": \"ES256\"}", cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_published_strong_key_signs),
        cmocka_unit_test(a_token_cannot_be_changed_or_left_unsigned),
        cmocka_unit_test(each_claim_is_checked),
    };
    return cmocka_run_group_tests(tests, make_keys, release_keys);
}
