#include "gateway/signin/sign_in.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/signin/claim_rules.h"
#include "gateway/signin/id_token.h"
#include "gateway/signin/provider.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ATTEMPT_LIFETIME_S = 600, DISCOVERY_LIFETIME_MS = 300000, SIGNED_OUT_S = 30 * 86400 };

/* Stays in the cookie after a sign-out, so that the next person at this browser is not let in on
 * the provider's memory of the last. */
static const char signed_out[] = "out";

static claim_rules rules;
static json_t *known_discovery;
static int64_t discovered_ms;

typedef struct attempt attempt;
/* Borrows the provider's document. */
typedef void attempt_step(attempt *self, json_t *document);

/* One request's part of a sign-in. */
struct attempt {
    exchange *http;
    char *redirect_url;
    json_t *discovery;
    json_t *tokens;
    json_t *claims;
    const char *trouble; /* the word by which the page explains a failure */

    fetch *pending;
    const char *asked_for;
    attempt_step *next;
    void (*after_discovery)(attempt *self);
};

bool sign_in_load(failure *why)
{
    if (!setting_text("oidc_issuer"))
        return true;
    if (!provider_check_settings(why) || !claim_rules_load(&rules, why))
        return false;
    if (rules.tenants.count == 0)
        log_write(LEVEL_WARNING, NULL, "ASKQ_OIDC_TENANTS has no rule, so nobody can sign in");
    return true;
}

void sign_in_unload(void)
{
    claim_rules_release(&rules);
    json_decref(known_discovery);
    known_discovery = NULL;
}

static int64_t now_s(void)
{
    return clock_wall_us() / 1000000;
}

static char *own_url(const exchange *http, const char *path)
{
    const char *public_url = setting_text("public_url");
    const char *root = public_url ? public_url : exchange_gateway(http)->url;
    int size = (int)strlen(root);
    return text_format("%.*s%s", size - (root[size - 1] == '/'), root, path);
}

static response redirection(const char *url)
{
    response outgoing = response_empty(MHD_HTTP_SEE_OTHER);
    response_set_header(outgoing, "Location", url);
    return outgoing;
}

static void show_trouble(exchange *http, const char *trouble)
{
    AUTO_FREE char *url = text_format("/#trouble=%s", trouble);
    exchange_respond(http, redirection(url));
}

static void attempt_release(void *state)
{
    attempt *self = state;
    fetch_cancel(&self->pending);
    free(self->redirect_url);
    json_decref(self->discovery);
    json_decref(self->tokens);
    json_decref(self->claims);
    free(self);
}

/* NULL after responding that there is no provider. */
static attempt *attempt_new(exchange *http)
{
    if (!setting_text("oidc_issuer")) {
        exchange_respond(http, response_error(MHD_HTTP_NOT_FOUND, KIND_NOT_FOUND,
                                              "no provider is set (ASKQ_OIDC_ISSUER)"));
        return NULL;
    }
    attempt *self = NEW(attempt);
    *self = (attempt){.http = http, .redirect_url = own_url(http, "/auth/callback")};
    exchange_attach(http, self, attempt_release);
    return self;
}

static void on_refusal_recorded(exchange *http, const message *reply)
{
    (void)reply;
    show_trouble(http, ((const attempt *)exchange_attached(http))->trouble);
}

/* The person is told only what kind of trouble it was. The log and the audit have the cause.
 * `person`, which may be NULL, is what is known of someone whom the provider has vouched for. */
static void turn_away(attempt *self, const char *trouble, json_t *person, const failure *why)
{
    log_write(LEVEL_WARNING, NULL, "a sign-in failed: %s", why->message);
    self->trouble = trouble;
    message *request = message_with("signin", json_incref(person));
    field_set_text(request->head, "refusal", why->message);
    exchange_try_as_gateway(self->http, &request, on_refusal_recorded);
}

static void on_fetched(void *context, long status, const buffer *body, const failure *silence)
{
    attempt *self = context;
    self->pending = NULL;
    json_auto_t *document = body ? json_loadb(buffer_text(body), body->size, 0, NULL) : NULL;
    if (status == MHD_HTTP_OK && json_is_object(document)) {
        self->next(self, document);
        return;
    }
    failure why;
    if (body)
        fail(&why, KIND_PROVIDER_ERROR, "asked for %s, the provider gave HTTP %ld: %.100s %.200s",
             self->asked_for, status, field_text_or(document, "error", "no JSON that helps"),
             field_text_or(document, "error_description", ""));
    else
        fail(&why, KIND_PROVIDER_ERROR, "the provider could not be asked for %s: %s",
             self->asked_for, silence->message);
    bool is_spent = text_equal(field_text(document, "error"), "invalid_grant");
    turn_away(self, is_spent ? "stale" : "provider", NULL, &why);
}

