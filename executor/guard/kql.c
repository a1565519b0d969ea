#include "executor/guard/kql.h"
#include "common/text.h"
#include "executor/guard/kql_lexer.h"
#include "executor/guard/text.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Keywords that reach outside wherever they stand. */
static const char *const outside_keywords[] = {
    "externaldata", "external_data",     "inline_external_table",
    "entity_group", "macro-expand",      "__crossCluster",
    "__crossDB",    "__executeAndCache", NULL};

/* Names that reach outside when called. The first are Azure Monitor's, which Kusto does not keep
 * for itself, so a query may have a function of its own by such a name. */
enum { MONITOR_FUNCTION_COUNT = 5 };
static const char *const outside_functions[] = {
    "workspace", "app", "resource", "adx", "arg", "cluster", "database", "external_table", NULL};

/* The plugins that only compute on their input. */
static const char *const plugins[] = {"active_users_count",
                                      "activity_counts_metrics",
                                      "activity_engagement",
                                      "activity_metrics",
                                      "autocluster",
                                      "bag_unpack",
                                      "basket",
                                      "dcount_intersect",
                                      "diffpatterns",
                                      "diffpatterns_text",
                                      "funnel_sequence",
                                      "funnel_sequence_completion",
                                      "geo_line_lookup",
                                      "geo_polygon_lookup",
                                      "ipv4_lookup",
                                      "ipv6_lookup",
                                      "narrow",
                                      "new_activity_metrics",
                                      "pivot",
                                      "preview",
                                      "rolling_percentile",
                                      "rows_near",
                                      "schema_merge",
                                      "sequence_detect",
                                      "session_count",
                                      "sliding_window_counts",
                                      NULL};

/* Kusto also speaks T-SQL, which this guard cannot read. */
static const char *const sql_verbs[] = {"select",  "with",   "explain",  "insert", "update",
                                        "delete",  "create", "alter",    "drop",   "exec",
                                        "execute", "merge",  "truncate", NULL};

/* A `let NAME = (...) {...};` of one of those names. */
typedef struct {
    enum { LET_NONE, LET_NAMED, LET_HAS_BODY, LET_IN_FORCE } stage;
    size_t depth;
} own_function;

typedef struct {
    cursor input;
    kql_token previous;
    kql_token current;
    kql_token next;
    bool awaits_plugin; /* between `evaluate` and the first call after it */
    size_t depth;
    size_t open_brackets[CURSOR_NESTING_MAX]; /* their offsets */
    bool opens_own_call[CURSOR_NESTING_MAX + 1];
    own_function declared[MONITOR_FUNCTION_COUNT];
} scan;

static bool is_symbol(const kql_token *token, const char *any_of)
{
    return token->kind == KQL_SYMBOL && strchr(any_of, token->text[0]);
}

static bool is_word(const kql_token *token, const char *word)
{
    return token->kind == KQL_WORD && strcmp(token->text, word) == 0;
}

static bool is_name(const kql_token *token)
{
    return token->kind == KQL_WORD || token->kind == KQL_QUOTED_NAME;
}

static bool listed_in_any_case(const char *name, const char *const *list)
{
    for (; *list; list++)
        if (strcasecmp(name, *list) == 0)
            return true;
    return false;
}

/* NULL for any other name. */
static own_function *declaration_of(scan *self, const kql_token *name)
{
    for (size_t i = 0; i < MONITOR_FUNCTION_COUNT; i++)
        if (is_word(name, outside_functions[i]))
            return &self->declared[i];
    return NULL;
}

/* A name is the query's own from the end of its statement to the end of the enclosing block. */
static void follow_declarations(scan *self, bool starts_statement)
{
    for (own_function *each = self->declared; each < self->declared + MONITOR_FUNCTION_COUNT;
         each++) {
        bool is_level = self->depth == each->depth;
        bool ends = is_level && is_symbol(&self->current, ";");
        if (self->depth < each->depth || (ends && each->stage == LET_NAMED))
            each->stage = LET_NONE;
        else if (is_level && each->stage == LET_NAMED && is_symbol(&self->previous, ")") &&
                 is_symbol(&self->current, "{"))
            each->stage = LET_HAS_BODY;
        else if (ends && each->stage == LET_HAS_BODY)
            each->stage = LET_IN_FORCE;
    }
    own_function *named = starts_statement && is_word(&self->current, "let")
                              ? declaration_of(self, &self->next)
                              : NULL;
    if (named)
        *named = (own_function){LET_NAMED, self->depth};
}

