#include "executor/guard/esql.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/esql_lexer.h"
#include "executor/guard/text.h"
#include <ctype.h>
#include <string.h>

enum { QUOTED_MAX_BYTES = 60 };

typedef struct {
    cursor input;
    esql_token token;
    size_t depth;
} parser;

/* Reads what follows a command's name, and stops on the token that ends the command. */
typedef bool command_reader(parser *self);

static bool read_pipeline(parser *self, bool starts_with_source);

static bool advance(parser *self, esql_mode mode)
{
    return esql_next_token(&self->input, mode, &self->token);
}

static bool at_word(const parser *self, const char *word)
{
    return esql_token_is_word(&self->token, word);
}

static bool at_symbol(const parser *self, const char *any_of)
{
    return esql_token_is_symbol(&self->token, any_of);
}

static bool at_command_end(const parser *self)
{
    return self->token.kind == ESQL_END || at_symbol(self, "|;)]}");
}

/* Refuses with the token's text, followed by `reason`. */
static bool refuse_token(const parser *self, failure_cause cause, const esql_token *token,
                         const char *reason)
{
    if (token->kind == ESQL_END)
        return cursor_refuse(&self->input, CAUSE_SYNTAX, token->offset, "the query ends too early");
    AUTO_BUFFER buffer quoted = {0};
    text_append_utf8(&quoted, token->text,
                     token->size < QUOTED_MAX_BYTES ? token->size : QUOTED_MAX_BYTES);
    return cursor_refuse(&self->input, cause, token->offset, "%s %s", buffer_text(&quoted), reason);
}

static bool refuse(const parser *self, failure_cause cause, const char *reason)
{
    return refuse_token(self, cause, &self->token, reason);
}

/* Reads from an opening bracket to its partner, with `read_inside` for what lies between. */
static bool read_brackets(parser *self, command_reader *read_inside)
{
    esql_token opener = self->token;
    const char *closer = at_symbol(self, "(") ? ")" : at_symbol(self, "[") ? "]" : "}";
    if (++self->depth > CURSOR_NESTING_MAX)
        return cursor_refuse(&self->input, CAUSE_TOO_LARGE, opener.offset,
                             "brackets nest deeper than the limit of %d", CURSOR_NESTING_MAX);
    if (!read_inside(self))
        return false;
    self->depth--;
    return at_symbol(self, closer) || refuse_token(self, CAUSE_SYNTAX, &opener, "is not closed");
}

static bool check_call(const parser *self, const esql_token *name)
{
    if (name->kind != ESQL_WORD && name->kind != ESQL_QUOTED_NAME)
        return true;
    AUTO_FREE char *text = text_copy_size(name->text, name->size);
    if (strcasestr(text, "embedding"))
        return refuse_token(self, CAUSE_NOT_ALLOWED, name,
                            "is not allowed: it calls an inference service");
    for (const char *next = text; *next; next++)
        if (!isascii(*next))
            return refuse_token(self, CAUSE_SYNTAX, name, "is not a function's name");
    return true;
}

/* A subquery's index names would be misread as an expression. */
static bool check_in_list(const parser *self)
{
    parser ahead = *self;
    if (!advance(&ahead, ESQL_IN_EXPRESSION))
        return false;
    if (!at_word(&ahead, "from") && !at_word(&ahead, "ts") && !at_word(&ahead, "promql"))
        return true;
    return (advance(&ahead, ESQL_IN_EXPRESSION) && at_symbol(&ahead, ",)")) ||
           refuse(self, CAUSE_NOT_ALLOWED, "after IN must hold a list of values, not a subquery");
}

static bool read_expression(parser *self)
{
    for (;;) {
        esql_token previous = self->token;
        if (!advance(self, ESQL_IN_EXPRESSION))
            return false;
        if (at_command_end(self))
            return true;
        if (at_symbol(self, "(") && !check_call(self, &previous))
            return false;
        if (at_symbol(self, "(") && esql_token_is_word(&previous, "in") && !check_in_list(self))
            return false;
        if (at_symbol(self, "([{") && !read_brackets(self, read_expression))
            return false;
    }
}

