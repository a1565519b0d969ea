/* API keys. Only a key's SHA-256 is stored; 192 random bits need no slower hash. */
#include "broker/accounts/state.h"
#include "common/clock.h"
#include "common/duration.h"
#include <stdlib.h>

enum { KEY_DIGITS = 48, KEYS_PER_TENANT_MAX = 10000, LIFETIME_MAX_DAYS = 36500 };

void view_add_membership(json_t *view, json_t *groups, json_t *attributes)
{
    json_object_set_new(view, "groups", groups ? json_incref(groups) : json_array());
    json_object_set_new(view, "attributes", attributes ? json_incref(attributes) : json_object());
}

void on_whoami(accounts *self, call *asked)
{
    (void)self;
    const identity *who = &asked->who;
    json_t *view = json_pack("{sssssbsb}", "tenant", who->tenant, "user", who->user, "admin",
                             who->admin, "owner", who->owner && who->admin);
    if (who->groups || who->attributes)
        view_add_membership(view, who->groups, who->attributes);
    reply(asked, view);
}

record_list keys_of(const accounts *self, const char *tenant_name)
{
    record_list keys = records_under(self->keys, "");
    size_t kept = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const api_key *each = keys.items[i];
        if (!each->is_sign_in && (!tenant_name || text_equal(each->tenant, tenant_name)))
            keys.items[kept++] = keys.items[i];
    }
    keys.count = kept;
    return keys;
}

/* Gives how many have this name, and one of them. */
static size_t find_named(const record_list *keys, const char *name, api_key **found)
{
    size_t count = 0;
    for (size_t i = 0; i < keys->count; i++) {
        api_key *each = keys->items[i];
        if (text_equal(each->name, name) && count++ == 0)
            *found = each;
    }
    return count;
}

/* The tenants, without those that only hold a benchmark's databases. */
static size_t team_count(const accounts *self)
{
    AUTO_RECORDS record_list tenants = tenants_all(self);
    size_t count = 0;
    for (size_t i = 0; i < tenants.count; i++)
        count += !((const tenant *)tenants.items[i])->benchmark;
    return count;
}

static bool check_new_key(const accounts *self, const identity *who, const char *name,
                          const char *user, failure *why)
{
    if (!name_check(name, "key", why) || !name_check(user, "user", why))
        return false;
    if (text_equal(user, OWNER_USER))
        return fail(why, KIND_INVALID_REQUEST, "the user name %s is reserved; give --user",
                    OWNER_USER);
    if (who->spans_tenants && team_count(self) > 1)
        return fail(why, KIND_INVALID_REQUEST,
                    "there are several tenants, so say whose key it is with --tenant");
    AUTO_RECORDS record_list keys = keys_of(self, who->tenant);
    api_key *namesake;
    if (find_named(&keys, name, &namesake))
        return fail(why, KIND_INVALID_REQUEST, "there is already a key named %s", name);
    if (keys.count >= KEYS_PER_TENANT_MAX)
        return fail(why, KIND_QUOTA_EXCEEDED, "a tenant has at most %d keys", KEYS_PER_TENANT_MAX);
    return true;
}

/* `given` is seconds, text such as 30d, or NULL for a key that lasts. */
static bool read_expiry(const accounts *self, const json_t *given, int64_t *expires, failure *why)
{
    *expires = 0;
    if (!given)
        return true;
    double seconds = json_number_value(given);
    if (json_is_string(given) && !duration_parse(json_string_value(given), &seconds))
        seconds = 0;
    if (!(seconds > 0 && seconds <= LIFETIME_MAX_DAYS * 86400.0))
        return fail(why, KIND_INVALID_REQUEST,
                    "\"expires\" must be a time from now, such as 3600, 12h or 30d, of at most %d "
                    "days",
                    LIFETIME_MAX_DAYS);
    *expires = self->env->now + (int64_t)(seconds * SECOND);
    return true;
}

