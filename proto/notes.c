#include "proto/notes.h"
#include "common/json.h"
#include "common/text.h"

static const shape_field hint_fields[] = {
    {"table", AS_TEXT(note_hint, table), .when_default = DEFAULT_WRITTEN},
    {"triggers", AS_TEXTS(note_hint, triggers), .when_default = DEFAULT_WRITTEN},
    {"text", AS_TEXT(note_hint, text), .required = true},
};
const shape note_hint_shape = {SHAPE_OF(note_hint, hint_fields)};

static const shape_field term_fields[] = {
    {"term", AS_TEXT(note_term, term), .required = true},
    {"meaning", AS_TEXT(note_term, meaning), .required = true},
    {"synonyms", AS_TEXTS(note_term, synonyms)},
    {"table", AS_TEXT(note_term, table)},
    {"sql", AS_TEXT(note_term, sql)},
    {"origin", AS_TEXT(note_term, origin)},
};
const shape note_term_shape = {SHAPE_OF(note_term, term_fields)};

static const shape_field example_fields[] = {
    {"evidence", AS_TEXT(note_example, evidence), .when_default = DEFAULT_WRITTEN},
    {"question", AS_TEXT(note_example, question), .required = true},
    {"sql", AS_TEXT(note_example, sql)},
    {"plan", AS_OBJECT(note_example, plan)},
    {"db_id", AS_TEXT(note_example, db_id)},
};
const shape note_example_shape = {SHAPE_OF(note_example, example_fields)};

static const shape_field filter_fields[] = {
    {"table", AS_TEXT(note_filter, table), .required = true},
    {"condition", AS_TEXT(note_filter, condition), .required = true},
};
const shape note_filter_shape = {SHAPE_OF(note_filter, filter_fields)};

static const shape_field description_fields[] = {
    {"table", AS_TEXT(note_description, table), .required = true},
    {"column", AS_TEXT(note_description, column)},
    {"text", AS_TEXT(note_description, text), .required = true},
    {"origin", AS_TEXT(note_description, origin)},
};
const shape note_description_shape = {SHAPE_OF(note_description, description_fields)};

static const shape_field relationship_fields[] = {
    {"table", AS_TEXT(note_relationship, table), .required = true},
    {"columns", AS_TEXTS(note_relationship, columns), .required = true},
    {"parent", AS_TEXT(note_relationship, parent), .required = true},
    {"references", AS_TEXTS(note_relationship, references), .required = true},
    {"origin", AS_TEXT(note_relationship, origin)},
};
const shape note_relationship_shape = {SHAPE_OF(note_relationship, relationship_fields)};

static const shape_field values_fields[] = {
    {"table", AS_TEXT(note_values, table), .required = true},
    {"column", AS_TEXT(note_values, column), .required = true},
    {"values", AS_TEXTS(note_values, values), .required = true},
    {"origin", AS_TEXT(note_values, origin)},
};
const shape note_values_shape = {SHAPE_OF(note_values, values_fields)};

static const shape_field notes_fields[] = {
    {"v", AS_INTEGER(source_notes, version), .fallback = NOTES_VERSION,
     .when_default = DEFAULT_WRITTEN},
    {"hints", AS_STRUCTS(source_notes, hints, note_hint_shape)},
    {"glossary", AS_STRUCTS(source_notes, glossary, note_term_shape)},
    {"examples", AS_STRUCTS(source_notes, examples, note_example_shape)},
    {"questions", AS_TEXTS(source_notes, questions)},
    {"filters", AS_STRUCTS(source_notes, filters, note_filter_shape)},
    {"owner_descriptions", AS_STRUCTS(source_notes, owner_descriptions, note_description_shape)},
    {"relationships", AS_STRUCTS(source_notes, relationships, note_relationship_shape)},
    {"accepted_values", AS_STRUCTS(source_notes, accepted_values, note_values_shape)},
    {"descriptions", AS_OBJECT(source_notes, descriptions)},
};
const shape source_notes_shape = {SHAPE_OF(source_notes, notes_fields),
                                  KEEPS_ORIGINAL(source_notes, document)};

