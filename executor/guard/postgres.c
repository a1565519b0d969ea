#include "executor/guard/postgres.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/postgres_functions.h"
#include "executor/guard/postgres_scope.h"
#include "executor/guard/text.h"
#include <ctype.h>
#include <pg_query.h>
#include <pthread.h>
#include <string.h>

/* libpg_query recurses once for each operator of a chain, so a long query gets a stack to match. */
enum { SHORT_QUERY_BYTES = 8 << 10, LONG_QUERY_STACK_BYTES = 96 << 20 };
/* Names are looked up item by item, so this bounds the work on a hostile query. */
enum { NAMES_MAX = 2000 };

typedef bool node_check(review *self, const scope *in, const json_t *body);

static bool walk(review *self, const scope *in, const json_t *value);

static bool walk_fields(review *self, const scope *in, const json_t *body,
                        const char *const *except)
{
    const char *key;
    json_t *child;
    json_object_foreach ((json_t *)body, key, child) {
        bool nested = json_is_object(child) || json_is_array(child);
        if (nested && !(except && text_in(key, except)) && !walk(self, in, child))
            return false;
    }
    return true;
}

static bool check_children(review *self, const scope *in, const json_t *body)
{
    return walk_fields(self, in, body, NULL);
}

/* Without RECURSIVE, a WITH query sees only those before it: a later name is a real table. */
static bool check_with(review *self, scope *level, const json_t *with)
{
    level->ctes = field(with, "ctes");
    size_t count = json_array_size(level->ctes);
    if (count > NAMES_MAX)
        return review_refuse(self, with, "a WITH clause may have at most %d queries", NAMES_MAX);
    for (size_t i = 0; i < count; i++) {
        level->visible_cte_count = field_flag(with, "recursive") ? count : i;
        if (!walk(self, level, json_array_get(level->ctes, i)))
            return false;
    }
    level->visible_cte_count = count;
    return true;
}

static bool check_from(review *self, scope *level, const json_t *from)
{
    if (json_array_size(from) > NAMES_MAX)
        return review_refuse(self, NULL, "a FROM clause may have at most %d items", NAMES_MAX);
    for (size_t i = 0; i < json_array_size(from); i++) {
        if (!scope_add(level, self, json_array_get(from, i)))
            return false;
    }
    level->inside_from = true;
    bool passed = walk(self, level, from);
    level->inside_from = false;
    return passed;
}

static bool check_select(review *self, const scope *in, const json_t *select)
{
    static const char *const apart[] = {"withClause", "fromClause", "larg", "rarg", NULL};
    if (field(select, "intoClause"))
        return review_refuse(self, field(field(select, "intoClause"), "rel"),
                             "SELECT INTO is not allowed: it creates a table");
    if (field(select, "lockingClause"))
        return review_refuse(self, NULL,
                             "FOR UPDATE and FOR SHARE are not allowed: they lock rows");
    scope with = {.outer = in};
    scope level = {.outer = &with};
    /* The two sides of a set operation are SELECTs with no type around them. */
    bool passed = check_with(self, &with, field(select, "withClause")) &&
                  (!field(select, "larg") || check_select(self, &with, field(select, "larg"))) &&
                  (!field(select, "rarg") || check_select(self, &with, field(select, "rarg"))) &&
                  check_from(self, &level, field(select, "fromClause")) &&
                  walk_fields(self, &level, select, apart);
    buffer_release(&level.items);
    return passed;
}

static bool check_subquery(review *self, const scope *in, const json_t *range)
{
    return check_children(self, field_flag(range, "lateral") ? in : in->outer, range);
}

