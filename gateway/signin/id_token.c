#include "gateway/signin/id_token.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <cjose/cjose.h>
#include <string.h>

enum { CLOCK_SKEW_S = 60, RSA_MIN_BITS = 2048, SUBJECT_MAX_BYTES = 255 };

/* Neither `none` nor HMAC, under which a public key would serve to sign. */
static const struct {
    const char *name;
    const char *key_type;
    const char *curve;
} algorithms[] = {
    {"RS256", "RSA", NULL},   {"RS384", "RSA", NULL},   {"RS512", "RSA", NULL},
    {"PS256", "RSA", NULL},   {"PS384", "RSA", NULL},   {"PS512", "RSA", NULL},
    {"ES256", "EC", "P-256"}, {"ES384", "EC", "P-384"}, {"ES512", "EC", "P-521"},
};

static void release_token(cjose_jws_t **token)
{
    cjose_jws_release(*token);
}

static bool is_absent_or(const json_t *object, const char *name, const char *expected)
{
    return !field(object, name) || text_equal(field_text(object, name), expected);
}

static bool key_fits(const json_t *key, const json_t *header, size_t algorithm)
{
    const char *curve = algorithms[algorithm].curve;
    return text_equal(field_text(key, "kty"), algorithms[algorithm].key_type) &&
           (!curve || text_equal(field_text(key, "crv"), curve)) &&
           is_absent_or(key, "use", "sig") &&
           is_absent_or(key, "alg", algorithms[algorithm].name) &&
           is_absent_or(header, "kid", field_text(key, "kid"));
}

static bool is_signed_with(cjose_jws_t *token, json_t *described)
{
    cjose_err ignored = {0};
    cjose_jwk_t *key = cjose_jwk_import_json((cjose_header_t *)described, &ignored);
    if (!key)
        return false;
    bool is_strong = cjose_jwk_get_kty(key, &ignored) != CJOSE_JWK_KTY_RSA ||
                     cjose_jwk_get_keysize(key, &ignored) >= RSA_MIN_BITS;
    bool is_signed = is_strong && cjose_jws_verify(token, key, &ignored);
    cjose_jwk_release(key);
    return is_signed;
}

static bool check_signature(cjose_jws_t *token, const json_t *key_set, failure *why)
{
    const json_t *header = (const json_t *)cjose_jws_get_protected(token);
    const char *name = field_text_or(header, "alg", "");
    size_t algorithm = 0;
    while (algorithm < COUNT_OF(algorithms) && !text_equal(algorithms[algorithm].name, name))
        algorithm++;
    if (algorithm == COUNT_OF(algorithms))
        return fail(why, KIND_UNAUTHORIZED,
                    "the ID token's algorithm is '%.20s', and askq takes only RSA and ECDSA", name);
    if (field(header, "crit"))
        return fail(why, KIND_UNAUTHORIZED, "the ID token needs an extension that askq lacks");
    size_t index;
    json_t *key;
    json_array_foreach (field(key_set, "keys"), index, key)
        if (key_fits(key, header, algorithm) && is_signed_with(token, key))
            return true;
    return fail(why, KIND_UNAUTHORIZED,
                "the ID token's signature fits none of the provider's keys (RSA needs %d bits)",
                RSA_MIN_BITS);
}

/* A token for several clients must say that it was given to this one. */
static bool is_meant_for(const json_t *claims, const char *client_id)
{
    const json_t *audience = field(claims, "aud");
    bool is_named = text_equal(json_string_value(audience), client_id);
    size_t index;
    json_t *each;
    json_array_foreach (audience, index, each)
        is_named |= text_equal(json_string_value(each), client_id);
    return is_named && is_absent_or(claims, "azp", client_id) &&
           (json_array_size(audience) <= 1 || field(claims, "azp"));
}

static bool check_claims(const json_t *claims, const token_terms *terms, failure *why)
{
    double earliest = (double)(terms->now_s - CLOCK_SKEW_S);
    double latest = (double)(terms->now_s + CLOCK_SKEW_S);
    size_t subject_size = strlen(field_text_or(claims, "sub", ""));
    if (!text_equal(field_text(claims, "iss"), terms->issuer))
        return fail(why, KIND_UNAUTHORIZED, "the ID token's issuer is '%.200s', and not %s",
                    field_text_or(claims, "iss", ""), terms->issuer);
    if (!is_meant_for(claims, terms->client_id))
        return fail(why, KIND_UNAUTHORIZED, "the ID token's audience is not %s", terms->client_id);
    if (field_number(claims, "exp", 0) <= earliest)
        return fail(why, KIND_UNAUTHORIZED, "the ID token has expired, by this machine's clock");
    if (field_number(claims, "iat", latest + 1) > latest || field_number(claims, "nbf", 0) > latest)
        return fail(why, KIND_UNAUTHORIZED,
                    "the ID token is not valid yet, by this machine's clock");
    if (!text_equal(field_text(claims, "nonce"), terms->nonce))
        return fail(why, KIND_UNAUTHORIZED, "the ID token's nonce is that of another sign-in");
    return (subject_size > 0 && subject_size <= SUBJECT_MAX_BYTES) ||
           fail(why, KIND_UNAUTHORIZED, "the ID token names no subject");
}

json_t *id_token_verify(const char *token, const token_terms *terms, failure *why)
{
    cjose_err ignored = {0};
    __attribute__((cleanup(release_token))) cjose_jws_t *parsed =
        cjose_jws_import(token, strlen(token), &ignored);
    uint8_t *payload = NULL;
    size_t size = 0;
    if (!parsed || !cjose_jws_get_plaintext(parsed, &payload, &size, &ignored)) {
        fail(why, KIND_UNAUTHORIZED, "the ID token is no JWS with a known algorithm");
        return NULL;
    }
    if (!check_signature(parsed, terms->key_set, why))
        return NULL;
    json_auto_t *claims = json_loadb((const char *)payload, size, JSON_REJECT_DUPLICATES, NULL);
    return check_claims(claims, terms, why) ? json_incref(claims) : NULL;
}
