/* Any bytes get a pass, or a refusal that can be shown to a person. */
#include "common/text.h"
#include "executor/guard/kql.h"
#include <assert.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER buffer query = {0};
    buffer_append(&query, data, size);
    failure why = {0};
    if (!kql_guard(buffer_text(&query), size, &why)) {
        assert(failure_is(&why, KIND_INVALID_SQL));
        assert(why.message[0] && text_is_utf8(why.message, strlen(why.message)));
    }
    return 0;
}
