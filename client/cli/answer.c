#include "client/cli/answer.h"
#include "client/cli/excel.h"
#include "client/cli/figures.h"
#include "client/cli/groups.h"
#include "client/cli/progress.h"
#include "client/cli/show/grid.h"
#include "client/cli/show/plot.h"
#include "client/console/terminal.h"
#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/table_zone.h"
#include <string.h>

enum { TERMINAL_ROWS_MAX = 100 };

/* What was printed of a run while it waited for its caption. */
typedef struct {
    invocation *call;
    bool rows;
    json_t *warnings;
} shown_early;

static void print_paragraph(style look, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    if (size > 0)
        say(stdout, look, "\n%s%s", text, text[size - 1] == '\n' ? "" : "\n");
}

/* `zone` is the answer's, or NULL. The first reply has been printed. */
static bool print_later_group(const message *reply, void *zone, failure *why)
{
    if (field(reply->head, "run"))
        return true;
    AUTO_TABLE table *stored = table_open(message_part(reply, 0), why);
    if (!stored)
        return false;
    AUTO_TABLE table *local = table_in_zone(stored, zone);
    print_more_rows(local ? local : stored);
    return true;
}

/* `stored` is the reply's own table. A terminal is shown only the start of that. */
static bool print_rows(invocation *call, const message *reply, const table *stored)
{
    const json_t *run = field(reply->head, "run");
    const json_t *next = field(reply->head, "next");
    const char *zone = field_text(field(run, "answer"), "timezone");
    AUTO_TABLE table *local = table_in_zone(stored, zone);
    const table *rows = local ? local : stored;
    const char *format = field_text(field(run, "answer"), "format");
    size_t count = table_row_count(rows);
    if (text_equal(format, "sentence") && count == 1 && table_column_count(rows) == 1) {
        AUTO_BUFFER buffer text = {0};
        cell_append_text(&text, table_cell(rows, 0, 0));
        say(stdout, STYLE_PLAIN, "%s\n", buffer_text(&text));
        return true;
    }
    bool live = terminal_is_live(stdout);
    size_t shown = live && count > TERMINAL_ROWS_MAX ? TERMINAL_ROWS_MAX : count;
    bool narrowed = print_table(rows, shown);
    if (next && !live &&
        !groups_visit(call->broker, reply, print_later_group, (void *)zone, &call->why))
        return false;
    count += live ? (size_t)field_integer(next, "limit", 0) : 0;
    if (count == 0) {
        bool has_others = field_integer(field(run, "answer"), "row_count", 0) > 0;
        say(stdout, STYLE_PLAIN, "No rows%s.\n", has_others ? " past that offset" : "");
    } else if (shown < count || narrowed) {
        say(stdout, STYLE_DIM, "Showing %zu of %zu rows%s; `askq get %s --csv` gives it all.\n",
            shown, count, narrowed ? ", cut to fit" : "", field_text_or(run, "id", "RUN"));
    }
    if (table_truncated(rows))
        say(stdout, STYLE_WARNING, "Truncated: this is not the whole result.\n");
    if (live && !next)
        print_plot(field(run, "answer"), rows);
    return true;
}

static void print_probes(const json_t *run)
{
    size_t index;
    json_t *probe;
    json_array_foreach (field(run, "probes"), index, probe) {
        size_t count = json_array_size(field(probe, "rows"));
        if (field(probe, "rows"))
            say(stdout, STYLE_DIM, "\nThe model first looked at this (%zu row%s%s):\n", count,
                count == 1 ? "" : "s", field_flag(probe, "has_more") ? " and more" : "");
        else
            say(stdout, STYLE_DIM, "\nThe model first tried this (%s):\n",
                field_text_or(field(probe, "error"), "kind", field_text_or(probe, "state", "")));
        say(stdout, STYLE_DIM, "%s\n", field_text_or(probe, "sql", ""));
    }
}

static void print_definitions(const json_t *run)
{
    AUTO_BUFFER buffer names = {0};
    size_t index;
    json_t *used;
    json_array_foreach (field(field(run, "answer"), "definitions"), index, used)
        if (json_is_string(used))
            buffer_printf(&names, "%s%s", names.size ? " · " : "", json_string_value(used));
    if (names.size > 0)
        say(stdout, STYLE_DIM, "\nDefinitions used: %s\n", names.data);
}

