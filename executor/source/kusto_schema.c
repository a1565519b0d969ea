#include "executor/source/kusto_schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"
#include <ctype.h>
#include <string.h>

/* Likely names that Kusto's parser does not take bare. */
static const char reserved[] =
    " accumulate alias and as asc between bool boolean by byte cancel card char contains cycles"
    " datatable date datetime decimal desc double dynamic earliest evaluate external_data"
    " externaldata entity_group false find first flags float has in int int16 int32 int64 int8"
    " invoke journal kind last latest like long missing of or others print project queries real"
    " relaxed sample seal search set shards simple sql statistics string time timeline timespan"
    " title to true uint ulong union uniqueid verbose viewers views where ";

static const struct {
    const char *dotnet;
    const char *kusto;
} type_names[] = {
    {"System.SByte", "bool"},        {"System.Boolean", "bool"},
    {"System.Int32", "int"},         {"System.Int64", "long"},
    {"System.Double", "real"},       {"System.Data.SqlTypes.SqlDecimal", "decimal"},
    {"System.String", "string"},     {"System.DateTime", "datetime"},
    {"System.TimeSpan", "timespan"}, {"System.Guid", "guid"},
    {"System.Object", "dynamic"},
};

static bool is_plain(const char *name)
{
    for (const char *next = name; *next; next++)
        if (!isalpha((unsigned char)*next) && *next != '_' &&
            !(next > name && isdigit((unsigned char)*next)))
            return false;
    AUTO_FREE char *padded = text_format(" %s ", name);
    return !strstr(reserved, padded);
}

static char *bracket(const char *name)
{
    buffer text = {0};
    buffer_append_text(&text, "['");
    for (const char *next = name; *next; next++)
        if (*next == '\'' || *next == '\\' || iscntrl((unsigned char)*next))
            buffer_printf(&text, "\\x%02x", (unsigned char)*next);
        else
            buffer_append_char(&text, *next);
    buffer_append_text(&text, "']");
    return buffer_take(&text);
}

static char *spell(const char *name)
{
    return is_plain(name) ? text_copy(name) : bracket(name);
}

char *kusto_schema_command(const char *database)
{
    AUTO_FREE char *name = bracket(database);
    return text_format(".show database %s schema as json", name);
}

static const char *type_of(const json_t *column)
{
    const char *dotnet = field_text_or(column, "Type", "");
    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        if (text_equal(dotnet, type_names[i].dotnet))
            return type_names[i].kusto;
    return field_text_or(column, "CslType", dotnet);
}

static char *copy_comment(const json_t *description)
{
    const char *comment = field_text_or(description, "DocString", "");
    return *comment ? text_copy(comment) : NULL;
}

static void add_tables(source_catalog *catalog, json_t *descriptions, const char *kind)
{
    const char *name = NULL;
    json_t *description = NULL;
    json_object_foreach (descriptions, name, description) {
        AUTO_FREE char *spelt = spell(name);
        catalog_table *entry = catalog_add_table(catalog, name, spelt, kind);
        entry->comment = copy_comment(description);
        size_t i = 0;
        const json_t *column = NULL;
        json_array_foreach (field(description, "OrderedColumns"), i, column) {
            const char *column_name = field_text_or(column, "Name", "");
            AUTO_FREE char *column_spelt = spell(column_name);
            catalog_column *added =
                catalog_add_column(entry, column_name, column_spelt, type_of(column));
            added->comment = copy_comment(column);
        }
    }
}

bool kusto_schema_read(const json_t *reply, source_catalog *catalog, failure *why)
{
    const json_t *rows = field(json_array_get(field(reply, "Tables"), 0), "Rows");
    const char *text = json_string_value(json_array_get(json_array_get(rows, 0), 0));
    json_auto_t *schema = text ? json_loads(text, 0, NULL) : NULL;
    /* The key is the database's own name, which need not be the one that was asked for. */
    const json_t *database = json_object_iter_value(json_object_iter(field(schema, "Databases")));
    if (!database)
        return fail(why, KIND_EXECUTION_FAILED,
                    "the reply holds no database schema; check the database's name and that the "
                    "server is a Kusto cluster");
    add_tables(catalog, field(database, "Tables"), "table");
    add_tables(catalog, field(database, "MaterializedViews"), "view");
    return true;
}
