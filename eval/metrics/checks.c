#include "eval/metrics/checks.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/data/databases.h"
#include <string.h>

typedef enum { NAME_UNKNOWN, NAME_UNREAD, NAME_READ } name_use;

static name_use table_use(const char *wanted, const json_t *references, const json_t *tables)
{
    const char *name = field_text(find_named(tables, wanted), "name");
    if (!name)
        return NAME_UNKNOWN;
    return field(references, name) ? NAME_READ : NAME_UNREAD;
}

static name_use column_use(const char *wanted, const json_t *references, const json_t *tables)
{
    name_use use = NAME_UNKNOWN;
    for (size_t index = 0; index < json_array_size(tables); index++) {
        const json_t *described = json_array_get(tables, index);
        const char *name = field_text_or(described, "name", "");
        size_t size = strlen(name);
        bool qualified = strncasecmp(wanted, name, size) == 0 && wanted[size] == '.';
        const json_t *column =
            find_named(field(described, "columns"), qualified ? wanted + size + 1 : wanted);
        if (column && field(field(references, name), field_text(column, "name")))
            return NAME_READ;
        use = column ? NAME_UNREAD : use;
    }
    return use;
}

/* A name that the database lacks fails too: a misspelt forbidden name would pass for ever. */
static void check_name(json_t *failures, const char *check, const char *name,
                       const json_t *references, const json_t *tables)
{
    bool required = text_starts_with(check, "required");
    bool is_table = strstr(check, "tables") != NULL;
    const char *noun = is_table ? "table" : "column";
    name_use use = (is_table ? table_use : column_use)(name, references, tables);
    if (use == NAME_UNKNOWN)
        json_array_append_new(failures, json_sprintf("the database has no %s %s", noun, name));
    else if (required && use == NAME_UNREAD)
        json_array_append_new(failures, json_sprintf("it does not read the %s %s", noun, name));
    else if (!required && use == NAME_READ)
        json_array_append_new(failures, json_sprintf("it reads the forbidden %s %s", noun, name));
}

json_t *checks_failures(json_t *checks, json_t *references, const json_t *catalog)
{
    if (!references)
        return json_pack("[s]", "there is no SQL query that parses, so nothing can be checked");
    json_t *failures = json_array();
    const char *check;
    json_t *names;
    json_object_foreach (checks, check, names) {
        for (size_t index = 0; index < json_array_size(names); index++) {
            const char *name = json_string_value(json_array_get(names, index));
            check_name(failures, check, name ? name : "", references, field(catalog, "tables"));
        }
    }
    return failures;
}
