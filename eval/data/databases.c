#include "eval/data/databases.h"
#include "client/csv.h"
#include "client/records.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/names.h"
#include <ctype.h>
#include <dirent.h>
#include <string.h>

enum { DESCRIPTIONS_MAX_BYTES = 4 << 20 };

static char *database_folder(const eval_dataset *dataset, const char *database)
{
    AUTO_FREE char *parent = dataset_path(dataset, dataset_benchmark(dataset)->databases);
    return text_format("%s/%s", parent, database);
}

char *database_file(const eval_dataset *dataset, const char *database)
{
    AUTO_FREE char *folder = database_folder(dataset, database);
    return text_format("%s/%s.sqlite", folder, database);
}

static json_t *in_lower_case(const json_t *names)
{
    json_t *lowered = json_array();
    for (size_t index = 0; index < json_array_size(names); index++) {
        AUTO_FREE char *name = text_copy(json_string_value(json_array_get(names, index)));
        for (char *letter = name; letter && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        json_array_append_new(lowered, json_string(name));
    }
    return lowered;
}

json_t *database_table_names(const eval_dataset *dataset, const char *database, failure *why)
{
    AUTO_FREE char *path = dataset_path(dataset, dataset_benchmark(dataset)->tables);
    json_auto_t *schemas = records_read(path, (const char *const[]){"db_id", NULL}, why);
    if (!schemas)
        return NULL;
    for (size_t index = 0; index < json_array_size(schemas); index++) {
        const json_t *schema = json_array_get(schemas, index);
        if (text_equal(record_database(schema), database))
            return in_lower_case(field(schema, "table_names_original"));
    }
    fail(why, KIND_NOT_FOUND, "%s does not list its tables", path);
    return NULL;
}

static json_t *describe_column(const json_t *record)
{
    const char *meaning =
        field_text_or(record, "column_description", field_text_or(record, "column_name", ""));
    const char *values = field_text_or(record, "value_description", "");
    if (!*meaning && !*values)
        return NULL;
    return json_sprintf("%s%s%s", meaning, *meaning && *values ? "; " : "", values);
}

/* Some of BIRD's files are not UTF-8, which csv_parse mends and records_read would refuse. */
static json_t *describe_table(const char *path, const catalog_table *entry, failure *why)
{
    AUTO_BUFFER buffer content = {0};
    if (!file_read_text(path, DESCRIPTIONS_MAX_BYTES, &content, why))
        return NULL;
    json_auto_t *records = csv_parse(buffer_text(&content), content.size,
                                     (const char *const[]){"original_column_name", NULL}, why);
    if (!records) {
        fail(why, KIND_INVALID_REQUEST, "%s: %s", path, why->message);
        return NULL;
    }
    json_t *described = json_object();
    for (size_t index = 0; index < json_array_size(records); index++) {
        const json_t *record = json_array_get(records, index);
        const catalog_column *column =
            sql_column_named(entry, field_text_or(record, "original_column_name", ""));
        json_auto_t *text = describe_column(record);
        if (column && text)
            field_set(described, column->name, text);
    }
    return json_pack("{s:o}", "columns", described);
}

static void close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

json_t *database_descriptions(const eval_dataset *dataset, const char *database,
                              const source_catalog *catalog, failure *why)
{
    AUTO_FREE char *parent = database_folder(dataset, database);
    AUTO_FREE char *folder = text_format("%s/database_description", parent);
    __attribute__((cleanup(close_folder))) DIR *listing = opendir(folder);
    json_auto_t *descriptions = json_object();
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *extension = strrchr(entry->d_name, '.');
        if (!text_equal(extension, ".csv"))
            continue;
        AUTO_FREE char *name = text_copy_size(entry->d_name, (size_t)(extension - entry->d_name));
        const catalog_table *described = sql_table_named(catalog, name);
        if (!described)
            continue;
        AUTO_FREE char *path = text_format("%s/%s", folder, entry->d_name);
        json_t *description = describe_table(path, described, why);
        if (!description)
            return NULL;
        json_object_set_new(descriptions, described->name, description);
    }
    return json_incref(descriptions);
}
