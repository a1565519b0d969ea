#include "eval/engine/knowledge.h"
#include "client/notes.h"
#include "common/json.h"
#include "eval/data/databases.h"
#include "eval/data/dataset.h"
#include "eval/data/examples.h"

/* Training pairs are about other databases, so they are the notes of a source that nobody asks. */
static const char training_source[] = "training-examples";

typedef struct {
    const char *name;
    json_t *value;
} replacement;

static bool replace_field(source_notes *notes, void *argument, failure *why)
{
    (void)why;
    const replacement *change = argument;
    notes_replace(notes, change->name, change->value);
    return true;
}

/* Notes that are already right keep their version, and so the planners keep their indexes. */
static bool set_notes(workspace *place, const char *source, const char *name, json_t *value,
                      failure *why)
{
    AUTO_NOTES source_notes notes = {0};
    replacement change = {name, value};
    return notes_read(place->broker, source, &notes, why) &&
           (json_equal(field(notes.document, name), value) ||
            notes_update(place->broker, source, replace_field, &change, why));
}

bool knowledge_add_descriptions(workspace *place, failure *why)
{
    for (size_t index = 0; index < place->databases.count; index++) {
        const prepared_database *database = &place->databases.items[index];
        if (database->absence || !dataset_benchmark(place->dataset))
            continue;
        json_auto_t *descriptions =
            database_descriptions(place->dataset, database->name, &database->catalog, why);
        if (!descriptions || !set_notes(place, database->name, "descriptions", descriptions, why))
            return false;
    }
    return true;
}

/* Every source counts, for the planner borrows examples from the tenant's others. */
static bool check_stored_examples(workspace *place, const row_list *questions, size_t *offered,
                                  failure *why)
{
    json_auto_t *guard = examples_guard_new(questions);
    for (size_t index = 0; index < place->sources.count; index++) {
        const char *source = place->sources.items[index].name;
        AUTO_NOTES source_notes notes = {0};
        if (!notes_read(place->broker, source, &notes, why))
            return false;
        for (size_t position = 0; position < notes.examples.count; position++) {
            const char *question = notes.examples.items[position].question;
            if (question && examples_leak(guard, question)) {
                return fail(why, KIND_INVALID_REQUEST,
                            "the database %s has \"%s\" as an example, so the model would be shown "
                            "its answer. Remove the example or the question, or give `--option "
                            "examples=0`",
                            source, question);
            }
        }
        *offered += notes.examples.count;
    }
    return true;
}

json_t *knowledge_prepare_examples(workspace *place, const row_list *questions,
                                   const char *database, failure *why)
{
    size_t offered = 0;
    size_t refused = 0;
    if (dataset_benchmark(place->dataset)) {
        json_auto_t *examples = examples_from_training(place->dataset, questions, &refused, why);
        offered = json_array_size(examples);
        const listed_source *present = workspace_source(place, training_source);
        if (!examples ||
            !(present || workspace_add_source(place, training_source, database, why)) ||
            !set_notes(place, training_source, "examples", examples, why))
            return NULL;
    } else if (!check_stored_examples(place, questions, &offered, why)) {
        return NULL;
    }
    return json_pack("{s:I, s:I}", "offered", (json_int_t)offered, "refused", (json_int_t)refused);
}
