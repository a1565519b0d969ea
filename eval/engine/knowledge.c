#include "eval/engine/knowledge.h"
#include "client/notes.h"
#include "common/json.h"
#include "eval/data/databases.h"
#include "eval/data/dataset.h"
#include "eval/data/examples.h"

/* Training pairs are about other databases, so they are the notes of a source that nobody asks. */
static const char training_source[] = "training-examples";

static bool replace_fields(json_t *notes, void *fields, failure *why)
{
    (void)why;
    json_object_update(notes, fields);
    return true;
}

/* Notes that are already right keep their version, and so the planners keep their indexes. */
static bool set_notes(workspace *place, const char *source, const char *name, json_t *value,
                      failure *why)
{
    json_auto_t *notes = notes_read(place->broker, source, why);
    json_auto_t *fields = json_pack("{s:O}", name, value);
    return notes && (json_equal(field(notes, name), value) ||
                     notes_update(place->broker, source, replace_fields, fields, why));
}

bool knowledge_add_descriptions(workspace *place, failure *why)
{
    const char *database;
    json_t *state;
    json_object_foreach (place->databases, database, state) {
        const json_t *catalog = field(state, "catalog");
        if (!catalog || !dataset_benchmark(place->dataset))
            continue;
        json_auto_t *descriptions = database_descriptions(place->dataset, database, catalog, why);
        if (!descriptions || !set_notes(place, database, "descriptions", descriptions, why))
            return false;
    }
    return true;
}

/* Every source counts, for the planner borrows examples from the tenant's others. */
static bool check_stored_examples(workspace *place, const json_t *questions, size_t *offered,
                                  failure *why)
{
    json_auto_t *guard = examples_guard_new(questions);
    for (size_t index = 0; index < json_array_size(place->sources); index++) {
        const char *source = field_text(json_array_get(place->sources, index), "name");
        json_auto_t *notes = notes_read(place->broker, source, why);
        if (!notes)
            return false;
        size_t position;
        json_t *example;
        json_array_foreach (field(notes, "examples"), position, example) {
            if (examples_leak(guard, example)) {
                return fail(why, KIND_INVALID_REQUEST,
                            "the database %s has \"%s\" as an example, so the model would be shown "
                            "its answer. Remove the example or the question, or give `--option "
                            "examples=0`",
                            source, field_text(example, "question"));
            }
            ++*offered;
        }
    }
    return true;
}

json_t *knowledge_prepare_examples(workspace *place, const json_t *questions, const char *database,
                                   failure *why)
{
    size_t offered = 0;
    size_t refused = 0;
    if (dataset_benchmark(place->dataset)) {
        json_auto_t *examples = examples_from_training(place->dataset, questions, &refused, why);
        offered = json_array_size(examples);
        const json_t *present = find_named(place->sources, training_source);
        if (!examples ||
            !(present || workspace_add_source(place, training_source, database, why)) ||
            !set_notes(place, training_source, "examples", examples, why))
            return NULL;
    } else if (!check_stored_examples(place, questions, &offered, why)) {
        return NULL;
    }
    return json_pack("{s:I, s:I}", "offered", (json_int_t)offered, "refused", (json_int_t)refused);
}
