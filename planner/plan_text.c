#include "planner/plan_text.h"
#include "common/json.h"
#include "common/text.h"

const char *plan_lone_query(const json_t *plan)
{
    const json_t *blocks = field(plan, "blocks");
    return json_array_size(blocks) == 1 ? field_text(json_array_get(blocks, 0), "sql") : NULL;
}

void plan_append_for_model(buffer *out, const json_t *plan, const dialect *language,
                           python_form form)
{
    const json_t *blocks = field(plan, "blocks");
    const json_t *query = json_array_get(blocks, 0);
    const char *code = field_text(json_array_get(blocks, 1), "code");
    bool is_pair =
        json_array_size(blocks) == 2 && code && text_equal(field_text(query, "output_var"), "df");
    if (plan_lone_query(plan))
        buffer_printf(out, "```%s\n%s\n```", language->fence, plan_lone_query(plan));
    else if (is_pair && form == PYTHON_IN_FENCE)
        buffer_printf(out, "```%s\n%s\n```\n\n```python\n%s\n```", language->fence,
                      field_text_or(query, "sql", ""), code);
    else
        json_append(out, plan);
}
