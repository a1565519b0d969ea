/* Any text gets a verdict, and lists never let through what the bare guard refuses. */
#include "common/text.h"
#include "executor/guard/postgres.h"
#include "executor/guard/text.h"
#include <assert.h>
#include <stdint.h>

static const char guard_text[] =
    "{\"restricted\": true, \"search_path\": [\"public\"], \"operators\": {\"###\": true},"
    " \"relations\": {\"public\": {\"h\": {\"hidden\": true}, \"u\": {\"columns\": {\"a\": true}},"
    "  \"t\": {\"partial\": true, \"columns\": {\"a\": true, \"s\": false}}}}}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static json_t *guard;
    if (!guard)
        guard = json_loads(guard_text, 0, NULL);
    assert(guard);
    AUTO_BUFFER buffer query = {0};
    buffer_append(&query, data, size);
    failure why = {0};
    bool in_doubt;
    if (!query_text_check(buffer_text(&query), size, &why))
        return 0;
    if (postgres_guard_for(guard, buffer_text(&query), 0, &in_doubt, &why))
        assert(postgres_guard(buffer_text(&query), size, &why));
    else
        assert(failure_is(&why, KIND_INVALID_SQL) && why.message[0]);
    return 0;
}