static json_t *object_under(json_t *parent, const char *name)
{
    if (!field(parent, name))
        json_object_set_new(parent, name, json_object());
    return field(parent, name);
}

static json_t *index_descriptions(const source_notes *self)
{
    json_t *by_name = json_object();
    for (size_t i = 0; i < self->owner_descriptions.count; i++) {
        const note_description *each = &self->owner_descriptions.items[i];
        if (!each->table || !each->text)
            continue;
        json_t *described = object_under(by_name, each->table);
        if (each->column)
            field_set_text(object_under(described, "columns"), each->column, each->text);
        else
            field_set_text(described, "text", each->text);
    }
    return by_name;
}

bool notes_decode(const json_t *document, source_notes *out, failure *why)
{
    shape_decode(&source_notes_shape, document, out, (shape_rules){.lenient = true}, NULL);
    out->owners_by_name = index_descriptions(out);
    if (out->version <= NOTES_VERSION)
        return true;
    notes_release(out);
    return fail(why, KIND_INVALID_REQUEST, "the notes were written by a newer askq");
}

void notes_release(source_notes *self)
{
    json_decref(self->owners_by_name);
    self->owners_by_name = NULL;
    shape_release(&source_notes_shape, self);
}

static const char *described_in(const json_t *by_name, const char *table_name, const char *column)
{
    const json_t *described = field(by_name, table_name);
    return column ? field_text(field(described, "columns"), column) : field_text(described, "text");
}

const char *notes_description(const source_notes *self, const char *table_name, const char *column)
{
    const char *owners = described_in(self->owners_by_name, table_name, column);
    return owners ? owners : described_in(self->descriptions, table_name, column);
}

static bool has_columns(const catalog_table *entry, const text_list *names)
{
    for (size_t i = 0; entry && i < names->count; i++)
        if (!catalog_find_column(entry, names->items[i]))
            return false;
    return entry && names->count > 0;
}

static bool has_key(const catalog_table *child, const note_relationship *join)
{
    for (size_t i = 0; i < child->foreign_keys.count; i++) {
        const catalog_key *key = &child->foreign_keys.items[i];
        if (text_equal(key->table, join->parent) &&
            text_list_has(&key->columns, join->columns.items[0]))
            return true;
    }
    return false;
}

static void add_relationship(const note_relationship *join, const source_catalog *catalog)
{
    if (!join->table || !join->parent)
        return;
    catalog_table *child = catalog_find_table(catalog, join->table);
    const catalog_table *parent = catalog_find_table(catalog, join->parent);
    if (!has_columns(child, &join->columns) || !has_columns(parent, &join->references) ||
        join->columns.count != join->references.count || has_key(child, join))
        return;
    catalog_key borrowed = {
        .columns = join->columns, .table = join->parent, .references = join->references};
    shape_copy(&catalog_key_shape, LIST_ADD(&child->foreign_keys), &borrowed);
}

static void add_values(const note_values *accepted, const source_catalog *catalog)
{
    if (!accepted->table || !accepted->column)
        return;
    const catalog_table *entry = catalog_find_table(catalog, accepted->table);
    catalog_column *column = entry ? catalog_find_column(entry, accepted->column) : NULL;
    if (!column || column->labels.count > 0)
        return;
    for (size_t i = 0; i < accepted->values.count; i++)
        text_list_add(&column->labels, accepted->values.items[i]);
}

void notes_extend_catalog(const source_notes *self, source_catalog *catalog)
{
    for (size_t i = 0; i < self->relationships.count; i++)
        add_relationship(&self->relationships.items[i], catalog);
    for (size_t i = 0; i < self->accepted_values.count; i++)
        add_values(&self->accepted_values.items[i], catalog);
}
