/* Gives a call its line in the audit log as it is answered. A call counts as a change unless it is
 * known only to read, so a new one is recorded without anyone's doing. */
#include "broker/core/state.h"
#include "common/text.h"

enum { STRANGERS_PER_SECOND = 20, VALUE_MAX_BYTES = 16 << 10, FIELDS_MAX = 32, KEY_DIGITS = 8 };

/* Queries and downloads get their lines from the runs. */
static const char *const reading_calls[] = {"wait",    "get",    "rows",   "runs",    "artifact",
                                            "context", "whoami", "usage",  "audit",   "cost",
                                            "probe",   "status", "health", "metrics", NULL};
static const char *const reading_verbs[] = {".list",  ".show",  ".get",      ".check",
                                            ".probe", ".names", ".warnings", NULL};

static const char *const envelope_fields[] = {"type", "id",    "v",      "key", "tenant",
                                              "sign", "parts", "groups", NULL};
/* Any other field may hold a secret, as a password or a webhook's address does. */
static const char *const shown_fields[] = {
    "name",     "db",     "user",    "admin",   "attributes", "expires", "group",  "terms",
    "allow",    "deny",   "role",    "replace", "options",    "plan",    "limits", "folders",
    "run",      "filter", "changes", "as",      "issuer",     "subject", "tokens", "lifetime_s",
    "cost",     "input",  "output",  "sql",     "saved",      "cron",    "emails", "when",
    "timezone", "shared", "version", NULL};

static bool only_reads(const char *type)
{
    return text_in(type, reading_calls) || text_in(strrchr(type, '.'), reading_verbs);
}

static const char *database_of(const call *asked)
{
    const char *type = message_type(asked->body);
    bool names_it = text_starts_with(type, "source.") || text_starts_with(type, "notes.") ||
                    text_starts_with(type, "grant.") || text_equal(type, "describe");
    if (text_equal(type, "submit"))
        return field_text(call_field(asked, "request"), "db");
    return call_text(asked, names_it ? "name" : "db");
}

/* The runs take a submission's request out of its call, and then write its lines themselves.
 * Clients repeat one that finds no room until it is taken. */
static bool needs_line(const call *asked, const failure *error)
{
    if (message_is(asked->body, "submit"))
        return error && call_field(asked, "request") && !failure_is(error, KIND_OVERLOADED);
    /* A database that is closed to the caller is not found. */
    if (message_is(asked->body, "notes.check") && error && failure_is(error, KIND_NOT_FOUND))
        return true;
    return !only_reads(message_type(asked->body)) ||
           (error && failure_is(error, KIND_UNAUTHORIZED));
}

static bool is_short(const json_t *value)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, value);
    return text.size <= VALUE_MAX_BYTES;
}

static json_t *details_of(const call *asked, const message *answer)
{
    json_t *details = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (asked->body->head, name, value) {
        /* As a flag, `groups` is about rows. */
        bool is_membership = text_equal(name, "groups") && json_is_array(value);
        if (json_is_null(value) && !text_in(name, shown_fields))
            continue;
        if ((is_membership || text_in(name, shown_fields)) && is_short(value))
            field_set(details, name, value);
        else if (is_membership ||
                 (!text_in(name, envelope_fields) && json_object_size(details) < FIELDS_MAX))
            field_set_text(details, short_format("%.64s", name).text, "(not recorded)");
    }
    json_t *saved = field(call_field(asked, "request"), "saved");
    if (json_is_string(saved) && is_short(saved))
        field_set(details, "saved", saved);
    /* There it is without its password. */
    fields_copy(details, field(answer->head, "source"), (const char *[]){"target", NULL});
    fields_copy(details, answer->head, (const char *[]){"deleted", "cancelled", NULL});
    return details;
}

void audit_count_unrecorded(broker *self)
{
    strangers *seen = &self->strangers;
    if (self->env.now - seen->since < SECOND)
        return;
    if (seen->count > STRANGERS_PER_SECOND) {
        json_auto_t *details =
            json_pack("{sI}", "count", (json_int_t)(seen->count - STRANGERS_PER_SECOND));
        failure why;
        fail(&why, KIND_UNAUTHORIZED, "too many to record");
        env_audit(&self->env,
                  (audit_entry){.event = "unrecorded", .error = &why, .details = details});
    }
    *seen = (strangers){.since = self->env.now};
}

/* Someone without a key must not be able to fill the disk. */
static void audit_stranger(broker *self, const call *asked, const failure *why)
{
    if (++self->strangers.count > STRANGERS_PER_SECOND)
        return;
    const identity *who = &asked->who;
    const char *type = message_type(asked->body);
    json_auto_t *details = json_object();
    field_set_text(details, "reason", why->message);
    const char *event = text_equal(type, "redeem") ? "download" : type;
    if (who->key_hash.hex[0]) {
        event = "bad_key";
        field_set_text(details, "call", type);
        field_set_text(details, "key", short_format("%.*s", KEY_DIGITS, who->key_hash.hex).text);
    }
    env_audit(&self->env, (audit_entry){.event = event,
                                        .tenant = who->tenant[0] ? who->tenant : NULL,
                                        .user = who->user[0] ? who->user : NULL,
                                        .error = why,
                                        .details = details});
}

/* The call succeeds, and its reply names the query. As for a run, the reason may quote the data. */
static void audit_refused_note(broker *self, const call *asked, const message *answer)
{
    size_t place = (size_t)field_integer(answer->head, "refused", 0);
    const char *query = json_string_value(json_array_get(call_field(asked, "queries"), place));
    AUTO_FREE char *sql = audit_refused_text(query);
    json_auto_t *details = details_of(asked, answer);
    failure why;
    failure_from_json(&why, field(answer->head, "reason"));
    env_audit(&self->env, (audit_entry){.event = message_type(asked->body),
                                        .tenant = asked->who.tenant,
                                        .user = asked->who.user,
                                        .db = database_of(asked),
                                        .sql = sql,
                                        .error = &why,
                                        .details = details});
}

void audit_call(broker *self, const call *asked, const message *answer, bool concerns_tenant)
{
    const identity *who = &asked->who;
    const char *type = message_type(asked->body);
    const json_t *error = field(answer->head, "error");
    failure why;
    if (error)
        failure_from_json(&why, error);
    bool lacks_right = error && failure_is(&why, KIND_UNAUTHORIZED);
    if (lacks_right && !accounts_key_stands(self->accounts, who)) {
        audit_stranger(self, asked, &why);
        return;
    }
    if (message_is(asked->body, "notes.check") && field(answer->head, "refused"))
        audit_refused_note(self, asked, answer);
    if (!who->user[0] || !needs_line(asked, error ? &why : NULL))
        return;
    json_auto_t *details = details_of(asked, answer);
    if (error)
        field_set_text(details, "reason", why.message);
    const char *db = database_of(asked);
    short_text bounded_db = short_format("%s", db ? db : "");
    AUTO_FREE char *sql = audit_refused_text(field_text(call_field(asked, "request"), "sql"));
    AUTO_FREE char *question =
        audit_refused_text(field_text(call_field(asked, "request"), "question"));
    env_audit(&self->env, (audit_entry){.event = text_equal(type, "submit") ? "run" : type,
                                        .tenant = concerns_tenant ? who->tenant : NULL,
                                        .user = who->user,
                                        .db = db ? bounded_db.text : NULL,
                                        .by_model = question != NULL,
                                        .sql = sql,
                                        .question = question,
                                        .error = error ? &why : NULL,
                                        .details = details});
}
