#include "planner/context/schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/index_cache.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"

enum { EMBEDDED_MAX_BYTES = 1200, COMPOUND_PART_MIN_BYTES = 3 };

const char *sql_name_of(const json_t *entry)
{
    return field_text_or(entry, "sql_name", field_text_or(entry, "name", ""));
}

const char *table_remark(const schema_table *self)
{
    const char *described = field_text_or(self->description, "text", "");
    return described[0] ? described : field_text_or(self->entry, "comment", "");
}

const char *column_remark(const schema_table *self, const json_t *column)
{
    const char *described =
        field_text_or(field(self->description, "columns"), field_text_or(column, "name", ""), "");
    return described[0] ? described : field_text_or(column, "comment", "");
}

schema_table *schema_find_table(const schema *self, const char *name)
{
    if (!name)
        return NULL;
    int64_t place = field_integer(self->places, name, -1);
    for (size_t i = 0; place < 0 && i < self->table_count; i++)
        if (strcasecmp(self->tables[i].name, name) == 0)
            place = (int64_t)i;
    return place < 0 ? NULL : &self->tables[place];
}

static void read_tables(schema *self)
{
    const json_t *entries = field(self->catalog, "tables");
    self->table_count = json_array_size(entries);
    self->tables = memory_new(self->table_count + 1, sizeof(schema_table));
    for (size_t i = 0; i < self->table_count; i++) {
        schema_table *each = &self->tables[i];
        each->entry = json_array_get(entries, i);
        each->name = field_text_or(each->entry, "name", "");
        each->sql_name = sql_name_of(each->entry);
        each->description = field(field(self->notes, "descriptions"), each->name);
        each->hints = json_array();
        field_set_integer(self->places, each->name, (int64_t)i);
    }
}

static void read_hints(const schema *self)
{
    const json_t *hints = field(self->notes, "hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        const json_t *hint = json_array_get(hints, i);
        const schema_table *subject = schema_find_table(self, field_text(hint, "table"));
        if (subject && field_text(hint, "text") && json_array_size(field(hint, "triggers")) == 0)
            json_array_append(subject->hints, field(hint, "text"));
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
    const json_t *keys = field(child->entry, "foreign_keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        schema_table *parent =
            schema_find_table(self, field_text(json_array_get(keys, i), "table"));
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
    const json_t *columns = field(table->entry, "columns");
    buffer_append_text(&out, table_remark(table));
    for (size_t i = 0; i < json_array_size(columns); i++)
        buffer_printf(&out, "%s%s", out.size > 0 ? ", " : "",
                      field_text_or(json_array_get(columns, i), "name", ""));
    for (size_t i = 0; i < json_array_size(table->hints); i++)
        buffer_printf(&out, ". %s", json_string_value(json_array_get(table->hints, i)));
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (column_remark(table, json_array_get(columns, i))[0])
            buffer_printf(&out, ". %s", column_remark(table, json_array_get(columns, i)));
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
        AUTO_FREE char *title = words_split_names(self->tables[i].name);
        AUTO_FREE char *body = words_split_names(contents);
        add_to_vocabulary(vocabulary, title);
        add_to_vocabulary(vocabulary, body);
        json_array_append_new(documents, json_pack("{s:s, s:s}", "title", title, "body", body));

        AUTO_BUFFER buffer card = {0};
        buffer_printf(&card, "%s: ", self->tables[i].name);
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

static void *build(job *asker, const json_t *source)
{
    json_auto_t *catalog = job_document(asker, source, "catalog");
    json_auto_t *notes = catalog ? job_document(asker, source, "notes") : NULL;
    if (!notes)
        return NULL;
    schema *self = NEW(schema);
    self->catalog = json_incref(catalog);
    self->notes = json_incref(notes);
    self->dialect = dialect_of(source);
    self->privacy = privacy_of(source);
    self->places = json_object();
    self->whole_texts = json_object();
    read_tables(self);
    read_hints(self);
    for (size_t i = 0; i < self->table_count; i++)
        read_keys(self, i);
    index_tables(self);
    self->values =
        value_index_new(self->privacy > PRIVACY_SCHEMA ? field(catalog, "tables") : NULL);
    return self;
}

static void destroy(void *index)
{
    schema *self = index;
    for (size_t i = 0; i < self->table_count; i++) {
        json_decref(self->tables[i].hints);
        free(self->tables[i].neighbours);
    }
    free(self->tables);
    text_index_destroy(&self->words);
    vector_index_destroy(&self->meanings);
    value_index_destroy(&self->values);
    json_decref(self->whole_texts);
    json_decref(self->places);
    json_decref(self->notes);
    json_decref(self->catalog);
    free(self);
}

schema *schema_borrow(job *asker)
{
    static const index_kind kind = {.reads_catalog = true, .build = build, .destroy = destroy};
    return index_cache_borrow(asker, asker->source, &kind);
}

void schema_give_back(schema **self)
{
    index_cache_give_back(*self);
    *self = NULL;
}
