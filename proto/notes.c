#include "proto/notes.h"
#include "common/json.h"

static const shape_field hint_fields[] = {
    {"table", AS_TEXT(note_hint, table), .when_default = DEFAULT_WRITTEN},
    {"triggers", AS_TEXTS(note_hint, triggers), .when_default = DEFAULT_WRITTEN},
    {"text", AS_TEXT(note_hint, text), .required = true},
};
const shape note_hint_shape = {SHAPE_OF(note_hint, hint_fields)};

static const shape_field term_fields[] = {
    {"term", AS_TEXT(note_term, term), .required = true},
    {"meaning", AS_TEXT(note_term, meaning), .required = true},
};
const shape note_term_shape = {SHAPE_OF(note_term, term_fields)};

static const shape_field example_fields[] = {
    {"evidence", AS_TEXT(note_example, evidence), .when_default = DEFAULT_WRITTEN},
    {"question", AS_TEXT(note_example, question), .required = true},
    {"sql", AS_TEXT(note_example, sql)},
    {"plan", AS_OBJECT(note_example, plan)},
};
const shape note_example_shape = {SHAPE_OF(note_example, example_fields)};

static const shape_field notes_fields[] = {
    {"v", AS_INTEGER(source_notes, version), .fallback = NOTES_VERSION,
     .when_default = DEFAULT_WRITTEN},
    {"hints", AS_STRUCTS(source_notes, hints, note_hint_shape)},
    {"glossary", AS_STRUCTS(source_notes, glossary, note_term_shape)},
    {"examples", AS_STRUCTS(source_notes, examples, note_example_shape)},
    {"questions", AS_TEXTS(source_notes, questions)},
    {"descriptions", AS_OBJECT(source_notes, descriptions)},
};
const shape source_notes_shape = {SHAPE_OF(source_notes, notes_fields),
                                  KEEPS_ORIGINAL(source_notes, document)};

bool notes_decode(const json_t *document, source_notes *out, failure *why)
{
    shape_decode(&source_notes_shape, document, out, (shape_rules){.lenient = true}, NULL);
    if (out->version <= NOTES_VERSION)
        return true;
    notes_release(out);
    return fail(why, KIND_INVALID_REQUEST, "the notes were written by a newer askq");
}

void notes_release(source_notes *self)
{
    shape_release(&source_notes_shape, self);
}

const char *notes_description(const source_notes *self, const char *table_name, const char *column)
{
    const json_t *described = field(self->descriptions, table_name);
    return column ? field_text(field(described, "columns"), column) : field_text(described, "text");
}
