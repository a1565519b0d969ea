/* Tells the audit log what was asked of a source, how that ended, and who took the rows. */
#include "broker/runs/logic/mends.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

static audit_entry entry_about(const run *owner, const char *event)
{
    return (audit_entry){
        .event = event,
        .tenant = owner->tenant,
        .user = owner->user,
        .run = owner->id,
        .db = owner->request.db,
        .by_model = owner->request.question != NULL,
        .question = owner->request.question,
        .params = owner->request.params,
    };
}

static const char *refused_sql(const run *owner, const step *check, const step_result *result)
{
    const run_plan *plan = owner->candidates.items[check->candidate].plan;
    for (size_t i = 0; result->error && i < plan->blocks.count; i++)
        if (text_equal(plan->blocks.items[i].id, result->block))
            return plan->blocks.items[i].sql;
    return NULL;
}

static void add_rows(audit_entry *entry, const step_result *result)
{
    entry->has_rows = !result->error && (result->outputs.count > 0 || result->preview);
    if (result->outputs.count > 0)
        entry->rows = result->outputs.items[0].row_count;
    else if (result->preview)
        entry->rows = (int64_t)json_array_size(result->preview->rows);
}

static void audit_query(active_run *active, const step *doing, const step_result *result)
{
    const runs *self = active->owner;
    const run *owner = active->run;
    audit_entry entry = entry_about(owner, doing->kind == STEP_PROBE ? "probe" : "query");
    const source *subject = source_with_id(self->on.known, run_source_of(owner, doing));
    if (subject)
        entry.db = subject->name;
    for (size_t i = 0; i < result->looks.count; i++) {
        audit_entry look = entry;
        look.event = "look";
        look.sql = result->looks.items[i];
        env_audit(self->on.env, look);
    }
    entry.sql =
        doing->kind == STEP_CHECK ? refused_sql(owner, doing, result) : run_sql_of(owner, doing);
    if (!entry.sql)
        return;
    json_auto_t *details = NULL;
    if (doing->kind == STEP_QUERY && result->mends.count > 0 && result->mends.items[0].sql) {
        details = json_object();
        field_set_text(details, "written", entry.sql);
        entry.sql = result->mends.items[0].sql;
    }
    entry.details = details;
    entry.error = result->error;
    add_rows(&entry, result);
    env_audit(self->on.env, entry);
    if (doing->kind != STEP_PROBE)
        SET_CHARS(active->audited_as, result->error ? result->error->kind : "success");
}

void step_task_audit(step_task *ended, const step_result *result)
{
    if (ended->is_unaudited)
        audit_query(ended->active, run_step(ended->active->run, ended->step), result);
    ended->is_unaudited = false;
}

void step_task_audit_unfinished(step_task *ended)
{
    if (!ended->is_unaudited)
        return;
    const run *owner = ended->active->run;
    const step_result *imposed = run_step(owner, ended->step)->result;
    failure interruption;
    fail(&interruption, KIND_CANCELLED, "the attempt was given up");
    failure_explain(&interruption, CAUSE_INTERRUPTED, NULL);
    failure *why = imposed && imposed->error ? imposed->error : owner->stop;
    step_task_audit(ended, &(step_result){.error = why ? why : &interruption});
}

void run_audit_end(const active_run *active)
{
    const run *ended = active->run;
    const char *kind = run_error_kind(ended);
    if (text_equal(active->audited_as, *kind ? kind : "success"))
        return;
    failure why;
    fail(&why, kind, "the run failed");
    audit_entry entry = entry_about(ended, "run");
    entry.sql = ended->request.sql;
    entry.error = *kind ? &why : NULL;
    env_audit(active->owner->on.env, entry);
}

void request_audit_refusal(const runs *self, const identity *who, const run_request *request,
                           const failure *why)
{
    /* Clients repeat these until they are taken. */
    if (failure_is(why, KIND_RATE_LIMITED) || failure_is(why, KIND_OVERLOADED))
        return;
    json_auto_t *details = json_object();
    field_set_text(details, "reason", why->message);
    AUTO_FREE char *db = audit_refused_text(request->db);
    AUTO_FREE char *sql = audit_refused_text(request->sql);
    AUTO_FREE char *question = audit_refused_text(request->question);
    env_audit(self->on.env, (audit_entry){.event = "run",
                                          .tenant = who->tenant,
                                          .user = who->user,
                                          .db = db,
                                          .by_model = request->question != NULL,
                                          .sql = sql,
                                          .question = question,
                                          .error = why,
                                          .details = details});
}

/* All of the chosen plan's, so that a search by table finds the download. */
static void append_queries(buffer *out, const run *taken)
{
    const candidate *chosen = run_choose(taken).chosen;
    for (size_t i = 0; i < taken->steps.count; i++) {
        const step *each = &taken->steps.items[i];
        if (each->kind == STEP_QUERY && &taken->candidates.items[each->candidate] == chosen)
            buffer_printf(out, "%s%s", out->size > 0 ? ";\n" : "", run_sql_of(taken, each));
    }
}

void run_audit_download(const runs *self, const run *taken, const char *user, const call *asked,
                        const char *artifact)
{
    const step_output *rows = artifact || call_field(asked, "step") ? NULL : run_answer(taken);
    AUTO_BUFFER buffer sql = {0};
    append_queries(&sql, taken);
    json_auto_t *details =
        json_pack("{ssss*}", "call", message_type(asked->body), "artifact", artifact);
    fields_copy(details, asked->body->head, (const char *[]){"offset", "limit", "step", NULL});
    audit_entry entry = entry_about(taken, "download");
    entry.user = user;
    entry.sql = sql.data;
    entry.has_rows = rows != NULL;
    entry.rows = rows ? rows->row_count : 0;
    entry.details = details;
    env_audit(self->on.env, entry);
    for (size_t i = 0; i < taken->others.count; i++) {
        entry.db = taken->others.items[i].name;
        env_audit(self->on.env, entry);
    }
}
