#include "planner/reply/find_query.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/reply/wrapping.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FENCE "```"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { PROSE_MIN_WORDS = 3 };

static const char *const python_tags[] = {"python", "python3", "py", NULL};

/* Words that carry a query on, however a model capitalises them. */
static const char *const continuing_words[] = {
    "select", "from", "where",  "group",     "order",  "having", "limit", "offset", "fetch", "join",
    "inner",  "left", "right",  "full",      "cross",  "on",     "and",   "or",     "union", "case",
    "when",   "then", "except", "intersect", "window", "else",   "end",   "asc",    "desc",  NULL,
};

typedef struct {
    const char *tag;
    const char *start;
    const char *end;
    const char *rest;
} fence;

static size_t word_size(const char *at)
{
    return strspn(at, LOWER UPPER "0123456789_");
}

static bool is_one_of(const char *at, size_t size, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == size && strncasecmp(at, *words, size) == 0)
            return true;
    return false;
}

static bool has_tag(const fence *self, const char *const *tags)
{
    return is_one_of(self->tag, (size_t)(self->start - self->tag), tags);
}

/* Of any dialect, since a model may tag a query wrongly. */
static bool has_query_tag(const fence *self)
{
    for (size_t i = 0; i < dialect_count(); i++) {
        const dialect *each = dialect_at(i);
        if (has_tag(self, (const char *const[]){each->fence, NULL}) ||
            (each->other_fences && has_tag(self, each->other_fences)))
            return true;
    }
    return false;
}

/* Backticks in the middle of a line are part of a string, unless the fence is all on one line. */
static const char *closing_fence(const char *start)
{
    const char *first = strstr(start, FENCE);
    for (const char *at = first; at; at = strstr(at + 1, FENCE)) {
        char after = at[strspn(at, "` \t\r")];
        if (at[-1] == '\n' || after == '\n' || !after)
            return at;
    }
    return first;
}

static bool next_fence(const char *text, fence *found)
{
    const char *opening = strstr(text, FENCE);
    if (!opening)
        return false;
    found->tag = opening + strspn(opening, "`");
    found->start = found->tag + strspn(found->tag, LOWER UPPER "0123456789|");
    bool ends_line = found->start[strspn(found->start, " \r")] == '\n';
    if (!ends_line && !has_query_tag(found))
        found->start = found->tag;
    const char *closing = closing_fence(found->start);
    found->end = closing ? closing : found->start + strlen(found->start);
    found->rest = found->end + strspn(found->end, "`");
    return true;
}

static char *copy_trimmed(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return text_copy_size(start, (size_t)(end - start));
}

/* Past a comment that starts here, or else `at` itself. */
static const char *skip_comment(const char *at, const dialect *language)
{
    if (text_starts_with(at, language->is_sql ? "--" : "//"))
        return strchrnul(at, '\n');
    const char *end = text_starts_with(at, "/*") ? strstr(at, "*/") : NULL;
    return end ? end + 2 : at;
}

static const char *skip_blank(const char *at, const dialect *language)
{
    for (const char *past = skip_space(at);; past = skip_space(past)) {
        at = past;
        past = skip_comment(at, language);
        if (past == at)
            return at;
    }
}

/* "With this query" and "Answer: 5" are sentences. */
static bool looks_like_prose(const char *line)
{
    if (text_starts_with(line, "**") || line[0] == '#' || text_starts_with(line, FENCE))
        return true;
    size_t size = word_size(line);
    bool is_capitalised = isupper((unsigned char)line[0]) && strspn(line + 1, LOWER) == size - 1;
    if (!is_capitalised || is_one_of(line, size, continuing_words))
        return false;
    return (line[size] == ':' && line[size + 1] != ':') || line[size] == ',' ||
           (line[size] == ' ' && isalpha((unsigned char)line[size + 1]));
}

static bool starts_with_table(const char *at)
{
    size_t size = text_starts_with(at, "['") ? strcspn(at, "]\n") + 1 : word_size(at);
    return size > 0 && at[size - 1] && *skip_space(at + size) == '|';
}

bool starts_statement(const char *at, const dialect *language)
{
    at = skip_blank(at, language);
    at += strspn(at, "( \n");
    size_t size = word_size(at);
    if (language->starts_with_table && starts_with_table(at))
        return true;
    if (!is_one_of(at, size, language->first_words) || at[size] == ':')
        return false;
    /* "Select the rows:" is a sentence, and "Select a From t" is not. */
    bool is_capitalised = isupper((unsigned char)at[0]) && islower((unsigned char)at[1]);
    size_t line_size = strcspn(at, "\n");
    return !is_capitalised || memmem(at, line_size, " From ", strlen(" From ")) ||
           memmem(at, line_size, " FROM ", strlen(" FROM "));
}

static size_t trimmed_line_size(const char *line)
{
    size_t size = strcspn(line, "\r\n");
    while (size > 0 && line[size - 1] == ' ')
        size--;
    return size;
}