static bool check_statement_start(const scan *self)
{
    const kql_token *token = &self->current;
    if (is_word(token, "set"))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, token->offset,
                             "set statements are not allowed: they change the request's limits");
    if (is_word(token, "alias"))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, token->offset,
                             "alias statements are not allowed: they name another database");
    bool sql_comment = is_symbol(token, "-") && is_symbol(&self->next, "-");
    bool sql_verb = token->kind == KQL_WORD && listed_in_any_case(token->text, sql_verbs) &&
                    !is_symbol(&self->next, "|;}") && self->next.kind != KQL_END;
    if (self->depth == 0 && (sql_comment || sql_verb))
        return cursor_refuse(&self->input, CAUSE_SYNTAX, token->offset,
                             "this is SQL; write KQL, such as Table | where x > 1 | take 10");
    return true;
}

static bool check_call(scan *self)
{
    const kql_token *name = &self->current;
    if (self->awaits_plugin && !text_in(name->text, plugins))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, name->offset,
                             "the plugin %s is not allowed: only those that compute on their "
                             "input are, such as pivot and bag_unpack",
                             name->text);
    self->awaits_plugin = false;
    const own_function *own = declaration_of(self, name);
    self->opens_own_call[self->depth] = own && own->stage == LET_IN_FORCE;
    if (self->opens_own_call[self->depth])
        return true;
    /* In `partition by Cluster (...)` the name is a column's. */
    bool outside = is_word(&self->previous, "by")
                       ? text_in(name->text, outside_functions)
                       : listed_in_any_case(name->text, outside_functions);
    if (outside || listed_in_any_case(name->text, outside_keywords))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, name->offset,
                             "%s() is not allowed: it reaches outside this database", name->text);
    return true;
}

static bool check_bracket(scan *self)
{
    const kql_token *token = &self->current;
    if (is_symbol(token, "([{")) {
        if (self->depth == CURSOR_NESTING_MAX)
            return cursor_refuse(&self->input, CAUSE_TOO_LARGE, token->offset,
                                 "brackets nest deeper than the limit of %d", CURSOR_NESTING_MAX);
        self->open_brackets[self->depth++] = token->offset;
        return true;
    }
    const char *opener = is_symbol(token, ")") ? "(" : is_symbol(token, "]") ? "[" : "{";
    if (self->depth == 0 || self->input.text[self->open_brackets[--self->depth]] != *opener)
        return cursor_refuse(&self->input, CAUSE_SYNTAX, token->offset, "%s has no %s to match",
                             token->text, opener);
    /* Only the likes of app("name").table are written so. */
    if (self->opens_own_call[self->depth] && is_symbol(&self->next, "."))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, token->offset,
                             "this call may reach outside this database: rename the function");
    self->opens_own_call[self->depth] = false;
    /* [name] and {name} are further ways to spell a name, but a number is an index. */
    bool is_index = !self->awaits_plugin && is_symbol(token, "]") &&
                    self->previous.kind == KQL_WORD &&
                    isdigit((unsigned char)self->previous.text[0]);
    if (is_symbol(token, "]}") && is_symbol(&self->next, "(") && !is_index)
        return cursor_refuse(&self->input, CAUSE_SYNTAX, token->offset,
                             "write a function's name plainly or as ['name']");
    return true;
}

static bool check_token(scan *self)
{
    const kql_token *token = &self->current;
    bool starts_statement = self->previous.kind == KQL_END || is_symbol(&self->previous, ";{");
    follow_declarations(self, starts_statement);
    if (is_symbol(token, ".") && (starts_statement || is_symbol(&self->previous, "|(")))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, token->offset,
                             "management commands such as .%s are not allowed, only queries",
                             self->next.kind == KQL_WORD ? self->next.text : "show");
    if (starts_statement && !check_statement_start(self))
        return false;
    if (token->kind == KQL_WORD && text_in(token->text, outside_keywords))
        return cursor_refuse(&self->input, CAUSE_NOT_ALLOWED, token->offset,
                             "%s is not allowed: it reaches outside this database", token->text);
    if (is_word(token, "evaluate")) {
        self->awaits_plugin = true;
        return true;
    }
    if (is_symbol(token, "|;"))
        self->awaits_plugin = false;
    if (is_name(token) && is_symbol(&self->next, "("))
        return check_call(self);
    return !is_symbol(token, "()[]{}") || check_bracket(self);
}

bool kql_guard(const char *query, size_t size, failure *why)
{
    scan self = {0};
    if (!cursor_start(&self.input, query, size, why) || !kql_next_token(&self.input, &self.next))
        return false;
    if (self.next.kind == KQL_END)
        return query_refuse(why, CAUSE_SYNTAX, "the query is empty");
    while (self.next.kind != KQL_END) {
        self.previous = self.current;
        self.current = self.next;
        if (!kql_next_token(&self.input, &self.next) || !check_token(&self))
            return false;
    }
    if (self.depth > 0) {
        size_t offset = self.open_brackets[self.depth - 1];
        return cursor_refuse(&self.input, CAUSE_SYNTAX, offset, "%c is not closed", query[offset]);
    }
    return true;
}
