#include "planner/privacy.h"
#include "common/failure.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/whole_word.h"
#include "planner/excerpt.h"
#include <ctype.h>
#include <string.h>

enum { ERROR_MAX_BYTES = 2000, PLAIN_NUMBER_MAX_DIGITS = 2, NAME_DOTS_MAX = 2 };

/* What is said of a query's failure, in words that a model knows from the engine's own messages.
 * The first row that fits is taken. */
static const struct {
    failure_cause cause;
    const char *phrase;
    const char *dialect; /* NULL for any */
} cause_phrases[] = {
    {CAUSE_UNKNOWN_TABLE, "no such table", NULL},
    {CAUSE_UNKNOWN_COLUMN, "no such column", NULL},
    {CAUSE_UNKNOWN_FUNCTION, "no such function", NULL},
    {CAUSE_AMBIGUOUS_NAME, "ambiguous", NULL},
    {CAUSE_SYNTAX, "syntax error", NULL},
    {CAUSE_DIVISION_BY_ZERO, "division by zero", NULL},
    {CAUSE_INVALID_VALUE, "malformed JSON", "sqlite"},
    {CAUSE_INVALID_VALUE, "invalid input syntax", NULL},
    {CAUSE_OUT_OF_RANGE, "integer overflow", "sqlite"},
    {CAUSE_OUT_OF_RANGE, "out of range", NULL},
    {CAUSE_TOO_MANY_ROWS, "more than one row", NULL},
    {CAUSE_GROUPING, "GROUP BY", NULL},
    {CAUSE_PERMISSION, "permission denied", NULL},
};

/* Python's errors have no cause, and are known by their text. These are about a name, which is
 * repeated if the model knows it. */
static const char *const python_name_errors[] = {
    "does not exist", "ambiguous",           "KeyError", "NameError",
    "AttributeError", "ModuleNotFoundError", NULL,
};

static const char *const python_other_errors[] = {
    "syntax error",      "division by zero",    "out of range",
    "integer overflow",  "permission denied",   "TypeError",
    "ValueError",        "IndexError",          "ZeroDivisionError",
    "MemoryError",       "PermissionError",     "SyntaxError",
    "could not convert", "unsupported operand", NULL,
};

/* Whether `known` holds the piece, and not only inside a longer word. */
static bool is_known(const char *piece, size_t size, const char *known)
{
    AUTO_FREE char *sought = text_copy_size(piece, size);
    return size == 0 || whole_word_find(known, sought);
}

static bool opens_quote(const char *text, const char *at)
{
    bool is_apostrophe = at - text >= 2 && isalpha((unsigned char)at[-1]) &&
                         isalpha((unsigned char)at[-2]) && isalpha((unsigned char)at[1]) &&
                         !is_word_byte(at[2]);
    return *at == '"' || (*at == '\'' && !is_apostrophe);
}

/* The closing quote, or the end of the text. A doubled or escaped quote closes nothing. */
static const char *quote_end(const char *opening)
{
    const char *at = opening + 1;
    while (*at && (*at != *opening || at[1] == *opening))
        at += (*at == *opening || *at == '\\') && at[1] ? 2 : 1;
    return at;
}

/* A translated PostgreSQL quotes « like this » or »like this«. NULL unless that opens at `at`. */
static const char *closing_guillemet(const char *at)
{
    if (text_starts_with(at, "«"))
        return "»";
    return text_starts_with(at, "»") ? "«" : NULL;
}

/* Each of these gives the end of what starts at `at`, or NULL if the model may not see it. */

static const char *pass_guillemets(const char *at, const char *known)
{
    static const char padding[] = " \u00A0";
    const char *closing = closing_guillemet(at);
    const char *start = at + strlen(closing);
    start += strspn(start, padding);
    const char *end = strstr(start, closing);
    if (!end)
        return NULL;
    size_t size = (size_t)(end - start);
    while (size > 0 && strchr(padding, start[size - 1]))
        size--;
    return is_known(start, size, known) ? end + strlen(closing) : NULL;
}

static const char *pass_quotes(const char *at, const char *known)
{
    const char *end = quote_end(at);
    return *end && is_known(at + 1, (size_t)(end - at - 1), known) ? end + 1 : NULL;
}

/* PostgreSQL repeats a name that has too many dots without quoting it. */
static const char *pass_character(const char *text, const char *at, const char *known)
{
    size_t size = at == text || at[-1] == ' ' ? strcspn(at, " ") : 0;
    size_t dots = 0;
    for (size_t i = 0; i + 1 < size; i++)
        dots += at[i] == '.' && at[i + 1] != '.';
    return dots <= NAME_DOTS_MAX || is_known(at, size, known) ? at + 1 : NULL;
}

/* A refusal speaks of the query, yet an engine may quote a cell that it took for a name. */
static void append_until_unknown_quote(buffer *out, const char *text, const char *known)
{
    const char *at = text;
    while (*at) {
        const char *next = NULL;
        if (closing_guillemet(at))
            next = pass_guillemets(at, known);
        else if (opens_quote(text, at))
            next = pass_quotes(at, known);
        else
            next = pass_character(text, at, known);
        if (!next)
            break;
        at = next;
    }
    buffer_printf(out, "%.*s%s", (int)(at - text), text, *at ? "(withheld)" : "");
}

