#include "executor/guard/duckdb.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/files/errors.h"
#include "executor/guard/cause.h"
#include "executor/guard/text.h"
#include <string.h>
#include <strings.h>

/* They make rows of their arguments alone. Others read files, run text or change settings. */
static const char *const table_functions[] = {"range",     "generate_series", "unnest",
                                              "json_each", "json_tree",       NULL};

/* Of the pinned version's scalar functions and macros, all that do more than compute. A test lists
 * those that might, and fails on any that it does not know. */
static const char *const refused_functions[] = {"current_setting",
                                                "getvariable",
                                                "getenv",
                                                "nextval",
                                                "currval",
                                                "setseed",
                                                "sleep_ms",
                                                "pg_sleep",
                                                "write_log",
                                                "stats",
                                                "json_serialize_plan",
                                                "json_serialize_sql",
                                                "json_deserialize_sql",
                                                "pg_get_viewdef",
                                                "pg_get_constraintdef",
                                                "format_type",
                                                "get_block_size",
                                                "in_search_path",
                                                NULL};

static const char *const query_nodes[] = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE",
                                          NULL};
static const char *const plain_sources[] = {"EMPTY",           "JOIN",  "SUBQUERY",
                                            "EXPRESSION_LIST", "PIVOT", NULL};

/* The CTEs that a name may mean, the innermost first. */
typedef struct scope {
    const struct scope *outer;
    const json_t *ctes; /* the first `count` of them */
    size_t count;
    const char *own_name; /* of a recursive one, in its second arm */
} scope;

typedef struct {
    const char *query;
    size_t value_count;
    table_judge *judge;
    void *context;
    failure *why;
} guard;

static bool is_among(const char *name, const char *const *names)
{
    for (; name && *names; names++)
        if (strcasecmp(name, *names) == 0)
            return true;
    return false;
}

/* Places the failure at a node, and returns false. */
static bool locate(const guard *self, const json_t *node)
{
    double offset = field_number(node, "query_location", -1);
    if (offset >= 0 && offset <= (double)strlen(self->query))
        query_locate(self->query, (long)offset, self->why);
    return cause_name_at_offset(self->query, self->why);
}

static bool is_cte(const scope *inner, const char *name)
{
    for (; inner; inner = inner->outer) {
        if (inner->own_name && strcasecmp(inner->own_name, name) == 0)
            return true;
        for (size_t i = 0; i < inner->count; i++)
            if (strcasecmp(field_text_or(json_array_get(inner->ctes, i), "key", ""), name) == 0)
                return true;
    }
    return false;
}

static bool check_table(const guard *self, const json_t *node, const scope *ctes)
{
    const char *schema = field_text(node, "schema_name");
    const char *name = field_text_or(node, "table_name", "");
    if (field(node, "catalog_name") || field(node, "at_clause")) {
        query_refuse(self->why, CAUSE_UNKNOWN_TABLE,
                     "a table is named by itself, or after its schema");
        return locate(self, node);
    }
    return (!schema && is_cte(ctes, name)) || self->judge(self->context, schema, name, self->why) ||
           (failure_is(self->why, KIND_INVALID_SQL) && locate(self, node));
}

static bool check_source(const guard *self, const json_t *node, const scope *ctes)
{
    const char *type = field_text(node, "type");
    if (text_equal(type, "BASE_TABLE"))
        return check_table(self, node, ctes);
    if (is_among(type, plain_sources))
        return true;
    const json_t *function = field(node, "function");
    const char *name = field_text(function, "function_name");
    if (!text_equal(type, "TABLE_FUNCTION"))
        query_refuse(self->why, CAUSE_NOT_ALLOWED,
                     "DESCRIBE, SHOW and SUMMARIZE are not allowed: the query must be one SELECT");
    else if (!is_among(name, table_functions) || field(function, "schema"))
        query_refuse(self->why, CAUSE_NOT_ALLOWED,
                     "the table function %s is not allowed: a query reads the source's tables by "
                     "their names",
                     name ? name : "here");
    else
        return true;
    return locate(self, node);
}

static bool check_expression(const guard *self, const json_t *node)
{
    const char *name = field_text(node, "function_name");
    size_t mark = strtoul(field_text_or(node, "identifier", ""), NULL, 10);
    if (text_equal(field_text(node, "class"), "PARAMETER") &&
        (mark < 1 || mark > self->value_count))
        query_refuse(self->why, CAUSE_NOT_ALLOWED, "the query has a parameter with no value");
    else if (is_among(name, refused_functions) || (name && strcasestr(name, "__internal") == name))
        query_refuse(self->why, CAUSE_NOT_ALLOWED, "the function %s is not allowed", name);
    else
        return true;
    return locate(self, node);
}

