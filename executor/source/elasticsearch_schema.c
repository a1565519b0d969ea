#include "executor/source/elasticsearch_schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const keywords[] = {"and", "as", "asc",   "by",   "desc",  "false", "first",
                                       "in",  "is", "last",  "like", "not",   "null",  "nulls",
                                       "on",  "or", "rlike", "true", "where", "with",  NULL};

/* Not columns: containers of other fields, the absence of a field, and what ES|QL cannot read. */
static const char *const hidden_types[] = {"object",        "nested",
                                           "passthrough",   "unmapped",
                                           "binary",        "completion",
                                           "percolator",    "rank_feature",
                                           "rank_features", "search_as_you_type",
                                           "double_range",  "float_range",
                                           "integer_range", "ip_range",
                                           "long_range",    NULL};

/* As it ages, a hidden index gains prefixes, as in partial-restored-shrink-ab12-.ds-logs-... */
static const char *without_lifecycle_prefixes(const char *index)
{
    static const char *const prefixes[] = {"partial-", "restored-", "shrink-", "downsample-",
                                           "fm-clone-"};
    const char *hidden = strstr(index, "-.");
    for (size_t i = 0; hidden && i < COUNT_OF(prefixes); i++)
        if (text_starts_with(index, prefixes[i]))
            return hidden + 1;
    return index;
}

/* A data stream's backing index is .ds-STREAM-DATE-GENERATION. NULL for other hidden indices. */
static char *table_name_of(const char *index)
{
    index = without_lifecycle_prefixes(index);
    if (index[0] != '.')
        return text_copy(index);
    if (!text_starts_with(index, ".ds-") || index[strlen(".ds-")] == '.')
        return NULL;
    char *name = text_copy(index + strlen(".ds-"));
    for (int suffixes = 0; suffixes < 2 && strrchr(name, '-'); suffixes++)
        *strrchr(name, '-') = '\0';
    return name;
}

static char *spell_index(const char *name)
{
    bool plain =
        !strpbrk(name, "=[]();") && !text_equal(name, "metadata") && !text_equal(name, "with");
    return text_format(plain ? "%s" : "\"%s\"", name);
}

static bool is_plain_part(char *part)
{
    if (!*part || isdigit((unsigned char)*part))
        return false;
    for (char *next = part; *next; next++) {
        if (!isalnum((unsigned char)*next) && *next != '_' && !(next == part && *next == '@'))
            return false;
        *next = (char)tolower((unsigned char)*next);
    }
    return !text_in(part, keywords);
}

static char *spell_field(const char *name)
{
    AUTO_FREE char *copy = text_copy(name);
    bool plain = true;
    for (char *rest = copy; plain && rest;)
        plain = is_plain_part(strsep(&rest, "."));
    if (plain)
        return text_copy(name);
    buffer text = {0};
    buffer_append_char(&text, '`');
    for (const char *next = name; *next; next++) {
        if (*next == '`')
            buffer_append_char(&text, '`');
        buffer_append_char(&text, *next);
    }
    buffer_append_char(&text, '`');
    return buffer_take(&text);
}

/* Gives each index its table's place in the catalog, which the indices of a data stream share. */
static json_t *add_tables(const json_t *indices, source_catalog *catalog)
{
    json_t *by_index = json_object();
    json_auto_t *by_name = json_object();
    for (size_t i = 0; i < json_array_size(indices); i++) {
        const char *index = json_string_value(json_array_get(indices, i));
        AUTO_FREE char *name = index ? table_name_of(index) : NULL;
        if (!name)
            continue;
        if (!field(by_name, name)) {
            AUTO_FREE char *spelt = spell_index(name);
            field_set_integer(by_name, name, (int64_t)catalog->tables.count);
            catalog_add_table(catalog, name, spelt, "table");
        }
        field_set(by_index, index, field(by_name, name));
    }
    return by_index;
}

/* Fields come one at a time, so a column that the table has already is its last. */
static void add_column(catalog_table *entry, const char *name, const char *type)
{
    size_t count = entry->columns.count;
    catalog_column *last = count > 0 ? &entry->columns.items[count - 1] : NULL;
    if (!last || !text_equal(last->name, name)) {
        AUTO_FREE char *spelt = spell_field(name);
        catalog_add_column(entry, name, spelt, type);
    } else if (!last->comment && !text_equal(last->type, type)) {
        last->comment =
            text_copy("Its type differs between indices: convert it first, as in ::keyword");
    }
}

/* With no list of indices, a type holds in all of them. */
static bool holds_in(const json_t *capabilities, const char *index)
{
    const json_t *indices = field(capabilities, "indices");
    for (size_t i = 0; i < json_array_size(indices); i++)
        if (text_equal(json_string_value(json_array_get(indices, i)), index))
            return true;
    return capabilities && !indices;
}

/* ES|QL cannot read a field that lies at any depth inside a nested one. */
static bool is_nested(const json_t *fields, const char *name, const char *index)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (holds_in(field(json_object_getn(fields, name, (size_t)(dot - name)), "nested"), index))
            return true;
    return false;
}

static void add_field(source_catalog *catalog, const json_t *by_index, const json_t *all_indices,
                      const json_t *fields, const char *name)
{
    json_t *types = field(fields, name);
    const char *type = NULL;
    json_t *capabilities = NULL;
    json_object_foreach (types, type, capabilities) {
        if (type[0] == '_' || text_in(type, hidden_types) ||
            field_flag(capabilities, "metadata_field"))
            continue;
        const json_t *own = field(capabilities, "indices");
        const json_t *indices = own ? own : all_indices;
        for (size_t i = 0; i < json_array_size(indices); i++) {
            const char *index = json_string_value(json_array_get(indices, i));
            int64_t place = index ? field_integer(by_index, index, -1) : -1;
            if (place >= 0 && !is_nested(fields, name, index))
                add_column(&catalog->tables.items[place], name, type);
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool elasticsearch_schema_read(const json_t *reply, source_catalog *catalog, failure *why)
{
    const json_t *indices = field(reply, "indices");
    json_t *fields = field(reply, "fields");
    if (!json_is_array(indices) || !json_is_object(fields))
        return fail(
            why, KIND_EXECUTION_FAILED,
            "the reply lists no indices and fields; check that the server is Elasticsearch");
    json_auto_t *by_index = add_tables(indices, catalog);

    /* The server's order is arbitrary, and the catalog's version must not change with it. */
    AUTO_FREE const char **names = memory_new(json_object_size(fields) + 1, sizeof *names);
    size_t count = 0;
    for (void *at = json_object_iter(fields); at; at = json_object_iter_next(fields, at))
        names[count++] = json_object_iter_key(at);
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        add_field(catalog, by_index, indices, fields, names[i]);
    return true;
}
