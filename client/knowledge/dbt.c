#include "client/knowledge/dbt.h"
#include "client/knowledge/dbt_metrics.h"
#include "client/knowledge/fit.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

bool dbt_is_manifest(const json_t *document)
{
    return json_is_object(field(document, "nodes")) || field(document, "semantic_models");
}

char *dbt_origin(const json_t *manifest)
{
    const char *project = field_text(field(manifest, "metadata"), "project_name");
    return project ? text_format("dbt:%s", project) : text_copy("dbt");
}

static bool is_a(const json_t *node, const char *resource_type)
{
    return text_equal(field_text(node, "resource_type"), resource_type);
}

static bool is_relation(const json_t *node)
{
    return is_a(node, "model") || is_a(node, "seed") || is_a(node, "snapshot") ||
           is_a(node, "source");
}

static bool is_ephemeral(const json_t *node)
{
    return text_equal(field_text(field(node, "config"), "materialized"), "ephemeral");
}

/* A manifest is often built for another schema than the one that askq reads, so a name may match
 * without its schema. It must not take the table of a node that has a better claim. */
typedef enum { CLAIM_WITH_SCHEMA, CLAIM_OF_MODEL, CLAIM_OF_ANY, CLAIMS } claim;

static void match_tables(dbt_project *self, claim round, json_t *claimed)
{
    const char *id;
    json_t *node;
    json_object_foreach (self->nodes, id, node) {
        if (!is_relation(node) || is_ephemeral(node) || field(self->tables, id) ||
            (round == CLAIM_OF_MODEL && !is_a(node, "model")))
            continue;
        const char *name = field_text_or(node, is_a(node, "source") ? "identifier" : "alias",
                                         field_text_or(node, "name", ""));
        AUTO_FREE char *whole = text_format("%s.%s", field_text_or(node, "schema", ""), name);
        failure ignored;
        const catalog_table *entry =
            fit_find_table(self->catalog, round == CLAIM_WITH_SCHEMA ? whole : name, &ignored);
        if (!entry || !text_equal(field_text_or(claimed, entry->name, whole), whole))
            continue;
        field_set_text(claimed, entry->name, whole);
        field_set_text(self->tables, id, entry->name);
    }
}

/* A name may be written with its quotes. */
static json_t *column_name(const char *written)
{
    size_t size = written ? strlen(written) : 0;
    bool is_quoted = size > 2 && strchr("\"`", written[0]) && written[size - 1] == written[0];
    return is_quoted ? json_text(written + 1, size - 2) : json_text(written ? written : "", size);
}

static void add_description(dbt_project *self, const char *table, const char *column,
                            const json_t *subject)
{
    const char *text = field_text_or(subject, "description", "");
    if (text[strspn(text, " \t\r\n")])
        dbt_add(
            self, NOTES_DESCRIPTIONS,
            json_pack("{ss so ss}", "table", table, "column", column_name(column), "text", text));
}

static void read_relation(dbt_project *self, const char *id, const json_t *node)
{
    const char *table = field_text(self->tables, id);
    if (!table) {
        dbt_skip(self, field_text(node, "resource_type"), field_text_or(node, "name", id),
                 is_ephemeral(node) ? "it is ephemeral, so it has no table"
                                    : "the database shows no such table");
        return;
    }
    add_description(self, table, NULL, node);
    const char *name;
    json_t *column;
    json_object_foreach (field(node, "columns"), name, column)
        add_description(self, table, name, column);
}

/* The table of the node that a ref('name') or a source('group', 'name') stands for. */
static const char *referenced_table(const dbt_project *self, const json_t *test,
                                    const char *reference)
{
    size_t index;
    json_t *depended;
    json_array_foreach (field(field(test, "depends_on"), "nodes"), index, depended) {
        const char *id = json_is_string(depended) ? json_string_value(depended) : "";
        const json_t *node = field(self->nodes, id);
        const char *name = field_text(node, "name");
        if (!name || is_a(node, "source") != (strstr(reference, "source(") != NULL))
            continue;
        AUTO_FREE char *single = text_format("'%s'", name);
        AUTO_FREE char *paired = text_format("\"%s\"", name);
        if (strstr(reference, single) || strstr(reference, paired))
            return field_text(self->tables, id);
    }
    return NULL;
}

static json_t *argument_of(const json_t *test, const char *name)
{
    const json_t *given = field(field(test, "test_metadata"), "kwargs");
    return field(given, name) ? field(given, name) : field(field(given, "arguments"), name);
}

static const char *text_argument(const json_t *test, const char *name)
{
    const char *text = json_string_value(argument_of(test, name));
    return text ? text : "";
}

