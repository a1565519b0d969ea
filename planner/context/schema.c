#include "planner/context/schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/index_cache.h"
#include "planner/context/links.h"
#include "planner/excerpt.h"
#include <assert.h>
#include <ctype.h>

enum { EMBEDDED_MAX_BYTES = 1200, MARKED_TABLES_MIN = 4 };

const char *column_remark(const schema_table *self, const catalog_column *column)
{
    size_t place = (size_t)(column - self->entry->columns.items);
    assert(place < self->entry->columns.count);
    return self->column_remarks[place];
}

static char *in_lower_case(const char *name)
{
    char *lowered = text_copy(name);
    for (char *at = lowered; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lowered;
}

schema_table *schema_find_table(const schema *self, const char *name)
{
    if (!name)
        return NULL;
    int64_t place = field_integer(self->places, name, -1);
    if (place < 0) {
        AUTO_FREE char *lowered = in_lower_case(name);
        place = field_integer(self->places, lowered, -1);
    }
    return place < 0 ? NULL : &self->tables[place];
}

bool table_list_has(const table_list *self, size_t table)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i] == table)
            return true;
    return false;
}

bool schema_table_has_notes(const schema_table *self)
{
    for (size_t i = 0; i < self->entry->columns.count; i++)
        if (self->column_remarks[i][0])
            return true;
    return self->remark[0] || self->hints.count > 0 || self->filters.count > 0;
}

const char *schema_bare_name(const schema_table *self)
{
    const char *dot = strchr(self->entry->name, '.');
    return dot && dot[1] ? dot + 1 : self->entry->name;
}

static const char *remark_of(const char *description, const char *comment)
{
    return description && description[0] ? description : or_empty(comment);
}

static void read_remarks(schema_table *self, const source_notes *notes)
{
    const catalog_table *entry = self->entry;
    self->is_described = field(notes->descriptions, entry->name) != NULL;
    self->remark = remark_of(notes_description(notes, entry->name, NULL), entry->comment);
    self->column_remarks = (const char **)memory_new(entry->columns.count + 1, sizeof(char *));
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        self->column_remarks[i] =
            remark_of(notes_description(notes, entry->name, column->name), column->comment);
    }
}

static void read_tables(schema *self)
{
    self->table_count = self->catalog.tables.count;
    self->tables = memory_new(self->table_count + 1, sizeof(schema_table));
    for (size_t i = 0; i < self->table_count; i++) {
        schema_table *each = &self->tables[i];
        each->entry = &self->catalog.tables.items[i];
        read_remarks(each, &self->notes);
        field_set_integer(self->places, each->entry->name, (int64_t)i);
        AUTO_FREE char *lowered = in_lower_case(each->entry->name);
        if (!field(self->places, lowered))
            field_set_integer(self->places, lowered, (int64_t)i);
    }
}

/* A warehouse marks each table's role with a prefix. One table called factory proves nothing. */
static void read_subjects(const schema *self)
{
    static const char *const roles[] = {"dim", "fact", "fct", "tbl", "stg", "lkp", "vw"};
    for (size_t i = 0; i < self->table_count; i++)
        self->tables[i].subject = schema_bare_name(&self->tables[i]);
    size_t marked = 0;
    AUTO_FREE size_t *sizes = memory_new(self->table_count + 1, sizeof(size_t));
    for (size_t i = 0; i < self->table_count; i++) {
        for (size_t r = 0; r < COUNT_OF(roles); r++)
            if (strncasecmp(self->tables[i].subject, roles[r], strlen(roles[r])) == 0)
                sizes[i] = strlen(roles[r]);
        marked += sizes[i] > 0;
    }
    for (size_t i = 0; marked >= MARKED_TABLES_MIN && i < self->table_count; i++)
        self->tables[i].subject += sizes[i];
}

static void read_hints(const schema *self)
{
    for (size_t i = 0; i < self->notes.hints.count; i++) {
        const note_hint *hint = &self->notes.hints.items[i];
        schema_table *subject = schema_find_table(self, hint->table);
        if (subject && hint->text && hint->triggers.count == 0)
            text_list_add(&subject->hints, hint->text);
    }
}

static void read_filters(const schema *self)
{
    for (size_t i = 0; i < self->notes.filters.count; i++) {
        const note_filter *filter = &self->notes.filters.items[i];
        schema_table *subject = schema_find_table(self, filter->table);
        if (subject && filter->condition)
            text_list_add(&subject->filters, filter->condition);
    }
}

/* What a table is about, with no data in it: this text may go to an embedding service, and it
 * stays the same while rows come and go. */
