#include "executor/reader/binding.h"
#include "executor/guard/text.h"

bool binding_attempt(const seat *at, source_call *call, const json_t *params, const char *query,
                     query_attempt *attempt, void *context, failure *why)
{
    if (json_object_size(params) == 0)
        return attempt(context, query, why);
    const sql_dialect *language = sql_dialect_find(at->language->name);
    if (at->engine->marks == MARKS_NONE || !language)
        return query_refuse(why, CAUSE_NOT_ALLOWED,
                            "a %s source takes no parameters, since askq cannot bind them there",
                            at->language->title);
    AUTO_MARKED marked_query marked = {0};
    if (!sql_mark(query, language, at->engine->marks, params, &marked, why))
        return query_locate(query, why->has_offset ? (long)why->offset : -1, why);
    call->values = marked.values;
    bool passed = attempt(context, marked.text, why);
    call->values = (bound_values){0};
    if (!passed && why->has_offset)
        query_relocate(query, marked_query_origin(&marked, why->offset), why);
    return passed;
}
