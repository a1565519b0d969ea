/* The task `plan`, for a question that has a verified example: its query is the plan, and no model
 * is asked. */
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "planner/context/index_cache.h"
#include "planner/excerpt.h"
#include "planner/options.h"
#include "planner/same_question.h"
#include "planner/tasks/tasks.h"
#include "proto/plan.h"
#include "sql/query.h"

typedef struct {
    source_catalog catalog; /* empty when no example can answer */
    source_notes notes;
    json_t *places; /* of the examples, by their questions' keys */
} verified_index;

static void destroy(void *index)
{
    verified_index *self = index;
    catalog_release(&self->catalog);
    notes_release(&self->notes);
    json_decref(self->places);
    free(self);
}

static void *build(job *asker, const source_info *source)
{
    verified_index *self = NEW(verified_index);
    self->places = json_object();
    bool is_read = job_notes(asker, source, &self->notes);
    for (size_t i = 0; i < self->notes.examples.count; i++) {
        const note_example *example = &self->notes.examples.items[i];
        AUTO_FREE char *key = example_can_answer(example) ? question_key(example->question) : NULL;
        if (key)
            field_set_integer(self->places, key, (int64_t)i);
        fiber_breathe();
    }
    if (is_read &&
        (json_object_size(self->places) == 0 || job_catalog(asker, source, &self->catalog)))
        return self;
    destroy(self);
    return NULL;
}

/* A follow-up means more than its words, and `examples=0` asks for the model's own answer. */
static bool may_be_verified(const task_input *input)
{
    plan_options options;
    failure ignored;
    return input->source->notes[0] && input->history.count == 0 && input->others.count == 0 &&
           field_number(input->options, "examples", 1) > 0 &&
           plan_options_read(&options, input, &ignored) && options.chosen.style != OPTION_BARE;
}

static const note_example *find_example(const verified_index *index, const task_input *input)
{
    AUTO_FREE char *key = question_key(input->question);
    int64_t place = field_integer(index->places, key, -1);
    const note_example *example = place < 0 ? NULL : &index->notes.examples.items[place];
    bool says_more =
        example && or_empty(input->evidence)[0] && !text_equal(input->evidence, example->evidence);
    return says_more ? NULL : example;
}

static void add_tables_read(text_list *names, const json_t *plan, const source_catalog *catalog)
{
    size_t index;
    json_t *block;
    json_array_foreach (field(plan, "blocks"), index, block) {
        AUTO_QUERY sql_query *query = sql_resolve(field_text_or(block, "sql", ""), catalog);
        for (size_t i = 0; query && i < query->sources.count; i++) {
            const catalog_table *entry = query->sources.items[i]->table;
            if (entry && !text_list_has(names, entry->name))
                text_list_add(names, entry->name);
        }
    }
}

static void give_plan(json_t *result, json_t *plan, const source_catalog *catalog)
{
    step_result *planned = step_result_decode(NULL);
    planned->plan = json_incref(plan);
    planned->is_verified = true;
    add_tables_read(&planned->tables_used, plan, catalog);
    shape_add_to_json(&step_result_shape, planned, result);
    step_result_destroy(&planned);
}

bool verified_or_plan_task(job *self, json_t *result)
{
    static const index_kind kind = {.reads_catalog = true, .build = build, .destroy = destroy};
    if (!may_be_verified(&self->input))
        return plan_task(self, result);
    int64_t started_us = clock_monotonic_us();
    const verified_index *index = index_cache_borrow(self, self->input.source, &kind);
    if (!index)
        return false;
    const note_example *example = find_example(index, &self->input);
    json_auto_t *plan = NULL;
    if (example)
        plan = example->plan ? json_incref(example->plan) : plan_from_query(example->sql);
    bool answers = plan && !self->input.repair;
    if (answers) {
        give_plan(result, plan, &index->catalog);
        job_add_stage(self, "verified", started_us);
    } else if (plan && json_equal(plan, self->input.repair->plan)) {
        /* The model starts afresh: it may not be allowed to see the query, or what that names. */
        task_input_forget_repair(&self->input);
    }
    index_cache_give_back(index);
    return answers || plan_task(self, result);
}
