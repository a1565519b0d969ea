#include "gateway/mcp/description.h"
#include "client/knowledge/vetting.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/text.h"
#include "gateway/documents.h"

enum { EXAMPLES_SHOWN = 20 };

typedef message *description_stage(description *self, const message *reply);

struct description {
    json_t *arguments;
    description_stage *awaited;
    listed_source source;
    source_catalog catalog;
    vetting notes;
    json_t *result;
    failure why;
};

static message *give_up(description *self)
{
    json_decref(self->result);
    self->result = NULL;
    return NULL;
}

static message *ask(description *self, const char *type, description_stage *next)
{
    self->awaited = next;
    return message_with(type, json_pack("{sO}", "name", field(self->arguments, "db")));
}

static bool is_wanted(const description *self, const json_t *table_name)
{
    const json_t *names = field(self->arguments, "tables");
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach (names, index, name)
        if (json_equal(name, table_name))
            return true;
    return json_array_size(names) == 0;
}

/* Left out in silence, a misspelt table would look like one that the database lacks. */
static bool check_wanted(const json_t *names, const source_catalog *catalog, failure *why)
{
    if (names && !json_is_array(names))
        return fail(why, KIND_INVALID_REQUEST, "tables must be a list of names");
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach (names, index, name) {
        if (!json_is_string(name))
            return fail(why, KIND_INVALID_REQUEST, "tables must be a list of names");
        if (!catalog_find_table(catalog, json_string_value(name)))
            return fail(why, KIND_NOT_FOUND,
                        "there is no table named '%.100s'; leave out tables to see them all",
                        json_string_value(name));
    }
    return true;
}

static void add_notes_that_fit(description *self)
{
    json_t *lists = json_object();
    for (size_t i = 0; i < self->notes.notes.count; i++) {
        const vetted_note *note = &self->notes.notes.items[i];
        const char *name = note_list_name(note->list);
        if (note->problem)
            continue;
        if (!field(lists, name))
            json_object_set_new(lists, name, json_array());
        json_object_del(note->item, "origin");
        json_array_append(field(lists, name), note->item);
    }
    json_object_set_new(self->result, "notes", lists);
}

static description_stage on_checked;

/* Only where something is hidden can a note's SQL give it away. */
static message *go_on_vetting(description *self)
{
    message *check = source_options_hide(&self->source.options)
                         ? vetting_request(&self->notes, self->source.name)
                         : NULL;
    self->awaited = on_checked;
    if (!check)
        add_notes_that_fit(self);
    return check;
}

static message *on_checked(description *self, const message *reply)
{
    failure trouble;
    if (!vetting_hear(&self->notes, reply, &trouble)) {
        vetting_give_up(&self->notes, &trouble);
        json_object_set_new(
            self->result, "warnings",
            json_pack("[o]",
                      notice_new(trouble.kind,
                                 "notes with SQL are left out, since they could not be checked: %s",
                                 trouble.message)));
    }
    return go_on_vetting(self);
}

static void add_description(json_t *subject, const char *text)
{
    if (text)
        field_set_text(subject, "description", text);
}

static void add_descriptions(const json_t *tables, const source_notes *notes)
{
    size_t t = 0;
    size_t c = 0;
    json_t *listed = NULL;
    json_t *column = NULL;
    json_array_foreach (tables, t, listed) {
        const char *name = field_text_or(listed, "name", "");
        add_description(listed, notes_description(notes, name, NULL));
        json_array_foreach (field(listed, "columns"), c, column)
            add_description(column,
                            notes_description(notes, name, field_text_or(column, "name", "")));
    }
}

static void gather_table_notes(description *self, const source_notes *notes, note_list list)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (notes_items(notes, list), index, item)
        if (!field(item, "table") || is_wanted(self, field(item, "table")))
            vetting_add(&self->notes, &self->catalog, list, index + 1, item);
}