static char *describe_contents(const schema_table *table)
{
    buffer out = {0};
    const catalog_table *entry = table->entry;
    buffer_append_text(&out, table->remark);
    for (size_t i = 0; i < entry->columns.count; i++)
        buffer_printf(&out, "%s%s", out.size > 0 ? ", " : "", entry->columns.items[i].name);
    for (size_t i = 0; i < table->hints.count; i++)
        buffer_printf(&out, ". %s", table->hints.items[i]);
    for (size_t i = 0; i < entry->columns.count; i++)
        if (table->column_remarks[i][0])
            buffer_printf(&out, ". %s", table->column_remarks[i]);
    return buffer_take(&out);
}

static void index_column(const schema *self, size_t place, const catalog_column *column)
{
    field_set_integer(self->column_uses, column->name,
                      field_integer(self->column_uses, column->name, 0) + 1);
    table_index_add(self->words, place, PLACE_COLUMN_NAME, column->name);
    const char *remark = column_remark(&self->tables[place], column);
    table_index_add(self->words, place, PLACE_PROSE, remark);
    for (size_t i = 0; i < column->labels.count; i++)
        table_index_add(self->words, place, PLACE_PROSE, column->labels.items[i]);
    for (size_t i = 0; self->privacy > PRIVACY_LEVEL_SCHEMA && i < column->paths.count; i++) {
        AUTO_FREE char *path = catalog_path_text(&column->paths.items[i]);
        table_index_add(self->words, place, PLACE_COLUMN_NAME, path);
    }
}

static void index_words(const schema *self, size_t place)
{
    const schema_table *table = &self->tables[place];
    const char *name = table->entry->name;
    AUTO_FREE char *prefix = text_copy_size(name, (size_t)(schema_bare_name(table) - name));
    table_index_add(self->words, place, PLACE_TABLE_NAME, table->subject);
    if (table->subject != schema_bare_name(table))
        table_index_add(self->words, place, PLACE_PROSE, schema_bare_name(table));
    table_index_add(self->words, place, PLACE_PROSE, prefix);
    table_index_add(self->words, place, PLACE_PROSE, table->remark);
    for (size_t i = 0; i < table->hints.count; i++)
        table_index_add(self->words, place, PLACE_PROSE, table->hints.items[i]);
    for (size_t i = 0; i < table->entry->columns.count; i++)
        index_column(self, place, &table->entry->columns.items[i]);
}

static void index_tables(schema *self)
{
    self->words = table_index_new(self->table_count);
    json_t *embedded = json_array();
    for (size_t i = 0; i < self->table_count; i++) {
        index_words(self, i);
        AUTO_FREE char *contents = describe_contents(&self->tables[i]);
        AUTO_BUFFER buffer card = {0};
        buffer_printf(&card, "%s: ", self->tables[i].entry->name);
        excerpt_append_line(&card, contents, EMBEDDED_MAX_BYTES);
        json_array_append_new(embedded, json_text(card.data, card.size));
        fiber_breathe();
    }
    self->meanings = vector_index_new(embedded);
}

static void *build(job *asker, const source_info *source)
{
    source_catalog catalog;
    if (!job_catalog_with_names(asker, source, &catalog))
        return NULL;
    source_notes notes;
    if (!job_notes(asker, source, &notes)) {
        catalog_release(&catalog);
        return NULL;
    }
    schema *self = NEW(schema);
    self->catalog = catalog;
    self->notes = notes;
    self->dialect = dialect_or_sql(source->dialect);
    self->privacy = source->options.privacy;
    self->places = json_object();
    self->column_uses = json_object();
    self->kept_texts = json_object();
    notes_extend_catalog(&self->notes, &self->catalog);
    read_tables(self);
    read_subjects(self);
    read_hints(self);
    read_filters(self);
    links_find(self);
    index_tables(self);
    self->terms = glossary_new(&self->notes);
    self->values = value_index_new(self->privacy > PRIVACY_LEVEL_SCHEMA ? &self->catalog : NULL);
    return self;
}

static void destroy(void *index)
{
    schema *self = index;
    for (size_t i = 0; i < self->table_count; i++) {
        free((void *)self->tables[i].column_remarks);
        text_list_release(&self->tables[i].hints);
        text_list_release(&self->tables[i].filters);
        free(self->tables[i].links.items);
    }
    free(self->tables);
    table_index_destroy(&self->words);
    glossary_destroy(&self->terms);
    vector_index_destroy(&self->meanings);
    value_index_destroy(&self->values);
    json_decref(self->kept_texts);
    json_decref(self->places);
    json_decref(self->column_uses);
    notes_release(&self->notes);
    catalog_release(&self->catalog);
    free(self);
}

schema *schema_borrow(job *asker)
{
    assert(asker->input.source);
    static const index_kind kind = {.reads_catalog = true, .build = build, .destroy = destroy};
    return index_cache_borrow(asker, asker->input.source, &kind);
}

void schema_give_back(schema **self)
{
    index_cache_give_back(*self);
    *self = NULL;
}
