#include "executor/guard/mysql.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/mysql_functions.h"
#include <string.h>
#include <strings.h>

#define ONLY_READS "the query must be one SELECT, which only reads"

static bool refuse(const mysql_tokens *tokens, const mysql_token *at, const char *what,
                   const char *reason)
{
    return cursor_refuse(&tokens->in, CAUSE_NOT_ALLOWED, at->offset, "%.100s is not allowed: %s",
                         what, reason);
}

static bool check_start(const mysql_tokens *tokens)
{
    const mysql_token *first = tokens->first;
    while (mysql_token_is(first, "("))
        first++;
    if (mysql_token_in(first, " select with values table "))
        return true;
    if (first->kind == MYSQL_TOKEN_END)
        return cursor_refuse(&tokens->in, CAUSE_SYNTAX, 0, "the query is empty");
    if (first->kind != MYSQL_TOKEN_WORD || strnlen(first->text, 100) == 100)
        return cursor_refuse(&tokens->in, CAUSE_SYNTAX, first->offset, ONLY_READS);
    return refuse(tokens, first, first->text, ONLY_READS);
}

/* Each of these words is reserved, so a bare one is never a name. */
static bool check_word(const mysql_tokens *tokens, const mysql_token *word)
{
    bool is_function = mysql_token_is(word + 1, "(") && mysql_token_in(word, " insert replace ");
    if (!is_function && mysql_token_in(word, " insert replace update delete procedure "))
        return refuse(tokens, word, word->text, ONLY_READS);
    if (mysql_token_is(word, "into"))
        return refuse(tokens, word, "INTO", "it writes a file or a variable");
    if (mysql_token_in(word, " lock high_priority ") ||
        (mysql_token_is(word, "for") && mysql_token_in(word + 1, " update share ")))
        return refuse(tokens, word, "locking", "it would hold up those who write");
    if (mysql_token_in(word, " next previous ") && mysql_token_is(word + 1, "value") &&
        mysql_token_is(word + 2, "for"))
        return refuse(tokens, word, "a sequence", ONLY_READS);
    return true;
}

static bool check_symbol(const mysql_tokens *tokens, const mysql_token *symbol, mysql_leave *leave)
{
    if (mysql_token_is(symbol, ";") && symbol[1].kind != MYSQL_TOKEN_END)
        return refuse(tokens, symbol + 1, "a second statement", ONLY_READS);
    if (mysql_token_is(symbol, ".") && strcasecmp(symbol[-1].text, "mysql") == 0)
        return refuse(tokens, symbol - 1, "the database mysql", "it holds passwords and logs");
    if (mysql_token_is(symbol, "?") && leave->mark_count-- == 0)
        return refuse(tokens, symbol, "a parameter", "write its value in the query");
    return true;
}

/* These run, and give a wrong answer to a model that meant what they mean in other dialects. */
static bool check_habits(const mysql_tokens *tokens, const mysql_token *token)
{
    if (mysql_token_is(token, "||"))
        return cursor_refuse(&tokens->in, CAUSE_SYNTAX, token->offset,
                             "|| means OR in MySQL: write CONCAT(a, b) to join text, or else OR");
    if (tokens->in.text[token->offset] == '"' && !mysql_token_is(token - 1, "as"))
        return cursor_refuse(&tokens->in, CAUSE_SYNTAX, token->offset,
                             "double quotes make a string in MySQL: put a name in backticks, and "
                             "a string in single quotes");
    return true;
}

/* WITH name (a, b) AS (...), or a type or an alias after AS. No call can stand in either place. */
static bool is_declaration(const mysql_token *name)
{
    if (mysql_token_is(name - 1, "as"))
        return true;
    const mysql_token *at = name + 1;
    do {
        if (!mysql_token_is_name(at + 1))
            return false;
        at += 2;
    } while (mysql_token_is(at, ","));
    return mysql_token_in(name - 1, " with recursive , ") && mysql_token_is(at, ")") &&
           mysql_token_is(at + 1, "as") && mysql_token_is(at + 2, "(");
}

static char *call_name(const mysql_token *name)
{
    return mysql_token_is(name - 1, ".") ? text_format("%s.%s", name[-2].text, name->text)
                                         : text_copy(name->text);
}

bool mysql_call_is_listed(const mysql_token *name, const text_list *functions)
{
    AUTO_FREE char *whole = call_name(name);
    for (size_t i = 0; functions && i < functions->count; i++)
        if (strcasecmp(functions->items[i], whole) == 0)
            return true;
    return false;
}

/* In backticks or after a dot, a built-in's name may be that of a stored function. */
static bool check_call(const mysql_tokens *tokens, const mysql_token *name, mysql_leave leave)
{
    bool is_known = name->kind == MYSQL_TOKEN_WORD &&
                    (mysql_is_grammar_word(name->text) || mysql_is_pure_function(name->text));
    if (is_known || is_declaration(name) || mysql_call_is_listed(name, leave.functions))
        return true;
    AUTO_FREE char *whole = call_name(name);
    if (mysql_is_barred_function(name->text))
        cursor_refuse(&tokens->in, CAUSE_NOT_ALLOWED, name->offset,
                      "the function %s is not allowed: it does more than compute", name->text);
    else
        cursor_refuse(&tokens->in, CAUSE_UNKNOWN_FUNCTION, name->offset,
                      "the function %s does not exist in MySQL, or is not allowed", whole);
    return failure_explain(tokens->in.why, tokens->in.why->cause, name->text);
}

bool mysql_guard_tokens(const mysql_tokens *tokens, mysql_leave leave)
{
    if (!check_start(tokens))
        return false;
    for (const mysql_token *token = tokens->first; token->kind != MYSQL_TOKEN_END; token++) {
        bool is_call = mysql_token_is_name(token) && mysql_token_is(token + 1, "(");
        if ((token->kind == MYSQL_TOKEN_WORD && !check_word(tokens, token)) ||
            (token->kind == MYSQL_TOKEN_SYMBOL && !check_symbol(tokens, token, &leave)) ||
            (leave.by_model && !check_habits(tokens, token)) ||
            (is_call && !check_call(tokens, token, leave)))
            return false;
    }
    return true;
}

bool mysql_guard(const char *query, size_t size, failure *why)
{
    AUTO_MYSQL_TOKENS mysql_tokens tokens = {0};
    return mysql_tokens_read(query, size, &tokens, why) &&
           mysql_guard_tokens(&tokens, (mysql_leave){0});
}
