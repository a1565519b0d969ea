#include "broker/runs/logic/probes.h"
#include "common/json.h"

int64_t candidate_probe_rounds_left(const run *owner, int64_t candidate_number)
{
    if (candidate_number >= owner->limits.voters)
        return 0;
    int64_t left = owner->limits.probes;
    for (int64_t number = 0; number < owner->candidates.items[candidate_number].planning;
         number++) {
        const step *earlier = run_step(owner, number);
        left -= earlier->kind == STEP_PLAN && earlier->candidate == candidate_number;
    }
    return left > 0 ? left : 0;
}

int64_t candidate_first_probe(const run *owner, const candidate *self)
{
    int64_t first = self->planning;
    while (first > 0 && run_step(owner, first - 1)->kind == STEP_PROBE)
        first--;
    return first;
}

static probe_finding finding_of(const step *probe)
{
    const step_result *result = probe->result;
    return (probe_finding){probe->sql, result ? result->preview : NULL,
                           result ? result->error : NULL};
}

json_t *candidate_findings(const run *owner, int64_t candidate_number)
{
    int64_t prober = candidate_number < owner->limits.voters ? candidate_number : 0;
    json_t *findings = json_array();
    for (size_t i = 0; i < owner->steps.count; i++) {
        const step *each = &owner->steps.items[i];
        if (each->kind != STEP_PROBE || each->candidate != prober)
            continue;
        probe_finding borrowed = finding_of(each);
        json_array_append_new(findings, shape_to_json(&probe_finding_shape, &borrowed));
    }
    return findings;
}

static json_t *probe_view(const step *probe)
{
    probe_finding found = finding_of(probe);
    json_t *view = json_object();
    field_set_text(view, "sql", found.sql);
    field_set_text(view, "state", step_state_shown(probe->state));
    field_set_integer(view, "candidate", probe->candidate);
    if (probe->result && probe->result->ms >= 0)
        field_set_number(view, "ms", probe->result->ms);
    if (found.preview)
        shape_add_to_json(&table_preview_shape, found.preview, view);
    if (found.error)
        json_object_set_new(view, "error", failure_to_json(found.error));
    return view;
}

json_t *run_probes_view(const run *self)
{
    json_t *views = json_array();
    for (size_t i = 0; i < self->steps.count; i++)
        if (self->steps.items[i].kind == STEP_PROBE)
            json_array_append_new(views, probe_view(&self->steps.items[i]));
    return views;
}
