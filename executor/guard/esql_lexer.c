#include "executor/guard/esql_lexer.h"
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"
#define SOURCE_DELIMITERS ":\"=|,[]()" SPACES

static bool skip_block_comment(cursor *input)
{
    size_t start = input->at;
    size_t depth = 0;
    do {
        if (input->at == input->size)
            return cursor_refuse(input, CAUSE_SYNTAX, start,
                                 "a comment is not closed; /* comments nest");
        if (cursor_take(input, "/*"))
            depth++;
        else if (cursor_take(input, "*/"))
            depth--;
        else
            input->at++;
        if (depth > CURSOR_NESTING_MAX)
            return cursor_refuse(input, CAUSE_TOO_LARGE, start,
                                 "comments nest deeper than the limit of %d", CURSOR_NESTING_MAX);
    } while (depth > 0);
    return true;
}

static bool sees_line_end(const cursor *input)
{
    return input->at == input->size || cursor_peek_in(input, 0, "\r\n");
}

static bool skip_blanks(cursor *input)
{
    for (;;) {
        if (cursor_peek_in(input, 0, SPACES))
            input->at++;
        else if (cursor_sees(input, "//"))
            while (!sees_line_end(input))
                input->at++;
        else if (!cursor_sees(input, "/*"))
            return true;
        else if (!skip_block_comment(input))
            return false;
    }
}

static bool read_string(cursor *input)
{
    size_t start = input->at;
    bool triple = cursor_sees(input, "\"\"\"");
    const char *quote = triple ? "\"\"\"" : "\"";
    cursor_take(input, quote);
    while (!cursor_take(input, quote)) {
        if (sees_line_end(input))
            return cursor_refuse(input, CAUSE_SYNTAX, start, "a string is not closed on its line");
        if (!triple && cursor_take(input, "\\") && !cursor_peek_in(input, 0, "tnrTNR\"\\"))
            return cursor_refuse(input, CAUSE_SYNTAX, input->at - 1,
                                 "unknown escape in a string; double the backslash or write "
                                 "\"\"\"...\"\"\"");
        input->at++;
    }
    /* Up to two more quotes belong to the text. */
    if (triple && cursor_take(input, "\""))
        cursor_take(input, "\"");
    return true;
}

static bool read_quoted_name(cursor *input)
{
    size_t start = input->at++;
    for (; input->at < input->size; input->at++) {
        if (cursor_take(input, "`") && !cursor_sees(input, "`"))
            return input->at - start > 2 ||
                   cursor_refuse(input, CAUSE_SYNTAX, start, "a quoted name is empty");
    }
    return cursor_refuse(input, CAUSE_SYNTAX, start, "a name in backticks is not closed");
}

static bool read_source_name(cursor *input)
{
    while (input->at < input->size && !cursor_peek_in(input, 0, SOURCE_DELIMITERS) &&
           !cursor_sees(input, "//") && !cursor_sees(input, "/*")) {
        /* To Elasticsearch a slash takes the next character into the name, even a quote. */
        if (cursor_take(input, "/") && cursor_peek_in(input, 0, SOURCE_DELIMITERS))
            return cursor_refuse(input, CAUSE_SYNTAX, input->at - 1,
                                 "an unquoted name cannot end in a slash");
        if (input->at < input->size)
            input->at++;
    }
    return true;
}

/* PromQL's own quotes and comments overlap with index names, so that their ends are in doubt. */
static bool is_doubtful_promql(const cursor *input)
{
    return cursor_peek_in(input, 0, "'`#") ||
           (cursor_sees(input, "/") && cursor_peek_in(input, 1, "\"|()"));
}

static bool read_token(cursor *input, esql_mode mode, esql_token_kind *kind)
{
    if (cursor_sees(input, "\"")) {
        *kind = ESQL_STRING;
        return read_string(input);
    }
    if (mode == ESQL_IN_PROMQL && is_doubtful_promql(input))
        return cursor_refuse_character(input, "in PROMQL, use double quotes, no # comments, and "
                                              "a space after a slash");
    *kind = ESQL_WORD;
    if (mode == ESQL_IN_SOURCES && !cursor_peek_in(input, 0, SOURCE_DELIMITERS))
        return read_source_name(input);
    if (cursor_take_word(input) > 0)
        return true;
    if (cursor_sees(input, "`")) {
        *kind = ESQL_QUOTED_NAME;
        return read_quoted_name(input);
    }
    if (cursor_sees(input, "?"))
        return cursor_refuse(input, CAUSE_NOT_ALLOWED, input->at,
                             "? parameters are not allowed; write the value");
    if (!cursor_peek_in(input, 0, "()[]{}|+-*/%.!<>=:;,~@^"))
        return cursor_refuse_character(input, "strings go in double quotes, and unusual names in "
                                              "backticks");
    *kind = ESQL_SYMBOL;
    if (!cursor_take(input, "::"))
        input->at++;
    return true;
}

bool esql_next_token(cursor *input, esql_mode mode, esql_token *token)
{
    if (!skip_blanks(input))
        return false;
    *token = (esql_token){.kind = ESQL_END, .offset = input->at, .text = input->text + input->at};
    if (input->at < input->size && !read_token(input, mode, &token->kind))
        return false;
    token->size = input->at - token->offset;
    return true;
}

bool esql_token_is_word(const esql_token *token, const char *word)
{
    return token->kind == ESQL_WORD && token->size == strlen(word) &&
           strncasecmp(token->text, word, token->size) == 0;
}

bool esql_token_is_symbol(const esql_token *token, const char *any_of)
{
    return token->kind == ESQL_SYMBOL && token->size == 1 && strchr(any_of, token->text[0]);
}
