/* The call that searches the audit log. */
#include "broker/core/state.h"
#include "common/clock.h"
#include "common/duration.h"
#include "common/text.h"

enum { LIMIT_USUAL = 100, LIMIT_MAX = 1000 };

static const char *const outcomes[] = {"success", "refused", "failed", NULL};

static bool read_time(const broker *self, const call *asked, const char *name, int64_t *out,
                      failure *why)
{
    const char *text = call_text(asked, name);
    double ago_s;
    if (!text || clock_parse(text, out))
        return true;
    if (!duration_parse(text, &ago_s))
        return fail(why, KIND_INVALID_REQUEST,
                    "`%s` must be an age such as 15m or 7d, a day such as 2026-01-31, or a time "
                    "such as 2026-01-31T10:00:00Z, and not '%.40s'",
                    name, text);
    bool is_recent = ago_s * SECOND < (double)self->env.now;
    *out = is_recent ? self->env.now - (int64_t)(ago_s * SECOND) : 1;
    return true;
}

/* A filter that is overlooked would pass other people's lines for this one's. */
static bool check_texts(const call *asked, failure *why)
{
    static const char *const names[] = {"user",    "db",    "table", "event",
                                        "outcome", "since", "until", "cursor"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (call_field(asked, names[i]) && !call_text(asked, names[i]))
            return fail(why, KIND_INVALID_REQUEST, "\"%s\" must be text", names[i]);
    return !call_field(asked, "outcome") || text_in(call_text(asked, "outcome"), outcomes) ||
           fail(why, KIND_INVALID_REQUEST, "an outcome is success, refused or failed");
}

static bool read_filter(const broker *self, const call *asked, audit_filter *out, failure *why)
{
    const identity *who = &asked->who;
    int64_t most = field_integer(asked->body->head, "limit", LIMIT_USUAL);
    *out = (audit_filter){.tenant = who->spans_tenants ? NULL : who->tenant,
                          .user = call_text(asked, "user"),
                          .db = call_text(asked, "db"),
                          .table = call_text(asked, "table"),
                          .event = call_text(asked, "event"),
                          .outcome = call_text(asked, "outcome"),
                          .cursor = call_text(asked, "cursor"),
                          .limit = most > 0 && most < LIMIT_MAX ? most : LIMIT_MAX};
    if (!check_texts(asked, why) || !read_time(self, asked, "since", &out->since, why) ||
        !read_time(self, asked, "until", &out->until, why))
        return false;
    /* Older lines under this name are those of a tenant that was removed. */
    const char *created_at = tenant_find(self->accounts, who->tenant)->created_at;
    int64_t created;
    if (!who->owner && created_at && clock_parse(created_at, &created) && created > out->since)
        out->since = created;
    return true;
}

void on_audit(broker *self, call *asked)
{
    const broker_outlet *outlet = &self->env.outlet;
    audit_filter wanted;
    audit_page page = {0};
    failure why;
    if (!read_filter(self, asked, &wanted, &why) ||
        !outlet->search_audit(outlet->context, &wanted, &page, &why)) {
        buffer_release(&page.entries);
        refuse_with(asked, &why);
        return;
    }
    message *answer = message_new("reply");
    field_set_text(answer->head, "next", page.next.text[0] ? page.next.text : NULL);
    AUTO_BYTES bytes *entries = bytes_from_buffer(&page.entries);
    message_add_part(answer, entries);
    reply_at_once(asked, &answer);
}
