/* Saves a question, once executors have passed its queries under its maker's rights. */
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/view.h"
#include "broker/saved/state.h"
#include "common/text_cut.h"
#include "proto/pack.h"

/* Every question is held in memory, and all of a tenant's are listed in one reply. */
enum { QUESTIONS_MAX = 1000, QUESTION_MAX_BYTES = 64 << 10, LISTED_MAX_BYTES = 3 << 10 };

typedef struct addition {
    shelf *owner;
    TAILQ_ENTRY(addition) entry;
    call *asked;
    saved_question made;
} addition;

static void addition_free(addition *ended)
{
    TAILQ_REMOVE(&ended->owner->additions, ended, entry);
    shape_release(&question_shape, &ended->made);
    free(ended);
}

void additions_abandon(shelf *self)
{
    while (!TAILQ_EMPTY(&self->additions))
        addition_free(TAILQ_FIRST(&self->additions));
}

static void turn_away(const failure *why, void *state)
{
    addition *adding = state;
    refuse_with(adding->asked, why);
    addition_free(adding);
}

static bool check_place(const addition *adding, failure *why)
{
    const shelf *self = adding->owner;
    const saved_question *made = &adding->made;
    const saved_question *own = question_owned(self, made->tenant, made->user, made->name);
    const saved_question *shared = question_shared(self, made->tenant, made->name);
    if (!tenant_find(self->on.payers, made->tenant))
        return fail(why, KIND_NOT_FOUND, "the tenant has been removed");
    if (own && !call_flag(adding->asked, "replace"))
        return fail(
            why, KIND_INVALID_REQUEST,
            "you have a saved question named %s already; replace it, or choose another name",
            made->name);
    if (shared && shared != own && (made->shared || !own))
        return fail(why, KIND_INVALID_REQUEST, "a question named %s is shared already", made->name);
    AUTO_RECORDS record_list all =
        records_under(self->questions, short_join(made->tenant, ':', "").text);
    return own || all.count < QUESTIONS_MAX ||
           fail(why, KIND_QUOTA_EXCEEDED, "a tenant has at most %d saved questions", QUESTIONS_MAX);
}

static void on_checked(void *state, const failure *error, bool is_verdict)
{
    (void)is_verdict;
    addition *adding = state;
    failure why;
    if (error || !check_place(adding, &why)) {
        turn_away(error ? error : &why, adding);
        return;
    }
    const saved_question *kept = question_put(adding->owner, &adding->made, &adding->asked->who);
    reply(adding->asked,
          json_pack("{so}", "saved", question_view(kept, &adding->asked->who, true)));
    addition_free(adding);
}

static bool check_size(const saved_question *made, bool whole, size_t most, failure *why)
{
    json_auto_t *view = question_view(made, &(identity){0}, whole);
    AUTO_BYTES bytes *packed = pack_document(view);
    return bytes_size(packed) <= most ||
           fail(why, KIND_INVALID_REQUEST, "a saved question%s may take at most %zu KiB",
                whole ? "" : "'s description and parameters", most >> 10);
}

/* By the rules that each of its runs will meet. */
static bool check_as_request(shelf *self, const saved_question *made, int64_t local, failure *why)
{
    if (!!made->sql == !!made->plan)
        return fail(why, KIND_INVALID_REQUEST,
                    "a saved question needs \"from_run\", or exactly one of \"sql\" and \"plan\"");
    json_auto_t *fields = json_pack("{so}", "params", declared_samples(&made->params, local));
    run_request request;
    if (!saved_fill_request(self, made, NULL, self->on.env->now, fields, why) ||
        !request_decode(fields, &request, NULL, why))
        return false;
    bool fits = run_fits_budget(&request, &self->on.env->config, why);
    shape_release(&run_request_shape, &request);
    return fits && (!made->plan || plan_check(made->plan, why));
}

static void check(addition *adding)
{
    shelf *self = adding->owner;
    saved_question *made = &adding->made;
    int64_t local = self->on.env->now / SECOND;
    failure why;
    if (!declared_check(&made->params, local, &why) || !check_as_request(self, made, local, &why) ||
        !check_size(made, false, LISTED_MAX_BYTES, &why) ||
        !check_size(made, true, QUESTION_MAX_BYTES, &why) || !check_place(adding, &why)) {
        turn_away(&why, adding);
    } else if (!question_sources_are_seen(self, made, adding->asked)) {
        addition_free(adding);
    } else if (!rate_take(self->on.payers, &adding->asked->who, &why)) {
        turn_away(&why, adding);
    } else {
        made->checked = question_schemas(self, made);
        question_check(self, made, adding->asked, on_checked, adding, NULL);
    }
}

static const char *type_of_value(const json_t *value)
{
    if (json_is_array(value))
        return json_is_number(json_array_get(value, 0)) ? "numbers" : "list";
    if (json_is_object(value))
        return "date";
    return json_is_number(value) ? "number" : "text";
}

/* The run's own values become the defaults. */
static void declare_like(declared_params *params, json_t *values)
{
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        json_auto_t *declared = json_pack(
            "{ss ss sO sb}", "name", name, "type", type_of_value(value), "default",
            json_is_object(value) ? field(value, "date") : value, "optional", json_is_null(value));
        shape_decode(&declared_param_shape, declared, LIST_ADD(params),
                     (shape_rules){.lenient = true}, NULL);
    }
}

/* The run gives whatever the call has left out. */
static void take_from_run(runs *all_runs, const run *found, void *state)
{
    (void)all_runs;
    addition *adding = state;
    saved_question *made = &adding->made;
    if (run_state_of(found) != RUN_SUCCESS) {
        failure why;
        fail(&why, KIND_INVALID_REQUEST, "only a run that has succeeded can be saved, and %s is %s",
             found->id, run_state_names[run_state_of(found)]);
        turn_away(&why, adding);
        return;
    }
    json_auto_t *view = run_view(found, &adding->owner->on.env->config);
    if (!made->sql && !made->plan) {
        made->sql = text_copy(found->request.sql);
        made->plan = made->sql ? NULL : json_incref(field(view, "plan"));
    }
    if (made->row_cap == 0)
        made->row_cap = found->request.row_cap;
    if (made->timeout == 0)
        made->timeout = found->request.timeout;
    if (!made->db)
        made->db = text_copy(found->request.db);
    const char *question = found->request.question;
    if (!made->description && question)
        made->description =
            text_copy_size(question, text_cut_size(question, DESCRIPTION_MAX_BYTES));
    if (made->params.count == 0)
        declare_like(&made->params, found->request.params);
    check(adding);
}

static bool decode(const call *asked, saved_question *out, failure *why)
{
    if (!shape_decode(&question_given_shape, asked->body->head, out, (shape_rules){0}, why) ||
        !name_check(out->name, "saved question", why))
        return false;
    SET_CHARS(out->tenant, asked->who.tenant);
    SET_CHARS(out->user, asked->who.user);
    return true;
}

void on_saved_add(shelf *self, call *asked)
{
    addition *adding = NEW(addition);
    adding->owner = self;
    adding->asked = asked;
    TAILQ_INSERT_TAIL(&self->additions, adding, entry);
    failure why;
    if (!decode(asked, &adding->made, &why))
        turn_away(&why, adding);
    else if (call_field(asked, "from_run"))
        run_find(self->runs, &asked->who, call_text(asked, "from_run"),
                 (run_receiver){take_from_run, turn_away, adding});
    else
        check(adding);
}
