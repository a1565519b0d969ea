#include "executor/guard/kql_lexer.h"
#include "common/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Straight before a parenthesis, these begin one token that runs to the first closing one. */
static const char *const literal_types[] = {"bool", "date", "datetime", "decimal", "double",
                                            "guid", "int",  "int32",    "int64",   "long",
                                            "real", "time", "timespan", NULL};

static void keep_text(kql_token *token, const char *text, size_t size)
{
    size_t used = strlen(token->text);
    size_t room = sizeof token->text - 1 - used;
    size_t kept = size < room ? size : room;
    memcpy(token->text + used, text, kept);
    token->text[used + kept] = '\0';
}

static bool sees_line_end(const cursor *input)
{
    return input->at == input->size || cursor_peek_in(input, 0, "\r\n") ||
           cursor_sees(input, "\u2028") || cursor_sees(input, "\u2029");
}

/* The size of the white-space character at the cursor, or 0. */
static size_t space_size(const cursor *input)
{
    if (cursor_peek_in(input, 0, " \t\r\n\f"))
        return 1;
    if ((unsigned char)cursor_peek(input, 0) < 0x80)
        return 0;
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)input->text + input->at,
                                             (utf8proc_ssize_t)(input->size - input->at), &code);
    utf8proc_category_t category = utf8proc_category(code);
    bool separator = category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
                     category == UTF8PROC_CATEGORY_ZP;
    return separator || code == 0x180e || code == 0x200b || code == 0xfeff ? (size_t)size : 0;
}

static void skip_blanks(cursor *input)
{
    for (;;) {
        if (cursor_sees(input, "//"))
            while (!sees_line_end(input))
                input->at++;
        size_t size = space_size(input);
        if (size == 0)
            return;
        input->at += size;
    }
}

/* Reads from `least` to `most` digits; -1 when there are too few. */
static long take_number(cursor *input, int base, size_t least, size_t most)
{
    const char *allowed = base == 8 ? "01234567" : "0123456789abcdefABCDEF";
    char digits[9] = {0};
    size_t count = 0;
    while (count < most && cursor_peek_in(input, 0, allowed))
        digits[count++] = input->text[input->at++];
    return count < least ? -1 : strtol(digits, NULL, base);
}

static bool read_escape(cursor *input, kql_token *token)
{
    size_t start = input->at++;
    long code = 0;
    if (cursor_peek_in(input, 0, "\\'\"abfnrtv"))
        input->at++;
    else if (cursor_take(input, "x"))
        code = take_number(input, 16, 2, 2);
    else if (cursor_take(input, "u"))
        code = take_number(input, 16, 4, 4);
    else if (cursor_take(input, "U"))
        code = take_number(input, 16, 8, 8);
    else
        code = take_number(input, 8, 1, cursor_peek_in(input, 0, "0123") ? 3 : 2);
    if (code < 0)
        return cursor_refuse(input, CAUSE_SYNTAX, start,
                             "unknown escape in a string; double the backslash or write @'...'");
    /* Kusto keeps 16 bits of a code. No name that matters has anything but ASCII letters in it. */
    code &= 0xffff;
    char decoded = (char)(code > ' ' && code < 0x7f ? code : '?');
    keep_text(token, &decoded, 1);
    return true;
}

static bool read_fenced_string(cursor *input, kql_token *token, const char *fence)
{
    size_t start = input->at;
    if (fence[0] == '~' && start > 0 && strchr("=!n", input->text[start - 1]))
        return cursor_refuse(input, CAUSE_SYNTAX, start,
                             "~~~ could be part of an operator; put a space first");
    input->at += strlen(fence);
    while (!cursor_take(input, fence)) {
        if (input->at == input->size)
            return cursor_refuse(input, CAUSE_SYNTAX, start,
                                 "a string that begins with %s is not closed", fence);
        keep_text(token, input->text + input->at++, 1);
    }
    return true;
}

static bool read_quoted_string(cursor *input, kql_token *token, bool verbatim)
{
    size_t start = input->at;
    char quote = input->text[input->at++];
    for (;;) {
        char next = cursor_peek(input, 0);
        if (next == '\0' || next == '\r' || next == '\n')
            return cursor_refuse(input, CAUSE_SYNTAX, start, "a string is not closed on its line");
        if (next == '\\' && !verbatim) {
            if (!read_escape(input, token))
                return false;
            continue;
        }
        input->at++;
        if (next == quote) {
            if (!verbatim || cursor_peek(input, 0) != quote)
                return true;
            input->at++;
        }
        keep_text(token, &next, 1);
    }
}

