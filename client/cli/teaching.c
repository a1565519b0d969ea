/* askq hint, glossary, filter, example and the like, and askq db import and export. */
#include "client/cli/teaching.h"
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "client/knowledge/import.h"
#include "client/knowledge/kinds.h"
#include "client/records.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <inttypes.h>

/* A real project's manifest holds every macro of every package. */
enum { MANIFEST_MAX_BYTES = 256 << 20 };

static note_list list_of(const invocation *call)
{
    note_list list = 0;
    while (!command_is_in_group(call->command, note_kind_of(list)->command))
        list++;
    return list;
}

static json_t *run_edit(invocation *call, edit_order order)
{
    return order.source && invocation_broker(call) ? note_edit_run(call->broker, order, &call->why)
                                                   : NULL;
}

bool teaching_edit(invocation *call, edit_order order)
{
    json_auto_t *outcome = run_edit(call, order);
    if (!outcome)
        return false;
    print_warnings(field(outcome, "warnings"));
    if (order.action == EDIT_REMOVE)
        printf(call->json ? "{\"removed\":%" PRId64 "}\n" : "Removed %" PRId64 ".\n",
               field_integer(outcome, "removed", 0));
    else
        printf(call->json ? "{\"added\":%" PRId64 ",\"replaced\":%" PRId64 "}\n"
                          : "Added %" PRId64 ", replaced %" PRId64 ".\n",
               field_integer(outcome, "added", 0), field_integer(outcome, "replaced", 0));
    return true;
}

static bool fill_from_run(invocation *call, json_t *record)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "get", json_pack("{s:O}", "run", field(call->flags, "from_run")));
    if (!reply)
        return false;
    const json_t *run = field(reply->head, "run");
    if (!text_equal(field_text(run, "state"), "success")) {
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "only a run that succeeded can be an example");
    }
    if (field(run, "also"))
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "that run was on several databases, and an example belongs to one");
    /* Asked alone, "And last year?" would get this query. */
    if (field(run, "follows") && !call->arguments[0]) {
        return fail(&call->why, KIND_USAGE,
                    "that run follows another, so give the whole question as an argument");
    }
    fields_copy(record, run, NAMES("question", "plan"));
    if (!field(call->flags, "db"))
        fields_copy(call->flags, run, NAMES("db"));
    return true;
}

bool command_note_add(invocation *call)
{
    note_list list = list_of(call);
    const note_kind *kind = note_kind_of(list);
    json_auto_t *record =
        invocation_flags(call, NAMES("table", "evidence", "trigger", "also", "sql"));
    if (field(call->flags, "from_run") && !fill_from_run(call, record))
        return false;
    for (size_t index = 0; index < 2 && call->arguments[index]; index++)
        field_set_text(record, kind->columns[index].names[0], call->arguments[index]);
    json_auto_t *item = note_from_record(list, record, &call->why);
    if (!item)
        return fail(&call->why, KIND_USAGE, "cannot add the %s: %s", kind->noun, call->why.message);
    return teaching_edit(call, (edit_order){.action = EDIT_ADD,
                                            .source = invocation_database(call),
                                            .list = list,
                                            .record = item});
}

bool command_note_import(invocation *call)
{
    AUTO_BUFFER buffer content = {0};
    return file_read_text(call->arguments[0], RECORDS_MAX_BYTES, &content, &call->why) &&
           teaching_edit(call, (edit_order){.action = EDIT_ADD_FILE,
                                            .source = invocation_database(call),
                                            .list = list_of(call),
                                            .file_name = call->arguments[0],
                                            .content = &content,
                                            .db_id = field_text(call->flags, "db_id")});
}

/* A column that no note fills is left out. */
static void print_notes(note_list list, const json_t *items)
{
    json_auto_t *rows = json_array();
    json_auto_t *filled = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item) {
        json_t *row = note_with_id(list, item);
        field_set_integer(row, "number", (int64_t)index + 1);
        if (field(row, "plan"))
            field_set_text(row, "sql", "(a plan)");
        json_object_update(filled, row);
        json_array_append_new(rows, row);
    }
    const char *shown[NOTE_COLUMNS_MAX + 2] = {"number"};
    size_t count = 1;
    for (const note_column *column = note_kind_of(list)->columns; column->names[0]; column++) {
        const char *name = column->names[0];
        bool is_used = column->role == COLUMN_REQUIRED || json_object_get(filled, name);
        if (is_used && !text_in(name, NAMES("plan", "evidence")))
            shown[count++] = name;
    }
    print_records(rows, shown);
}

bool command_note_list(invocation *call)
{
    note_list list = list_of(call);
    const char *database = invocation_database(call);
    AUTO_NOTES source_notes notes = {0};
    if (!database || !invocation_broker(call) ||
        !notes_read(call->broker, database, &notes, &call->why))
        return false;
    json_auto_t *items = json_array();
    json_array_extend(items, notes_items(&notes, list));
    json_auto_t *listing = json_pack("{s:O}", note_list_name(list), items);
    if (call->json)
        print_json(listing);
    else
        print_notes(list, items);
    return true;
}

bool command_note_remove(invocation *call)
{
    const char *which = call->arguments[0];
    if (field_flag(call->flags, "all") == (which != NULL))
        return fail(&call->why, KIND_USAGE, "give either a number, the exact text, or --all");
    return teaching_edit(call, (edit_order){.action = EDIT_REMOVE,
                                            .source = invocation_database(call),
                                            .list = list_of(call),
                                            .which = which});
}

static void print_import(const json_t *outcome)
{
    printf("Added %" PRId64 ", replaced %" PRId64 ", removed %" PRId64 ", unchanged %" PRId64 ".\n",
           field_integer(outcome, "added", 0), field_integer(outcome, "replaced", 0),
           field_integer(outcome, "removed", 0), field_integer(outcome, "unchanged", 0));
    size_t index;
    json_t *skipped;
    json_array_foreach (field(outcome, "skipped"), index, skipped) {
        if (index == 0)
            say(stdout, STYLE_BOLD, "Skipped:\n");
        say(stdout, STYLE_PLAIN, "  %s %s", field_text(skipped, "kind"),
            field_text(skipped, "note"));
        say(stdout, STYLE_DIM, ": %s\n", field_text(skipped, "reason"));
    }
}

bool command_db_import(invocation *call)
{
    AUTO_BUFFER buffer content = {0};
    if (!file_read_text(call->arguments[1], MANIFEST_MAX_BYTES, &content, &call->why))
        return false;
    json_auto_t *outcome = run_edit(call, (edit_order){.action = EDIT_IMPORT,
                                                       .source = call->arguments[0],
                                                       .file_name = call->arguments[1],
                                                       .content = &content});
    if (outcome && call->json)
        print_json(outcome);
    else if (outcome)
        print_import(outcome);
    return outcome != NULL;
}

bool command_db_export(invocation *call)
{
    AUTO_NOTES source_notes notes = {0};
    if (!invocation_broker(call) ||
        !notes_read(call->broker, call->arguments[0], &notes, &call->why))
        return false;
    AUTO_BUFFER buffer text = {0};
    notes_export(&notes, &text);
    if (terminal_is_live(stdout))
        say(stdout, STYLE_PLAIN, "%s", buffer_text(&text));
    else
        (void)fputs(buffer_text(&text), stdout);
    return true;
}