static void print_working(const json_t *run)
{
    print_definitions(run);
    print_probes(run);
    size_t index;
    json_t *item;
    json_array_foreach (field(field(run, "plan"), "blocks"), index, item) {
        const char *source = field_text(json_array_get(field(run, "steps"), index), "db");
        if (source)
            say(stdout, STYLE_DIM, "\nOn %s:", source);
        print_paragraph(STYLE_SERIES, field_text_or(item, "sql", field_text(item, "code")));
    }
    if (text_equal(field_text(field(run, "answer"), "format"), "sentence"))
        return;
    json_array_foreach (field(run, "steps"), index, item) {
        if (*field_text_or(item, "stdout", "")) {
            say(stdout, STYLE_DIM, "\n%s printed:", field_text_or(item, "id", ""));
            print_paragraph(STYLE_PLAIN, field_text(item, "stdout"));
        }
    }
}

static bool repair_was_chosen(const json_t *run)
{
    size_t index;
    json_t *each;
    json_array_foreach (field(run, "candidates"), index, each)
        if (field_flag(each, "chosen"))
            return field_flag(each, "repair");
    return false;
}

static void print_summary(const json_t *run)
{
    const json_t *answer = field(run, "answer");
    const json_t *usage = field(run, "usage");
    AUTO_BUFFER buffer line = {0};
    buffer_printf(&line, "run %s · %s", field_text_or(run, "id", ""),
                  field_text_or(run, "state", ""));
    const char *name;
    json_t *value;
    json_object_foreach (field(run, "params"), name, value) {
        buffer_printf(&line, " · %s=", name);
        append_plain_value(&line, json_is_object(value) ? field(value, "date") : value);
    }
    long long rows = field_integer(answer, "row_count", 0);
    if (rows > 1)
        buffer_printf(&line, " · %lld rows", rows);
    if (field_flag(answer, "verified"))
        buffer_append_text(&line, " · verified query, no model");
    if (field(answer, "confidence")) {
        buffer_printf(&line, " · confidence %.0f%% (%s)",
                      100 * field_number(answer, "confidence", 0),
                      field_text_or(answer, "confidence_source", ""));
    }
    long long tokens =
        field_integer(usage, "input_tokens", 0) + field_integer(usage, "output_tokens", 0);
    if (tokens > 0)
        buffer_printf(&line, " · %lld tokens", tokens);
    if (field_integer(usage, "repairs", 0) > 0)
        buffer_append_text(&line,
                           repair_was_chosen(run) ? " · repaired" : " · a repair was no better");
    say(stderr, STYLE_DIM, "%s\n", buffer_text(&line));
}

static void print_for_person(invocation *call, const json_t *run, const table *rows)
{
    if (rows)
        print_paragraph(STYLE_BOLD, field_text(field(run, "answer"), "caption"));
    else if (json_array_size(field(run, "steps")) > 1)
        print_records(field(run, "steps"), NAMES("id", "type", "state", "row_count", "ms"));
    /* Whoever typed the query has no need to read it again. */
    if (!text_equal(call->command->name, "sql"))
        print_working(run);
    if (text_equal(field_text(call->flags, "mode"), "debug")) {
        putchar('\n');
        print_records(field(run, "trace"), NAMES("stage", "ms", "model"));
        say(stdout, STYLE_DIM, "`askq get %s --json` has the prompts and replies.\n",
            field_text_or(run, "id", "RUN"));
    }
    if (rows && terminal_is_live(stdout))
        putchar('\n');
    figures_keep(call, run);
    print_summary(run);
}

/* An export must not pass for the whole answer when it is less. */
static void judge_export(invocation *call, const json_t *run, const table *rows, const char *noun)
{
    if (!rows && !field(run, "error")) {
        say(stderr, STYLE_PLAIN, "askq: the run has no answer; its state is %s\n",
            field_text_or(run, "state", ""));
        call->exit_status = EXIT_REFUSED;
    } else if (rows && table_truncated(rows) && call->exit_status == 0) {
        say(stderr, STYLE_WARNING, "askq: this %s is truncated; --row-cap allows more rows\n",
            noun);
        call->exit_status = EXIT_PARTIAL;
    }
}

static bool print_csv(invocation *call, const message *reply, const table *rows)
{
    AUTO_ROW_TEXT row_text *text = row_text_csv();
    if (rows && !groups_print(call->broker, reply, text, &call->why))
        return false;
    judge_export(call, field(reply->head, "run"), rows, "CSV");
    return true;
}

static bool save_workbook(invocation *call, const message *reply, const table *rows)
{
    if (rows && !excel_save(call, reply))
        return false;
    if (rows && !call->json)
        say(stderr, STYLE_PLAIN, "Saved %s.\n", field_text(call->flags, "xlsx"));
    judge_export(call, field(reply->head, "run"), rows, "workbook");
    return true;
}

static bool print_run_json(invocation *call, const message *reply, const table *rows)
{
    if (rows && run_is_long(reply)) {
        AUTO_ROW_TEXT row_text *text = row_text_run(field(reply->head, "run"));
        return groups_print(call->broker, reply, text, &call->why);
    }
    json_auto_t *whole = run_to_json(reply, &call->why);
    print_json(whole);
    return true;
}