static void ask_provider(attempt *self, const char *what, fetch_order order, attempt_step *next)
{
    order.authorities = setting_text("oidc_ca");
    self->asked_for = what;
    self->next = next;
    self->pending = fetch_start(exchange_gateway(self->http)->fetches, &order, on_fetched, self);
    if (!self->pending)
        show_trouble(self->http, "busy");
}

static void on_discovery(attempt *self, json_t *document)
{
    failure why;
    if (!provider_check_discovery(document, &why)) {
        turn_away(self, "provider", NULL, &why);
        return;
    }
    json_decref(known_discovery);
    known_discovery = json_incref(document);
    discovered_ms = clock_monotonic_ms();
    self->discovery = json_incref(document);
    self->after_discovery(self);
}

static void discover(attempt *self, void (*then)(attempt *self))
{
    if (known_discovery && clock_monotonic_ms() - discovered_ms < DISCOVERY_LIFETIME_MS) {
        self->discovery = json_incref(known_discovery);
        then(self);
        return;
    }
    self->after_discovery = then;
    AUTO_FREE char *url = provider_discovery_url();
    ask_provider(self, "its configuration", (fetch_order){.url = url}, on_discovery);
}

static digest derive(const char *purpose, const char *cookie)
{
    AUTO_FREE char *input = text_format("%s %s", purpose, cookie);
    return digest_hmac(setting_text("gateway_key"), input, strlen(input));
}

/* The cookie is the time at which the attempt lapses, a dot, and random digits. */
static attempt_secrets secrets_of(const char *cookie)
{
    return (attempt_secrets){derive("state", cookie), derive("nonce", cookie),
                             derive("verifier", cookie)};
}

static attempt_secrets secrets_in_request(const attempt *self)
{
    return secrets_of(exchange_cookie(self->http, COOKIE_ATTEMPT));
}

