#include "gateway/signin/claim_rules.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

static char *trimmed(char *text)
{
    text += strspn(text, blanks);
    for (char *end = text + strlen(text); end > text && strchr(blanks, end[-1]);)
        *--end = '\0';
    return text;
}

/* Cuts the text at the mark, and gives what follows it, or "". */
static char *cut_at(char *text, const char *mark)
{
    char *found = strstr(text, mark);
    if (!found)
        return text + strlen(text);
    *found = '\0';
    return trimmed(found + strlen(mark));
}

static bool add_rule(claim_rule_list *rules, char *text, bool names_tenant)
{
    const char *tenant = cut_at(text, "->");
    bool is_everyone = text_equal(trimmed(text), "*");
    const char *pattern = cut_at(text, "=");
    const char *claim = trimmed(text);
    if ((*tenant != '\0') != names_tenant || !(is_everyone || (*claim && *pattern)))
        return false;
    *LIST_ADD(rules) = (claim_rule){is_everyone ? NULL : text_copy(claim), text_copy(pattern),
                                    names_tenant ? text_copy(tenant) : NULL};
    return true;
}

static bool add_attribute(json_t *attributes, char *text)
{
    const char *claim = cut_at(text, "=");
    const char *name = trimmed(text);
    field_set_text(attributes, name, *claim ? claim : name);
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static text_list items_of(const char *setting_name)
{
    text_list items = {0};
    AUTO_FREE char *all = text_copy(setting_text(setting_name));
    for (char *rest = all; rest;) {
        const char *item = trimmed(strsep(&rest, ";"));
        if (*item)
            text_list_add(&items, item);
    }
    return items;
}

static bool load_rules(claim_rule_list *rules, bool names_tenant, failure *why)
{
    AUTO_TEXTS text_list items = items_of(names_tenant ? "oidc_tenants" : "oidc_admins");
    for (size_t i = 0; i < items.count; i++) {
        AUTO_FREE char *text = text_copy(items.items[i]);
        if (!add_rule(rules, text, names_tenant))
            return fail(why, KIND_INVALID_REQUEST, "%s has '%s', and a rule is CLAIM=VALUE%s",
                        names_tenant ? "ASKQ_OIDC_TENANTS" : "ASKQ_OIDC_ADMINS", items.items[i],
                        names_tenant ? " -> TENANT" : "");
    }
    return true;
}

bool claim_rules_load(claim_rules *out, failure *why)
{
    *out = (claim_rules){.attributes = json_object()};
    AUTO_TEXTS text_list items = items_of("oidc_attributes");
    for (size_t i = 0; i < items.count; i++) {
        AUTO_FREE char *text = text_copy(items.items[i]);
        if (!add_attribute(out->attributes, text))
            return fail(why, KIND_INVALID_REQUEST,
                        "ASKQ_OIDC_ATTRIBUTES has '%s', and each is NAME=CLAIM, with a name of "
                        "lower-case letters, digits and _, and ; between them",
                        items.items[i]);
    }
    return load_rules(&out->tenants, true, why) && load_rules(&out->admins, false, why);
}

static void release_rules(claim_rule_list *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->items[i].claim);
        free(rules->items[i].pattern);
        free(rules->items[i].tenant);
    }
    free(rules->items);
}

void claim_rules_release(claim_rules *self)
{
    release_rules(&self->tenants);
    release_rules(&self->admins);
    json_decref(self->attributes);
    *self = (claim_rules){0};
}

/* A name may hold dots, as a URL does; or else they lead into an object. */
static json_t *claim_named(const json_t *claims, const char *name)
{
    json_t *found = field(claims, name);
    const char *dot = strchr(name, '.');
    if (found || !dot || !claims)
        return found;
    return claim_named(json_object_getn(claims, name, (size_t)(dot - name)), dot + 1);
}

static void add_text(text_list *texts, const json_t *value)
{
    AUTO_BUFFER buffer text = {0};
    if (json_is_string(value))
        buffer_append_text(&text, json_string_value(value));
    else if (json_is_number(value) || json_is_boolean(value))
        json_append(&text, value);
    if (text.size > 0)
        text_list_add(texts, text.data);
}

/* Anyone can type another's address into a profile. Some providers write the flag as text. */
static bool is_unverified(const json_t *claims, const char *name)
{
    const json_t *verified = field(claims, "email_verified");
    return text_equal(name, "email") && verified && !json_is_true(verified) &&
           !text_equal(json_string_value(verified), "true");
}

static text_list values_of(const json_t *claims, const char *name)
{
    text_list values = {0};
    const json_t *claim = name && !is_unverified(claims, name) ? claim_named(claims, name) : NULL;
    add_text(&values, claim);
    for (size_t i = 0; i < json_array_size(claim); i++)
        add_text(&values, json_array_get(claim, i));
    return values;
}

static bool fits(const char *pattern, const char *value)
{
    return fnmatch(pattern, value, FNM_NOESCAPE) == 0;
}

static const claim_rule *first_that_fits(const claim_rule_list *rules, const json_t *claims)
{
    for (size_t i = 0; i < rules->count; i++) {
        const claim_rule *rule = &rules->items[i];
        AUTO_TEXTS text_list values = values_of(claims, rule->claim);
        bool is_met = !rule->claim;
        for (size_t index = 0; index < values.count; index++)
            is_met |= fits(rule->pattern, values.items[index]);
        if (is_met)
            return rule;
    }
    return NULL;
}

static json_t *groups_in(const json_t *claims)
{
    const char *kept = setting_text("oidc_groups");
    AUTO_TEXTS text_list names = values_of(claims, setting_text("oidc_groups_claim"));
    json_t *groups = json_array();
    for (size_t i = 0; i < names.count; i++)
        if (!kept || fits(kept, names.items[i]))
            json_array_append_new(groups, json_string(names.items[i]));
    return groups;
}

static json_t *attributes_in(const claim_rules *self, const json_t *claims)
{
    json_t *attributes = json_object();
    const char *name;
    json_t *claim;
    json_object_foreach (self->attributes, name, claim) {
        AUTO_TEXTS text_list values = values_of(claims, json_string_value(claim));
        AUTO_BUFFER buffer joined = {0};
        for (size_t i = 0; i < values.count; i++)
            buffer_printf(&joined, "%s%s", i > 0 ? "," : "", values.items[i]);
        if (values.count > 0)
            field_set_text(attributes, name, joined.data);
    }
    return attributes;
}

bool claim_rules_apply(const claim_rules *self, json_t *claims, json_t *person, failure *why)
{
    const char *user_claim = setting_text("oidc_user_claim");
    AUTO_TEXTS text_list names = values_of(claims, user_claim);
    if (names.count != 1)
        return fail(why, KIND_UNAUTHORIZED,
                    "the provider gave no %sclaim '%s' to name the user by (ASKQ_OIDC_USER_CLAIM, "
                    "ASKQ_OIDC_SCOPES)",
                    is_unverified(claims, user_claim) ? "verified " : "",
                    user_claim ? user_claim : "");
    field_set_text(person, "user", names.items[0]);
    const claim_rule *admitting = first_that_fits(&self->tenants, claims);
    if (!admitting)
        return fail(why, KIND_NOT_FOUND, "no rule of ASKQ_OIDC_TENANTS fits their claims");
    field_set_text(person, "tenant", admitting->tenant);
    field_set_flag(person, "admin", first_that_fits(&self->admins, claims) != NULL);
    json_object_set_new(person, "groups", groups_in(claims));
    json_object_set_new(person, "attributes", attributes_in(self, claims));
    return true;
}
