#include "proto/dialect.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/file_format.h"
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
        return self->is_file && self->reads_formats == (file_format_of(target) != FILE_NONE);
    for (const char *const *scheme = self->schemes; scheme && *scheme; scheme++)
        if (text_starts_with(target, *scheme))
            return true;
    return false;
}

char *dialect_list_schemes(void)
{
    buffer list = {0};
    const char *last = NULL;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (!dialects[i].schemes)
            continue;
        if (last)
            buffer_printf(&list, "%s%s", list.size > 0 ? ", " : "", last);
        last = dialects[i].schemes[0];
    }
    assert(last);
    buffer_printf(&list, " or %s", last);
    return buffer_take(&list);
}

const dialect *dialect_of_target(const char *target, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (takes_target(&dialects[i], target))
            return &dialects[i];
    /* The target is not quoted, for it may hold a password. */
    AUTO_FREE char *schemes = dialect_list_schemes();
    fail(why, KIND_INVALID_REQUEST, "a source is a path or a %s URL", schemes);
    return NULL;
}