static bool ends_with_any(const char *line, size_t size, const char *const *endings)
{
    for (; *endings; endings++)
        if (size >= strlen(*endings) && text_starts_with(line + size - strlen(*endings), *endings))
            return true;
    return false;
}

static bool holds_comment(const char *line, size_t size)
{
    return memmem(line, size, "--", 2) || memmem(line, size, "//", 2) ||
           memmem(line, size, "/*", 2);
}

/* Names may be in any script too, so only what no query could hold counts: the end of a sentence,
 * a label, or three bare words in a row. */
static bool is_non_latin_prose(const char *line)
{
    static const char *const wide_endings[] = {"。", "！", "？", "：", "।", "؟", NULL};
    size_t size = trimmed_line_size(line);
    if (holds_comment(line, size) || line[0] == '|' || line[0] == ',' ||
        is_one_of(line, word_size(line), continuing_words))
        return false;
    if (ends_with_any(line, size, wide_endings))
        return true;
    const char *at = line;
    for (int words = 1; !isascii(*at); words++) {
        while (!isascii(*at))
            at++;
        if (words == PROSE_MIN_WORDS || (at[0] == ':' && at[1] != ':'))
            return true;
        at += *at == ' ';
    }
    return at > line && strchr(".!:", line[size - 1]) && !isdigit((unsigned char)line[size - 2]);
}

/* In capitals, since an explanation starts with the same words. A row of a Markdown table starts
 * with a pipe too, but also ends with one. */
static bool starts_clause(const char *at)
{
    static const char *const clauses[] = {
        "FROM",   "JOIN",  "INNER", "LEFT",  "WHERE",  "AND",       "GROUP",
        "HAVING", "ORDER", "LIMIT", "UNION", "EXCEPT", "INTERSECT", NULL,
    };
    if (*at == '|')
        return at[trimmed_line_size(at) - 1] != '|';
    return strspn(at, UPPER) == word_size(at) && is_one_of(at, word_size(at), clauses);
}

/* A line that follows the query but is no part of it. Cutting a real clause off would change the
 * answer silently, so a doubtful line stays and the database judges it. */
static bool resumes_prose(const char *line_break, int depth)
{
    const char *line = skip_space(line_break);
    const char *second_break = memchr(line_break + 1, '\n', (size_t)(line - line_break - 1));
    if (depth > 0 || line[-1] != '\n' || starts_clause(skip_space(strchrnul(line, '\n'))))
        return false;
    if (!looks_like_prose(line))
        return is_non_latin_prose(line);
    size_t label_size = strspn(line, LOWER UPPER " *");
    if (line[label_size] == ':' && line[label_size + 1] != ':')
        return true;
    char last = line[strcspn(line, "\r\n") - 1];
    return !isalpha((unsigned char)line[0]) || (second_break && strchr(".!?:", last)) ||
           is_non_latin_prose(line);
}

/* A second statement is kept, for the guard to refuse, and so is a clause after a semicolon. */
static const char *bare_query_end(const char *at, const dialect *language, bool is_in_tags)
{
    int depth = 0;
    while (*at) {
        const char *past = skip_comment(at, language);
        if (past == at && (*at == '\'' || *at == '"')) {
            past = strchrnul(at + 1, *at);
            past += *past != '\0';
        }
        if (past != at) {
            at = past;
            continue;
        }
        if (*at == ';' && language->is_sql && !starts_statement(at + 1, language) &&
            !starts_clause(skip_blank(at + 1, language)))
            break;
        if ((*at == '\n' && resumes_prose(at, depth)) || (is_in_tags && opens_closing_tag(at)))
            break;
        if (text_starts_with(at, "\\end{")) /* a fence as LaTeX closes it */
            break;
        depth += (*at == '(') - (*at == ')');
        at = *at == '\n' ? skip_space(at) : at + 1;
    }
    return at;
}

static bool ends_with_set_operator(const char *line)
{
    static const char *const operators[] = {"UNION", "UNION ALL", "INTERSECT", "EXCEPT", NULL};
    return ends_with_any(line, trimmed_line_size(line), operators);
}

static char *find_bare_query(const char *text, const dialect *language)
{
    static const char *const labels[] = {"sql", "query", "sqlquery", "kql", "esql", "answer", NULL};
    for (const char *line = skip_space(text); *line;) {
        size_t size = word_size(line);
        if (line[size] == ':' && is_one_of(line, size, labels))
            line = skip_space(line + size + 1);
        bool is_in_tags = skip_opening_tags(line) != line;
        line = skip_opening_tags(line);
        if (line[0] == '`' && line[1] != '`' && starts_statement(line + 1, language))
            return copy_trimmed(line + 1, strchrnul(line + 1, '`'));
        AUTO_FREE char *quoted = unquote(skip_call_opening(line));
        if (quoted && starts_statement(quoted, language))
            return copy_trimmed(quoted, bare_query_end(quoted, language, false));
        if (starts_statement(line, language))
            return copy_trimmed(line, bare_query_end(line, language, is_in_tags));
        line = skip_blank(line, language);
        /* The query began in the middle of a line, and what follows is only its last part. */
        if (ends_with_set_operator(line))
            return NULL;
        line = skip_space(strchrnul(line, '\n'));
    }
    /* A table's name alone is a query. */
    char *whole = copy_trimmed(text, text + strlen(text));
    if (language->starts_with_table && whole[0] && !whole[word_size(whole)])
        return whole;
    free(whole);
    return NULL;
}

