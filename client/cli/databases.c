/* askq db. */
#include "client/cli/commands.h"
#include "client/cli/flags.h"
#include "client/cli/show/grid.h"
#include "client/cli/show/terminal.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include <string.h>
#include <unistd.h>

enum { PASSWORD_MAX_BYTES = 1 << 16 };

#define OPTION_NAMES                                                                               \
    NAMES("allow", "deny", "functions", "privacy", "timezone", "max_timeout", "max_rows",          \
          "max_concurrent", "site", "immutable")

static json_t *options_from_flags(invocation *call)
{
    if (field(call->flags, "function"))
        field_set(call->flags, "functions", field(call->flags, "function"));
    json_auto_t *options = invocation_flags(call, OPTION_NAMES);
    size_t index;
    json_t *item;
    json_array_foreach (field(call->flags, "unset"), index, item) {
        AUTO_FREE char *key = flag_key(json_string_value(item));
        const char *name = text_equal(key, "function") ? "functions" : key;
        if (!text_in(name, OPTION_NAMES)) {
            fail(&call->why, KIND_USAGE, "there is no option \"%s\" to unset",
                 json_string_value(item));
            return NULL;
        }
        field_set(options, name, NULL);
    }
    return json_incref(options);
}

static bool set_password(json_t *fields, const char *password, failure *why)
{
    return json_object_set_new(fields, "password", json_string(password)) == 0 ||
           fail(why, KIND_INVALID_REQUEST, "no password was read, or it is not valid UTF-8");
}

static bool read_password(invocation *call, json_t *fields)
{
    if (field_flag(call->flags, "password_prompt"))
        return set_password(fields, getpass("Password: "), &call->why);
    if (!field_flag(call->flags, "password_stdin"))
        return true;
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text("-", PASSWORD_MAX_BYTES, &text, &call->why))
        return false;
    buffer_truncate(&text, strcspn(buffer_text(&text), "\r\n"));
    return set_password(fields, buffer_text(&text), &call->why);
}

static json_t *source_fields(invocation *call)
{
    json_auto_t *fields = invocation_fields(call, "name", NO_NAMES);
    bool complete = json_object_set_new(fields, "options", options_from_flags(call)) == 0 &&
                    read_password(call, fields);
    return complete ? json_incref(fields) : NULL;
}

static void print_source(const char *verb, const json_t *source)
{
    long long tables = field_integer(source, "table_count", 0);
    say(stdout, STYLE_BOLD, "%s%s", verb, field_text_or(source, "name", ""));
    say(stdout, STYLE_PLAIN, ": %s, %lld table%s\n", field_text_or(source, "dialect", ""), tables,
        tables == 1 ? "" : "s");
    const char *name;
    json_t *value;
    json_object_foreach (field(source, "options"), name, value) {
        AUTO_BUFFER buffer text = {0};
        append_plain_value(&text, value);
        say(stdout, STYLE_DIM, "  %s: %s\n", name, buffer_text(&text));
    }
}

static bool change_source(invocation *call, const char *type, json_t *fields, const char *verb)
{
    AUTO_MESSAGE message *reply = invocation_request(call, type, json_copy(fields));
    if (!reply)
        return false;
    json_t *source = field(reply->head, "source");
    if (call->json) {
        fields_copy(source, reply->head, NAMES("warnings"));
        print_json(source);
    } else {
        print_source(verb, source);
        print_warnings(field(reply->head, "warnings"));
    }
    return true;
}

bool command_db_add(invocation *call)
{
    json_auto_t *fields = source_fields(call);
    if (!fields)
        return false;
    const char *target = call->arguments[1];
    bool is_url = strstr(target, "://") != NULL;
    AUTO_FREE char *absolute = is_url ? text_copy(target) : path_absolute(target);
    field_set_text(fields, "target", absolute);
    if (change_source(call, "source.add", fields, "Added "))
        return true;
    if (!is_url || field(fields, "password") || !isatty(STDIN_FILENO) ||
        call->why.cause != CAUSE_AUTHENTICATION)
        return false;
    return set_password(fields, getpass("Password: "), &call->why) &&
           change_source(call, "source.add", fields, "Added ");
}

bool command_db_set(invocation *call)
{
    json_auto_t *fields = source_fields(call);
    if (fields && json_object_size(field(fields, "options")) == 0 && !field(fields, "password"))
        return fail(&call->why, KIND_USAGE, "name an option to change, such as --privacy");
    return fields && change_source(call, "source.set", fields, "Changed ");
}

bool command_db_refresh(invocation *call)
{
    json_auto_t *fields = invocation_fields(call, "name", NO_NAMES);
    return change_source(call, "source.refresh", fields, "Refreshed ");
}

bool command_db_remove(invocation *call)
{
    return invocation_change(call, "source.remove", invocation_fields(call, "name", NO_NAMES),
                             "Removed");
}

bool command_db_list(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(call, "source.list", NULL);
    if (!reply)
        return false;
    json_t *sources = field(reply->head, "sources");
    if (call->json) {
        json_auto_t *listing = json_pack("{s:O?}", "databases", sources);
        print_json(listing);
    } else if (json_array_size(sources) == 0) {
        say(stderr, STYLE_PLAIN, "No databases yet: add one with `askq db add NAME TARGET`.\n");
    } else {
        print_records(sources, NAMES("name", "dialect", "table_count", "target"));
    }
    return true;
}

static void print_schema_table(const json_t *entry)
{
    say(stdout, STYLE_SERIES, "\n%s", field_text_or(entry, "name", ""));
    say(stdout, STYLE_DIM, "  %s", field_text_or(entry, "kind", "table"));
    if (field(entry, "row_count"))
        say(stdout, STYLE_DIM, ", rows: %lld", (long long)field_integer(entry, "row_count", 0));
    say(stdout, STYLE_PLAIN, "%s%s\n", field(entry, "comment") ? "  " : "",
        field_text_or(entry, "comment", ""));
    print_records(field(entry, "columns"), NAMES("name", "type", "nullable", "comment"));
    AUTO_BUFFER buffer keys = {0};
    if (json_array_size(field(entry, "primary_key")) > 0) {
        buffer_append_text(&keys, "primary key (");
        append_plain_value(&keys, field(entry, "primary_key"));
        buffer_append_text(&keys, ")\n");
    }
    size_t index;
    json_t *key;
    json_array_foreach (field(entry, "foreign_keys"), index, key) {
        buffer_append_text(&keys, "foreign key (");
        append_plain_value(&keys, field(key, "columns"));
        buffer_printf(&keys, ") → %s (", field_text_or(key, "table", ""));
        append_plain_value(&keys, field(key, "references"));
        buffer_append_text(&keys, ")\n");
    }
    say(stdout, STYLE_DIM, "%s", buffer_text(&keys));
}

bool command_db_show(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "source.show", invocation_fields(call, "name", NO_NAMES));
    if (!reply)
        return false;
    const bytes *packed = message_part(reply, 0);
    json_auto_t *catalog = unpack_document(bytes_data(packed), bytes_size(packed), &call->why);
    if (!catalog)
        return false;
    json_t *source = field(reply->head, "source");
    if (call->json) {
        fields_copy(source, catalog, NAMES("server_version", "timezone", "tables"));
        print_json(source);
        return true;
    }
    print_source("", source);
    size_t index;
    json_t *entry;
    json_array_foreach (field(catalog, "tables"), index, entry)
        print_schema_table(entry);
    return true;
}
