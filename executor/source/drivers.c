#include "common/memory.h"
#include "executor/guard/text.h"
#include "executor/source/driver.h"
#include <assert.h>
#include <string.h>

#define DIALECT(id, ...) extern const driver id##_driver;
#include "proto/dialects.def"
#undef DIALECT

static const driver *const drivers[] = {
#define DIALECT(id, ...) &id##_driver,
#include "proto/dialects.def"
#undef DIALECT
};

const driver *driver_of(const dialect *language)
{
    size_t row = (size_t)(language - dialect_at(0));
    assert(row < COUNT_OF(drivers));
    assert(language->is_file == (drivers[row]->allow_files != NULL));
    return drivers[row];
}

bool driver_admits(const driver *engine, const char *query, failure *why)
{
    size_t size = strlen(query);
    return query_text_check(query, size, why) && (engine->check || engine->guard(query, size, why));
}