static bool holds_source(const json_t *node, const char *key)
{
    const char *type = field_text(node, "type");
    return text_equal(key, "from_table") ||
           (text_equal(type, "JOIN") && (text_equal(key, "left") || text_equal(key, "right"))) ||
           (text_equal(type, "PIVOT") && text_equal(key, "source"));
}

/* The depth is bounded by Jansson's, which parsed the tree. */
// NOLINTBEGIN(misc-no-recursion)
static bool check_value(const guard *self, json_t *value, const scope *ctes);

static bool check_node(const guard *self, json_t *node, const scope *outer)
{
    const char *type = field_text(node, "type");
    const char *suffix = type ? strrchr(type, '_') : NULL;
    if (text_equal(suffix, "_NODE") && !is_among(type, query_nodes))
        return query_refuse(self->why, CAUSE_NOT_ALLOWED, "the query must be one SELECT");
    if (field(node, "class") && !check_expression(self, node))
        return false;
    /* A CTE sees those before it. */
    scope inner = {.outer = outer, .ctes = field(field(node, "cte_map"), "map")};
    for (; inner.count < json_array_size(inner.ctes); inner.count++)
        if (!check_value(self, json_array_get(inner.ctes, inner.count), &inner))
            return false;
    const char *key;
    json_t *value;
    json_object_foreach (node, key, value) {
        bool recurs = text_equal(type, "RECURSIVE_CTE_NODE") && text_equal(key, "right");
        inner.own_name = recurs ? field_text(node, "cte_name") : NULL;
        if (holds_source(node, key) && !check_source(self, value, &inner))
            return false;
        if (!text_equal(key, "cte_map") && !check_value(self, value, &inner))
            return false;
    }
    return true;
}

static bool check_value(const guard *self, json_t *value, const scope *ctes)
{
    if (json_is_object(value))
        return check_node(self, value, ctes);
    if (json_is_string(value) && strcasestr(json_string_value(value), ATTACHED_PREFIX))
        return query_refuse(self->why, CAUSE_NOT_ALLOWED,
                            "names that start with " ATTACHED_PREFIX " are askq's own");
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_value(self, json_array_get(value, i), ctes))
            return false;
    return true;
}
// NOLINTEND(misc-no-recursion)

static bool keep_text(void *context, const cell *cells, size_t count)
{
    (void)count;
    buffer_append(context, cells->text, cells->size);
    return true;
}

static bool serialize(duck_engine *engine, source_call *call, const char *query, buffer *tree,
                      failure *why)
{
    AUTO_FREE char *quoted = duck_quote_text(query);
    AUTO_FREE char *sql =
        text_format("SELECT json_serialize_sql(%s, skip_null := true, skip_empty := true)", quoted);
    return engine_read(engine, call, sql, keep_text, tree, why);
}

static bool refuse_unparsed(const json_t *tree, const char *query, failure *why)
{
    if (!tree)
        return query_refuse(why, CAUSE_TOO_LARGE,
                            "the query is nested too deeply, or has a number out of range");
    if (!text_equal(field_text(tree, "error_type"), "parser"))
        return query_refuse(why, CAUSE_NOT_ALLOWED,
                            "the query must be one SELECT, which only reads; a PIVOT must list "
                            "its values with IN");
    query_refuse(why, CAUSE_SYNTAX, "%s", field_text_or(tree, "error_message", "syntax error"));
    const char *position = field_text(tree, "position");
    return position &&
           query_locate(query, query_offset_of(query, strtol(position, NULL, 10) + 1), why);
}

/* A semicolon is past the end of the statement if the text before it gives the same tree. */
static char *without_semicolons(duck_engine *engine, source_call *call, const char *query,
                                const buffer *tree, failure *why)
{
    AUTO_FREE char *kept = text_copy(query);
    for (char *last; (last = strrchr(kept, ';'));) {
        AUTO_BUFFER buffer shorter = {0};
        *last = '\0';
        if (!serialize(engine, call, kept, &shorter, why))
            return NULL;
        if (!text_equal(shorter.data, tree->data)) {
            *last = ';';
            break;
        }
    }
    return text_copy(kept);
}

char *duckdb_guard(duck_engine *engine, source_call *call, const char *query, table_judge *judge,
                   void *context, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!serialize(engine, call, query, &text, why))
        return NULL;
    json_auto_t *tree =
        json_loadb(buffer_text(&text), text.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    json_t *statements = field(tree, "statements");
    guard self = {query, call->values.count, judge, context, why};
    if (!tree || field_flag(tree, "error"))
        refuse_unparsed(tree, query, why);
    else if (json_array_size(statements) != 1)
        query_refuse(why, CAUSE_NOT_ALLOWED, "the query must be one SELECT, and this is %zu",
                     json_array_size(statements));
    else if (check_value(&self, statements, NULL))
        return without_semicolons(engine, call, query, &text, why);
    return NULL;
}