static json_t *key_view(const accounts *self, const api_key *shown)
{
    json_t *view = json_pack("{ss?sssssbss?}", "name", shown->name, "tenant", shown->tenant, "user",
                             shown->user, "admin", shown->admin, "created_at", shown->created_at);
    view_add_membership(view, shown->groups, shown->attributes);
    field_set_text(view, "expires_at", shown->expires ? clock_format(shown->expires).text : NULL);
    field_set_flag(view, "expired", shown->expires && shown->expires <= self->env->now);
    field_set_text(view, "last_used_at",
                   shown->last_used ? clock_format(shown->last_used).text : NULL);
    return view;
}

void on_key_create(accounts *self, call *asked)
{
    const char *name = call_text(asked, "name");
    const char *user = field_text_or(asked->body->head, "user", name);
    json_t *groups = call_field(asked, "groups");
    json_t *attributes = call_field(asked, "attributes");
    int64_t expires;
    failure why;
    if (!check_new_key(self, &asked->who, name, user, &why) ||
        !membership_check(groups, attributes, &why) ||
        !read_expiry(self, call_field(asked, "expires"), &expires, &why)) {
        refuse_with(asked, &why);
        return;
    }
    short_text secret = short_format("askq_%.*s", KEY_DIGITS, env_draw(self->env).hex);
    api_key *made = record_change(self->keys, digest_of(secret.text, strlen(secret.text)).hex);
    made->name = text_copy(name);
    SET_CHARS(made->tenant, asked->who.tenant);
    SET_CHARS(made->user, user);
    made->admin = call_flag(asked, "admin");
    made->groups = json_array_size(groups) > 0 ? json_incref(groups) : NULL;
    made->attributes = json_object_size(attributes) > 0 ? json_incref(attributes) : NULL;
    made->expires = expires;
    made->created_at = text_copy(clock_format(self->env->now).text);
    reply(asked, json_pack("{ss}", "key", secret.text));
}

static record_list visible_keys(const accounts *self, const identity *who)
{
    return keys_of(self, who->spans_tenants ? NULL : who->tenant);
}

static int compare_keys(const void *left, const void *right)
{
    const api_key *one = *(void *const *)left;
    const api_key *other = *(void *const *)right;
    return strcmp(short_format("%s %s", one->tenant, one->name).text,
                  short_format("%s %s", other->tenant, other->name).text);
}

void on_key_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list keys = visible_keys(self, &asked->who);
    if (keys.count > 1)
        qsort((void *)keys.items, keys.count, sizeof *keys.items, compare_keys);
    json_t *views = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append_new(views, key_view(self, keys.items[i]));
    reply(asked, json_pack("{so}", "keys", views));
}

void key_forget(accounts *self, api_key *gone)
{
    short_text bucket_name = short_format("%s:key:%s", gone->tenant, record_name(gone));
    record_remove(record_find(self->buckets, bucket_name.text));
    record_remove(gone);
}

void key_revoke(accounts *self, api_key *revoked)
{
    if (self->env->outlet.revoked)
        self->env->outlet.revoked(record_name(revoked),
                                  short_format("%s/%s", revoked->tenant, revoked->name).text);
    key_forget(self, revoked);
}

void keys_drop_revived(accounts *self)
{
    for (const char *line = self->env->config.revocations; line && *line;) {
        digest hash;
        SET_CHARS(hash.hex, short_format("%.*s", (int)strcspn(line, " \n"), line).text);
        api_key *revived = record_find(self->keys, hash.hex);
        if (revived) {
            env_log(self->env, LEVEL_WARNING, NULL,
                    "the data holds the revoked key %s/%s, as a backup would; it stays revoked",
                    revived->tenant, revived->name);
            key_forget(self, revived);
        }
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
}

void on_key_revoke(accounts *self, call *asked)
{
    const char *name = field_text_or(asked->body->head, "name", "");
    AUTO_RECORDS record_list keys = visible_keys(self, &asked->who);
    api_key *revoked = NULL;
    size_t count = find_named(&keys, name, &revoked);
    if (count == 0) {
        refuse(asked, KIND_NOT_FOUND, "there is no key named %.100s", name);
    } else if (count > 1) {
        refuse(asked, KIND_INVALID_REQUEST, "several tenants have a key named %s; give --tenant",
               name);
    } else {
        SET_CHARS(asked->who.tenant, revoked->tenant); /* for the audit, if the owner named none */
        key_revoke(self, revoked);
        standing_announce_loss(self);
        reply(asked, NULL);
    }
}
