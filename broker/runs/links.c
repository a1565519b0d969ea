/* A token is RUN.NUMBER.EXPIRY.SIGNATURE. Once grants have cut anyone off from the run's sources,
 * the count of such cuts comes before the signature. Unless the link is for the run's asker, `_`
 * and its user's name in hex follow NUMBER. Then come a mark and the hash of the key that the link
 * ends with, and last in a visitor's token another mark. */
#include "broker/runs/bookmarks.h"
#include "broker/runs/state.h"
#include <ctype.h>

/* Neither is a hex digit. */
#define KEY_MARK "k"
#define VISITOR_MARK "v"

typedef struct {
    digest key;
} signing;

static const shape_field signing_fields[] = {{"key", AS_CHARS(signing, key.hex)}};
const shape signing_shape = {SHAPE_OF(signing, signing_fields)};

void links_open(runs *self)
{
    if (!record_find(self->signing, ""))
        ((signing *)record_change(self->signing, ""))->key = env_draw(self->on.env);
}

static digest signature_of(const runs *self, const char *claim, size_t size)
{
    const signing *secret = record_find(self->signing, "");
    return digest_hmac(secret->key.hex, claim, size);
}

static void set_token(const runs *self, json_t *object, const char *name, const run *shown,
                      long number, const char *taker)
{
    const broker_env *env = self->on.env;
    int64_t expiry_s = (env->now + env->config.link_lifetime + SECOND - 1) / SECOND;
    AUTO_BUFFER buffer token = {0};
    buffer_printf(&token, "%s.%ld%s.%" PRId64 ".", shown->id, number, taker, expiry_s);
    int64_t cuts = run_cuts(self, shown);
    if (cuts > 0)
        buffer_printf(&token, "%" PRId64 ".", cuts);
    digest signature = signature_of(self, token.data, token.size);
    buffer_append_text(&token, signature.hex);
    field_set_text(object, name, buffer_text(&token));
}

static void append_user(buffer *taker, const run *shown, const char *user)
{
    if (text_equal(user, shown->user))
        return;
    buffer_append_char(taker, '_');
    text_append_hex(taker, user, strlen(user));
}

static void set_tokens(const runs *self, const run *shown, const char *taker, json_t *view)
{
    size_t index;
    json_t *artifact;
    json_array_foreach (field(view, "artifacts"), index, artifact)
        set_token(self, artifact, "token", shown, (long)index, taker);
    if (field(view, "answer"))
        set_token(self, field(view, "answer"), "export_token", shown, LINK_TO_ANSWER, taker);
}

void links_sign(const runs *self, const run *shown, const char *user, json_t *view)
{
    AUTO_BUFFER buffer taker = {0};
    append_user(&taker, shown, user);
    set_tokens(self, shown, buffer_text(&taker), view);
}

void links_sign_for_caller(const runs *self, const run *shown, const identity *who, bool is_visitor,
                           json_t *view)
{
    AUTO_BUFFER buffer taker = {0};
    append_user(&taker, shown, who->user);
    /* The owner's key is never revoked. It may also be a chosen one, which its hash would betray.
     */
    if (!who->owner) {
        buffer_append_text(&taker, KEY_MARK);
        buffer_append_text(&taker, who->key_hash.hex);
    }
    buffer_append_text(&taker, is_visitor ? VISITOR_MARK : "");
    set_tokens(self, shown, buffer_text(&taker), view);
}

/* The owner's tokens, a courier's and those of version 0.1.0 name no key. */
static bool key_stands(const runs *self, const char *token)
{
    const char *mark = strchr(token, *KEY_MARK);
    if (!mark)
        return true;
    identity taker = {0};
    SET_CHARS(taker.key_hash.hex, mark + 1);
    return accounts_key_stands(self->on.payers, &taker);
}

bool link_check(const runs *self, const char *token, failure *why)
{
    const char *last_dot = token ? strrchr(token, '.') : NULL;
    digest expected =
        last_dot ? signature_of(self, token, (size_t)(last_dot + 1 - token)) : (digest){0};
    if (!last_dot || !digest_matches(&expected, last_dot + 1))
        return fail(why, KIND_UNAUTHORIZED, "the link's signature is wrong");
    const char *expiry = strchr(token + RUN_ID_SIZE + 1, '.') + 1;
    if (strtoll(expiry, NULL, 10) * SECOND < self->on.env->now)
        return fail(why, KIND_UNAUTHORIZED,
                    "the link has expired; get the run again for a new one");
    return key_stands(self, token) ||
           fail(why, KIND_UNAUTHORIZED,
                "the key or the sign-in that got the link has ended; get the run again for a new "
                "one");
}

bool link_stands(const runs *self, const char *token, const run *linked, failure *why)
{
    const char *after_number = strchr(token + RUN_ID_SIZE + 1, '.');
    if (after_number[-1] == *VISITOR_MARK && !run_is_shared(self, linked->id))
        return fail(why, KIND_UNAUTHORIZED, "the run is no longer shared");
    const char *after_expiry = strchr(after_number + 1, '.') + 1;
    int64_t cuts = strchr(after_expiry, '.') ? strtoll(after_expiry, NULL, 10) : 0;
    return cuts == run_cuts(self, linked) ||
           fail(why, KIND_UNAUTHORIZED,
                "the database's grants have changed since the link was made; get the run again for "
                "a new one");
}

short_text link_run(const char *token)
{
    return short_format("%.*s", RUN_ID_SIZE, token);
}

long link_number(const char *token)
{
    return strtol(token + RUN_ID_SIZE + 1, NULL, 10);
}

short_text link_user(const char *token, const run *linked)
{
    const char *digits = strchr(token, '_');
    if (!digits)
        return short_format("%s", linked->user);
    short_text user = {0};
    for (size_t i = 0; isxdigit((unsigned char)digits[1 + 2 * i]); i++)
        user.text[i] = (char)strtol(short_format("%.2s", digits + 1 + 2 * i).text, NULL, 16);
    return user;
}
