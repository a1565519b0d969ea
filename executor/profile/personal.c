#include "executor/profile/personal.h"
#include "common/text.h"
#include "executor/guard/access.h"
#include "executor/profile/personal_forms.h"
#include <string.h>

enum { VALUES_TRIED_MAX = 2000, COLUMNS_NAMED_MAX = 100, BARE_PERCENT_MIN = 80 };

static const struct {
    personal_kind kind;
    const char *name;
} kinds[] = {
    {PERSONAL_EMAIL, "email"},
    {PERSONAL_PHONE, "phone"},
    {PERSONAL_CARD, "card"},
    {PERSONAL_IDENTITY, "identity"},
};

static void mark(catalog_column *column, unsigned found)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((found & kinds[i].kind) && !text_list_has(&column->personal, kinds[i].name))
            text_list_add(&column->personal, kinds[i].name);
}

/* What one column or JSON path has shown so far. */
typedef struct {
    unsigned named;
    unsigned found;
    unsigned found_bare;
    size_t bare_count;
    size_t bare_hits;
} tally;

static void count(tally *self, const char *text)
{
    unsigned found = personal_in(text, self->named);
    if (self->named || !personal_is_bare_number(text)) {
        self->found |= found;
        return;
    }
    self->found_bare |= found;
    self->bare_count++;
    self->bare_hits += found != 0;
}

static unsigned verdict(const tally *self)
{
    bool are_most = self->bare_hits * 100 >= self->bare_count * BARE_PERCENT_MIN;
    return self->found | (are_most ? self->found_bare : 0);
}

void personal_describe(catalog_column *column, sample_values values)
{
    tally seen = {.named = personal_by_name(column->name)};
    for (size_t i = 0; i < values.count && i < VALUES_TRIED_MAX; i++)
        if (values.items[i].kind != CELL_BINARY)
            count(&seen, values.items[i].text);
    mark(column, verdict(&seen));
}

static unsigned kinds_in(const text_list *values, unsigned named)
{
    tally seen = {.named = named};
    for (size_t i = 0; i < values->count; i++)
        count(&seen, values->items[i]);
    return verdict(&seen);
}

static unsigned named_by_path(const catalog_path *path)
{
    size_t last = path->keys.count;
    while (last > 0 && text_equal(path->keys.items[last - 1], "[]"))
        last--;
    return last > 0 ? personal_by_name(path->keys.items[last - 1]) : 0;
}

/* Values are also listed from looks that follow the sample, and from deep inside documents. */
static void mark_listed(catalog_column *column)
{
    unsigned named = personal_by_name(column->name);
    if (column->values.count > 0)
        mark(column, kinds_in(&column->values, named));
    for (size_t i = 0; i < column->paths.count; i++) {
        const catalog_path *path = &column->paths.items[i];
        mark(column, kinds_in(&path->values, named_by_path(path)));
    }
}

static bool is_prose(const char *text)
{
    return strchr(text, ' ') && strpbrk(text, "abcdefghijklmnopqrstuvwxyz");
}

/* Where most are an address or a number and nothing else, the rest are too, in some form that is
 * not known here. Gives whether that was so. */
static bool drop_personal(text_list *values, unsigned named)
{
    size_t before = values->count;
    size_t kept = 0;
    size_t plain = 0;
    for (size_t i = 0; i < before; i++) {
        if (personal_in(values->items[i], named)) {
            plain += !is_prose(values->items[i]);
            free(values->items[i]);
        } else {
            values->items[kept++] = values->items[i];
        }
    }
    values->count = kept;
    bool are_most = before > 0 && plain * 2 >= before;
    if (are_most)
        text_list_release(values);
    return are_most;
}

static void withhold_column(catalog_column *column)
{
    unsigned named = personal_by_name(column->name);
    bool is_whole = drop_personal(&column->samples, named) || named;
    drop_personal(&column->values, named);
    if (is_whole || column->paths.count > 0) {
        text_list_release(&column->samples);
        text_list_release(&column->values);
    }
    for (size_t i = 0; i < column->paths.count; i++)
        drop_personal(&column->paths.items[i].values, named_by_path(&column->paths.items[i]));
    text_list_release(&column->cells);
    column->is_complete = false;
    if (!is_whole)
        return;
    /* Ten digits pass for a time, whose range would then give two of the numbers away. */
    column->form = STORED_PLAINLY;
    free(column->layout);
    free(column->earliest);
    free(column->latest);
    column->layout = column->earliest = column->latest = NULL;
}

/* Gives the kinds that were among them. */
static unsigned sift_names(catalog_names *names, bool drops)
{
    unsigned found = 0;
    buffer kept = {0};
    char *rest = NULL;
    for (char *line = strtok_r(names->lines, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        unsigned in_line = personal_in(line, 0);
        found |= in_line;
        if (!in_line || !drops)
            buffer_printf(&kept, "%s\n", line);
    }
    free(names->lines);
    names->lines = buffer_take(&kept);
    return found;
}

/* The catalog has a schema only as a part of a table's name. */
static bool is_allowed(access_rules *allowed, const char *table_name, const char *column)
{
    if (!access_has_allow_list(allowed))
        return false;
    const char *dot = strchr(table_name, '.');
    AUTO_FREE char *schema = dot ? text_copy_size(table_name, (size_t)(dot - table_name)) : NULL;
    return access_shows(allowed, (column_path){"public", table_name, column}) ||
           (dot && access_shows(allowed, (column_path){schema, dot + 1, column}));
}

static void append_column(buffer *out, const catalog_table *entry, const catalog_column *column)
{
    buffer_printf(out, "%s%s.%s (", out->size > 0 ? ", " : "", entry->name, column->name);
    for (size_t i = 0; i < column->personal.count; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", column->personal.items[i]);
    buffer_append_char(out, ')');
}

static void withhold_all(source_catalog *catalog, access_rules *allowed, json_t *warnings)
{
    AUTO_BUFFER buffer listed = {0};
    size_t withheld = 0;
    for (size_t t = 0; t < catalog->tables.count; t++) {
        const catalog_table *entry = &catalog->tables.items[t];
        for (size_t i = 0; i < entry->columns.count; i++) {
            catalog_column *column = &entry->columns.items[i];
            mark_listed(column);
            if (column->personal.count == 0 || is_allowed(allowed, entry->name, column->name))
                continue;
            withhold_column(column);
            if (++withheld <= COLUMNS_NAMED_MAX)
                append_column(&listed, entry, column);
        }
    }
    if (withheld > COLUMNS_NAMED_MAX)
        buffer_printf(&listed, " and %zu more, which `askq db show` marks",
                      withheld - COLUMNS_NAMED_MAX);
    if (withheld > 0)
        json_array_append_new(
            warnings, notice_new("personal_data",
                                 "what looks like personal data is kept out of the samples of %s. "
                                 "Queries can still read it: hide a column with --deny, or allow "
                                 "its samples with --personal",
                                 listed.data));
}

bool personal_withhold(source_catalog *catalog, const source_options *options, json_t *warnings,
                       failure *why)
{
    access_rules *allowed = access_new(&(source_options){.allow = options->personal}, why);
    if (!allowed)
        return false;
    for (size_t i = 0; i < catalog->names.count; i++) {
        catalog_names *names = &catalog->names.items[i];
        unsigned found = sift_names(names, !is_allowed(allowed, names->table, names->column));
        mark(catalog_find_column(catalog_find_table(catalog, names->table), names->column), found);
    }
    withhold_all(catalog, allowed, warnings);
    access_destroy(&allowed);
    return true;
}
