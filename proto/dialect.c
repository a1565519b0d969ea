#include "proto/dialect.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>
#include <string.h>

/* Writes are here too, so that the guard is what refuses them, and says why. */
static const char *const sql_words[] = {
    "select", "with",   "values", "insert",   "update", "delete", "drop",    "create",
    "alter",  "pragma", "attach", "truncate", "grant",  "copy",   "explain", NULL,
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SQL_LANGUAGE                                                                               \
    .fence = "sql", .table_heading = "CREATE TABLE", .quote = '\'', .is_sql = true,                \
    .first_words = sql_words

static const dialect dialects[] = {
#define DIALECT(id, ...) {.name = #id, __VA_ARGS__},
#include "proto/dialects.def"
#undef DIALECT
};

static const dialect plain_sql = {
    .name = "sql", .title = "SQL", SQL_LANGUAGE, .other_fences = (const char *const[]){NULL}};

size_t dialect_count(void)
{
    return COUNT_OF(dialects);
}

const dialect *dialect_at(size_t index)
{
    assert(index < COUNT_OF(dialects));
    return &dialects[index];
}

const dialect *dialect_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(dialects[i].name, name))
            return &dialects[i];
    return NULL;
}

const dialect *dialect_or_sql(const char *name)
{
    const dialect *found = dialect_find(name);
    return found ? found : &plain_sql;
}

static bool takes_target(const dialect *self, const char *target)
{
    if (target[0] == '/' || !strstr(target, "://"))
        return self->is_file;
    for (const char *const *scheme = self->schemes; scheme && *scheme; scheme++)
        if (text_starts_with(target, *scheme))
            return true;
    return false;
}

const dialect *dialect_of_target(const char *target, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (takes_target(&dialects[i], target))
            return &dialects[i];
    AUTO_BUFFER buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (i > 0 && i + 1 == COUNT_OF(dialects))
            buffer_append_text(&known, " or ");
        else if (known.size > 0)
            buffer_append_text(&known, ", ");
        buffer_append_text(&known, dialects[i].schemes ? dialects[i].schemes[0] : "");
    }
    /* The target is not quoted, for it may hold a password. */
    fail(why, KIND_INVALID_REQUEST, "a source is a SQLite path or a %s URL", known.data);
    return NULL;
}
