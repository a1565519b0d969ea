#include "executor/guard/cause.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/whole_word.h"
#include <string.h>

bool cause_is_missing_object(const failure *why)
{
    return why->cause == CAUSE_UNKNOWN_TABLE || why->cause == CAUSE_UNKNOWN_COLUMN;
}

static bool set_name(const char *start, size_t size, failure *why)
{
    AUTO_FREE char *name = text_copy_size(start, size);
    return failure_explain(why, why->cause, name);
}

bool cause_name_if_written(const char *query, const char *name, failure *why)
{
    const char *found = whole_word_find(query, name);
    if (!found && strchr(name, '.')) {
        name = strrchr(name, '.') + 1;
        found = whole_word_find(query, name);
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
    for (bool quoted = false; *end && (quoted || is_word_byte(*end) || strchr(".\"", *end)); end++)
        quoted ^= *end == '"';
    return set_name(start, (size_t)(end - start), why);
}