/* Elasticsearch knows no strings in a list of fields, so a quote there would hide nothing. */
static bool read_fields(parser *self)
{
    while (advance(self, ESQL_IN_EXPRESSION)) {
        if (at_command_end(self))
            return true;
        if (self->token.kind == ESQL_STRING || at_symbol(self, "([{"))
            return refuse(self, CAUSE_SYNTAX,
                          "is not a field's name; unusual names go in backticks");
    }
    return false;
}

/* Whether the token has a colon that is not half of the :: before a selector. */
static bool names_cluster(const esql_token *token)
{
    size_t colons = 0;
    for (size_t i = 0; i <= token->size; i++)
        if (i < token->size && token->text[i] == ':')
            colons++;
        else if (colons != 0 && colons != 2)
            return true;
        else
            colons = 0;
    return false;
}

static bool check_local(const parser *self)
{
    return !names_cluster(&self->token) ||
           refuse(self, CAUSE_NOT_ALLOWED,
                  "is not allowed in a name: a colon reaches another cluster");
}

static bool check_source_name(const parser *self)
{
    if (!check_local(self))
        return false;
    if (at_symbol(self, "(=[") || self->token.text[0] == '?' || at_word(self, "with"))
        return refuse(self, CAUSE_NOT_ALLOWED, "is not allowed among index names");
    return true;
}

static bool read_subquery(parser *self)
{
    return read_pipeline(self, true);
}

static bool read_indices(parser *self)
{
    if (!advance(self, ESQL_IN_SOURCES))
        return false;
    if (at_command_end(self))
        return refuse(self, CAUSE_SYNTAX, "stands where an index name is needed");
    while (!at_command_end(self)) {
        if (self->token.kind == ESQL_WORD && memchr(self->token.text, ';', self->token.size))
            return refuse(self, CAUSE_SYNTAX, "has a semicolon; write one query, with none");
        bool passed =
            at_symbol(self, "(") ? read_brackets(self, read_subquery) : check_source_name(self);
        if (!passed || !advance(self, ESQL_IN_SOURCES))
            return false;
    }
    return true;
}

/* ENRICH and LOOKUP JOIN: an index or policy, and then what to match on. */
static bool read_lookup(parser *self, bool is_enrich)
{
    while (advance(self, ESQL_IN_SOURCES)) {
        if (at_command_end(self))
            return true;
        if (at_word(self, "on") || (is_enrich && at_word(self, "with")))
            return is_enrich ? read_fields(self) : read_expression(self);
        if (at_word(self, "using"))
            return refuse(self, CAUSE_NOT_ALLOWED, "is not allowed; write ON");
        if (!check_source_name(self))
            return false;
    }
    return false;
}

static bool read_enrich(parser *self)
{
    return read_lookup(self, true);
}

static bool read_join(parser *self)
{
    if (!advance(self, ESQL_IN_SOURCES))
        return false;
    return at_word(self, "join") ? read_lookup(self, false)
                                 : refuse(self, CAUSE_SYNTAX, "stands where LOOKUP needs JOIN");
}

static bool read_branch(parser *self)
{
    return read_pipeline(self, false);
}

static bool read_fork(parser *self)
{
    while (advance(self, ESQL_IN_EXPRESSION)) {
        if (!at_symbol(self, "("))
            return at_command_end(self) ||
                   refuse(self, CAUSE_SYNTAX, "stands where FORK needs (commands)");
        if (!read_brackets(self, read_branch))
            return false;
    }
    return false;
}

/* Parameters such as index= come before the first parenthesis; later colons are PromQL's own. So
 * are those in the quoted value of any other name, such as a time. */
static bool read_promql(parser *self)
{
    bool in_parameters = true;
    size_t open = 0;
    bool in_other_value = false;
    for (esql_token previous = self->token; advance(self, ESQL_IN_PROMQL); previous = self->token) {
        if (self->token.kind == ESQL_END || at_symbol(self, "|;"))
            return open == 0 ||
                   refuse(self, CAUSE_SYNTAX, "comes before PROMQL's parenthesis is closed");
        if (at_symbol(self, ")") && open-- == 0)
            return true;
        if (at_symbol(self, "(")) {
            in_parameters = false;
            if (++open > CURSOR_NESTING_MAX)
                return refuse(self, CAUSE_TOO_LARGE, "nests deeper than the limit");
        }
        if (in_parameters && !(in_other_value && self->token.kind == ESQL_STRING) &&
            !check_local(self))
            return false;
        if (previous.kind == ESQL_WORD)
            in_other_value = !esql_token_is_word(&previous, "index");
        in_other_value &= at_symbol(self, "=!~");
    }
    return false;
}