static bool check_call(review *self, const scope *in, const json_t *call)
{
    const char *name = name_from_end(field(call, "funcname"), 0);
    const char *schema = name_from_end(field(call, "funcname"), 1);
    size_t count = json_array_size(field(call, "args"));
    if (field_flag(call, "agg_within_group"))
        count += json_array_size(field(call, "agg_order"));
    if (name && postgres_call_is_allowed(self->guard, schema, name, count))
        return check_children(self, in, call);

    self->in_doubt = true;
    if (name && !schema && postgres_call_is_allowed(self->guard, "pg_catalog", name, count))
        return review_refuse(self, call,
                             "the database has its own function %s, which is not allowed: write "
                             "pg_catalog.%s for the built-in one",
                             name, name);
    return review_refuse(self, call,
                         "the function %s%s%s is not allowed, or does not exist in PostgreSQL: use "
                         "functions that only compute a value",
                         schema ? schema : "", schema ? "." : "", name ? name : "*");
}

static bool check_column(review *self, const scope *in, const json_t *reference)
{
    return scope_check_column(in, self, reference);
}

static bool check_indirection(review *self, const scope *in, const json_t *node)
{
    const json_t *steps = field(node, "indirection");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *name = name_from_end(steps, i);
        if (name && postgres_field_may_call(self->guard, name, false))
            return review_refuse(self, json_object_iter_value(json_object_iter(field(node, "arg"))),
                                 "this may call the function %s, which is not allowed", name);
    }
    return check_children(self, in, node);
}

/* For each kind of node that names an operator. */
static bool check_operator(review *self, const scope *in, const json_t *node)
{
    static const char *const places[] = {"name", "operName", "useOp"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *name = name_from_end(field(node, places[i]), 0);
        if (name && field(field(self->guard, "operators"), name)) {
            self->in_doubt = true;
            return review_refuse(self, node, "the operator %s runs a function that is not allowed",
                                 name);
        }
    }
    return check_children(self, in, node);
}

static bool check_sample(review *self, const scope *in, const json_t *sample)
{
    static const char *const methods[] = {"system", "bernoulli", "system_rows", NULL};
    if (!text_in(name_from_end(field(sample, "method"), 0), methods))
        return review_refuse(self, sample, "TABLESAMPLE is allowed with SYSTEM or BERNOULLI");
    return check_children(self, in, sample);
}

static bool refuse_parameter(review *self, const scope *in, const json_t *parameter)
{
    (void)in;
    return review_refuse(self, parameter,
                         "the query has a parameter: write the value in its place");
}

/* Every type of node that a SELECT may hold, the most common first. NULL marks one with no node
 * inside it. */
static const struct {
    char type[24];
    node_check *check;
} nodes[] = {
    {"String", NULL},
    {"ColumnRef", check_column},
    {"A_Const", NULL},
    {"A_Expr", check_operator},
    {"ResTarget", check_children},
    {"RangeVar", NULL}, /* scope_add has checked it */
    {"FuncCall", check_call},
    {"SelectStmt", check_select},
    {"JoinExpr", check_children},
    {"BoolExpr", check_children},
    {"SortBy", check_operator},
    {"SubLink", check_operator},
    {"RangeSubselect", check_subquery},
    {"RangeTableSample", check_sample},
    {"A_Indirection", check_indirection},
    {"ParamRef", refuse_parameter},
};

/* These need no check but that of what they hold. The Json ones are from later grammars. */
static const char plain_nodes[] =
    " TypeCast List CaseExpr CaseWhen NullTest CoalesceExpr CommonTableExpr A_ArrayExpr A_Indices"
    " A_Star BitString Boolean BooleanTest CollateClause ColumnDef Float GroupingFunc GroupingSet"
    " Integer MinMaxExpr NamedArgExpr RangeFunction RangeTableFunc RangeTableFuncCol RowExpr"
    " SQLValueFunction TypeName WindowDef XmlExpr XmlSerialize JsonArgument JsonArrayAgg"
    " JsonArrayConstructor JsonArrayQueryConstructor JsonFuncExpr JsonIsPredicate JsonKeyValue"
    " JsonObjectAgg JsonObjectConstructor JsonParseExpr JsonScalarExpr JsonSerializeExpr JsonTable"
    " JsonTableColumn JsonValueExpr ";

