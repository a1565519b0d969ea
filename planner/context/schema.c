#include "planner/context/schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/index_cache.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include <assert.h>

enum { EMBEDDED_MAX_BYTES = 1200, COMPOUND_PART_MIN_BYTES = 3 };

const char *column_remark(const schema_table *self, const catalog_column *column)
{
    size_t place = (size_t)(column - self->entry->columns.items);
    assert(place < self->entry->columns.count);
    return self->column_remarks[place];
}

schema_table *schema_find_table(const schema *self, const char *name)
{
    if (!name)
        return NULL;
    int64_t place = field_integer(self->places, name, -1);
    for (size_t i = 0; place < 0 && i < self->table_count; i++)
        if (strcasecmp(self->tables[i].entry->name, name) == 0)
            place = (int64_t)i;
    return place < 0 ? NULL : &self->tables[place];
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
    }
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

static void add_neighbour(schema_table *self, size_t neighbour)
{
    for (size_t i = 0; i < self->neighbour_count; i++)
        if (self->neighbours[i] == neighbour)
            return;
    self->neighbours = memory_resize(self->neighbours, self->neighbour_count + 1, sizeof(size_t));
    self->neighbours[self->neighbour_count++] = neighbour;
}

static void read_keys(const schema *self, size_t place)
{
    schema_table *child = &self->tables[place];
    for (size_t i = 0; i < child->entry->foreign_keys.count; i++) {
        schema_table *parent = schema_find_table(self, child->entry->foreign_keys.items[i].table);
        if (!parent || parent == child)
            continue;
        add_neighbour(child, (size_t)(parent - self->tables));
        add_neighbour(parent, place);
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

static void add_to_vocabulary(json_t *vocabulary, const char *words)
{
    AUTO_FREE char *copy = text_copy(words);
    char *rest = copy;
    for (const char *word; (word = words_next(&rest));)
        field_set_flag(vocabulary, word, true);
}

/* Where a word divides into two that the schema uses elsewhere, the second perhaps in the plural;
 * 0 if nowhere. */
static size_t compound_joint(const json_t *vocabulary, const char *word)
{
    size_t size = strlen(word);
    for (size_t joint = COMPOUND_PART_MIN_BYTES; joint + COMPOUND_PART_MIN_BYTES <= size; joint++)
        if (json_object_getn(vocabulary, word, joint) &&
            (json_object_get(vocabulary, word + joint) ||
             json_object_getn(vocabulary, word + joint, size - joint - 1)))
            return joint;
    return 0;
}

/* Adds "order line" for orderline, unless the words already hold those two. */
static char *with_compounds_split(const json_t *vocabulary, const char *words)
{
    buffer out = {0};
    buffer_append_text(&out, words);
    AUTO_FREE char *copy = text_copy(words);
    char *rest = copy;
    for (const char *word; (word = words_next(&rest));) {
        size_t joint = compound_joint(vocabulary, word);
        if (!joint)
            continue;
        AUTO_FREE char *halves = text_format("%.*s %s", (int)joint, word, word + joint);
        if (!words_contain(words, halves))
            buffer_printf(&out, " %s", halves);
    }
    return buffer_take(&out);
}

static void index_tables(schema *self)
{
    json_auto_t *vocabulary = json_object();
    json_auto_t *documents = json_array();
    json_t *embedded = json_array();
    for (size_t i = 0; i < self->table_count; i++) {
        AUTO_FREE char *contents = describe_contents(&self->tables[i]);
        AUTO_FREE char *title = words_split_names(self->tables[i].entry->name);
        AUTO_FREE char *body = words_split_names(contents);
        add_to_vocabulary(vocabulary, title);
        add_to_vocabulary(vocabulary, body);
        json_array_append_new(documents, json_pack("{s:s, s:s}", "title", title, "body", body));

        AUTO_BUFFER buffer card = {0};
        buffer_printf(&card, "%s: ", self->tables[i].entry->name);
        excerpt_append_line(&card, contents, EMBEDDED_MAX_BYTES);
        json_array_append_new(embedded, json_text(card.data, card.size));
        fiber_breathe();
    }
    self->meanings = vector_index_new(embedded);
    self->words = text_index_new();
    for (size_t i = 0; i < self->table_count; i++) {
        const json_t *document = json_array_get(documents, i);
        AUTO_FREE char *title = with_compounds_split(vocabulary, field_text(document, "title"));
        AUTO_FREE char *body = with_compounds_split(vocabulary, field_text(document, "body"));
        text_index_add(self->words, title, body);
    }
}

static void *build(job *asker, const source_info *source)
{
    source_catalog catalog;
    if (!job_catalog(asker, source, &catalog))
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
    self->whole_texts = json_object();
    read_tables(self);
    read_hints(self);
    for (size_t i = 0; i < self->table_count; i++)
        read_keys(self, i);
    index_tables(self);
    self->values = value_index_new(self->privacy > PRIVACY_LEVEL_SCHEMA ? &self->catalog : NULL);
    return self;
}

static void destroy(void *index)
{
    schema *self = index;
    for (size_t i = 0; i < self->table_count; i++) {
        free((void *)self->tables[i].column_remarks);
        text_list_release(&self->tables[i].hints);
        free(self->tables[i].neighbours);
    }
    free(self->tables);
    text_index_destroy(&self->words);
    vector_index_destroy(&self->meanings);
    value_index_destroy(&self->values);
    json_decref(self->whole_texts);
    json_decref(self->places);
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