/* Outside a string, a backslash before an underscore can only be Markdown's. */
static char *drop_markdown_escapes(char *query)
{
    char quote = 0;
    char *kept = query;
    for (const char *at = query; at && *at; at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        if (quote || *at != '\\' || (at[1] != '_' && at[1] != '*'))
            *kept++ = *at;
    }
    if (kept)
        *kept = '\0';
    return query;
}

char *find_query(const char *text, const dialect *language)
{
    fence best = {0};
    bool best_is_statement = false;
    bool is_bare = starts_statement(text, language);
    for (fence each = {.rest = text}; !is_bare && next_fence(each.rest, &each);) {
        bool is_untagged = each.start == each.tag;
        bool is_statement = starts_statement(each.start, language);
        bool is_query = is_untagged ? is_statement : has_query_tag(&each);
        /* A fragment in an explanation does not replace the whole query. */
        if (is_query && (is_statement || !best_is_statement)) {
            best = each;
            best_is_statement = is_statement;
        }
    }
    return drop_markdown_escapes(best.start ? copy_trimmed(best.start, best.end)
                                            : find_bare_query(text, language));
}

/* Whether the words between two queries present the second in place of the first. */
static bool announces_revision(const char *first_end, const char *second_start)
{
    static const char *const phrases[] = {
        "correct",     "fix",         "instead", "alternativ", "simpl",   "final", "better",
        "wait",        "actually",    "revis",   "improv",     "mistake", "wrong", "equivalent",
        "another way", "same result", "combin",  "together",   "however", "but ",  "or,",
        "or:",         "or you",      "if you",  NULL,
    };
    AUTO_FREE char *between = copy_trimmed(first_end, second_start);
    return contains_any(between, phrases);
}

bool drops_a_query(const char *text, const dialect *language)
{
    fence last = {0};
    bool drops = false;
    bool is_bare = starts_statement(text, language);
    for (fence each = {.rest = text}; !is_bare && next_fence(each.rest, &each);) {
        if ((each.start != each.tag && !has_query_tag(&each)) ||
            !starts_statement(each.start, language))
            continue;
        if (last.start) {
            AUTO_FREE char *earlier = copy_trimmed(last.start, last.end);
            AUTO_FREE char *later = copy_trimmed(each.start, each.end);
            earlier[strcspn(earlier, ";")] = '\0';
            drops = !announces_revision(last.rest, each.tag) && (drops || !strstr(later, earlier));
        }
        last = each;
    }
    return drops;
}

/* An explanation may begin a line with a piece of the query. */
bool drops_a_later_query(const char *text, const char *query, const dialect *language)
{
    const char *start = strstr(text, query);
    if (!start || !language->is_sql || memmem(text, (size_t)(start - text), FENCE, strlen(FENCE)))
        return false;
    const char *end = start + strlen(query);
    for (const char *line = end; *(line = skip_space(strchrnul(line, '\n')));) {
        if (!starts_statement(line, language))
            continue;
        const char *later_end = bare_query_end(line, language, false);
        AUTO_FREE char *later = copy_trimmed(line, later_end);
        later[strcspn(later, ":;")] = '\0';
        if (strcasestr(later, "from") && !strstr(query, later) && !strstr(later, query))
            return !announces_revision(end, line);
        line = later_end;
    }
    return false;
}

char *find_python(const char *text)
{
    fence last = {0};
    for (fence each = {.rest = text}; next_fence(each.rest, &each);)
        if (has_tag(&each, python_tags))
            last = each;
    return last.start ? copy_trimmed(last.start, last.end) : NULL;
}

char *split_off_python(char *query, const dialect *language)
{
    size_t query_size = (size_t)(bare_query_end(query, language, false) - query);
    if (query[query_size] != ';')
        return NULL;
    const char *rest = skip_blank(query + query_size + 1, language);
    if (!text_starts_with(rest, "import "))
        return NULL;
    char *code = text_copy(rest);
    query[query_size] = '\0';
    return code;
}

char *fence_contents(const char *text)
{
    fence only;
    text = skip_space(text);
    if (!text_starts_with(text, FENCE) || !next_fence(text, &only) || *skip_space(only.rest))
        return NULL;
    return copy_trimmed(only.start, only.end);
}