/* Names a statement much as SQL does: CreateTableAsStmt is CREATE TABLE AS. */
static bool refuse_node(review *self, const char *type, const json_t *body)
{
    const char *suffix = strstr(type, "Stmt");
    if (!suffix)
        return review_refuse(self, body, "the construct %s is not allowed in a query", type);
    AUTO_BUFFER buffer words = {0};
    const char *start = text_starts_with(type, "Variable") ? type + strlen("Variable") : type;
    for (const char *at = start; at < suffix; at++)
        buffer_printf(&words, "%s%c", at > start && isupper(*at) ? " " : "", toupper(*at));
    return review_refuse(self, field(body, "relation"),
                         "%s is not allowed: the query must be one SELECT, which only reads",
                         buffer_text(&words));
}

static bool check_node(review *self, const scope *in, const char *type, const json_t *body)
{
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        if (strcmp(nodes[i].type, type) == 0)
            return !nodes[i].check || nodes[i].check(self, in, body);
    }
    size_t length = strlen(type);
    for (const char *at = plain_nodes; (at = strstr(at + 1, type));) {
        if (at[-1] == ' ' && at[length] == ' ')
            return check_children(self, in, body);
    }
    return refuse_node(self, type, body);
}

/* A node is an object whose one key is its type, which starts with a capital. Any other object is a
 * structure of a fixed type, whose fields may hold nodes. */
static bool walk(review *self, const scope *in, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!walk(self, in, json_array_get(value, i)))
            return false;
    }
    void *first = json_object_iter((json_t *)value);
    if (!first)
        return true;
    const char *key = json_object_iter_key(first);
    if (json_object_size(value) == 1 && isupper((unsigned char)*key))
        return check_node(self, in, key, json_object_iter_value(first));
    return check_children(self, in, value);
}

static bool check_statements(review *self, const json_t *statements)
{
    if (json_array_size(statements) == 0)
        return review_refuse(self, NULL, "the query is empty");
    if (json_array_size(statements) > 1) {
        long offset = field_integer(json_array_get(statements, 1), "stmt_location", 0);
        review_refuse(self, NULL,
                      "a second statement is not allowed: the query must be one SELECT");
        return query_locate(self->query, offset + (long)strspn(self->query + offset, " \t\r\n"),
                            self->why);
    }
    return walk(self, &(scope){0}, field(json_array_get(statements, 0), "stmt"));
}

static bool parse_and_check(review *self)
{
    PgQueryParseResult parsed = pg_query_parse(self->query);
    json_t *tree = parsed.error ? NULL : json_loads(parsed.parse_tree, 0, NULL);
    bool passed = false;
    if (tree) {
        passed = check_statements(self, field(tree, "stmts"));
    } else if (parsed.error) {
        review_refuse(self, NULL, "%.500s", parsed.error->message);
        query_locate(self->query, query_offset_of(self->query, parsed.error->cursorpos), self->why);
    } else {
        review_refuse(self, NULL,
                      "the query nests or chains too deeply: the limit is about 400 subqueries or "
                      "1,000 operators");
    }
    json_decref(tree);
    pg_query_free_parse_result(parsed);
    return passed;
}

static void *check_on_thread(void *self)
{
    return parse_and_check(self) ? self : NULL;
}

static bool check_on_large_stack(review *self)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LONG_QUERY_STACK_BYTES);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, check_on_thread, self);
    pthread_attr_destroy(&attributes);
    if (error)
        return fail(self->why, KIND_EXECUTION_FAILED, "cannot check a long query: %s",
                    strerror(error));
    void *passed = NULL;
    pthread_join(thread, &passed);
    return passed != NULL;
}

bool postgres_guard_for(const json_t *guard, const char *query, bool *in_doubt, failure *why)
{
    review self = {.query = query, .guard = guard, .why = why};
    bool passed =
        strlen(query) <= SHORT_QUERY_BYTES ? parse_and_check(&self) : check_on_large_stack(&self);
    *in_doubt = self.in_doubt;
    return passed;
}

bool postgres_guard(const char *query, size_t size, failure *why)
{
    (void)size;
    bool in_doubt;
    return postgres_guard_for(NULL, query, &in_doubt, why);
}
