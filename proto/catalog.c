#include "proto/catalog.h"
#include "common/json.h"
#include "common/text.h"

#define WRITTEN .when_default = DEFAULT_WRITTEN
#define NULL_IF_UNKNOWN .fallback = COUNT_UNKNOWN, .when_default = DEFAULT_AS_NULL

static const char *const form_names[] = {
    "plain",    "epoch_seconds", "epoch_milliseconds", "epoch_microseconds", "julian_days",
    "iso_date", "other_date",    "number_as_text",     "amount_as_text",     NULL,
};

static const shape_field path_fields[] = {
    {"keys", AS_TEXTS(catalog_path, keys), WRITTEN},
    {"type", AS_TEXT(catalog_path, type)},
    {"percent", AS_INTEGER(catalog_path, percent)},
    {"values", AS_TEXTS(catalog_path, values)},
};
const shape catalog_path_shape = {SHAPE_OF(catalog_path, path_fields)};

static const shape_field column_fields[] = {
    {"name", AS_TEXT(catalog_column, name), .required = true},
    {"sql_name", AS_TEXT(catalog_column, sql_name), .required = true},
    {"type", AS_TEXT(catalog_column, type), WRITTEN},
    {"nullable", AS_FLAG(catalog_column, nullable), .fallback = true, WRITTEN},
    {"comment", AS_TEXT(catalog_column, comment), WRITTEN},
    {"null_count", AS_INTEGER(catalog_column, null_count), NULL_IF_UNKNOWN},
    {"distinct_count", AS_INTEGER(catalog_column, distinct_count), NULL_IF_UNKNOWN},
    {"samples", AS_TEXTS(catalog_column, samples), WRITTEN},
    {"values", AS_TEXTS(catalog_column, values), WRITTEN},
    {"enum", AS_TEXTS(catalog_column, labels), WRITTEN},
    {"check", AS_TEXT(catalog_column, check)},
    {"unique", AS_FLAG(catalog_column, is_unique)},
    {"secret", AS_FLAG(catalog_column, is_secret)},
    {"personal", AS_TEXTS(catalog_column, personal)},
    {"looks_unique", AS_FLAG(catalog_column, looks_unique)},
    {"complete", AS_FLAG(catalog_column, is_complete)},
    {"stored_as", AS_CHOICE(catalog_column, form, form_names)},
    {"layout", AS_TEXT(catalog_column, layout)},
    {"earliest", AS_TEXT(catalog_column, earliest)},
    {"latest", AS_TEXT(catalog_column, latest)},
    {"range_sampled", AS_FLAG(catalog_column, is_range_sampled)},
    {"paths", AS_STRUCTS(catalog_column, paths, catalog_path_shape)},
    {"cells", AS_TEXTS(catalog_column, cells)},
};
const shape catalog_column_shape = {SHAPE_OF(catalog_column, column_fields)};

static const shape_field key_fields[] = {
    {"columns", AS_TEXTS(catalog_key, columns), WRITTEN},
    {"table", AS_TEXT(catalog_key, table), .required = true},
    {"references", AS_TEXTS(catalog_key, references), WRITTEN},
    {"inferred", AS_FLAG(catalog_key, is_inferred)},
};
const shape catalog_key_shape = {SHAPE_OF(catalog_key, key_fields)};

static const shape_field columns_fields[] = {
    {"table", AS_TEXT(catalog_columns, table)},
    {"columns", AS_TEXTS(catalog_columns, columns), WRITTEN},
};
static const shape columns_shape = {SHAPE_OF(catalog_columns, columns_fields)};

static const shape_field table_fields[] = {
    {"name", AS_TEXT(catalog_table, name), .required = true},
    {"sql_name", AS_TEXT(catalog_table, sql_name), .required = true},
    {"bare_name", AS_TEXT(catalog_table, bare_name)},
    {"kind", AS_TEXT(catalog_table, kind), WRITTEN},
    {"comment", AS_TEXT(catalog_table, comment), WRITTEN},
    {"row_count", AS_INTEGER(catalog_table, row_count), NULL_IF_UNKNOWN},
    {"primary_key", AS_TEXTS(catalog_table, primary_key), WRITTEN},
    {"rows_hidden", AS_FLAG(catalog_table, rows_hidden)},
    {"by_person", AS_FLAG(catalog_table, by_person)},
    {"row_security", AS_FLAG(catalog_table, has_row_security)},
    {"columns", AS_STRUCTS(catalog_table, columns, catalog_column_shape), WRITTEN},
    {"foreign_keys", AS_STRUCTS(catalog_table, foreign_keys, catalog_key_shape), WRITTEN},
    {"row_count_estimated", AS_FLAG(catalog_table, is_estimate)},
    {"sampled", AS_FLAG(catalog_table, is_sampled)},
    {"schema_comment", AS_TEXT(catalog_table, schema_comment)},
    {"definition", AS_TEXT(catalog_table, definition)},
    {"reads", AS_STRUCTS(catalog_table, reads, columns_shape)},
    {"unique_keys", AS_STRUCTS(catalog_table, unique_keys, columns_shape)},
};
const shape catalog_table_shape = {SHAPE_OF(catalog_table, table_fields)};

