/* askq db. */
#include "client/cli/commands.h"
#include "client/cli/flags.h"
#include "client/cli/misfits.h"
#include "client/cli/show/grid.h"
#include "client/cli/show/schema_table.h"
#include "client/console/terminal.h"
#include "client/sources.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/dialect.h"
#include <string.h>
#include <unistd.h>

enum { PASSWORD_MAX_BYTES = 1 << 16 };

static json_t *options_from_flags(invocation *call)
{
    if (field(call->flags, "function"))
        field_set(call->flags, "functions", field(call->flags, "function"));
    const char *names[SHAPE_FIELDS_MAX + 1] = {0};
    for (size_t index = 0; index < source_options_shape.field_count; index++)
        names[index] = source_options_shape.fields[index].name;
    json_auto_t *options = invocation_flags(call, names);
    size_t index;
    json_t *item;
    json_array_foreach (field(call->flags, "unset"), index, item) {
        AUTO_FREE char *key = flag_key(json_string_value(item));
        const char *name = text_equal(key, "function") ? "functions" : key;
        if (!text_in(name, names)) {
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

static void print_source(const char *verb, const message *reply)
{
    AUTO_SOURCE listed_source source = source_of_reply(reply);
    say(stdout, STYLE_BOLD, "%s%s", verb, source.name);
    say(stdout, STYLE_PLAIN, ": %s, %lld table%s\n", source.dialect, (long long)source.table_count,
        source.table_count == 1 ? "" : "s");
    const char *name;
    json_t *value;
    json_object_foreach (source.options.given, name, value) {
        AUTO_BUFFER buffer text = {0};
        append_plain_value(&text, value);
        say(stdout, STYLE_DIM, "  %s: %s\n", name, buffer_text(&text));
    }
}

/* What the cells of a file were taken to be is worth a look before the first question. */
static void print_tables_of_files(invocation *call, const message *added)
{
    enum { TABLES_SHOWN = 20 };
    AUTO_SOURCE listed_source source = source_of_reply(added);
    if (!dialect_or_sql(source.dialect)->reads_formats)
        return;
    AUTO_MESSAGE message *reply =
        invocation_request(call, "source.show", invocation_fields(call, "name", NO_NAMES));
    source_catalog catalog;
    if (!reply || !catalog_of_reply(reply, &catalog, &call->why))
        return;
    for (size_t index = 0; index < catalog.tables.count && index < TABLES_SHOWN; index++)
        print_table_types(&catalog.tables.items[index]);
    if (catalog.tables.count > TABLES_SHOWN)
        say(stdout, STYLE_DIM, "`askq db show %s` lists the other tables.\n", source.name);
    catalog_release(&catalog);
    fflush(stdout);
}

static bool change_source(invocation *call, const char *type, json_t *fields, const char *verb)
{
    AUTO_MESSAGE message *reply = invocation_request(call, type, json_copy(fields));
    if (!reply)
        return false;
    failure trouble;
    bool may_have_notes = !text_equal(type, "source.add");
    json_auto_t *misfits =
        may_have_notes ? misfits_find(call->broker, call->arguments[0], &trouble) : NULL;
    if (may_have_notes && !misfits)
        say(stderr, STYLE_WARNING, "warning: %s\n", trouble.message);
    if (call->json) {
        json_t *source = field(reply->head, "source");
        if (json_array_size(misfits) > 0)
            field_set(source, "misfits", misfits);
        fields_copy(source, reply->head, NAMES("warnings"));
        print_json(source);
    } else {
        print_source(verb, reply);
        if (!text_equal(type, "source.pause") && !text_equal(type, "source.resume"))
            print_tables_of_files(call, reply);
        print_warnings(field(reply->head, "warnings"));
        misfits_print(misfits, call->arguments[0]);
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

bool command_db_pause(invocation *call)
{
    json_auto_t *fields = invocation_fields(call, "name", NO_NAMES);
    return change_source(call, "source.pause", fields, "Paused ");
}

bool command_db_resume(invocation *call)
{
    json_auto_t *fields = invocation_fields(call, "name", NO_NAMES);
    return change_source(call, "source.resume", fields, "Resumed ");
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
        print_records(sources, NAMES("name", "dialect", "table_count", "target", "state"));
    }
    return true;
}

bool command_db_show(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "source.show", invocation_fields(call, "name", NO_NAMES));
    if (!reply)
        return false;
    if (call->json) {
        json_auto_t *database = database_of_reply(reply, &call->why);
        if (database)
            print_json(database);
        return database != NULL;
    }
    source_catalog catalog;
    if (!catalog_of_reply(reply, &catalog, &call->why))
        return false;
    print_source("", reply);
    print_warnings(field(field(reply->head, "source"), "warnings"));
    for (size_t index = 0; index < catalog.tables.count; index++)
        print_schema_table(&catalog.tables.items[index]);
    catalog_release(&catalog);
    return true;
}
