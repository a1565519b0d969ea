#include "gateway/mcp/tools.h"
#include "common/json.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "proto/request.h"

static json_t *definitions;

bool tools_load(failure *why)
{
    definitions = document_load("tools.json", why);
    return definitions != NULL;
}

void tools_unload(void)
{
    json_decref(definitions);
    definitions = NULL;
}

json_t *tools_all(void)
{
    return definitions;
}

const json_t *tools_find(const char *name)
{
    size_t index = 0;
    json_t *tool = NULL;
    json_array_foreach (definitions, index, tool)
        if (text_equal(field_text(tool, "name"), name))
            return tool;
    return NULL;
}

/* A name that no request has goes on to the broker, which warns of it. One that a request has and
 * the tool does not offer would take effect there, so it stops here. */
static bool accepts(const json_t *tool, const char *argument)
{
    static const char *const running[] = {"query", "run_plan", "ask", NULL};
    return field(field(field(tool, "inputSchema"), "properties"), argument) ||
           (text_in(field_text(tool, "name"), running) && !request_knows_field(argument));
}

bool tools_check_arguments(const json_t *tool, json_t *arguments, failure *why)
{
    const json_t *schema = field(tool, "inputSchema");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (arguments, name, value)
        if (!accepts(tool, name))
            return fail(why, KIND_INVALID_REQUEST, "%s has no argument '%.100s'",
                        field_text(tool, "name"), name);
    size_t index = 0;
    json_array_foreach (field(schema, "required"), index, value)
        if (!field(arguments, json_string_value(value)))
            return fail(why, KIND_INVALID_REQUEST, "%s needs the argument '%s'",
                        field_text(tool, "name"), json_string_value(value));
    return true;
}