/* The reason why the test was not taken, or NULL. */
static const char *read_test(dbt_project *self, const json_t *test, bool is_relationship)
{
    const char *attached = field_text(test, "attached_node");
    const char *table = attached ? field_text(self->tables, attached)
                                 : referenced_table(self, test, text_argument(test, "model"));
    const char *column = field_text_or(test, "column_name", text_argument(test, "column_name"));
    const char *parent =
        is_relationship ? referenced_table(self, test, text_argument(test, "to")) : table;
    if (!table || !parent)
        return "the database does not show its table";
    if (is_relationship)
        dbt_add(self, NOTES_RELATIONSHIPS,
                json_pack("{ss s[o] ss s[o]}", "table", table, "columns", column_name(column),
                          "parent", parent, "references",
                          column_name(text_argument(test, "field"))));
    else if (field(field(test, "config"), "where"))
        return "it holds for only some of the rows";
    else
        dbt_add(self, NOTES_VALUES,
                json_pack("{ss so sO?}", "table", table, "column", column_name(column), "values",
                          argument_of(test, "values")));
    return NULL;
}

static void read_tests(dbt_project *self)
{
    json_auto_t *others = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (self->nodes, name, value) {
        if (!is_a(value, "test"))
            continue;
        const char *test = field_text_or(field(value, "test_metadata"), "name", "singular");
        bool is_relationship = text_equal(test, "relationships");
        if (!is_relationship && !text_equal(test, "accepted_values")) {
            field_set_integer(others, test, field_integer(others, test, 0) + 1);
            continue;
        }
        const char *reason = read_test(self, value, is_relationship);
        if (reason)
            dbt_skip(self, "test", field_text_or(value, "name", name), reason);
    }
    json_object_foreach (others, name, value) {
        AUTO_FREE char *counted = text_format("%s (%lld)", name, json_integer_value(value));
        dbt_skip(self, "test", counted, "only relationships and accepted_values are read");
    }
}

static bool is_key(const json_t *entity)
{
    const char *type = field_text(entity, "type");
    return text_equal(type, "primary") || text_equal(type, "unique");
}

/* Semantic models join where one's entity is another's key. */
static void join_by_entity(dbt_project *self, const char *table, const json_t *entity)
{
    const char *name;
    json_t *model;
    json_object_foreach (self->semantic_models, name, model) {
        const json_t *key = dbt_find_named(field(model, "entities"), field_text(entity, "name"));
        const char *parent = is_key(key) ? dbt_table_of(self, model) : NULL;
        if (parent)
            dbt_add(self, NOTES_RELATIONSHIPS,
                    json_pack("{ss s[o] ss s[o]}", "table", table, "columns",
                              column_name(dbt_expression(entity)), "parent", parent, "references",
                              column_name(dbt_expression(key))));
    }
}

static void read_semantic_model(dbt_project *self, const json_t *model)
{
    const char *table = dbt_table_of(self, model);
    if (!table)
        return;
    add_description(self, table, NULL, model); /* the model's own, if it has one, came first */
    size_t index;
    json_t *entity;
    json_array_foreach (field(model, "entities"), index, entity)
        if (text_equal(field_text(entity, "type"), "foreign"))
            join_by_entity(self, table, entity);
}

/* A manifest keeps these by unique id, and a semantic manifest in an array. */
static json_t *index_by_name(json_t *collection)
{
    json_t *by_name = json_object();
    const char *id;
    size_t index;
    json_t *item;
    json_object_foreach (collection, id, item)
        field_set(by_name, field_text_or(item, "name", id), item);
    json_array_foreach (collection, index, item)
        field_set(by_name, field_text_or(item, "name", ""), item);
    return by_name;
}

static void skip_other_resources(dbt_project *self, const json_t *manifest)
{
    static const char *const others[] = {"exposures", "saved_queries", "unit_tests"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const json_t *all = field(manifest, others[i]);
        size_t count = json_object_size(all) + json_array_size(all);
        AUTO_FREE char *counted = text_format("%s (%zu)", others[i], count);
        if (count > 0)
            dbt_skip(self, "resource", counted, "askq has no such kind of note");
    }
}

json_t *dbt_read(json_t *manifest, const source_catalog *catalog, json_t *skipped)
{
    json_auto_t *nodes = json_object();
    json_object_update(nodes, field(manifest, "nodes"));
    json_object_update(nodes, field(manifest, "sources"));
    json_auto_t *tables = json_object();
    json_auto_t *semantic_models = index_by_name(field(manifest, "semantic_models"));
    json_auto_t *metrics = index_by_name(field(manifest, "metrics"));
    dbt_project project = {catalog, nodes,         tables, semantic_models,
                           metrics, json_object(), skipped};

    json_auto_t *claimed = json_object();
    for (claim round = 0; round < CLAIMS; round++)
        match_tables(&project, round, claimed);
    const char *name;
    json_t *item;
    json_object_foreach (nodes, name, item)
        if (is_relation(item))
            read_relation(&project, name, item);
    read_tests(&project);
    json_object_foreach (semantic_models, name, item)
        read_semantic_model(&project, item);
    json_object_foreach (metrics, name, item)
        dbt_read_metric(&project, name, item);
    skip_other_resources(&project, manifest);
    return project.lists;
}
