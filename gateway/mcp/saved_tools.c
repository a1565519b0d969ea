#include "gateway/mcp/saved_tools.h"
#include "common/json.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

#define PREFIX "saved_"

/* A longer list would only fill the assistant's context. */
enum { TOOLS_MAX = 100, TOOL_NAME_MAX_BYTES = 64 };

const char *saved_tool_question(const char *tool_name)
{
    return tool_name && text_starts_with(tool_name, PREFIX) ? tool_name + strlen(PREFIX) : NULL;
}

/* Some models' APIs refuse a whole request over one tool or argument with another character. */
static bool is_plain_name(const char *name, size_t most)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-", *at))
            return false;
    return strlen(name) <= most;
}

static bool shows_results(const source_list *sources, const char *name)
{
    for (size_t i = 0; i < sources->count; i++)
        if (text_equal(sources->items[i].name, name))
            return sources->items[i].options.privacy == PRIVACY_LEVEL_RESULTS;
    return false;
}

static bool is_offered(const json_t *question, const source_list *sources)
{
    size_t index;
    json_t *param;
    json_array_foreach (field(question, "params"), index, param)
        if (!is_plain_name(field_text_or(param, "name", ""), TOOL_NAME_MAX_BYTES))
            return false;
    return is_plain_name(field_text_or(question, "name", ""),
                         TOOL_NAME_MAX_BYTES - strlen(PREFIX)) &&
           !field(question, "broken") && shows_results(sources, field_text(question, "db"));
}

static json_t *schema_of(const json_t *param)
{
    const char *type = field_text(param, "type");
    bool is_list = text_equal(type, "list") || text_equal(type, "numbers");
    bool is_number = text_equal(type, "number") || text_equal(type, "numbers");
    json_t *schema = json_pack("{ss}", "type", is_number ? "number" : "string");
    if (is_list)
        schema = json_pack("{ss so si}", "type", "array", "items", schema, "minItems", 1);
    AUTO_BUFFER buffer help = {0};
    if (text_equal(type, "date"))
        buffer_append_text(&help, "A date such as 2024-01-31, yesterday, 30 days ago or last "
                                  "month, which means its first day. ");
    if (field(param, "default")) {
        buffer_append_text(&help, "By default ");
        json_append(&help, field(param, "default"));
    }
    if (help.size > 0)
        field_set_text(schema, "description", help.data);
    return schema;
}

static json_t *tool_of(const json_t *question)
{
    json_t *properties = json_object();
    json_t *required = json_array();
    size_t index;
    json_t *param;
    json_array_foreach (field(question, "params"), index, param) {
        json_object_set_new(properties, field_text_or(param, "name", ""), schema_of(param));
        if (!field(param, "default") && !field_flag(param, "optional"))
            json_array_append(required, field(param, "name"));
    }
    const char *name = field_text_or(question, "name", "");
    json_t *description = json_sprintf(
        "Runs a question that %s saved on the database %s: %s", field_text_or(question, "user", ""),
        field_text_or(question, "db", ""), field_text_or(question, "description", name));
    return json_pack("{so ss so s{ss so so sb} s{sb sb sb}}", "name",
                     json_sprintf(PREFIX "%s", name), "title", name, "description", description,
                     "inputSchema", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false, "annotations", "readOnlyHint", true,
                     "destructiveHint", false, "openWorldHint", false);
}

void saved_tools_append(json_t *tools, const json_t *questions, const source_list *sources)
{
    size_t most = json_array_size(tools) + TOOLS_MAX;
    size_t index;
    json_t *question;
    json_array_foreach (questions, index, question)
        if (json_array_size(tools) < most && is_offered(question, sources))
            json_array_append_new(tools, tool_of(question));
}