/* The newest. Their queries may hold stored values. */
static void gather_examples(description *self, const source_notes *notes)
{
    const json_t *examples = notes_items(notes, NOTES_EXAMPLES);
    size_t room = self->source.options.privacy == PRIVACY_LEVEL_SCHEMA ? 0 : EXAMPLES_SHOWN;
    for (size_t number = json_array_size(examples); number > 0 && room > 0; number--) {
        const json_t *example = json_array_get(examples, number - 1);
        if (field(example, "db_id"))
            continue;
        vetting_add(&self->notes, &self->catalog, NOTES_EXAMPLES, number, example);
        room--;
    }
}

static message *on_notes(description *self, const message *reply)
{
    static const note_list about_tables[] = {NOTES_HINTS, NOTES_GLOSSARY, NOTES_FILTERS,
                                             NOTES_RELATIONSHIPS, NOTES_VALUES};
    AUTO_NOTES source_notes notes = {0};
    if (!notes_from_reply(reply, &notes, &self->why))
        return give_up(self);
    add_descriptions(field(self->result, "tables"), &notes);
    for (size_t i = 0; i < COUNT_OF(about_tables); i++)
        gather_table_notes(self, &notes, about_tables[i]);
    gather_examples(self, &notes);
    return go_on_vetting(self);
}

static message *on_context(description *self, const message *reply)
{
    if (!reply_accepted(reply, &self->why))
        return give_up(self);
    fields_copy(self->result, reply->head, (const char *[]){"definitions", "warnings", NULL});
    field_set(self->result, "table_names", field(reply->head, "tables"));
    /* An older planner gives only its whole prompt. */
    field_set_text(self->result, "context",
                   field_text_or(reply->head, "context", field_text(reply->head, "prompt")));
    return NULL;
}

static message *ask_for_context(description *self)
{
    if (field(self->arguments, "tables")) {
        fail(&self->why, KIND_INVALID_REQUEST, "give question or tables, not both");
        return give_up(self);
    }
    message *request = ask(self, "context", on_context);
    field_set(request->head, "question", field(self->arguments, "question"));
    json_object_set_new(request->head, "options",
                        json_pack("{ss si}", "style", "compact", "examples", 3));
    return request;
}

static json_t *wanted_tables(const description *self, const json_t *all)
{
    json_t *tables = json_array();
    size_t t = 0;
    size_t c = 0;
    json_t *listed = NULL;
    json_t *column = NULL;
    json_array_foreach (all, t, listed) {
        if (!is_wanted(self, field(listed, "name")))
            continue;
        json_array_append(tables, listed);
        if (self->source.options.privacy == PRIVACY_LEVEL_SCHEMA)
            json_array_foreach (field(listed, "columns"), c, column)
                json_object_del(column, "samples");
    }
    return tables;
}

static message *on_schema(description *self, const message *reply)
{
    json_auto_t *database =
        reply_accepted(reply, &self->why) ? document_of_database(reply, &self->why) : NULL;
    if (!database || !catalog_of_reply(reply, &self->catalog, &self->why) ||
        !check_wanted(field(self->arguments, "tables"), &self->catalog, &self->why))
        return give_up(self);
    self->source = source_of_reply(reply);
    fields_copy(self->result, database,
                (const char *[]){"name", "dialect", "server_version", "timezone", NULL});
    if (field(self->arguments, "question"))
        return ask_for_context(self);
    json_object_set_new(self->result, "tables", wanted_tables(self, field(database, "tables")));
    return ask(self, "notes.get", on_notes);
}

description *description_new(json_t *arguments)
{
    description *self = NEW(description);
    self->arguments = json_incref(arguments);
    self->result = json_object();
    return self;
}

void description_destroy(description **self)
{
    description *ended = *self;
    if (!ended)
        return;
    json_decref(ended->arguments);
    listed_source_release(&ended->source);
    catalog_release(&ended->catalog);
    vetting_release(&ended->notes);
    json_decref(ended->result);
    free(ended);
    *self = NULL;
}

message *description_step(description *self, const message *reply)
{
    return reply ? self->awaited(self, reply) : ask(self, "source.show", on_schema);
}

json_t *description_result(const description *self, failure *why)
{
    if (!self->result)
        *why = self->why;
    return self->result;
}
