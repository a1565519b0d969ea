/* Errands that need nothing stored: the broker passes them to a worker, and the result back. */
#include "broker/sources/state.h"
#include "proto/notes.h"
#include "proto/request.h"

static errand_order order_about(const source *subject, role which, const char *kind)
{
    return (errand_order){
        .task = source_task(subject, which, kind),
        .fields = json_pack("{so}", "source", source_for_worker(subject, which)),
    };
}

static void relay(void *state, const message *result, const failure *error)
{
    static const char *const relayed[] = {"tables",       "prompt", "context",
                                          "definitions",  "tokens", "warnings",
                                          "descriptions", "checks", NULL};
    if (error) {
        refuse_with(state, error);
        return;
    }
    json_t *fields = json_object();
    fields_copy(fields, result->head, relayed);
    reply(state, fields);
}

static void start_relay(sources *self, call *asked, errand_order order)
{
    order.task.tenant = asked->who.tenant;
    order.task.for_owner = asked->who.owner;
    order.finish = relay;
    order.state = asked;
    errand_start(self->runner, order);
}

static bool check_question(const json_t *question, failure *why)
{
    run_request request;
    if (!request_decode(question, &request, NULL, why))
        return false;
    shape_release(&run_request_shape, &request);
    return true;
}

void on_context(sources *self, call *asked)
{
    static const char *const passed[] = {"question", "evidence", "options", NULL};
    const source *subject = source_seen(self, asked);
    if (!subject)
        return;
    json_auto_t *question = json_pack("{ss}", "db", subject->name);
    fields_copy(question, asked->body->head, passed);
    failure why;
    if (!check_question(question, &why) || !rate_take(self->owners, &asked->who, &why)) {
        refuse_with(asked, &why);
        return;
    }
    errand_order order = order_about(subject, ROLE_PLANNER, "context");
    fields_copy(order.fields, question, passed);
    json_object_set_new(order.fields, "siblings", source_siblings(self, &asked->who, subject));
    task_add_asker(order.fields, &asked->who, ROLE_PLANNER);
    start_relay(self, asked, order);
}

/* As against a database that could not be asked. */
static bool is_verdict_on_query(const failure *error)
{
    return failure_is(error, KIND_INVALID_SQL) || error->cause == CAUSE_PERMISSION ||
           error->cause == CAUSE_INVALID_VALUE || error->cause == CAUSE_OUT_OF_RANGE;
}

static void on_queries_checked(void *state, const message *result, const failure *error)
{
    const char *refused = field_text(result->head, "step");
    if (error && refused && is_verdict_on_query(error))
        reply(state, json_pack("{sIso}", "refused", (json_int_t)strtol(refused, NULL, 10), "reason",
                               failure_to_json(error)));
    else
        relay(state, result, error);
}

/* New; NULL unless `texts` is a list of them, within the bound. */
static json_t *numbered_queries(const json_t *texts)
{
    json_auto_t *queries = json_array();
    size_t index;
    json_t *text;
    json_array_foreach (texts, index, text) {
        if (!json_is_string(text) || index == NOTES_CHECK_QUERIES_MAX)
            return NULL;
        json_array_append_new(queries,
                              json_pack("{sosO}", "id", json_sprintf("%zu", index), "sql", text));
    }
    return json_array_size(queries) > 0 ? json_incref(queries) : NULL;
}

/* An admin's import takes many of these calls, so only others' count against the rate. */
void on_notes_check(sources *self, call *asked)
{
    const source *subject = source_seen(self, asked);
    if (!subject)
        return;
    json_auto_t *queries = numbered_queries(call_field(asked, "queries"));
    failure why;
    if (!queries) {
        refuse(asked, KIND_INVALID_REQUEST, "\"queries\" must be a list of 1 to %d texts",
               NOTES_CHECK_QUERIES_MAX);
    } else if (!asked->who.admin && !rate_take(self->owners, &asked->who, &why)) {
        refuse_with(asked, &why);
    } else {
        errand_order order = order_about(subject, ROLE_EXECUTOR, "check");
        field_set(order.fields, "queries", queries);
        task_add_asker(order.fields, &asked->who, ROLE_EXECUTOR);
        order.task.for_owner = asked->who.owner;
        errand_start(self->runner,
                     (errand_order){order.task, order.fields, on_queries_checked, asked, NULL});
    }
}

typedef struct {
    accounts *owners;
    call *asked;
    int64_t reserved;
} describing;

static void on_described(void *state, const message *result, const failure *error)
{
    AUTO_FREE describing *done = state;
    int64_t drafted = (int64_t)json_object_size(field(result->head, "descriptions"));
    quota_charge(done->owners, payer_of(&done->asked->who), LIMIT_DESCRIPTIONS,
                 drafted - done->reserved);
    relay(done->asked, result, error);
}

void on_describe(sources *self, call *asked)
{
    const source *subject = source_requested(self, asked);
    if (!subject)
        return;
    payer paying = payer_of(&asked->who);
    failure why;
    if (!quota_allows(self->owners, paying, LIMIT_DESCRIPTIONS, 1, &why) ||
        !rate_take(self->owners, &asked->who, &why)) {
        refuse_with(asked, &why);
        return;
    }
    /* Reserved now and settled afterwards, so that calls at the same time cannot overspend. */
    int64_t left = quota_left(self->owners, paying, LIMIT_DESCRIPTIONS);
    describing *begun = NEW(describing);
    *begun = (describing){self->owners, asked,
                          subject->table_count < left ? subject->table_count : left};
    quota_charge(self->owners, paying, LIMIT_DESCRIPTIONS, begun->reserved);

    errand_order order = order_about(subject, ROLE_PLANNER, "describe");
    field_set_integer(order.fields, "limit", begun->reserved);
    order.task.for_owner = paying.owner;
    order.task.spender = asked->who.user;
    errand_start(self->runner, (errand_order){order.task, order.fields, on_described, begun, free});
}

void on_probe(sources *self, call *asked)
{
    role which = role_named(call_text(asked, "role"));
    if (which == ROLE_COUNT) {
        refuse(asked, KIND_INVALID_REQUEST, "\"role\" must be planner, executor or sandbox");
    } else if (which == ROLE_EXECUTOR && call_field(asked, "name")) {
        const source *subject = source_requested(self, asked);
        if (subject)
            start_relay(self, asked, order_about(subject, which, "probe"));
    } else {
        start_relay(
            self, asked,
            (errand_order){.task = {.kind = "probe", .role = which}, .fields = json_object()});
    }
}

void source_warm(sources *self, const source *added)
{
    if (tenant_find(self->owners, added->tenant)->benchmark ||
        !errands_have_planner(self->runner, ABILITY_WARM))
        return;
    errand_order order = order_about(added, ROLE_PLANNER, "warm");
    order.task.tenant = NULL;
    order.task.ability = ABILITY_WARM;
    errand_start(self->runner, order);
}
