#include "executor/source/mysql_hidden.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/mysql.h"
#include "executor/guard/mysql_lists.h"
#include "executor/source/mysql_names.h"
#include <string.h>

typedef struct {
    mysql_link *link;
    source_call *call;
    access_rules *rules;
    json_t *relations;
    json_t *functions; /* the folded names of the database's own */
    bool has_failed;
    failure *why;
} lookup;

static MYSQL_RES *ask(lookup *self, const char *sql)
{
    MYSQL_RES *rows =
        self->has_failed ? NULL : mysql_link_ask(self->link, self->call, sql, self->why);
    self->has_failed = !rows;
    return rows;
}

static void add_folded(json_t *set, const char *name)
{
    AUTO_FREE char *folded = mysql_fold(name);
    field_set_flag(set, folded, true);
}

/* The names come as bytes, since the two tables' collations may not mix. */
static void list_objects(lookup *self)
{
    enum { NAME, KIND };
    AUTO_ROWS MYSQL_RES *rows =
        ask(self, "SELECT CAST(table_name AS BINARY), IF(table_type = 'VIEW', 'v', 't')"
                  " FROM information_schema.tables WHERE table_schema = database() UNION ALL"
                  " SELECT CAST(routine_name AS BINARY), 'f' FROM information_schema.routines"
                  " WHERE routine_schema = database() AND routine_type = 'FUNCTION'");
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
        if (*row[KIND] == 'f')
            add_folded(self->functions, row[NAME]);
        else
            json_object_set_new(self->relations, row[NAME],
                                json_pack("{sb}", "is_view", *row[KIND] == 'v'));
}

/* Of one view, or with NULL of all. */
static void read_definitions(lookup *self, const char *view)
{
    AUTO_BUFFER buffer sql = {0};
    buffer_append_text(&sql, "SELECT table_name, view_definition FROM information_schema.views"
                             " WHERE table_schema = database()");
    if (view) {
        buffer_append_text(&sql, " AND table_name = ");
        mysql_append_string(&sql, view);
    }
    AUTO_ROWS MYSQL_RES *rows = ask(self, sql.data);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
        if (field(self->relations, row[0]))
            field_set_text(field(self->relations, row[0]), "definition", row[1] ? row[1] : "");
}

static bool reads_denied(lookup *self, const char *name);

/* By the names in the definition, since the account may not see all that a view reads. */
static json_t *denied_in_definition(lookup *self, const mysql_tokens *definition, const char *name)
{
    column_path path = {self->link->database, name, ""};
    if (access_denies(self->rules, path) || reads_denied(self, name))
        return json_true();
    json_t *columns = json_object();
    for (const mysql_token *token = definition->first; token->kind != MYSQL_TOKEN_END; token++) {
        path.column = token->text;
        if (mysql_token_is_name(token) && access_denies(self->rules, path))
            add_folded(columns, token->text);
    }
    return columns;
}

/* The server writes a definition's tables in backticks, after their database. */
static bool is_clean(lookup *self, const mysql_tokens *definition)
{
    json_auto_t *denied = json_object();
    mysql_names tables = mysql_tables_named(definition);
    bool sees_all = true;
    for (size_t i = 0; i < tables.count; i++) {
        const mysql_token *name = tables.items[i];
        sees_all &= !mysql_token_is(name - 1, ".") || field(self->relations, name->text);
        json_auto_t *found = denied_in_definition(self, definition, name->text);
        AUTO_FREE char *folded = mysql_fold(name->text);
        if (json_is_true(found) || (json_object_size(found) > 0 && !field(denied, folded)))
            field_set(denied, folded, found);
    }
    free(tables.items);
    mysql_leave leave = {.functions = &self->link->config->options->functions};
    return sees_all && mysql_guard_tokens(definition, leave) &&
           mysql_check_lists(definition, self->link->database, denied);
}