void sign_in_describe(exchange *http)
{
    AUTO_FREE char *url = setting_text("oidc_issuer") ? own_url(http, "/auth/login") : NULL;
    json_auto_t *body = json_pack("{ss?}", "login_url", url);
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

static void send_to_provider(attempt *self)
{
    AUTO_FREE char *cookie =
        text_format("%" PRId64 ".%s", now_s() + ATTEMPT_LIFETIME_S, digest_random().hex);
    attempt_secrets secrets = secrets_of(cookie);
    bool insists = text_equal(exchange_cookie(self->http, COOKIE_SIGN_IN), signed_out);
    AUTO_FREE char *url =
        provider_authorization_url(self->discovery, &secrets, self->redirect_url, insists);
    response outgoing = redirection(url);
    cookie_set(outgoing, COOKIE_ATTEMPT, cookie, ATTEMPT_LIFETIME_S);
    exchange_respond(self->http, outgoing);
}

void sign_in_begin(exchange *http)
{
    attempt *self = attempt_new(http);
    if (self)
        discover(self, send_to_provider);
}

static void on_admitted(exchange *http, const message *reply)
{
    failure why;
    if (!reply_accepted(reply, &why)) {
        log_write(LEVEL_WARNING, NULL, "a sign-in failed: %s", why.message);
        show_trouble(http, "refused");
        return;
    }
    const char *secret = field_text_or(reply->head, "secret", "");
    AUTO_FREE char *key = page_key_of(secret);
    AUTO_FREE char *url = text_format("/#key=%s", key);
    response outgoing = redirection(url);
    cookie_set(outgoing, COOKIE_SIGN_IN, secret, setting_integer("oidc_lifetime"));
    cookie_set(outgoing, COOKIE_ATTEMPT, "", 0);
    exchange_respond(http, outgoing);
}

static void admit(attempt *self)
{
    json_auto_t *person = json_pack("{sssO}", "issuer", setting_text("oidc_issuer"), "subject",
                                    field(self->claims, "sub"));
    failure why;
    if (!claim_rules_apply(&rules, self->claims, person, &why)) {
        turn_away(self, failure_is(&why, KIND_NOT_FOUND) ? "unknown" : "refused", person, &why);
        return;
    }
    message *request = message_with("signin", json_incref(person));
    field_set_integer(request->head, "lifetime_s", setting_integer("oidc_lifetime"));
    exchange_try_as_gateway(self->http, &request, on_admitted);
}

/* Many providers put groups and addresses only here. */
static void on_user_info(attempt *self, json_t *info)
{
    if (!json_equal(field(info, "sub"), field(self->claims, "sub"))) {
        failure why;
        fail(&why, KIND_UNAUTHORIZED, "the provider's user info is about another subject");
        turn_away(self, "refused", NULL, &why);
        return;
    }
    json_object_update_missing(self->claims, info);
    admit(self);
}

static void on_key_set(attempt *self, json_t *key_set)
{
    attempt_secrets secrets = secrets_in_request(self);
    token_terms terms = {key_set, setting_text("oidc_issuer"), setting_text("oidc_client_id"),
                         secrets.nonce.hex, now_s()};
    failure why;
    self->claims = id_token_verify(field_text_or(self->tokens, "id_token", ""), &terms, &why);
    const char *endpoint = field_text(self->discovery, "userinfo_endpoint");
    const char *token = field_text(self->tokens, "access_token");
    if (!self->claims) {
        turn_away(self, "refused", NULL, &why);
    } else if (endpoint && token && !strpbrk(token, "\r\n") && setting_on("oidc_user_info")) {
        AUTO_FREE char *bearer = text_format("Bearer %s", token);
        ask_provider(self, "the user's info",
                     (fetch_order){.url = endpoint, .authorization = bearer}, on_user_info);
    } else {
        admit(self);
    }
}

/* The keys are read for each sign-in, so a new one counts at once, and a withdrawn one no more. */
static void on_tokens(attempt *self, json_t *tokens)
{
    self->tokens = json_incref(tokens);
    ask_provider(self, "its keys", (fetch_order){.url = field_text(self->discovery, "jwks_uri")},
                 on_key_set);
}

static void trade_code(attempt *self)
{
    attempt_secrets secrets = secrets_in_request(self);
    AUTO_BUFFER buffer form = {0};
    AUTO_FREE char *authorization = provider_token_request(
        self->discovery, &secrets, self->redirect_url, exchange_query(self->http, "code"), &form);
    fetch_order order = {.url = field_text(self->discovery, "token_endpoint"),
                         .form = form.data,
                         .authorization = authorization};
    ask_provider(self, "tokens", order, on_tokens);
}

static bool began_in_this_browser(const attempt *self)
{
    const char *cookie = exchange_cookie(self->http, COOKIE_ATTEMPT);
    const char *state = exchange_query(self->http, "state");
    if (!cookie || !state || strtoll(cookie, NULL, 10) < now_s())
        return false;
    attempt_secrets secrets = secrets_of(cookie);
    return digest_matches(&secrets.state, state);
}

void sign_in_finish(exchange *http)
{
    attempt *self = attempt_new(http);
    if (!self)
        return;
    const char *issuer = exchange_query(http, "iss");
    const char *error = exchange_query(http, "error");
    failure why;
    if (!began_in_this_browser(self)) {
        fail(&why, KIND_UNAUTHORIZED, "its state has lapsed, or is not this browser's");
        turn_away(self, "stale", NULL, &why);
    } else if (issuer && !text_equal(issuer, setting_text("oidc_issuer"))) {
        fail(&why, KIND_UNAUTHORIZED, "the answer comes from another issuer, '%.200s'", issuer);
        turn_away(self, "refused", NULL, &why);
    } else if (error || !exchange_query(http, "code")) {
        fail(&why, KIND_UNAUTHORIZED, "the provider gave no code: %.100s", error ? error : "");
        turn_away(self, text_equal(error, "access_denied") ? "denied" : "provider", NULL, &why);
    } else {
        discover(self, trade_code);
    }
}

static void on_ended(exchange *http, const message *reply)
{
    (void)reply;
    response outgoing = response_empty(MHD_HTTP_NO_CONTENT);
    cookie_set(outgoing, COOKIE_SIGN_IN, signed_out, SIGNED_OUT_S);
    exchange_respond(http, outgoing);
}

void sign_in_end(exchange *http)
{
    message *request = message_new("signout");
    exchange_call(http, &request, on_ended);
}
