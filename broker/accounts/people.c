/* People who sign in through a provider. A gateway vouches for them, and each sign-in is a key that
 * only a browser holds. */
#include "broker/accounts/state.h"
#include "common/clock.h"
#include <stdlib.h>

enum { SIGN_INS_MAX = 20, PEOPLE_MAX = 100000, LIFETIME_MAX_S = 366 * 86400 };

static short_text person_name(const char *tenant_name, const char *user)
{
    return short_join(tenant_name, ':', user);
}

static void end_sign_ins(accounts *self, person *leaving)
{
    for (size_t i = 0; i < leaving->sign_ins.count; i++) {
        api_key *open = record_find(self->keys, leaving->sign_ins.items[i]);
        if (open)
            key_revoke(self, open);
    }
    record_touch(leaving);
    text_list_release(&leaving->sign_ins);
}

static bool is_subject_of(const person *known, const call *asked)
{
    return text_equal(known->subject, call_text(asked, "subject")) &&
           text_equal(known->issuer, call_text(asked, "issuer"));
}

static digest account_of(const char *issuer, const char *subject)
{
    AUTO_FREE char *account = text_format("%s %s", issuer ? issuer : "", subject ? subject : "");
    return digest_of(account, strlen(account));
}

/* The call's account now leads to `reached`, or with NULL to nobody. */
static void move_account(accounts *self, const call *asked, const person *reached)
{
    digest account = account_of(call_text(asked, "issuer"), call_text(asked, "subject"));
    place *earlier = record_find(self->places, account.hex);
    person *left = earlier ? record_find(self->people, earlier->person_name) : NULL;
    if (left == reached)
        return;
    if (left) {
        end_sign_ins(self, left);
        left->is_withdrawn = true;
        standing_announce_loss(self);
    }
    record_remove(earlier);
    if (reached) {
        place *present = record_change(self->places, account.hex);
        present->person_name = text_copy(record_name(reached));
    }
}

static bool check_person(const accounts *self, const call *asked, const identity *named,
                         failure *why)
{
    const char *user = call_text(asked, "user");
    int64_t lifetime_s = field_integer(asked->body->head, "lifetime_s", 0);
    if (!name_check(user, "user", why) ||
        !membership_check(call_field(asked, "groups"), call_field(asked, "attributes"), why))
        return false;
    if (!call_text(asked, "issuer") || !call_text(asked, "subject") || lifetime_s < 1 ||
        lifetime_s > LIFETIME_MAX_S)
        return fail(why, KIND_INVALID_REQUEST,
                    "a sign-in needs an issuer, a subject, and a lifetime of at most a year");
    if (text_equal(user, OWNER_USER))
        return fail(why, KIND_UNAUTHORIZED, "the user name %s is reserved", OWNER_USER);
    if (!tenant_find(self, call_text(asked, "tenant")))
        return fail(why, KIND_NOT_FOUND, "there is no tenant named %s", named->tenant);
    const person *known = record_find(self->people, person_name(named->tenant, user).text);
    /* An address can pass to someone else, who must not come into the first one's runs unseen. */
    if (known && !is_subject_of(known, asked))
        return fail(why, KIND_UNAUTHORIZED,
                    "the name %s belongs to another account of the provider; `askq person remove` "
                    "frees it",
                    user);
    return known || records_count(self->people) < PEOPLE_MAX ||
           fail(why, KIND_QUOTA_EXCEEDED, "askq keeps at most %d people", PEOPLE_MAX);
}

static void replace(json_t **held, json_t *with)
{
    json_incref(with);
    json_decref(*held);
    *held = with;
}

static void give_rights(api_key *open, const person *holder)
{
    record_touch(open);
    open->admin = holder->admin;
    replace(&open->groups, holder->groups);
    replace(&open->attributes, holder->attributes);
}

/* What the provider says now holds in their other browsers too. Makes room for one more. */
static void renew_sign_ins(accounts *self, person *holder)
{
    text_list kept = {0};
    for (size_t i = 0; i < holder->sign_ins.count; i++) {
        api_key *open = record_find(self->keys, holder->sign_ins.items[i]);
        if (!open)
            continue;
        if (open->expires <= self->env->now) {
            key_forget(self, open);
        } else if (holder->sign_ins.count - i >= SIGN_INS_MAX) {
            key_revoke(self, open);
        } else {
            give_rights(open, holder);
            text_list_add(&kept, record_name(open));
        }
    }
    text_list_release(&holder->sign_ins);
    holder->sign_ins = kept;
}

