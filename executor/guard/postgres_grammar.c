#include "executor/guard/postgres_grammar.h"
#include "common/memory.h"
#include "executor/guard/postgres_functions.h"
#include <pg_query.h>
#include <regex.h>

enum { PARSER_VERSION = PG_VERSION_NUM / 10000 };

/* Each pattern is tried on the text from the failure's place. */
static const struct {
    const char *pattern;
    const char *what;
    int since;
} additions[] = {
    {"^json\\b([^(]|$)", "IS JSON", 16},
    {"^json_(array|arrayagg|objectagg)\\s*\\(", "this SQL/JSON constructor", 16},
    {"^(:|value\\b|absent\\s+on\\b|null\\s+on\\s+null)", "this SQL/JSON constructor", 16},
    {"^[0-9]+_[0-9]", "an underscore in a number", 16},
    {"^0(x[0-9a-f]|o[0-7]|b[01])", "a number in another base", 16},
    {"^\\(\\s*(select|values|with)\\b", "a subquery in FROM with no alias", 16},
    {"^json_(exists|query|value|table|scalar|serialize)\\s*\\(", "this SQL/JSON function", 17},
    {"^(columns\\s*\\(|passing\\b|returning\\s+(json|text|int|num|bool|date|varchar))",
     "this SQL/JSON clause", 17},
    {"^local\\b", "AT LOCAL", 17},
};

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool grammar_explain(const char *query, int64_t server, failure *why)
{
    for (size_t i = 0; why->has_offset && i < COUNT_OF(additions); i++)
        if (additions[i].since > PARSER_VERSION &&
            matches(additions[i].pattern, query + why->offset))
            return failure_reword(why, why->kind,
                                  "%s; %s came with PostgreSQL %d, which is newer than askq's "
                                  "parser (PostgreSQL %d): write it another way",
                                  why->message, additions[i].what, additions[i].since,
                                  PARSER_VERSION);
    if (why->cause == CAUSE_SYNTAX && server > PARSER_VERSION)
        failure_reword(why, why->kind,
                       "%s; the server is newer than askq's parser, so use only the syntax of "
                       "PostgreSQL %d",
                       why->message, PARSER_VERSION);
    return false;
}

const char *grammar_refused_namesake(const json_t *guard)
{
    static const char *const names[] = {"json",        "json_array",  "json_arrayagg",
                                        "json_exists", "json_object", "json_objectagg",
                                        "json_query",  "json_scalar", "json_serialize",
                                        "json_table",  "json_value"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (postgres_refuses_any(guard, names[i]))
            return names[i];
    return NULL;
}
