#include "executor/source/postgres_path.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/guard/postgres_scope.h"

enum { NAMED_MAX = 50 };

/* This runs on the role's own search path, so every name in it is qualified. */
enum { S_PATH, S_ZONE, S_MONEY_DECIMALS };
static const char session_sql[] = "SELECT pg_catalog.to_json(pg_catalog.current_schemas(false)),"
                                  " pg_catalog.current_setting('TimeZone'),"
                                  " pg_catalog.scale('0'::pg_catalog.money::pg_catalog.numeric)";

/* The guard relies on a built-in's name meaning the built-in, so pg_catalog is always searched
 * first, and the system's other schemas never. */
bool postgres_read_path(postgres_link *link, source_call *call, json_t *guard, failure *why)
{
    AUTO_RESULT PGresult *rows = postgres_link_ask_as_role(link, call, session_sql, why);
    if (!rows)
        return false;
    json_auto_t *own_path = json_loads(PQgetvalue(rows, 0, S_PATH), 0, NULL);
    json_t *path = json_array();
    size_t index;
    json_t *schema;
    json_array_foreach (own_path, index, schema) {
        const char *name = json_string_value(schema);
        if (!text_starts_with(name, "pg_") && !text_equal(name, "information_schema"))
            json_array_append(path, schema);
        else if (index > 0 || !text_equal(name, "pg_catalog"))
            field_set(guard, "moved_schema", schema);
    }
    json_object_set_new(guard, "search_path", path);
    field_set_text(guard, "timezone", PQgetvalue(rows, 0, S_ZONE));
    field_set_text(guard, "money_decimals", PQgetvalue(rows, 0, S_MONEY_DECIMALS));
    return true;
}

void postgres_mark_bare(const json_t *guard, json_t *relations)
{
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        const char *schema = field_text(relation, "schema");
        const char *name = field_text(relation, "name");
        bool bare = text_equal(schema_on_path(guard, "relations", name), schema);
        field_set_flag(relation, "bare", bare);
        if (bare || !text_equal(schema, "public") || text_starts_with(name, "pg_"))
            continue;
        AUTO_FREE char *qualified = text_format("public.%s", field_text(relation, "sql_name"));
        field_set_text(relation, "sql_name", qualified);
    }
}

static json_t *notice_of_name(const char *name, const char *suffix, const char *schema)
{
    if (!schema)
        return notice_new("search_path",
                          "public is not on this role's search path, so %s%s must be written "
                          "public.%s%s",
                          name, suffix, name, suffix);
    return notice_new("search_path",
                      "by this role's search path, %s%s means %s.%s%s and not public.%s%s", name,
                      suffix, schema, name, suffix, name, suffix);
}

/* `group` is the guard's "relations" or "functions". */
static void warn_of_names(const json_t *guard, const char *group, const char *suffix,
                          json_t *warnings)
{
    size_t count = 0;
    const char *name;
    json_t *entry;
    json_object_foreach (field(field(guard, group), "public"), name, entry) {
        const char *schema = schema_on_path(guard, group, name);
        if (field_flag(entry, "hidden") || text_starts_with(name, "pg_") ||
            text_equal(schema, "public"))
            continue;
        if (++count <= NAMED_MAX)
            json_array_append_new(warnings, notice_of_name(name, suffix, schema));
    }
    if (count > NAMED_MAX)
        json_array_append_new(warnings,
                              notice_new("search_path",
                                         "%zu more of public's %s need that schema before their "
                                         "names",
                                         count - NAMED_MAX, group));
}

void postgres_warn_of_path(const json_t *guard, json_t *warnings)
{
    warn_of_names(guard, "relations", "", warnings);
    warn_of_names(guard, "functions", "()", warnings);
    if (field(guard, "moved_schema"))
        json_array_append_new(warnings,
                              notice_new("search_path",
                                         "this role's search path has %s, but askq always searches "
                                         "pg_catalog first, and no other schema of the system",
                                         field_text(guard, "moved_schema")));
}