static int exit_status_of(const invocation *call, const json_t *run, const table *rows)
{
    const char *state = field_text(run, "state");
    if (rows && field(call->flags, "step"))
        return 0;
    if (text_equal(state, "partial"))
        return EXIT_PARTIAL;
    return text_equal(state, "failed") ? EXIT_REFUSED : 0;
}

static void print_plan(const json_t *plan)
{
    size_t size = json_dumpb(plan, NULL, 0, JSON_INDENT(2));
    AUTO_FREE char *text = memory_new(size + 1, 1);
    json_dumpb(plan, text, size, JSON_INDENT(2));
    say(stdout, STYLE_PLAIN, "%s\n", text);
}

/* Whether no flag asks for a form that programs read. */
static bool shows_for_person(const invocation *call)
{
    return !call->json && !field_flag(call->flags, "csv") && !field(call->flags, "xlsx") &&
           !field_flag(call->flags, "plan_only");
}

/* If the reply has no rows, the run's end will tell. */
static void show_rows_early(const message *reply, void *context)
{
    shown_early *shown = context;
    const json_t *run = field(reply->head, "run");
    failure why;
    AUTO_TABLE table *rows =
        message_part(reply, 0) ? table_open(message_part(reply, 0), &why) : NULL;
    /* Further groups cannot be fetched while the run is being followed. */
    if (!rows || (field(reply->head, "next") && !terminal_is_live(stdout)))
        return;
    print_rows(shown->call, reply, rows);
    (void)fflush(stdout);
    /* Whoever reads the rows must know at once what to beware of. */
    print_warnings(field(run, "warnings"));
    *shown = (shown_early){shown->call, true, json_incref(field(run, "warnings"))};
}

static bool has_equal(const json_t *list, const json_t *wanted)
{
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item)
        if (json_equal(item, wanted))
            return true;
    return false;
}

static void print_new_warnings(const json_t *run, const shown_early *shown)
{
    json_auto_t *unseen = json_array();
    size_t index;
    json_t *warning;
    json_array_foreach (field(run, "warnings"), index, warning)
        if (!has_equal(shown->warnings, warning))
            json_array_append(unseen, warning);
    print_warnings(unseen);
}

static bool show_rest_of_run(invocation *call, const message *reply, const shown_early *shown)
{
    const json_t *run = field(reply->head, "run");
    AUTO_TABLE table *rows = NULL;
    if (field(run, "answer") && message_part(reply, 0)) {
        rows = table_open(message_part(reply, 0), &call->why);
        if (!rows)
            return false;
    }
    call->exit_status = exit_status_of(call, run, rows);
    bool wants_workbook = field(call->flags, "xlsx") != NULL;
    if (wants_workbook && !save_workbook(call, reply, rows))
        return false;
    if (call->json) {
        if (!print_run_json(call, reply, rows))
            return false;
    } else if (field_flag(call->flags, "detach")) {
        say(stdout, STYLE_PLAIN, "%s\n", field_text_or(run, "id", ""));
    } else if (field_flag(call->flags, "plan_only") && call->exit_status == 0) {
        print_plan(field(run, "plan"));
    } else if (field_flag(call->flags, "csv")) {
        if (!print_csv(call, reply, rows))
            return false;
    } else {
        if (rows && !wants_workbook && !shown->rows && !print_rows(call, reply, rows))
            return false;
        print_for_person(call, run, rows);
    }
    if (!call->json)
        print_new_warnings(run, shown);
    if (field(run, "error"))
        print_error(field(run, "error"));
    /* A run that failed later on still has the rows of a finished step. */
    if (field(call->flags, "chart") && (rows || !field(run, "error")))
        figures_save_chart(call, run, rows);
    return true;
}

void ask_for_groups(const invocation *call, json_t *fields)
{
    field_set_flag(fields, "groups", !field(call->flags, "chart"));
    if (field(call->flags, "offset"))
        field_set(fields, "offset", field(call->flags, "offset"));
    if (field_integer(call->flags, "limit", 0) > 0)
        field_set(fields, "limit", field(call->flags, "limit"));
}

bool show_run(invocation *call, const message *reply)
{
    return show_rest_of_run(call, reply, &(shown_early){0});
}

bool await_and_show_run(invocation *call, const char *type, json_t *fields)
{
    shown_early shown = {.call = call};
    ask_for_groups(call, fields);
    early_rows early = {show_rows_early, &shown};
    AUTO_MESSAGE message *reply =
        await_run(call, type, fields, shows_for_person(call) ? &early : NULL);
    bool is_shown = reply && show_rest_of_run(call, reply, &shown);
    json_decref(shown.warnings);
    return is_shown;
}
