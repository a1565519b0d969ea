#include "executor/guard/mysql_lexer.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/whole_word.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define SPACES " \t\n\v\f\r"

enum { MARGIN = 2, WORD_MAX_BYTES = 40 };

static const char *here(const cursor *in)
{
    return in->text + in->at;
}

static bool skip_block_comment(cursor *in)
{
    size_t start = in->at;
    in->at += strlen("/*");
    if (cursor_sees(in, "!") || cursor_sees(in, "M!") || cursor_sees(in, "m!"))
        return cursor_refuse(in, CAUSE_NOT_ALLOWED, start,
                             "a comment that the server executes is not allowed");
    if (cursor_sees(in, "+"))
        return cursor_refuse(in, CAUSE_NOT_ALLOWED, start,
                             "an optimizer hint is not allowed, since it can lift the limits");
    for (; !cursor_take(in, "*/"); in->at++) {
        if (in->at == in->size)
            return cursor_refuse(in, CAUSE_SYNTAX, start, "a comment is not closed");
        if (cursor_sees(in, "/*"))
            return cursor_refuse(in, CAUSE_SYNTAX, in->at, "a comment may not hold another");
    }
    return true;
}

/* 1--1 is 2. */
static bool sees_line_comment(const cursor *in)
{
    return cursor_sees(in, "#") ||
           (cursor_sees(in, "--") && (!cursor_peek(in, 2) || cursor_peek_in(in, 2, SPACES)));
}

static bool skip_blanks(cursor *in)
{
    for (;;) {
        in->at += strspn(here(in), SPACES);
        if (sees_line_comment(in))
            in->at += strcspn(here(in), "\n");
        else if (!cursor_sees(in, "/*"))
            return true;
        else if (!skip_block_comment(in))
            return false;
    }
}

static bool take_quoted(cursor *in, buffer *name)
{
    size_t start = in->at++;
    char quote = in->text[start];
    for (; in->at < in->size; in->at++) {
        if (*here(in) == quote && in->text[++in->at] != quote)
            return true;
        if (quote == '`')
            buffer_append_char(name, *here(in));
        else if (*here(in) == '\\' && in->at + 1 < in->size)
            in->at++;
    }
    return cursor_refuse(in, CAUSE_SYNTAX, start,
                         quote == '`'
                             ? "a quoted name is not closed"
                             : "a string is not closed; a backslash in one is written \\\\");
}

static size_t number_size(const char *at)
{
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'b')) {
        size_t digits = strspn(at + 2, at[1] == 'x' ? DIGITS "abcdefABCDEF" : "01");
        return digits > 0 ? digits + 2 : 1;
    }
    size_t size = strspn(at, DIGITS);
    if (at[size] == '.')
        size += 1 + strspn(at + size + 1, DIGITS);
    if (at[size] != 'e' && at[size] != 'E')
        return size;
    size_t exponent = size + 1 + (at[size + 1] == '+' || at[size + 1] == '-');
    size_t digits = strspn(at + exponent, DIGITS);
    return digits > 0 ? exponent + digits : size;
}

/* The server reads 1e1into as a number and a keyword, and 1x as a name. */
static bool take_number(cursor *in)
{
    size_t start = in->at;
    in->at += number_size(here(in));
    return (!is_word_byte(*here(in)) && *here(in) != '.') ||
           cursor_refuse(in, CAUSE_SYNTAX, start,
                         "put a space after this number, or backticks round a name that starts "
                         "with a digit");
}

/* A dot that touches no name before it has other meanings, such as the table `.orders`. The server
 * also takes a word for a keyword after all, when a backtick follows its dot. */
static bool take_dot(cursor *in, const mysql_token *before)
{
    char previous = in->at > 0 ? here(in)[-1] : '\0';
    char next = cursor_peek(in, 1);
    bool follows_name = mysql_token_is_name(before) &&
                        (is_word_byte(previous) || previous == '`') &&
                        !mysql_token_in(before, " select from join straight_join table as where "
                                                "having by ");
    bool leads_name = next == '*' || next == '`' || (is_word_byte(next) && !isdigit(next & 0xFF));
    if (!follows_name || !leads_name)
        return cursor_refuse(in, CAUSE_SYNTAX, in->at,
                             "a dot must join two names with no space; put backticks round a name "
                             "that is a keyword or starts with a digit");
    in->at++;
    return true;
}