static person *record_person(accounts *self, const call *asked)
{
    const identity *named = &asked->who;
    person *entered = record_change(self->people, person_name(named->tenant, named->user).text);
    if (!entered->subject) {
        entered->issuer = text_copy(call_text(asked, "issuer"));
        entered->subject = text_copy(call_text(asked, "subject"));
    }
    entered->admin = call_flag(asked, "admin");
    replace(&entered->groups, call_field(asked, "groups"));
    replace(&entered->attributes, call_field(asked, "attributes"));
    entered->last_sign_in = self->env->now;
    entered->is_withdrawn = false;
    return entered;
}

static void begin_sign_in(accounts *self, call *asked)
{
    person *holder = record_person(self, asked);
    move_account(self, asked, holder);
    renew_sign_ins(self, holder);
    digest secret = env_draw(self->env);
    api_key *made = record_change(self->keys, digest_of(secret.hex, strlen(secret.hex)).hex);
    made->name = text_format("sign-in of %s", asked->who.user);
    made->is_sign_in = true;
    SET_CHARS(made->tenant, asked->who.tenant);
    SET_CHARS(made->user, asked->who.user);
    made->expires = self->env->now + field_integer(asked->body->head, "lifetime_s", 0) * SECOND;
    give_rights(made, holder);
    text_list_add(&holder->sign_ins, record_name(made));
    reply(asked, json_pack("{ss}", "secret", secret.hex));
}

void on_sign_in(accounts *self, call *asked)
{
    /* From here on the call is the person's, so that the audit names them and not the gateway. */
    identity *named = &asked->who;
    identity_release(named);
    SET_CHARS(named->tenant, field_text_or(asked->body->head, "tenant", ""));
    SET_CHARS(named->user, field_text_or(asked->body->head, "user", ""));
    failure why;
    if (!self->env->config.takes_sign_ins) {
        fail(&why, KIND_UNAUTHORIZED, "the broker takes no sign-ins without ASKQ_OIDC_ISSUER");
    } else if (call_text(asked, "refusal")) {
        fail(&why, KIND_UNAUTHORIZED, "%s", call_text(asked, "refusal"));
    } else if (check_person(self, asked, named, &why)) {
        begin_sign_in(self, asked);
        return;
    }
    if (self->env->config.takes_sign_ins && call_text(asked, "subject"))
        move_account(self, asked, NULL);
    refuse_with(asked, &why);
}

void on_sign_out(accounts *self, call *asked)
{
    const identity *who = &asked->who;
    person *leaving = record_find(self->people, person_name(who->tenant, who->user).text);
    if (!who->is_signed_in || !leaving) {
        refuse(asked, KIND_INVALID_REQUEST, "this is a key and no sign-in; an admin can revoke it");
        return;
    }
    end_sign_ins(self, leaving);
    reply(asked, NULL);
}

static json_t *person_view(const accounts *self, const person *shown)
{
    json_int_t open_count = 0;
    for (size_t i = 0; i < shown->sign_ins.count; i++) {
        const api_key *open = record_find(self->keys, shown->sign_ins.items[i]);
        open_count += open && open->expires > self->env->now;
    }
    json_t *view = json_pack("{sssbsbsIssss?}", "user", strchr(record_name(shown), ':') + 1,
                             "admin", shown->admin, "withdrawn", shown->is_withdrawn, "sign_ins",
                             open_count, "last_sign_in_at", clock_format(shown->last_sign_in).text,
                             "subject", shown->subject);
    view_add_membership(view, shown->groups, shown->attributes);
    return view;
}

void on_person_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list all =
        records_under(self->people, person_name(asked->who.tenant, "").text);
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++)
        json_array_append_new(views, person_view(self, all.items[i]));
    reply(asked, json_pack("{so}", "people", views));
}

static void remove_person(accounts *self, person *removed)
{
    end_sign_ins(self, removed);
    if (!removed->is_withdrawn)
        record_remove(record_find(self->places, account_of(removed->issuer, removed->subject).hex));
    record_remove(removed);
}

void on_person_remove(accounts *self, call *asked)
{
    const char *user = field_text_or(asked->body->head, "name", "");
    person *removed = record_find(self->people, person_name(asked->who.tenant, user).text);
    if (!removed) {
        refuse(asked, KIND_NOT_FOUND, "nobody has signed in as %.100s", user);
        return;
    }
    remove_person(self, removed);
    standing_announce_loss(self);
    reply(asked, NULL);
}

void people_remove(accounts *self, const char *tenant_name)
{
    AUTO_RECORDS record_list all = records_under(self->people, person_name(tenant_name, "").text);
    for (size_t i = 0; i < all.count; i++)
        remove_person(self, all.items[i]);
}