/* Steps over the h and @ before a string, and returns whether there was an @. */
static bool take_string_prefix(cursor *input)
{
    if (cursor_peek_in(input, 0, "hH"))
        input->at++;
    return cursor_take(input, "@");
}

static bool sees_string(const cursor *input)
{
    cursor ahead = *input;
    take_string_prefix(&ahead);
    return cursor_peek_in(&ahead, 0, "'\"") || cursor_sees(&ahead, "```") ||
           cursor_sees(&ahead, "~~~");
}

/* Adjacent strings are one. */
static bool read_strings(cursor *input, kql_token *token)
{
    while (sees_string(input)) {
        bool verbatim = take_string_prefix(input);
        bool closed =
            cursor_peek_in(input, 0, "'\"")
                ? read_quoted_string(input, token, verbatim)
                : read_fenced_string(input, token, cursor_sees(input, "~") ? "~~~" : "```");
        if (!closed)
            return false;
        skip_blanks(input);
    }
    return true;
}

static bool read_bracket(cursor *input, kql_token *token)
{
    cursor ahead = *input;
    ahead.at++;
    skip_blanks(&ahead);
    if (sees_string(&ahead)) {
        if (!read_strings(&ahead, token))
            return false;
        if (cursor_take(&ahead, "]")) {
            token->kind = KQL_QUOTED_NAME;
            *input = ahead;
            return true;
        }
    }
    *token = (kql_token){.kind = KQL_SYMBOL, .offset = input->at++, .text = "["};
    return true;
}

/* Quotes and comments mean nothing in here to Kusto's parser, though they seem to. Only a content
 * that ends at the same place under both readings passes. */
static bool read_typed_literal(cursor *input, kql_token *token)
{
    char open_quote = '\0';
    for (input->at++; !sees_line_end(input) && !cursor_sees(input, "//"); input->at++) {
        char next = cursor_peek(input, 0);
        if (next == ')' && !open_quote) {
            input->at++;
            token->kind = KQL_LITERAL;
            return true;
        }
        if (next == open_quote)
            open_quote = '\0';
        else if (!open_quote && (next == '\'' || next == '"'))
            open_quote = next;
        else if (!isalnum((unsigned char)next) && !strchr(" \t+-.,:/_", next))
            break;
    }
    return cursor_refuse(input, CAUSE_SYNTAX, token->offset,
                         "%s(...) must hold one plain value, on one line; to convert an expression "
                         "use the likes of todatetime() and tolong()",
                         token->text);
}

static bool take_guid(cursor *input)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; shape[i]; i++) {
        char next = cursor_peek(input, i);
        if (shape[i] == '-' ? next != '-' : !isxdigit((unsigned char)next))
            return false;
    }
    input->at += strlen(shape);
    return true;
}

static bool read_word(cursor *input, kql_token *token)
{
    /* A GUID ends after its last digit, so another word may be glued to it. */
    if (take_guid(input)) {
        token->kind = KQL_LITERAL;
        return cursor_take_word(input) == 0 || cursor_refuse(input, CAUSE_SYNTAX, token->offset,
                                                             "a GUID runs into the word after it");
    }
    cursor_take(input, "$");
    cursor_take_word(input);
    if (input->at - token->offset == strlen("macro"))
        if (strncmp(input->text + token->offset, "macro", strlen("macro")) == 0)
            cursor_take(input, "-expand");
    token->kind = KQL_WORD;
    keep_text(token, input->text + token->offset, input->at - token->offset);
    if (cursor_sees(input, "(") && text_in(token->text, literal_types))
        return read_typed_literal(input, token);
    return true;
}

bool kql_next_token(cursor *input, kql_token *token)
{
    skip_blanks(input);
    *token = (kql_token){.kind = KQL_END, .offset = input->at};
    char next = cursor_peek(input, 0);
    if (next == '\0')
        return true;
    if (sees_string(input)) {
        token->kind = KQL_LITERAL;
        return read_strings(input, token);
    }
    if (isalnum((unsigned char)next) || next == '_' || next == '$')
        return read_word(input, token);
    if (next == '[')
        return read_bracket(input, token);
    if (next == '#')
        return cursor_refuse(input, CAUSE_NOT_ALLOWED, input->at,
                             "# directives are not allowed; comments use //");
    if (cursor_sees(input, "<|"))
        return cursor_refuse(input, CAUSE_NOT_ALLOWED, input->at,
                             "<| belongs to management commands, which are not allowed");
    if (!cursor_peek_in(input, 0, "()]{}|+-*/%.!<>=:;,~@?"))
        return cursor_refuse_character(input, "write an unusual name as ['name']");
    token->kind = KQL_SYMBOL;
    token->text[0] = input->text[input->at++];
    return true;
}
