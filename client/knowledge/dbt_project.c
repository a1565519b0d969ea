#include "client/knowledge/dbt_project.h"
#include "client/knowledge/fit.h"
#include "common/json.h"
#include "common/text.h"

void dbt_add(dbt_project *self, note_list list, json_t *record)
{
    if (!field(self->lists, note_list_name(list)))
        json_object_set_new(self->lists, note_list_name(list), json_array());
    json_array_append_new(field(self->lists, note_list_name(list)), record);
}

void dbt_skip(dbt_project *self, const char *kind, const char *name, const char *reason)
{
    json_t *skipped = json_object();
    field_set_text(skipped, "kind", kind);
    field_set_text(skipped, "note", name);
    field_set_text(skipped, "reason", reason);
    json_array_append_new(self->skipped, skipped);
}

const char *dbt_table_of(const dbt_project *self, const json_t *semantic_model)
{
    const json_t *depended = field(field(semantic_model, "depends_on"), "nodes");
    const char *id = json_string_value(json_array_get(depended, 0));
    if (id && field(self->nodes, id))
        return field_text(self->tables, id);
    const json_t *relation = field(semantic_model, "node_relation");
    const char *alias = field_text_or(relation, "alias", "");
    AUTO_FREE char *whole = text_format("%s.%s", field_text_or(relation, "schema_name", ""), alias);
    failure ignored;
    const catalog_table *entry = fit_find_table(self->catalog, whole, &ignored);
    if (!entry)
        entry = fit_find_table(self->catalog, alias, &ignored);
    return entry ? entry->name : NULL;
}

const char *dbt_expression(const json_t *element)
{
    return field_text_or(element, "expr", field_text_or(element, "name", ""));
}

json_t *dbt_find_named(const json_t *elements, const char *name)
{
    size_t index;
    json_t *element;
    json_array_foreach (elements, index, element)
        if (text_equal(field_text(element, "name"), name))
            return element;
    return NULL;
}
