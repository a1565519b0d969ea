#include "executor/source/mysql_declared.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/mysql_lists.h"
#include "executor/profile/declared.h"
#include "executor/source/catalog.h"
#include <string.h>

/* One row of an answer, whose first cell is the name of a table that the catalog has. */
typedef struct {
    const source_catalog *catalog;
    const json_t *relations;
    catalog_table *entry;
    MYSQL_ROW row;
} fact;

catalog_table *mysql_entry_of(const source_catalog *catalog, const json_t *relation)
{
    int64_t place = field_integer(relation, "place", -1);
    return place < 0 ? NULL : &catalog->tables.items[place];
}

static const char tables_sql[] =
    "SELECT table_name, table_comment, table_rows, engine FROM information_schema.tables"
    " WHERE table_schema = database() AND table_type <> 'VIEW'";

static void add_table_facts(fact self)
{
    enum { COMMENT = 1, ROWS, ENGINE };
    static const char *const remote[] = {"FEDERATED", "CONNECT", "SPIDER", "SPHINX", NULL};
    if (self.row[COMMENT] && *self.row[COMMENT])
        self.entry->comment = text_copy(self.row[COMMENT]);
    int64_t estimate = self.row[ROWS] ? strtoll(self.row[ROWS], NULL, 10) : 0;
    self.entry->is_estimate = estimate > 0;
    self.entry->row_count = estimate > 0 ? estimate : COUNT_UNKNOWN;
    if (text_in(self.row[ENGINE], remote)) {
        free(self.entry->kind);
        self.entry->kind = text_copy("foreign table");
    }
}

/* Reads names that each end in a line feed. False unless `entry`, which may be NULL, has them all.
 */
static bool read_columns(const catalog_table *entry, const char *lines, text_list *out)
{
    for (const char *end; entry && lines && (end = strchr(lines, '\n')); lines = end + 1) {
        *LIST_ADD(out) = text_copy_size(lines, (size_t)(end - lines));
        if (!catalog_find_column(entry, out->items[out->count - 1]))
            return false;
    }
    return out->count > 0;
}

/* A part that is an expression has no name, and spoils its key. */
#define LINES_OF(name, order)                                                                      \
    "group_concat(coalesce(" name ", ''), '\\n' ORDER BY " order " SEPARATOR '')"

/* Two tables' names may differ only by case. */
static const char unique_sql[] = "SELECT min(table_name), index_name = 'PRIMARY', " LINES_OF(
    "column_name", "seq_in_index") " FROM information_schema.statistics WHERE table_schema = "
                                   "database() AND non_unique = 0"
                                   " GROUP BY CAST(table_name AS BINARY), index_name";

static void add_unique(fact self)
{
    AUTO_TEXTS text_list columns = {0};
    if (!read_columns(self.entry, self.row[2], &columns))
        return;
    if (text_equal(self.row[1], "1"))
        text_list_copy(&self.entry->primary_key, &columns);
    else
        declared_add_unique(self.entry, &columns);
}

static const char foreign_keys_sql[] =
    "SELECT min(table_name), min(referenced_table_name), " LINES_OF(
        "column_name",
        "ordinal_position") ", " LINES_OF("referenced_column_name",
                                          "ordinal_position") " FROM "
                                                              "information_schema.key_column_usage "
                                                              "WHERE table_schema = database()"
                                                              " AND referenced_table_schema = "
                                                              "database() GROUP BY CAST(table_name "
                                                              "AS BINARY), constraint_name";

static void add_foreign_key(fact self)
{
    const catalog_table *parent = mysql_entry_of(self.catalog, field(self.relations, self.row[1]));
    AUTO_TEXTS text_list columns = {0};
    AUTO_TEXTS text_list references = {0};
    if (read_columns(self.entry, self.row[2], &columns) &&
        read_columns(parent, self.row[3], &references))
        catalog_add_foreign_key(self.entry, &columns, parent->name, &references);
}

static const char mariadb_checks_sql[] =
    "SELECT table_name, check_clause FROM information_schema.check_constraints"
    " WHERE constraint_schema = database()";

