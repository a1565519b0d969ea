#include "executor/guard/postgres.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/postgres_functions.h"
#include "executor/guard/postgres_grammar.h"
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

typedef bool node_check(review *self, const scope *in, const tree *body);

static bool walk(review *self, const scope *in, const tree *value);

static bool walk_fields(review *self, const scope *in, const tree *body, const char *const *except)
{
    for (const tree *child = body->first; child; child = child->next)
        if (child->first && !(except && text_in(child->key, except)) && !walk(self, in, child))
            return false;
    return true;
}

static bool check_children(review *self, const scope *in, const tree *body)
{
    return walk_fields(self, in, body, NULL);
}

/* Without RECURSIVE, a WITH query sees only those before it: a later name is a real table. */
static bool check_with(review *self, scope *level, const tree *with)
{
    size_t count = tree_count(with, "ctes");
    if (count > NAMES_MAX)
        return review_refuse(self, CAUSE_TOO_LARGE, with,
                             "a WITH clause may have at most %d queries", NAMES_MAX);
    level->first_cte = tree_first(with, "ctes");
    size_t earlier = 0;
    for (const tree *cte = level->first_cte; cte; cte = cte->next, earlier++) {
        level->visible_cte_count = tree_flag(with, "recursive") ? count : earlier;
        if (!walk(self, level, cte))
            return false;
    }
    level->visible_cte_count = count;
    return true;
}

static bool check_from(review *self, scope *level, const tree *from)
{
    if (!from)
        return true;
    if (from->count > NAMES_MAX)
        return review_refuse(self, CAUSE_TOO_LARGE, NULL, "a FROM clause may have at most %d items",
                             NAMES_MAX);
    for (const tree *item = from->first; item; item = item->next)
        if (!scope_add(level, self, item))
            return false;
    level->inside_from = true;
    bool passed = walk(self, level, from);
    level->inside_from = false;
    return passed;
}

/* The tree gives a locking clause no place, so this points at the start of its SELECT. */
static bool refuse_row_locks(review *self, const tree *select)
{
    const tree *first_target = tree_field(tree_first(select, "targetList"), "ResTarget");
    return review_refuse(self, CAUSE_NOT_ALLOWED, first_target,
                         "FOR UPDATE and FOR SHARE are not allowed: this SELECT would lock rows");
}

static bool check_select(review *self, const scope *in, const tree *select)
{
    static const char *const apart[] = {"withClause", "fromClause", "larg", "rarg", NULL};
    if (tree_field(select, "intoClause"))
        return review_refuse(self, CAUSE_NOT_ALLOWED,
                             tree_field(tree_field(select, "intoClause"), "rel"),
                             "SELECT INTO is not allowed: it creates a table");
    if (tree_field(select, "lockingClause"))
        return refuse_row_locks(self, select);
    scope with = {.outer = in};
    scope level = {.outer = &with};
    /* The two sides of a set operation are SELECTs with no type around them. */
    bool passed =
        check_with(self, &with, tree_field(select, "withClause")) &&
        (!tree_field(select, "larg") || check_select(self, &with, tree_field(select, "larg"))) &&
        (!tree_field(select, "rarg") || check_select(self, &with, tree_field(select, "rarg"))) &&
        check_from(self, &level, tree_field(select, "fromClause")) &&
        walk_fields(self, &level, select, apart);
    buffer_release(&level.items);
    return passed;
}

static bool check_subquery(review *self, const scope *in, const tree *range)
{
    return check_children(self, tree_flag(range, "lateral") ? in : in->outer, range);
}

static bool check_call(review *self, const scope *in, const tree *call)
{
    const char *name = tree_name_from_end(call, "funcname", 0);
    const char *schema = tree_name_from_end(call, "funcname", 1);
    size_t count = tree_count(call, "args");
    if (tree_flag(call, "agg_within_group"))
        count += tree_count(call, "agg_order");
    if (name && postgres_call_is_allowed(self->guard, schema, name, count))
        return check_children(self, in, call);

    self->in_doubt = true;
    if (name && !schema && postgres_call_is_allowed(self->guard, "pg_catalog", name, count))
        return review_refuse(self, CAUSE_NOT_ALLOWED, call,
                             "the database has its own function %s, which is not allowed: write "
                             "pg_catalog.%s for the built-in one, or have an admin allow it with "
                             "`askq db set --function`",
                             name, name);
    return review_refuse(self, CAUSE_UNKNOWN_FUNCTION, call,
                         "the function %s%s%s is not allowed, or does not exist in PostgreSQL: use "
                         "functions that only compute a value. An admin can allow another with "
                         "`askq db set --function`",
                         schema ? schema : "", schema ? "." : "", name ? name : "*");
}

static bool check_column(review *self, const scope *in, const tree *reference)
{
    return scope_check_column(in, self, reference);
}

static bool check_indirection(review *self, const scope *in, const tree *node)
{
    for (const tree *step = tree_first(node, "indirection"); step; step = step->next) {
        const char *name = tree_name(step);
        if (name && postgres_field_may_call(self->guard, name, false))
            return review_refuse(self, CAUSE_NOT_ALLOWED, tree_first(node, "arg"),
                                 "this may call the function %s, which is not allowed", name);
    }
    return check_children(self, in, node);
}

