/* The messages that ask a model for a plan. What changes least comes first, for the sake of a
 * server's prefix cache: instructions, schema, examples, and only then the question. */
#pragma once
#include "planner/context/context.h"
#include "planner/context/needs.h"
#include "planner/tasks/across.h"

typedef struct {
    job *asker;
    schema *database;
    const schema_set *across; /* NULL unless the question is about several sources */
    const request_options *options;
    context_breadth breadth;
    prompt_context context; /* its values are all those that the prompts take */
    bool is_structured;     /* the reply is asked for as JSON */
    bool is_demonstrated;   /* a worked exchange comes before the question */
    python_need need;
    char *python_lesson; /* NULL when the compact style teaches none */
    char *whereabouts;   /* of a name that was not found; with it, the question is asked afresh */
} conversation;

/* For the job's question. It borrows its arguments, and the caller releases the result. */
conversation conversation_begin(job *asker, schema *database, const request_options *options,
                                context_breadth breadth);
/* The same for a question about several sources. */
conversation conversation_begin_across(job *asker, const schema_set *all,
                                       const request_options *options, context_breadth breadth);
void conversation_release(conversation *self);
/* Starts it again with another part of the schema. `wanted_tables` may be NULL. */
void conversation_reopen(conversation *self, context_breadth breadth,
                         const text_list *wanted_tables);

#define AUTO_CONVERSATION __attribute__((cleanup(conversation_release)))

typedef enum { WANTS_PLAN, WANTS_SKELETON } wanted_reply;

/* New messages that ask the question, and for a repair go on to say what went wrong. */
json_t *conversation_messages(conversation *self, wanted_reply wanted);
/* Later messages show this draft. */
void conversation_set_skeleton(conversation *self, const char *skeleton);