static const shape_field names_fields[] = {
    {"table", AS_TEXT(catalog_names, table)},
    {"column", AS_TEXT(catalog_names, column)},
    {"lines", AS_TEXT(catalog_names, lines)},
};
static const shape names_shape = {SHAPE_OF(catalog_names, names_fields)};

static const shape_field catalog_fields[] = {
    {"v", AS_INTEGER(source_catalog, version), .fallback = CATALOG_VERSION, WRITTEN},
    {"dialect", AS_TEXT(source_catalog, dialect), WRITTEN},
    {"server_version", AS_TEXT(source_catalog, server_version), WRITTEN},
    {"tables", AS_STRUCTS(source_catalog, tables, catalog_table_shape), WRITTEN},
    {"timezone", AS_TEXT(source_catalog, timezone), WRITTEN},
    {"guard", AS_JSON(source_catalog, guard)},
    {"names", AS_STRUCTS(source_catalog, names, names_shape)},
};
const shape source_catalog_shape = {SHAPE_OF(source_catalog, catalog_fields)};

static void default_to(char **text, const char *fallback)
{
    if (!*text)
        *text = text_copy(fallback);
}

static void complete_names(catalog_table *entry)
{
    default_to(&entry->name, "");
    default_to(&entry->sql_name, entry->name);
    for (size_t i = 0; i < entry->columns.count; i++) {
        catalog_column *column = &entry->columns.items[i];
        default_to(&column->name, "");
        default_to(&column->sql_name, column->name);
    }
    for (size_t i = 0; i < entry->foreign_keys.count; i++)
        default_to(&entry->foreign_keys.items[i].table, "");
}

static bool check_version(const json_t *document, failure *why)
{
    return field_integer(document, "v", CATALOG_VERSION) <= CATALOG_VERSION ||
           fail(why, KIND_INVALID_REQUEST, "the catalog was written by a newer askq");
}

bool catalog_decode_guard(const json_t *document, json_t **guard, failure *why)
{
    if (!check_version(document, why))
        return false;
    *guard = json_incref(field(document, "guard"));
    return true;
}

bool catalog_decode(const json_t *document, source_catalog *out, failure *why)
{
    *out = (source_catalog){0};
    if (!check_version(document, why))
        return false;
    shape_decode(&source_catalog_shape, document, out, (shape_rules){.lenient = true}, NULL);
    for (size_t i = 0; i < out->tables.count; i++)
        complete_names(&out->tables.items[i]);
    return true;
}

void catalog_release(source_catalog *self)
{
    shape_release(&source_catalog_shape, self);
}

catalog_table *catalog_find_table(const source_catalog *self, const char *name)
{
    for (size_t i = 0; i < self->tables.count; i++)
        if (text_equal(self->tables.items[i].name, name))
            return &self->tables.items[i];
    return NULL;
}

const char *catalog_bare_name(const catalog_table *self)
{
    if (!self->bare_name)
        return self->name;
    return self->bare_name[0] ? self->bare_name : NULL;
}

catalog_column *catalog_find_column(const catalog_table *self, const char *name)
{
    for (size_t i = 0; i < self->columns.count; i++)
        if (text_equal(self->columns.items[i].name, name))
            return &self->columns.items[i];
    return NULL;
}

bool catalog_is_unique(const catalog_table *self, const catalog_column *column)
{
    return column->is_unique || column->looks_unique ||
           (self->primary_key.count == 1 && text_equal(self->primary_key.items[0], column->name));
}

char *catalog_describe_form(const catalog_column *self)
{
    const char *layout = self->layout ? self->layout : "";
    switch (self->form) {
    case STORED_PLAINLY:
        break;
    case STORED_EPOCH_SECONDS:
        return text_copy("epoch seconds");
    case STORED_EPOCH_MILLISECONDS:
        return text_copy("epoch milliseconds");
    case STORED_EPOCH_MICROSECONDS:
        return text_copy("epoch microseconds");
    case STORED_JULIAN_DAYS:
        return text_copy("Julian day numbers");
    case STORED_ISO_DATE:
    case STORED_OTHER_DATE:
        return text_format("dates written %s", layout);
    case STORED_NUMBER_AS_TEXT:
        return text_copy("numbers as text");
    case STORED_AMOUNT_AS_TEXT:
        return text_format("amounts as text, written %s", layout);
    }
    return NULL;
}

char *catalog_path_text(const catalog_path *self)
{
    buffer out = {0};
    for (size_t i = 0; i < self->keys.count; i++) {
        const char *key = self->keys.items[i];
        buffer_printf(&out, "%s%s", i > 0 && !text_equal(key, "[]") ? "." : "", key);
    }
    return buffer_take(&out);
}
