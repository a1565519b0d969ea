/* The owner, who sets the tenants up, and pauses, changes and removes sources under their runs. */
#include "tests/sim/world.h"

enum { STEPS_BEFORE_RESENDING = 60, RESENDS_MAX = 20, UNAWAITED_ID = 1000000 };

/* A removal has its tenant's number as its id. Other calls count up from there. */
static int last_id = TENANT_COUNT;
static json_t *last_reply;

static void send_call(const char *type, int id, json_t *fields)
{
    AUTO_MESSAGE message *sent = message_with(type, json_copy(fields));
    field_set_integer(sent->head, "id", id);
    field_set_text(sent->head, "key", "owner");
    network_to_broker(OWNER_PEER, sent);
}

const json_t *owner_call(const char *type, json_t *fields)
{
    last_id++;
    for (int steps = 0; field_integer(last_reply, "id", -1) != last_id; steps++) {
        require(steps < STEPS_BEFORE_RESENDING * RESENDS_MAX, "%s was never answered", type);
        if (steps % STEPS_BEFORE_RESENDING == 0)
            send_call(type, last_id, fields);
        world_step();
    }
    json_decref(fields);
    require(!field(last_reply, "error"), "%s was refused: %s", type,
            field_text(field(last_reply, "error"), "message"));
    return last_reply;
}

static json_t *tenant_name(int tenant)
{
    return json_sprintf("team%d", tenant);
}

static json_t *source_fields(int tenant, int source)
{
    return json_pack("{sososo}", "tenant", tenant_name(tenant), "name",
                     json_sprintf("db%d%d", tenant, source), "target",
                     json_sprintf("file%d%d", tenant, source));
}

/* Every run on a tenant's first source is under a grant. */
static json_t *grant_fields(int tenant, const char *group)
{
    json_t *fields = source_fields(tenant, 0);
    field_set_text(fields, "group", group);
    return fields;
}

sim_tenant *tenant_of(const message *task)
{
    return &sim.tenants[field_text(field(task->head, "source"), "name")[2] - '0'];
}

void owner_set_up(void)
{
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++) {
        owner_call("tenant.create",
                   json_pack("{sos{sisisi}}", "name", tenant_name(tenant), "limits", "questions",
                             QUESTION_QUOTA, "tokens", TOKEN_QUOTA, "requests_per_minute", 0));
        const json_t *created =
            owner_call("key.create", json_pack("{sosss[s]}", "tenant", tenant_name(tenant), "name",
                                               "ann", "groups", "staff"));
        sim.tenants[tenant].key = text_copy(field_text(created, "key"));
        for (int source = 0; source < SOURCE_COUNT; source++)
            owner_call("source.add", source_fields(tenant, source));
        owner_call("grant.add", grant_fields(tenant, "staff"));
    }
}

static void meddle(int tenant)
{
    static const char *const types[] = {"source.pause", "source.resume", "source.resume",
                                        "source.set", "source.set"};
    json_auto_t *fields = source_fields(tenant, 0);
    json_object_set_new(fields, "options",
                        random_below(2)
                            ? json_pack("{si}", "max_concurrent", 1 + random_below(4))
                            : json_pack("{s[o]}", "deny", json_sprintf("t%d", random_below(9))));
    send_call(types[random_below(COUNT_OF(types))], UNAWAITED_ID, fields);
}

void owner_step(void)
{
    for (int index = 0; index < TENANT_COUNT; index++) {
        if (fault(60))
            meddle(index);
        sim_tenant *tenant = &sim.tenants[index];
        bool is_due = tenant->removal_sent ? random_below(20) == 0 : fault(300);
        if (tenant->removal_done || !is_due)
            continue;
        tenant->removal_sent = true;
        json_auto_t *fields = source_fields(index, SOURCE_COUNT - 1);
        send_call("source.remove", index, fields);
    }
}

void owner_receive(const message *received)
{
    int64_t id = field_integer(received->head, "id", 0);
    if (id == UNAWAITED_ID)
        return;
    if (id < TENANT_COUNT) {
        sim.tenants[id].removal_done = true;
        return;
    }
    json_decref(last_reply);
    last_reply = json_incref(received->head);
}

void owner_lift_quotas(void)
{
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        owner_call("tenant.set", json_pack("{sos{snsn}}", "name", tenant_name(tenant), "limits",
                                           "questions", "tokens"));
}

void owner_set_paused(bool is_paused)
{
    sim.is_paused = false;
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        owner_call(is_paused ? "source.pause" : "source.resume", source_fields(tenant, 0));
    sim.is_paused = is_paused;
}

void owner_clear(void)
{
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        memory_release((void *)&sim.tenants[tenant].key);
    json_decref(last_reply);
    last_reply = NULL;
    last_id = TENANT_COUNT;
}