/* A view that cannot be followed to its end counts as reading what is denied. */
static bool reads_denied(lookup *self, const char *name)
{
    json_t *view = field(self->relations, name);
    if (!field_flag(view, "is_view") || !access_has_deny_list(self->rules))
        return false;
    if (field(view, "reads_denied"))
        return field_flag(view, "reads_denied");
    field_set_flag(view, "reads_denied", true);
    if (!field(view, "definition"))
        read_definitions(self, name);
    AUTO_FREE char *text = text_copy(field_text_or(view, "definition", ""));
    AUTO_MYSQL_TOKENS mysql_tokens definition = {0};
    failure ignored;
    bool clean =
        mysql_tokens_read(text, strlen(text), &definition, &ignored) && is_clean(self, &definition);
    field_set_flag(view, "reads_denied", !clean);
    return !clean;
}

json_t *mysql_read_relations(mysql_link *link, source_call *call, access_rules *rules, failure *why)
{
    json_auto_t *relations = json_object();
    json_auto_t *functions = json_object();
    lookup self = {link, call, rules, relations, functions, .why = why};
    list_objects(&self);
    read_definitions(&self, NULL);
    const char *name;
    json_t *relation;
    json_object_foreach (relations, name, relation)
        reads_denied(&self, name);
    return self.has_failed ? NULL : json_incref(relations);
}

/* Adds to `hidden` as mysql_check_lists takes it. Two tables may differ only by case, and then what
 * either hides counts for both. A table that shows no column is hidden whole. */
static void judge_table(lookup *self, const char *name, const char *folded, json_t *hidden)
{
    AUTO_BUFFER buffer sql = {0};
    buffer_append_text(&sql, "SELECT column_name FROM information_schema.columns"
                             " WHERE table_schema = database() AND table_name = ");
    mysql_append_string(&sql, name);
    AUTO_ROWS MYSQL_RES *rows = ask(self, sql.data);
    json_auto_t *columns = json_object();
    bool shows_any = false;
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
        if (access_shows(self->rules, (column_path){self->link->database, name, row[0]}))
            shows_any = true;
        else
            add_folded(columns, row[0]);
    json_t *earlier = field(hidden, folded);
    if (!shows_any || reads_denied(self, name))
        field_set_flag(hidden, folded, true);
    else if (earlier)
        json_object_update(earlier, columns);
    else if (json_object_size(columns) > 0)
        field_set(hidden, folded, columns);
}

/* Where the server lacks a built-in, or a space follows its name, it calls a stored function. */
static bool check_functions(const lookup *self, const mysql_tokens *query)
{
    for (const mysql_token *token = query->first; token->kind != MYSQL_TOKEN_END; token++) {
        if (!mysql_token_is_name(token) || !mysql_token_is(token + 1, "("))
            continue;
        AUTO_FREE char *folded = mysql_fold(token->text);
        if (field(self->functions, folded) &&
            !mysql_call_is_listed(token, &self->link->config->options->functions))
            return cursor_refuse(&query->in, CAUSE_NOT_ALLOWED, token->offset,
                                 "%s is also a function of this database, which could read what is "
                                 "hidden",
                                 token->text);
    }
    return true;
}

bool mysql_admit_by_lists(mysql_link *link, source_call *call, access_rules *rules,
                          const mysql_tokens *query, failure *why)
{
    json_auto_t *named = json_object();
    mysql_names tables = mysql_tables_named(query);
    for (size_t i = 0; i < tables.count; i++)
        add_folded(named, tables.items[i]->text);
    free(tables.items);

    json_auto_t *relations = json_object();
    json_auto_t *functions = json_object();
    json_auto_t *hidden = json_object();
    lookup self = {link, call, rules, relations, functions, .why = why};
    list_objects(&self);
    const char *name;
    json_t *relation;
    json_object_foreach (relations, name, relation) {
        AUTO_FREE char *folded = mysql_fold(name);
        if (field(named, folded))
            judge_table(&self, name, folded, hidden);
    }
    return !self.has_failed && check_functions(&self, query) &&
           mysql_check_lists(query, link->database, hidden);
}