/* For each kind of node that names an operator. */
static bool check_operator(review *self, const scope *in, const tree *node)
{
    static const char *const places[] = {"name", "operName", "useOp"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *name = tree_name_from_end(node, places[i], 0);
        if (name && field(field(self->guard, "operators"), name)) {
            self->in_doubt = true;
            return review_refuse(self, CAUSE_NOT_ALLOWED, node,
                                 "the operator %s runs a function that is not allowed", name);
        }
    }
    return check_children(self, in, node);
}

static bool check_sample(review *self, const scope *in, const tree *sample)
{
    static const char *const methods[] = {"system", "bernoulli", "system_rows", NULL};
    if (!text_in(tree_name_from_end(sample, "method", 0), methods))
        return review_refuse(self, CAUSE_NOT_ALLOWED, sample,
                             "TABLESAMPLE is allowed with SYSTEM or BERNOULLI");
    return check_children(self, in, sample);
}

static bool check_parameter(review *self, const scope *in, const tree *parameter)
{
    (void)in;
    const tree *number = tree_field(parameter, "number");
    if (number && number->number >= 1 && (size_t)number->number <= self->marks)
        return true;
    return review_refuse(self, CAUSE_NOT_ALLOWED, parameter,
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
    {"ParamRef", check_parameter},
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
static bool refuse_node(review *self, const char *type, const tree *body)
{
    const char *suffix = strstr(type, "Stmt");
    if (!suffix)
        return review_refuse(self, CAUSE_NOT_ALLOWED, body,
                             "the construct %s is not allowed in a query", type);
    AUTO_BUFFER buffer words = {0};
    const char *start = text_starts_with(type, "Variable") ? type + strlen("Variable") : type;
    for (const char *at = start; at < suffix; at++)
        buffer_printf(&words, "%s%c", at > start && isupper(*at) ? " " : "", toupper(*at));
    return review_refuse(self, CAUSE_NOT_ALLOWED, tree_field(body, "relation"),
                         "%s is not allowed: the query must be one SELECT, which only reads",
                         buffer_text(&words));
}

static bool check_node(review *self, const scope *in, const char *type, const tree *body)
{
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        if (strcmp(nodes[i].type, type) == 0)
            return !nodes[i].check || nodes[i].check(self, in, body);
    const char *namesake =
        text_starts_with(type, "Json") ? grammar_refused_namesake(self->guard) : NULL;
    if (namesake)
        return review_refuse(self, CAUSE_NOT_ALLOWED, body,
                             "this may call the function %s, which is not allowed", namesake);
    size_t length = strlen(type);
    for (const char *at = plain_nodes; (at = strstr(at + 1, type));)
        if (at[-1] == ' ' && at[length] == ' ')
            return check_children(self, in, body);
    return refuse_node(self, type, body);
}

/* A node is a structure whose one key is its type, which starts with a capital. Any other
 * structure is of a fixed type, and like a list may hold nodes. */
static bool walk(review *self, const scope *in, const tree *value)
{
    const tree *first = value->first;
    if (first && !first->next && isupper((unsigned char)*first->key))
        return check_node(self, in, first->key, first);
    return check_children(self, in, value);
}

static bool check_statements(review *self, const tree *first)
{
    if (!first)
        return review_refuse(self, CAUSE_SYNTAX, NULL, "the query is empty");
    if (!first->next)
        return check_children(self, &(scope){0}, first);
    const tree *location = tree_field(first->next, "stmt_location");
    long offset = location ? location->number : 0;
    review_refuse(self, CAUSE_NOT_ALLOWED, NULL,
                  "a second statement is not allowed: the query must be one SELECT");
    return query_locate(self->query, offset + (long)strspn(self->query + offset, " \t\r\n"),
                        self->why);
}

static bool parse_and_check(review *self)
{
    PgQueryParseResult parsed = pg_query_parse(self->query);
    AUTO_FREE tree *root = parsed.error ? NULL : tree_read(parsed.parse_tree);
    bool passed = false;
    if (root) {
        passed = check_statements(self, tree_first(root, "stmts"));
    } else if (parsed.error && !text_starts_with(parsed.error->message, "memory exhausted")) {
        review_refuse(self, CAUSE_SYNTAX, NULL, "%.500s", parsed.error->message);
        query_locate(self->query, query_offset_of(self->query, parsed.error->cursorpos), self->why);
    } else { /* the grammar's stack, or the tree's depth, has run out */
        review_refuse(self, CAUSE_TOO_LARGE, NULL,
                      "the query nests or chains too deeply: the limit is about 500 subqueries or "
                      "2,000 operators");
    }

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

bool postgres_guard_for(const json_t *guard, const char *query, size_t marks, bool *in_doubt,
                        failure *why)
{
    review self = {.query = query, .guard = guard, .marks = marks, .why = why};
    bool passed =
        strlen(query) <= SHORT_QUERY_BYTES ? parse_and_check(&self) : check_on_large_stack(&self);
    *in_doubt = self.in_doubt;
    if (!passed && (why->cause == CAUSE_SYNTAX || why->cause == CAUSE_UNKNOWN_FUNCTION))
        grammar_explain(query, field_integer(guard, "server", 0), why);
    return passed;
}

bool postgres_guard(const char *query, size_t size, failure *why)
{
    (void)size;
    bool in_doubt;
    return postgres_guard_for(NULL, query, 0, &in_doubt, why);
}
