#include "client/cli/show/schema_table.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/text.h"

enum { VALUES_SHOWN = 12 };

static void append_list(buffer *out, const text_list *items, size_t most)
{
    for (size_t i = 0; i < items->count && i < most; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", items->items[i]);
    buffer_append_text(out, items->count > most ? ", ..." : "");
}

static void append_names(buffer *out, const char *before, const text_list *names)
{
    buffer_printf(out, "%s (", before);
    append_list(out, names, names->count);
    buffer_append_char(out, ')');
}

static void append_keys(buffer *out, const catalog_table *entry)
{
    if (entry->by_person)
        buffer_append_text(out, "its rows depend on who asks, so it has no counts or samples\n");
    if (entry->primary_key.count > 0) {
        append_names(out, "primary key", &entry->primary_key);
        buffer_append_char(out, '\n');
    }
    for (size_t i = 0; i < entry->columns.count; i++)
        if (entry->columns.items[i].is_unique)
            buffer_printf(out, "unique (%s)\n", entry->columns.items[i].name);
    for (size_t i = 0; i < entry->unique_keys.count; i++) {
        append_names(out, "unique", &entry->unique_keys.items[i].columns);
        buffer_append_char(out, '\n');
    }
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *key = &entry->foreign_keys.items[i];
        append_names(out, key->is_inferred ? "inferred join" : "foreign key", &key->columns);
        buffer_append_text(out, " → ");
        append_names(out, key->table, &key->references);
        buffer_append_char(out, '\n');
    }
}

static void append_paths(buffer *out, const catalog_column *column)
{
    for (size_t i = 0; i < column->paths.count; i++) {
        const catalog_path *path = &column->paths.items[i];
        AUTO_FREE char *keys = catalog_path_text(path);
        buffer_printf(out, "%s: JSON %s at %s, in %lld%%%s", column->name,
                      path->type ? path->type : "value", keys, (long long)path->percent,
                      path->values.count > 0 ? ": " : "");
        append_list(out, &path->values, VALUES_SHOWN);
        buffer_append_char(out, '\n');
    }
}

static void append_facts(buffer *out, const catalog_column *column)
{
    const char *name = column->name;
    AUTO_FREE char *form = catalog_describe_form(column);
    if (column->is_secret)
        buffer_printf(out, "%s: may hold passwords or keys, so no value is kept\n", name);
    if (column->personal.count > 0) {
        buffer_append_text(out, name);
        append_names(out, ": looks like personal data", &column->personal);
        buffer_append_char(out, '\n');
    }
    if (form)
        buffer_printf(out, "%s: %s\n", name, form);
    if (column->earliest && column->latest)
        buffer_printf(out, "%s: from %s to %s%s\n", name, column->earliest, column->latest,
                      column->is_range_sampled ? " in the sample" : "");
    if (column->labels.count > 0) {
        buffer_printf(out, "%s: one of ", name);
        append_list(out, &column->labels, VALUES_SHOWN);
        buffer_append_char(out, '\n');
    }
    if (column->check)
        buffer_printf(out, "%s: check %s\n", name, column->check);
    append_paths(out, column);
}

static void append_code_rows(buffer *out, const catalog_table *entry)
{
    for (size_t row = 0;; row++) {
        size_t shown = 0;
        for (size_t i = 0; i < entry->columns.count; i++) {
            const text_list *cells = &entry->columns.items[i].cells;
            if (row < cells->count)
                buffer_printf(out, "%s%s", shown++ > 0 ? " | " : "row: ", cells->items[row]);
        }
        if (shown == 0)
            return;
        buffer_append_char(out, '\n');
    }
}

void print_table_types(const catalog_table *entry)
{
    say(stdout, STYLE_SERIES, "\n%s", entry->name);
    if (entry->row_count != COUNT_UNKNOWN)
        say(stdout, STYLE_PLAIN, ": %lld row%s", (long long)entry->row_count,
            entry->row_count == 1 ? "" : "s");
    say(stdout, STYLE_PLAIN, "\n");
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        say(stdout, STYLE_DIM, "  %-13s", column->type ? column->type : "");
        say(stdout, STYLE_PLAIN, "  %s", column->name);
        say(stdout, STYLE_DIM, "%s%s\n", column->comment ? "  " : "",
            column->comment ? column->comment : "");
    }
}

void print_schema_table(const catalog_table *entry)
{
    say(stdout, STYLE_SERIES, "\n%s", entry->name);
    say(stdout, STYLE_DIM, "  %s", entry->kind ? entry->kind : "table");
    if (entry->row_count != COUNT_UNKNOWN)
        say(stdout, STYLE_DIM, ", rows: %s%lld", entry->is_estimate ? "about " : "",
            (long long)entry->row_count);
    say(stdout, STYLE_PLAIN, "%s%s\n", entry->comment ? "  " : "",
        entry->comment ? entry->comment : "");
    json_auto_t *columns = json_array();
    for (size_t i = 0; i < entry->columns.count; i++)
        json_array_append_new(columns,
                              shape_to_json(&catalog_column_shape, &entry->columns.items[i]));
    print_records(columns, (const char *const[]){"name", "type", "nullable", "comment", NULL});

    AUTO_BUFFER buffer facts = {0};
    append_keys(&facts, entry);
    for (size_t i = 0; i < entry->columns.count; i++)
        append_facts(&facts, &entry->columns.items[i]);
    append_code_rows(&facts, entry);
    if (entry->definition)
        buffer_printf(&facts, "defined as %s\n", entry->definition);
    say(stdout, STYLE_DIM, "%s", buffer_text(&facts));
}