static bool take_symbol(cursor *in, const mysql_token *before)
{
    if (cursor_sees(in, "."))
        return take_dot(in, before);
    if (cursor_sees(in, "@") || cursor_sees(in, ":="))
        return cursor_refuse(in, CAUSE_NOT_ALLOWED, in->at, "a variable is not allowed");
    if (cursor_take(in, "||"))
        return true;
    if (!cursor_peek_in(in, 0, "(),;+-*/%=<>!~^&|?"))
        return cursor_refuse_character(in, "MySQL has strings in '' and names in backticks");
    in->at++;
    return true;
}

static bool sees_number(const cursor *in)
{
    bool touches_name = in->at > 0 && (is_word_byte(here(in)[-1]) || here(in)[-1] == '`');
    return cursor_peek_in(in, cursor_sees(in, ".") && !touches_name, DIGITS);
}

static bool take_token(cursor *in, const mysql_token *before, mysql_token *token)
{
    AUTO_BUFFER buffer text = {0};
    bool taken = true;
    token->offset = in->at;
    if (cursor_peek_in(in, 0, "'\"`")) {
        token->kind = cursor_sees(in, "`") ? MYSQL_TOKEN_NAME : MYSQL_TOKEN_STRING;
        taken = take_quoted(in, &text);
        token->text = buffer_take(&text);
        return taken;
    }
    if (sees_number(in)) {
        token->kind = MYSQL_TOKEN_NUMBER;
        taken = take_number(in);
    } else if (is_word_byte(*here(in)) && !cursor_sees(in, "$")) { /* $$ opens a string in MySQL */
        token->kind = mysql_token_is(before, ".") ? MYSQL_TOKEN_NAME : MYSQL_TOKEN_WORD;
        while (is_word_byte(*here(in)))
            in->at++;
    } else {
        token->kind = MYSQL_TOKEN_SYMBOL;
        taken = take_symbol(in, before);
    }
    token->text = text_copy_size(in->text + token->offset, in->at - token->offset);
    return taken;
}

static bool follow_depth(const cursor *in, const mysql_token *token, size_t *depth)
{
    if (mysql_token_is(token, "(") && ++*depth > CURSOR_NESTING_MAX)
        return cursor_refuse(in, CAUSE_TOO_LARGE, token->offset,
                             "parentheses may be nested at most %d deep", CURSOR_NESTING_MAX);
    if (mysql_token_is(token, ")") && (*depth)-- == 0)
        return cursor_refuse(in, CAUSE_SYNTAX, token->offset, "this ) closes nothing");
    return true;
}

static void add_margin(mysql_tokens *self)
{
    for (size_t i = 0; i < MARGIN; i++)
        *LIST_ADD(&self->all) = (mysql_token){MYSQL_TOKEN_END, self->in.at, text_copy("")};
}

bool mysql_tokens_read(const char *query, size_t size, mysql_tokens *out, failure *why)
{
    *out = (mysql_tokens){0};
    cursor *in = &out->in;
    if (!cursor_start(in, query, size, why))
        return false;
    add_margin(out);
    size_t depth = 0;
    for (;;) {
        if (!skip_blanks(in))
            return false;
        if (in->at == size)
            break;
        mysql_token *token = LIST_ADD(&out->all);
        if (!take_token(in, token - 1, token) || !follow_depth(in, token, &depth))
            return false;
    }
    add_margin(out);
    out->first = out->all.items + MARGIN;
    return depth == 0 || cursor_refuse(in, CAUSE_SYNTAX, size, "a ( is not closed");
}

void mysql_tokens_release(mysql_tokens *self)
{
    for (size_t i = 0; i < self->all.count; i++)
        free(self->all.items[i].text);
    free(self->all.items);
    *self = (mysql_tokens){0};
}

static bool is_plain(const mysql_token *self)
{
    return self->kind == MYSQL_TOKEN_WORD || self->kind == MYSQL_TOKEN_SYMBOL;
}

bool mysql_token_is(const mysql_token *self, const char *text)
{
    return is_plain(self) && strcasecmp(self->text, text) == 0;
}

bool mysql_token_in(const mysql_token *self, const char *words)
{
    return is_plain(self) && mysql_word_in(self->text, words);
}

bool mysql_token_is_name(const mysql_token *self)
{
    return self->kind == MYSQL_TOKEN_WORD || self->kind == MYSQL_TOKEN_NAME;
}

bool mysql_word_in(const char *word, const char *words)
{
    char spaced[WORD_MAX_BYTES + sizeof "  "] = " ";
    size_t size = 0;
    for (; word[size]; size++) {
        if (size == WORD_MAX_BYTES || word[size] == ' ')
            return false;
        spaced[size + 1] = (char)tolower((unsigned char)word[size]);
    }
    spaced[size + 1] = ' ';
    return strstr(words, spaced) != NULL;
}
