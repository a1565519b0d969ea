/* The task `sift`: takes from a source's notes those that a set of grants may be shown. Only the
 * kinds that are named here pass, so a new kind stays hidden until it has a rule. */
#include "common/json.h"
#include "planner/tasks/tasks.h"
#include "planner/visible_notes.h"
#include "proto/pack.h"
#include "sql/names.h"

static bool shows_column(const source_catalog *catalog, const char *table_name, const char *column)
{
    const catalog_table *entry = table_name ? catalog_find_table(catalog, table_name) : NULL;
    return entry && (!column || catalog_find_column(entry, column));
}

static bool shows_columns(const source_catalog *catalog, const char *table_name,
                          const text_list *columns)
{
    bool shows = shows_column(catalog, table_name, NULL);
    for (size_t i = 0; i < columns->count; i++)
        shows &= shows_column(catalog, table_name, columns->items[i]);
    return shows;
}

static bool shows_hint(const source_catalog *catalog, const void *item)
{
    const note_hint *hint = item;
    return !hint->table || !hint->table[0] || sql_table_named(catalog, hint->table);
}

static bool shows_description(const source_catalog *catalog, const void *item)
{
    const note_description *note = item;
    return shows_column(catalog, note->table, note->column);
}

static bool shows_relationship(const source_catalog *catalog, const void *item)
{
    const note_relationship *note = item;
    return shows_columns(catalog, note->table, &note->columns) &&
           shows_columns(catalog, note->parent, &note->references);
}

static bool shows_values(const source_catalog *catalog, const void *item)
{
    const note_values *note = item;
    return note->column && shows_column(catalog, note->table, note->column);
}

typedef struct {
    const char *name;
    const shape *of;
    const void *items;
    size_t count;
    bool (*shows)(const source_catalog *catalog, const void *item); /* NULL: sifted by their SQL */
} note_list;

#define ITEMS(list) (list).items, (list).count

/* A model's drafts are left out: it wrote them from the samples of the whole source. */
static json_t *visible_document(const source_notes *notes, const source_catalog *catalog)
{
    const note_list lists[] = {
        {"hints", &note_hint_shape, ITEMS(notes->hints), shows_hint},
        {"glossary", &note_term_shape, ITEMS(notes->glossary), NULL},
        {"examples", &note_example_shape, ITEMS(notes->examples), NULL},
        {"filters", &note_filter_shape, ITEMS(notes->filters), NULL},
        {"owner_descriptions", &note_description_shape, ITEMS(notes->owner_descriptions),
         shows_description},
        {"relationships", &note_relationship_shape, ITEMS(notes->relationships),
         shows_relationship},
        {"accepted_values", &note_values_shape, ITEMS(notes->accepted_values), shows_values},
    };
    json_t *document = json_pack("{si}", "v", NOTES_VERSION);
    fields_copy(document, notes->document, (const char *[]){"questions", NULL});
    for (const note_list *list = lists; list < lists + COUNT_OF(lists); list++) {
        json_t *shown = json_array();
        for (size_t i = 0; i < list->count; i++) {
            const void *item = (const char *)list->items + i * list->of->size;
            if (!list->shows || list->shows(catalog, item))
                json_array_append_new(shown, shape_to_json(list->of, item));
        }
        json_object_set_new(document, list->name, shown);
    }
    return document;
}

static bool hides_nothing(const source_options *options, const source_catalog *catalog)
{
    bool shows_all = false;
    for (size_t i = 0; i < options->grants->lists.count; i++) {
        const grant_lists *lists = &options->grants->lists.items[i];
        shows_all |= lists->allow.count + lists->deny.count == 0;
    }
    for (size_t i = 0; i < catalog->tables.count; i++)
        shows_all &= !catalog->tables.items[i].by_person;
    return shows_all && !options->grants->role && options->allow.count + options->deny.count == 0;
}

bool sift_task(job *self, json_t *result)
{
    (void)result;
    const source_info *seen = self->input.source;
    if (!self->input.whole || !seen->options.grants)
        return fail(&self->why, KIND_INVALID_REQUEST, "The task \"sift\" needs a source's grants.");
    __attribute__((cleanup(notes_release))) source_notes notes = {0};
    __attribute__((cleanup(catalog_release))) source_catalog catalog = {0};
    /* Without the whole's options, which would sift them against its own catalog first. */
    const source_info unsifted = {.id = self->input.whole->id, .notes = self->input.whole->notes};
    if (!job_notes(self, &unsifted, &notes) || !job_catalog(self, seen, &catalog))
        return false;
    if (hides_nothing(&seen->options, &catalog)) {
        self->part = pack_document(notes.document);
        return true;
    }
    notes_keep_visible(&notes, &catalog, &seen->options);
    json_auto_t *document = visible_document(&notes, &catalog);
    self->part = pack_document(document);
    return true;
}
