#include "executor/profile/ddl.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/whole_word.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        if (text_starts_with(at, "--")) {
            at = strchrnul(at, '\n');
        } else if (text_starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *quoted_end(const char *opening)
{
    const char *at = opening + 1;
    while (*at && (*at != *opening || at[1] == *opening))
        at += *at == *opening ? 2 : 1;
    return *at ? at + 1 : at;
}

/* [Order Date] is a name in SQLite, while ARRAY['a'] and text[] are not. */
static bool opens_bracketed_name(const char *at)
{
    return *at == '[' && is_word_byte(at[1]) && !isdigit((unsigned char)at[1]) &&
           at[strcspn(at, "]'")] == ']';
}

ddl_token ddl_next(const char **at)
{
    const char *start = skip_blanks(*at);
    const char *end = start + 1;
    ddl_kind kind = DDL_SIGN;
    if (!*start) {
        kind = DDL_END;
        end = start;
    } else if (strchr("'\"`", *start)) {
        kind = *start == '\'' ? DDL_STRING : DDL_QUOTED;
        end = quoted_end(start);
    } else if (opens_bracketed_name(start)) {
        kind = DDL_QUOTED;
        end = strchr(start, ']') + 1;
    } else if (is_word_byte(*start)) {
        kind = isdigit((unsigned char)*start) ? DDL_NUMBER : DDL_WORD;
        while (is_word_byte(*end) || (kind == DDL_NUMBER && *end == '.'))
            end++;
    }
    *at = end;
    return (ddl_token){kind, start, (size_t)(end - start)};
}

bool ddl_is(ddl_token token, const char *text)
{
    return token.size == strlen(text) && strncasecmp(token.start, text, token.size) == 0;
}

char *ddl_text(ddl_token token)
{
    if (token.kind != DDL_QUOTED && token.kind != DDL_STRING)
        return text_copy_size(token.start, token.size);
    buffer out = {0};
    for (size_t i = 1; i + 1 < token.size; i += token.start[i] == *token.start ? 2 : 1)
        buffer_append_char(&out, token.start[i]);
    return buffer_take(&out);
}

bool ddl_mentions(const char *sql, const char *name)
{
    for (ddl_token token; (token = ddl_next(&sql)).kind != DDL_END;) {
        if (token.kind != DDL_WORD && token.kind != DDL_QUOTED)
            continue;
        AUTO_FREE char *text = ddl_text(token);
        if (strcasecmp(text, name) == 0)
            return true;
    }
    return false;
}

bool ddl_has_string(const char *sql)
{
    for (ddl_token token; (token = ddl_next(&sql)).kind != DDL_END;)
        if (token.kind == DDL_STRING)
            return true;
    return false;
}

char *ddl_tidy(const char *sql)
{
    buffer out = {0};
    const char *before = sql;
    for (ddl_token token; (token = ddl_next(&sql)).kind != DDL_END; before = sql) {
        if (ddl_is(token, ";"))
            continue;
        if (out.size > 0 && token.start > before)
            buffer_append_char(&out, ' ');
        buffer_append(&out, token.start, token.size);
    }
    return buffer_take(&out);
}