/* MySQL gives a string in a check as _utf8mb4\'text\'. */
static const char mysql_checks_sql[] =
    "SELECT table_name, replace(regexp_replace(check_clause, '_[a-z0-9]+(?=\\\\\\\\'')', ''),"
    " '\\\\''', '''') FROM information_schema.check_constraints"
    " JOIN information_schema.table_constraints USING (constraint_schema, constraint_name)"
    " WHERE constraint_schema = database() AND constraint_type = 'CHECK' AND enforced = 'YES'";

/* NULL unless the condition names exactly one column. The server puts each in backticks. */
static const char *only_column(const mysql_tokens *condition)
{
    const char *name = NULL;
    for (const mysql_token *token = condition->first; token->kind != MYSQL_TOKEN_END; token++) {
        if (token->kind != MYSQL_TOKEN_NAME)
            continue;
        if (name && !text_equal(name, token->text))
            return NULL;
        name = token->text;
    }
    return name;
}

static void add_check(fact self)
{
    const char *text = self.row[1];
    AUTO_MYSQL_TOKENS mysql_tokens condition = {0};
    failure ignored;
    /* Other dialects' readers know no escapes, and would take a wrong label from one. */
    if (!text || strchr(text, '\\') || !mysql_tokens_read(text, strlen(text), &condition, &ignored))
        return;
    const char *name = only_column(&condition);
    catalog_column *column = name ? catalog_find_column(self.entry, name) : NULL;
    if (!column)
        return;
    /* This is all that MariaDB's JSON is. */
    if (text_equal(column->type, "longtext") && mysql_token_is(condition.first, "json_valid")) {
        free(column->type);
        column->type = text_copy("json");
    } else {
        declared_add_check(column, name, text);
    }
}

/* A column that none of the tables shows is put down to the first, and so counts as hidden. */
static void add_read(fact self, mysql_names tables, const char *column)
{
    bool is_found = false;
    for (size_t i = 0; i < tables.count; i++) {
        const char *name = tables.items[i]->text;
        const catalog_table *read = mysql_entry_of(self.catalog, field(self.relations, name));
        if (read && catalog_find_column(read, column)) {
            declared_add_read(self.entry, name, column);
            is_found = true;
        }
    }
    if (!is_found && tables.count > 0)
        declared_add_read(self.entry, tables.items[0]->text, column);
}

static void add_definition(fact self, const char *text)
{
    AUTO_MYSQL_TOKENS mysql_tokens definition = {0};
    failure ignored;
    if (!*text || !mysql_tokens_read(text, strlen(text), &definition, &ignored))
        return;
    mysql_names tables = mysql_tables_named(&definition);
    size_t next = 0;
    for (const mysql_token *token = definition.first; token->kind != MYSQL_TOKEN_END; token++) {
        bool is_table = next < tables.count && tables.items[next] == token;
        next += is_table;
        if (!mysql_token_is(token - 1, ".") || mysql_token_is(token + 1, "."))
            continue;
        if (is_table)
            declared_add_read(self.entry, token->text, NULL);
        else
            add_read(self, tables, token->text);
    }
    free(tables.items);
    declared_set_definition(self.entry, text);
}

bool mysql_read_declared(mysql_link *link, source_call *call, json_t *relations,
                         source_catalog *catalog, failure *why)
{
    const struct {
        const char *sql;
        void (*add)(fact self);
    } questions[] = {
        {tables_sql, add_table_facts},
        {unique_sql, add_unique},
        {foreign_keys_sql, add_foreign_key},
        {link->is_mariadb ? mariadb_checks_sql : mysql_checks_sql, add_check},
    };
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        AUTO_ROWS MYSQL_RES *rows = mysql_link_ask(link, call, questions[i].sql, why);
        /* An older server has no checks. */
        if (!rows && why->cause != CAUSE_UNKNOWN_TABLE)
            return false;
        for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));) {
            catalog_table *entry = mysql_entry_of(catalog, field(relations, row[0]));
            if (entry)
                questions[i].add((fact){catalog, relations, entry, row});
        }
    }
    const char *name;
    json_t *relation;
    json_object_foreach (relations, name, relation) {
        catalog_table *entry = mysql_entry_of(catalog, relation);
        if (entry)
            add_definition((fact){catalog, relations, entry, NULL},
                           field_text_or(relation, "definition", ""));
    }
    return true;
}