static bool refuse_inference(parser *self)
{
    return refuse(self, CAUSE_NOT_ALLOWED, "is not allowed: it calls an inference service");
}

typedef struct {
    const char *name;
    command_reader *read;
} command;

static const command source_commands[] = {
    {"from", read_indices},    {"ts", read_indices},    {"row", read_expression},
    {"show", read_expression}, {"promql", read_promql}, {NULL, NULL},
};

static const command processing_commands[] = {
    {"where", read_expression},
    {"eval", read_expression},
    {"stats", read_expression},
    {"inline", read_expression},
    {"inlinestats", read_expression},
    {"sort", read_expression},
    {"limit", read_expression},
    {"keep", read_fields},
    {"drop", read_fields},
    {"rename", read_fields},
    {"dissect", read_expression},
    {"grok", read_expression},
    {"mv_expand", read_fields},
    {"sample", read_expression},
    {"change_point", read_expression},
    {"fuse", read_expression},
    {"uri_parts", read_expression},
    {"registered_domain", read_expression},
    {"user_agent", read_expression},
    {"ip_location", read_expression},
    {"highlight", read_expression},
    {"mmr", read_expression},
    {"dedup", read_fields},
    {"metrics_info", read_fields},
    {"ts_info", read_fields},
    {"ts_collapse", read_fields},
    {"fork", read_fork},
    {"enrich", read_enrich},
    {"lookup", read_join},
    {"completion", refuse_inference},
    {"rerank", refuse_inference},
    {"dense_vector", refuse_inference},
    {NULL, NULL},
};

/* The current token is the command's name. */
static bool read_command(parser *self, bool is_source)
{
    for (const command *row = is_source ? source_commands : processing_commands; row->name; row++)
        if (at_word(self, row->name))
            return row->read(self);
    return refuse(self, CAUSE_NOT_ALLOWED,
                  is_source ? "cannot begin a query: use FROM, TS, ROW, SHOW or PROMQL"
                            : "is not an allowed command: use WHERE, EVAL, STATS, SORT, "
                              "KEEP, LIMIT and the like");
}

static bool read_pipeline(parser *self, bool starts_with_source)
{
    bool is_source = starts_with_source;
    do {
        if (!advance(self, ESQL_IN_EXPRESSION) || !read_command(self, is_source))
            return false;
        is_source = false;
    } while (at_symbol(self, "|"));
    return true;
}

/* Steps over the SET statements that open a query. */
static bool read_settings(parser *self)
{
    for (;;) {
        parser ahead = *self;
        if (!advance(&ahead, ESQL_IN_EXPRESSION))
            return false;
        if (ahead.token.kind == ESQL_END)
            return query_refuse(self->input.why, CAUSE_SYNTAX, "the query is empty");
        if (!at_word(&ahead, "set"))
            return true;
        *self = ahead;
        if (!advance(self, ESQL_IN_EXPRESSION))
            return false;
        if (!at_word(self, "time_zone") && !at_word(self, "unmapped_fields"))
            return refuse(self, CAUSE_NOT_ALLOWED,
                          "is not an allowed setting: SET takes time_zone or unmapped_fields");
        if (!read_expression(self))
            return false;
        if (!at_symbol(self, ";"))
            return refuse(self, CAUSE_SYNTAX, "stands where SET needs its semicolon");
    }
}

bool esql_guard(const char *query, size_t size, failure *why)
{
    parser self = {0};
    if (!cursor_start(&self.input, query, size, why) || !read_settings(&self) ||
        !read_pipeline(&self, true))
        return false;
    if (at_symbol(&self, ";"))
        return refuse(&self, CAUSE_NOT_ALLOWED,
                      "is not allowed here; write one query, with no semicolon");
    return self.token.kind == ESQL_END || refuse(&self, CAUSE_SYNTAX, "has no opening bracket");
}
