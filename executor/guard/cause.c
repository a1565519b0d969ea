#include "executor/guard/cause.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

bool cause_is_missing_object(const failure *why)
{
    return why->cause == CAUSE_UNKNOWN_TABLE || why->cause == CAUSE_UNKNOWN_COLUMN;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static bool set_name(const char *start, size_t size, failure *why)
{
    AUTO_FREE char *name = text_copy_size(start, size);
    return failure_explain(why, why->cause, name);
}

/* As a whole word, in any case; NULL when it is not there. */
static const char *find_name(const char *query, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = query; size > 0 && (at = strcasestr(at, name)); at++)
        if ((at == query || !is_name_byte(at[-1])) && !is_name_byte(at[size]))
            return at;
    return NULL;
}

bool cause_name_if_written(const char *query, const char *name, failure *why)
{
    const char *found = find_name(query, name);
    if (!found && strchr(name, '.')) {
        name = strrchr(name, '.') + 1;
        found = find_name(query, name);
    }
    return found && set_name(found, strlen(name), why);
}

bool cause_from_message(const cause_phrase *phrases, const char *query, failure *why)
{
    const cause_phrase *first = NULL;
    const char *first_at = NULL;
    for (; phrases->phrase; phrases++) {
        const char *at = strstr(why->message, phrases->phrase);
        if (at && (!first || at < first_at)) {
            first = phrases;
            first_at = at;
        }
    }
    if (!first)
        return false;
    failure_explain(why, first->cause, NULL);
    if (!query || !first->name_ends)
        return false;
    const char *start = first_at + strlen(first->phrase);
    AUTO_FREE char *name = text_copy_size(start, strcspn(start, first->name_ends));
    return cause_name_if_written(query, name, why);
}

bool cause_name_at_offset(const char *query, failure *why)
{
    bool is_about_name = cause_is_missing_object(why) || why->cause == CAUSE_UNKNOWN_FUNCTION ||
                         why->cause == CAUSE_AMBIGUOUS_NAME;
    if (!is_about_name || !why->has_offset || why->offset > strlen(query))
        return false;
    const char *start = query + why->offset;
    const char *end = start;
    for (bool quoted = false; *end && (quoted || is_name_byte(*end) || strchr(".\"", *end)); end++)
        quoted ^= *end == '"';
    return set_name(start, (size_t)(end - start), why);
}
