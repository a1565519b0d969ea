#include "planner/tasks/findings.h"
#include "common/json.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/privacy.h"
#include "planner/prompt.h"

bool probes_are_offered(const job *asker, const request_options *options)
{
    const task_input *input = &asker->input;
    return !input->repair && options->probes > 0 &&
           (input->probes_left > 0 || input->findings.count > 0);
}

json_t *probes_reply_schema(const json_t *usual)
{
    json_t *schema = json_deep_copy(usual);
    json_object_set_new(field(schema, "properties"), "probe",
                        json_pack("{sss{ss}}", "type", "array", "items", "type", "string"));
    json_array_append_new(field(schema, "required"), json_string("probe"));
    return schema;
}

static void append_columns(buffer *out, const table_preview *preview)
{
    for (size_t i = 0; i < preview->columns.count; i++)
        json_append_text(out, i > 0 ? "," : "[", preview->columns.items[i]);
    buffer_append_text(out, "]\n");
}

/* As JSON, a cell cannot pose as a part of the prompt. */
void preview_append_rows(buffer *out, const table_preview *preview)
{
    append_columns(out, preview);
    size_t index;
    json_t *row;
    json_array_foreach (preview->rows, index, row) {
        json_append(out, row);
        buffer_append_char(out, '\n');
    }
    if (json_array_size(preview->rows) == 0)
        buffer_append_text(out, "(no rows)\n");
    else if (preview->has_more)
        buffer_append_text(out, "(and more)\n");
}

static void append_finding(buffer *out, const job *asker, const probe_finding *found,
                           const char *cards)
{
    if (found->error) {
        AUTO_FREE char *known = text_format("%s\n%s", cards, or_empty(found->sql));
        buffer_append_text(out, "It failed: ");
        privacy_append_error(out, asker->privacy, found->error, asker->language, known);
        buffer_append_char(out, '\n');
    } else if (found->preview && asker->privacy == PRIVACY_LEVEL_RESULTS) {
        preview_append_rows(out, found->preview);
    } else {
        /* Not even whether there are any: a model that writes the condition could ask anything. */
        buffer_append_text(out, "It ran, but its rows cannot be shown.\n");
    }
}

void findings_add_messages(json_t *messages, const job *asker, const char *cards)
{
    const task_input *input = &asker->input;
    if (input->findings.count == 0)
        return;
    AUTO_BUFFER buffer asked = {0};
    AUTO_BUFFER buffer found = {0};
    for (size_t i = 0; i < input->findings.count; i++) {
        json_append_text(&asked, i > 0 ? "," : "{\"probe\":[",
                         or_empty(input->findings.items[i].sql));
        buffer_printf(&found, "Probe %zu:\n", i + 1);
        append_finding(&found, asker, &input->findings.items[i], cards);
    }
    buffer_append_text(&asked, "]}");
    messages_add(messages, "assistant", asked.data);

    json_auto_t *values = json_object();
    field_set_text(values, "findings", found.data);
    field_set_text(values, "question", input->question);
    field_set_flag(values, "may_probe", input->probes_left > 0);
    field_set_flag(values, "must_answer", input->probes_left == 0);
    messages_add_prompt(messages, "user", "probe-findings", values);
}
