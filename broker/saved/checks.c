/* Finds out whether a question's queries fit their sources: when it is saved, and again after each
 * change of a schema. */
#include "broker/saved/state.h"
#include "broker/sources/grants.h"

enum { RECHECKS_MAX = 2, LOOKS_EACH_TICK = 20, PAUSE_AFTER_TROUBLE = 5 * SECOND };

/* One errand for each query. */
typedef struct {
    size_t awaited;
    const identity *asker; /* or NULL */
    failure *first_error;
    bool is_verdict;
    check_handler *handler; /* NULL once the broker is ending */
    void *state;
    void (*abandon)(void *state);
} checking;

static void settle(checking *self)
{
    if (--self->awaited > 0)
        return;
    if (self->handler)
        self->handler(self->state, self->first_error, self->is_verdict);
    else if (self->abandon)
        self->abandon(self->state);
    free(self->first_error);
    free(self);
}

static void abandon_check(void *state)
{
    ((checking *)state)->handler = NULL;
    settle(state);
}

static void note_error(checking *self, const failure *error, bool is_verdict)
{
    if (self->first_error)
        return;
    self->first_error = failure_copy(error);
    self->is_verdict = is_verdict;
}

static void on_query_checked(void *state, const message *result, const failure *error)
{
    (void)result;
    if (error)
        note_error(state, error,
                   failure_is(error, KIND_INVALID_SQL) || error->cause == CAUSE_PERMISSION);
    settle(state);
}

/* A new reference to its plan, which for a lone query is made up. */
static json_t *plan_of(const saved_question *question)
{
    return question->sql ? plan_from_query(question->sql) : json_incref(question->plan);
}

static const char *database_of(const saved_question *question, const json_t *block)
{
    return field_text_or(block, "db", question->db);
}

static void check_block(shelf *self, checking *all, const source *subject, const json_t *block,
                        json_t *params)
{
    if (source_whole(subject)->is_paused) {
        failure why;
        fail(&why, KIND_SOURCE_UNAVAILABLE, "the query cannot be checked while %s is paused",
             subject->name);
        note_error(all, &why, false);
        return;
    }
    task check = source_task(subject, ROLE_EXECUTOR, "check");
    if (json_object_size(params) > 0 && !check.ability)
        check.ability = ABILITY_PARAMS;
    json_t *fields = json_pack("{so s[{sO sO}] sO}", "source",
                               source_for_worker(subject, ROLE_EXECUTOR), "queries", "id",
                               field(block, "id"), "sql", field(block, "sql"), "params", params);
    if (all->asker)
        task_add_asker(fields, all->asker, ROLE_EXECUTOR);
    all->awaited++;
    errand_start(self->on.runner,
                 (errand_order){check, fields, on_query_checked, all, abandon_check});
}

bool question_sources_are_seen(shelf *self, const saved_question *question, call *asked)
{
    json_auto_t *plan = plan_of(question);
    for (size_t i = 0; i < plan_block_count(plan); i++)
        if (!source_seen_named(self->on.known, asked, database_of(question, plan_block(plan, i))))
            return false;
    return true;
}

void question_check(shelf *self, const saved_question *question, call *asked,
                    check_handler *handler, void *state, void (*abandon)(void *state))
{
    checking *all = NEW(checking);
    *all = (checking){.awaited = 1, .handler = handler, .state = state, .abandon = abandon};
    all->asker = asked ? &asked->who : NULL;
    json_auto_t *params = declared_samples(&question->params, self->on.env->now / SECOND);
    json_auto_t *plan = plan_of(question);
    for (size_t i = 0; i < plan_block_count(plan); i++) {
        const json_t *block = plan_block(plan, i);
        failure why;
        const char *db = database_of(question, block);
        const source *subject = asked ? source_seen_named(self->on.known, asked, db)
                                      : question_source(self, question, db, &why);
        assert(subject || !asked);
        if (!subject)
            note_error(all, &why, true);
        else if (block_is_query(block))
            check_block(self, all, subject, block, params);
    }
    settle(all);
}

digest question_schemas(const shelf *self, const saved_question *question)
{
    AUTO_BUFFER buffer versions = {0};
    size_t block_count = json_array_size(field(question->plan, "blocks"));
    for (size_t i = 0; i < (block_count ? block_count : 1); i++) {
        failure why;
        const json_t *block = json_array_get(field(question->plan, "blocks"), i);
        const source *subject = question_source(self, question, database_of(question, block), &why);
        buffer_printf(&versions, "%s ", subject ? subject->catalog.version : "none");
    }
    return digest_of(versions.data, versions.size);
}

typedef struct {
    shelf *owner;
    char *stored_name;
    int64_t created; /* it may be replaced meanwhile */
    digest schemas;
} recheck;

static void recheck_free(void *state)
{
    recheck *ended = state;
    ended->owner->rechecks--;
    free(ended->stored_name);
    free(ended);
}

static void on_rechecked(void *state, const failure *why, bool is_verdict)
{
    recheck *done = state;
    shelf *self = done->owner;
    saved_question *question = record_find(self->questions, done->stored_name);
    if (why && !is_verdict) {
        self->rechecks_resume = self->on.env->now + PAUSE_AFTER_TROUBLE;
    } else if (question && question->created == done->created) {
        free(question->broken);
        question->broken = failure_copy(why);
        question->checked = done->schemas;
        record_touch(question);
    }
    recheck_free(done);
}

static void look_at(shelf *self, const saved_question *question)
{
    digest schemas = question_schemas(self, question);
    if (text_equal(schemas.hex, question->checked.hex))
        return;
    recheck *begun = NEW(recheck);
    *begun = (recheck){self, text_copy(record_name(question)), question->created, schemas};
    self->rechecks++;
    question_check(self, question, NULL, on_rechecked, begun, recheck_free);
}

void shelf_on_tick(shelf *self)
{
    size_t count = records_count(self->questions);
    if (self->rechecks > 0 || self->on.env->now < self->rechecks_resume)
        return;
    for (size_t i = 0; i < count && i < LOOKS_EACH_TICK && self->rechecks < RECHECKS_MAX; i++) {
        saved_question *first = TAILQ_FIRST(&self->round);
        TAILQ_REMOVE(&self->round, first, entry);
        TAILQ_INSERT_TAIL(&self->round, first, entry);
        look_at(self, first);
    }
}
