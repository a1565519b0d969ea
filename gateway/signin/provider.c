#include "gateway/signin/provider.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/documents.h"
#include <cjose/base64.h>
#include <curl/curl.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

/* Without TLS, anyone on the path could hand askq keys of their own. */
static bool check_address(const char *url, const char *what, failure *why)
{
    static const char *const loopback[] = {"localhost", "127.0.0.1", "[::1]", NULL};
    CURLU *parsed = memory_require(curl_url());
    char *scheme = NULL;
    char *host = NULL;
    if (url && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0);
        curl_url_get(parsed, CURLUPART_HOST, &host, 0);
    }
    bool is_safe =
        text_equal(scheme, "https") || (text_equal(scheme, "http") && text_in(host, loopback));
    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(parsed);
    return is_safe || fail(why, KIND_PROVIDER_ERROR,
                           "%s is '%.200s', and must be an https:// address", what, url ? url : "");
}

bool provider_check_settings(failure *why)
{
    return check_address(setting_text("oidc_issuer"), "ASKQ_OIDC_ISSUER", why) &&
           (setting_text("oidc_client_id") ||
            fail(why, KIND_INVALID_REQUEST, "ASKQ_OIDC_ISSUER needs ASKQ_OIDC_CLIENT_ID"));
}

char *provider_discovery_url(void)
{
    const char *issuer = setting_text("oidc_issuer");
    bool has_slash = issuer[strlen(issuer) - 1] == '/';
    return text_format("%s%s.well-known/openid-configuration", issuer, has_slash ? "" : "/");
}

static bool check_endpoint(const json_t *discovery, const char *name, failure *why)
{
    return check_address(field_text(discovery, name), name, why);
}

bool provider_check_discovery(const json_t *discovery, failure *why)
{
    if (!text_equal(field_text(discovery, "issuer"), setting_text("oidc_issuer")))
        return fail(why, KIND_PROVIDER_ERROR,
                    "the provider calls itself '%.200s', and ASKQ_OIDC_ISSUER must say the same",
                    field_text_or(discovery, "issuer", ""));
    return check_endpoint(discovery, "authorization_endpoint", why) &&
           check_endpoint(discovery, "token_endpoint", why) &&
           check_endpoint(discovery, "jwks_uri", why) &&
           (!field(discovery, "userinfo_endpoint") ||
            check_endpoint(discovery, "userinfo_endpoint", why));
}

static void append_escaped(buffer *out, const char *before, const char *text)
{
    char *escaped = memory_require(curl_easy_escape(NULL, text, 0));
    buffer_printf(out, "%s%s", before, escaped);
    curl_free(escaped);
}

static char *challenge_for(const digest *verifier)
{
    uint8_t hash[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)verifier->hex, strlen(verifier->hex), hash);
    char *challenge = NULL;
    size_t size;
    cjose_base64url_encode(hash, sizeof hash, &challenge, &size, NULL);
    return memory_require(challenge);
}

char *provider_authorization_url(const json_t *discovery, const attempt_secrets *secrets,
                                 const char *redirect_url, bool insists)
{
    const char *endpoint = field_text(discovery, "authorization_endpoint");
    const char *scopes = setting_text("oidc_scopes");
    AUTO_FREE char *challenge = challenge_for(&secrets->verifier);
    buffer url = {0};
    buffer_printf(&url, "%s%cresponse_type=code", endpoint, strchr(endpoint, '?') ? '&' : '?');
    append_escaped(&url, "&client_id=", setting_text("oidc_client_id"));
    append_escaped(&url, "&redirect_uri=", redirect_url);
    append_escaped(&url, scopes ? "&scope=openid%20" : "&scope=openid", scopes ? scopes : "");
    buffer_printf(&url, "&state=%s&nonce=%s&code_challenge=%s&code_challenge_method=S256%s",
                  secrets->state.hex, secrets->nonce.hex, challenge,
                  insists ? "&prompt=login" : "");
    return buffer_take(&url);
}

static bool takes_secret_in_header(const json_t *discovery)
{
    const json_t *methods = field(discovery, "token_endpoint_auth_methods_supported");
    bool takes = !methods;
    for (size_t i = 0; i < json_array_size(methods); i++)
        takes |= text_equal(json_string_value(json_array_get(methods, i)), "client_secret_basic");
    return takes;
}

char *provider_token_request(const json_t *discovery, const attempt_secrets *secrets,
                             const char *redirect_url, const char *code, buffer *form)
{
    const char *client_id = setting_text("oidc_client_id");
    const char *secret = setting_text("oidc_client_secret");
    append_escaped(form, "grant_type=authorization_code&code=", code);
    append_escaped(form, "&redirect_uri=", redirect_url);
    append_escaped(form, "&code_verifier=", secrets->verifier.hex);
    if (!secret || !takes_secret_in_header(discovery)) {
        append_escaped(form, "&client_id=", client_id);
        if (secret)
            append_escaped(form, "&client_secret=", secret);
        return NULL;
    }
    AUTO_BUFFER buffer pair = {0};
    append_escaped(&pair, "", client_id);
    append_escaped(&pair, ":", secret);
    json_auto_t *encoded = document_of_base64(pair.data, pair.size);
    return text_format("Basic %s", json_string_value(encoded));
}
