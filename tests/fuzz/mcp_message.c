/* Whatever an MCP client sends, it gets a well-formed JSON-RPC answer or none. */
#include "common/json.h"
#include "gateway/documents.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/tools.h"
#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    failure why;
    if (!tools_all() && !tools_load(&why))
        abort();
    json_auto_t *request = document_parse((const char *)data, size, &why);
    json_auto_t *answer = request ? NULL : rpc_error(NULL, RPC_PARSE_ERROR, "%s", why.message);
    const json_t *params = field(request, "params");
    switch (answer ? RPC_ANSWERED : rpc_read(request, &answer)) {
    case RPC_ANSWERED:
        assert(json_object_get(answer, "id"));
        assert(!field(answer, "result") != !field_text(field(answer, "error"), "message"));
        break;
    case RPC_NO_ANSWER:
        assert(!answer);
        break;
    case RPC_TOOL_CALL:
        tools_check_arguments(tools_find(field_text(params, "name")), field(params, "arguments"),
                              &why);
        break;
    }
    return 0;
}
