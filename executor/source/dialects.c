#include "common/memory.h"
#include "common/text.h"
#include "executor/source/source.h"
#include <string.h>

extern const dialect elasticsearch_dialect;
extern const dialect kusto_dialect;
extern const dialect sqlite_dialect;
extern const dialect postgres_dialect;

static const dialect *const dialects[] = {
    &sqlite_dialect,
    &postgres_dialect,
    &kusto_dialect,
    &elasticsearch_dialect,
};

const dialect *dialect_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (text_equal(dialects[i]->name, name))
            return dialects[i];
    }
    return NULL;
}

const dialect *dialect_for_target(const char *target, failure *why)
{
    if (target[0] == '/' || !strstr(target, "://"))
        return &sqlite_dialect;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        for (const char *const *scheme = dialects[i]->schemes; *scheme; scheme++) {
            if (text_starts_with(target, *scheme))
                return dialects[i];
        }
    }
    /* The target is not quoted, for it may hold a password. */
    fail(why, KIND_INVALID_REQUEST,
         "a source is a SQLite path or a postgres://, kusto:// or elasticsearch:// URL");
    return NULL;
}