static void append_phrases(buffer *out, const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strcasestr(text, *phrases))
            buffer_printf(out, " %s.", *phrases);
}

/* The names that stand in quotes or after a colon, where errors put them. */
static void append_known_names(buffer *out, const char *text, const char *known)
{
    for (const char *at = text; (at = strpbrk(at, "'\"[:"));) {
        at = *at == ':' ? skip_space(at + 1) : at + 1;
        size_t size = 0;
        while (is_word_byte(at[size]) || (at[size] == '.' && is_word_byte(at[size + 1])))
            size++;
        if (size > 0 && !isdigit((unsigned char)at[0]) && is_known(at, size, known))
            buffer_printf(out, " See %.*s.", (int)size, at);
    }
}

static void append_python_error(buffer *out, const char *text, const char *known)
{
    append_phrases(out, text, python_name_errors);
    append_phrases(out, text, python_other_errors);
    if (contains_any(text, python_name_errors))
        append_known_names(out, text, known);
}

static void append_cause(buffer *out, const failure *error, const dialect *language,
                         const char *known)
{
    for (size_t i = 0; i < COUNT_OF(cause_phrases); i++) {
        const char *only = cause_phrases[i].dialect;
        if (cause_phrases[i].cause != error->cause || (only && !text_equal(only, language->name)))
            continue;
        buffer_printf(out, " %s.", cause_phrases[i].phrase);
        if (error->name[0] && is_known(error->name, strlen(error->name), known))
            buffer_printf(out, " See %s.", error->name);
        return;
    }
}

void privacy_append_error(buffer *out, privacy_level level, const failure *error,
                          const dialect *language, const char *known)
{
    if (level == PRIVACY_LEVEL_RESULTS) {
        excerpt_append(out, error->message, ERROR_MAX_BYTES);
        return;
    }
    if (failure_is(error, KIND_INVALID_SQL) && error->cause != CAUSE_NONE) {
        append_until_unknown_quote(out, error->message, known);
        return;
    }
    /* Nothing but fixed phrases and the model's own words. */
    buffer_printf(out, "%s.", error->kind);
    if (failure_is(error, KIND_SANDBOX_FAILED))
        append_python_error(out, error->message, known);
    else
        append_cause(out, error, language, known);
    buffer_append_text(out, " The full message is withheld, since it may quote the data.");
}

/* Each of these appends what the token at `at` becomes, and returns the token's end. */

static const char *mask_quoted(buffer *out, const char *at, const char *known)
{
    const char *end = quote_end(at);
    size_t size = (size_t)(end - at - 1);
    /* Dialects disagree on whether a backslash keeps a string open, so the rest is given up. */
    if (memchr(at, '\\', size + 1)) {
        buffer_printf(out, "%c...%c", *at, *at);
        return at + strlen(at);
    }
    if (is_known(at + 1, size, known))
        buffer_printf(out, "%c%.*s%c", *at, (int)size, at + 1, *at);
    else
        buffer_printf(out, "%c...%c", *at, *at);
    return *end ? end + 1 : end;
}

static const char *mask_word(buffer *out, const char *at, const char *known)
{
    size_t size = 0;
    while (is_word_byte(at[size]))
        size++;
    bool is_long_number = isdigit((unsigned char)*at) && size > PLAIN_NUMBER_MAX_DIGITS;
    if (is_long_number && !is_known(at, size, known))
        buffer_append_text(out, "...");
    else
        buffer_append(out, at, size);
    return at + size;
}

/* Comments, and strings with long delimiters, which are not worth parsing. */
static const char *skip_aside(const char *at)
{
    static const char *const asides[][2] = {
        {"--", "\n"}, {"//", "\n"}, {"# ", "\n"}, {"/*", "*/"}, {"```", "```"}, {"~~~", "~~~"},
    };
    if (*at == '$') /* A dollar-quoted string: give up on the rest. */
        return at + strlen(at);
    for (size_t i = 0; i < COUNT_OF(asides); i++) {
        if (!text_starts_with(at, asides[i][0]))
            continue;
        const char *end = strstr(at + strlen(asides[i][0]), asides[i][1]);
        return end ? end + strlen(asides[i][1]) : at + strlen(at);
    }
    return at;
}

void privacy_append_masked_query(buffer *out, const char *query, const char *known)
{
    for (const char *at = query; *at;) {
        const char *past_aside = skip_aside(at);
        if (past_aside != at) {
            buffer_append_char(out, ' ');
            at = past_aside;
        } else if (*at == '\'' || *at == '"') {
            at = mask_quoted(out, at, known);
        } else if (is_word_byte(*at)) {
            at = mask_word(out, at, known);
        } else {
            buffer_append_char(out, *at++);
        }
    }
}
