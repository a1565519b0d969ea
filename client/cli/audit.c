/* askq audit. */
#include "client/audit_pages.h"
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

enum { LISTED_ENTRIES = 50 };

static void append_details(buffer *out, json_t *details)
{
    const char *name;
    json_t *value;
    json_object_foreach (details, name, value) {
        AUTO_BUFFER buffer shown = {0};
        append_plain_value(&shown, value);
        if (shown.size > 0)
            buffer_printf(out, "%s%s=%s", out->size > 0 ? " " : "", name, shown.data);
    }
}

static void summarise(json_t *entry)
{
    const char *time = field_text_or(entry, "time", "");
    json_object_set_new(entry, "time (UTC)",
                        json_sprintf("%.10s %.8s", time, strlen(time) > 10 ? time + 11 : ""));
    AUTO_BUFFER buffer what = {0};
    if (field(entry, "question"))
        buffer_printf(&what, "[%s] ", field_text_or(entry, "question", ""));
    buffer_append_text(&what, field_text_or(entry, "sql", ""));
    if (what.size == 0)
        append_details(&what, field(entry, "details"));
    field_set_text(entry, "what", buffer_text(&what));
    if (field(entry, "error"))
        json_object_set_new(entry, "outcome",
                            json_sprintf("%s: %s", field_text_or(entry, "outcome", ""),
                                         field_text_or(entry, "error", "")));
}

static void print_entries(json_t *entries, bool more)
{
    bool spans_tenants = false;
    const char *first_tenant = NULL;
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        summarise(entry);
        const char *tenant = field_text(entry, "tenant");
        first_tenant = first_tenant ? first_tenant : tenant;
        spans_tenants |= tenant && !text_equal(tenant, first_tenant);
    }
    print_records(entries, spans_tenants ? NAMES("time (UTC)", "tenant", "user", "event", "db",
                                                 "outcome", "rows", "what")
                                         : NAMES("time (UTC)", "user", "event", "db", "outcome",
                                                 "rows", "what"));
    if (more)
        say(stderr, STYLE_DIM, "There may be more: raise --limit, or give --limit 0 for all.\n");
}

bool command_audit(invocation *call)
{
    int64_t limit = field_integer(call->flags, "limit", LISTED_ENTRIES);
    size_t wanted = limit > 0 ? (size_t)limit : INT64_MAX;
    json_auto_t *entries = json_array();
    json_auto_t *cursor = NULL;
    do {
        json_t *fields = invocation_flags(call, audit_filter_names);
        field_set_integer(fields, "limit", (int64_t)(wanted - json_array_size(entries)));
        field_set(fields, "cursor", cursor);
        AUTO_MESSAGE message *page = invocation_request(call, "audit", fields);
        if (!page)
            return false;
        json_decref(cursor);
        cursor = json_incref(audit_page_take(page, entries));
    } while (cursor && json_array_size(entries) < wanted);
    json_auto_t *listing = json_pack("{s:O, s:O?}", "entries", entries, "next", cursor);
    if (call->json)
        print_json(listing);
    else
        print_entries(entries, cursor != NULL);
    return true;
}

bool command_person_list(invocation *call)
{
    return invocation_list(
        call, "person.list", "people",
        NAMES("user", "admin", "groups", "attributes", "sign_ins", "last_sign_in_at", "withdrawn"));
}

bool command_person_remove(invocation *call)
{
    return invocation_change(call, "person.remove", invocation_fields(call, "name", NO_NAMES),
                             "Signed out and forgot");
}
