/* The task `warm`: has a local model read a new database's definitions. Its server keeps that work,
 * so the first question does not wait for it. */
#include "planner/options.h"
#include "planner/provider/chat.h"
#include "planner/tasks/conversation.h"
#include "planner/tasks/tasks.h"

bool warm_task(job *self, json_t *result)
{
    (void)result;
    plan_options options;
    if (!models_usable(&self->why) || !plan_options_read(&options, &self->input, &self->why))
        return false;
    /* The server takes one call at a time, and other work is wanted sooner. */
    if (!models_are_local() || jobs_unfinished() > 1)
        return true;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    if (!database)
        return false;
    options.chosen.examples = 0;
    options.chosen.embeddings = false;
    AUTO_CONVERSATION conversation talk =
        conversation_begin(self, database, &options.chosen, BREADTH_USUAL);
    /* Retrieved tables differ from question to question. */
    if (talk.context.tables.count < database->table_count)
        return true;

    json_auto_t *messages = conversation_messages(&talk, WANTS_PLAN);
    chat reading = {
        .stage = "warm",
        .first = model_for_candidate(0),
        .request = {.messages = messages,
                    .max_tokens = 1,
                    .skips_thinking = options.chosen.style == OPTION_COMPACT},
        .is_probe = true,
        .is_patient = true,
    };
    AUTO_OUTCOME chat_outcome outcome = {0};
    return chat_ask(self, &reading, &outcome);
}
