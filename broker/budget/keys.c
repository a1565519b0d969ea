/* API keys. Only a key's SHA-256 is stored; 192 random bits need no slower hash. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "common/clock.h"

enum { KEY_DIGITS = 48, KEYS_PER_TENANT_MAX = 10000 };

void on_whoami(broker *self, request *asked)
{
    reply(self, asked,
          json_pack("{sssssbsb}", "tenant", asked->tenant, "user", asked->user, "admin",
                    asked->admin, "owner", asked->owner));
}

json_t *tenant_keys(broker *self, const char *tenant)
{
    json_t *keys = records_under(self, "key:");
    const char *name;
    json_t *key;
    void *next;
    json_object_foreach_safe (keys, next, name, key) {
        if (tenant && !text_equal(field_text(key, "tenant"), tenant))
            json_object_del(keys, name);
    }
    return keys;
}

/* The name of the key's record, or NULL. */
static const char *find_key(json_t *keys, const char *wanted)
{
    const char *name;
    json_t *key;
    json_object_foreach (keys, name, key) {
        if (text_equal(field_text(key, "name"), wanted))
            return name;
    }
    return NULL;
}

static bool check_new_key(broker *self, const request *asked, const char *user, failure *why)
{
    const char *name = request_text(asked, "name");
    if (!name_check(name, "key", why) || !name_check(user, "user", why))
        return false;
    if (text_equal(user, OWNER_USER))
        return fail(why, KIND_INVALID_REQUEST, "the user name %s is reserved; give --user",
                    OWNER_USER);
    if (asked->owner && !request_field(asked, "tenant") && team_count(self) > 1)
        return fail(why, KIND_INVALID_REQUEST,
                    "there are several tenants, so say whose key it is with --tenant");
    json_auto_t *keys = tenant_keys(self, asked->tenant);
    if (find_key(keys, name))
        return fail(why, KIND_INVALID_REQUEST, "there is already a key named %s", name);
    if (json_object_size(keys) >= KEYS_PER_TENANT_MAX)
        return fail(why, KIND_QUOTA_EXCEEDED, "a tenant has at most %d keys", KEYS_PER_TENANT_MAX);
    return true;
}

static json_t *key_view(const json_t *key, const request *asked)
{
    (void)asked;
    static const char *const shown[] = {"name", "tenant", "user", "admin", "created_at", NULL};
    json_t *view = json_object();
    fields_copy(view, key, shown);
    return view;
}

void on_key_create(broker *self, request *asked)
{
    const char *user = field_text_or(asked->body->head, "user", request_text(asked, "name"));
    failure why;
    if (!check_new_key(self, asked, user, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    short_text secret = short_format("askq_%.*s", KEY_DIGITS, broker_draw(self).hex);
    json_t *key = record_change(self, "key:%s", digest_of(secret.text, strlen(secret.text)).hex);
    field_set(key, "name", request_field(asked, "name"));
    field_set_text(key, "tenant", asked->tenant);
    field_set_text(key, "user", user);
    field_set_flag(key, "admin", field_flag(asked->body->head, "admin"));
    field_set_text(key, "created_at", clock_format(self->now).text);
    reply(self, asked, json_pack("{ss}", "key", secret.text));
}

/* The owner, naming no tenant, works with the keys of all. */
static json_t *visible_keys(broker *self, const request *asked)
{
    bool of_all = asked->owner && !request_field(asked, "tenant");
    return tenant_keys(self, of_all ? NULL : asked->tenant);
}

void on_key_list(broker *self, request *asked)
{
    json_auto_t *keys = visible_keys(self, asked);
    json_auto_t *by_name = json_object();
    const char *name;
    json_t *key;
    json_object_foreach (keys, name, key)
        field_set(by_name,
                  short_format("%s %s", field_text(key, "tenant"), field_text(key, "name")).text,
                  key);
    reply(self, asked, json_pack("{so}", "keys", records_view(by_name, asked, key_view)));
}

void on_key_revoke(broker *self, request *asked)
{
    const char *wanted = field_text_or(asked->body->head, "name", "");
    json_auto_t *keys = visible_keys(self, asked);
    AUTO_FREE char *name = text_copy(find_key(keys, wanted));
    if (!name) {
        refuse(self, asked, KIND_NOT_FOUND, "there is no key named %.100s", wanted);
        return;
    }
    json_object_del(keys, name);
    if (find_key(keys, wanted)) {
        refuse(self, asked, KIND_INVALID_REQUEST,
               "several tenants have a key named %s; give --tenant", wanted);
        return;
    }
    const char *tenant = field_text(field(self->records, name), "tenant");
    record_remove(self, "rate:%s:%s", tenant, name);
    record_remove(self, "%s", name);
    reply(self, asked, NULL);
}
