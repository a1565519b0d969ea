/* The tenants' clients, which submit more than their quotas and remember all that they are told.
 * Every tenant uses the same questions and idempotency keys. */
#include "tests/sim/world.h"

/* A message's id is its submission's number plus one of these. Each wave has ids of its own. */
enum { SUBMISSIONS_MAX = 100, DELETE_IDS = 100, AUDIT_IDS = 200, IDS_PER_WAVE = 300 };

typedef enum { BY_SQL, BY_QUESTION, BY_REPAIR, BY_VOTE } asking;

typedef struct {
    int tenant, source;
    asking how;
    char *label;
    bool to_be_deleted;

    int64_t next_send;
    char *run;     /* once acknowledged */
    json_t *final; /* once seen finished */
    bool refused, deletion_sent, deleted, audited;
} submission;

static struct {
    submission submissions[SUBMISSIONS_MAX];
    int count;
    int first_id;
    bool calm;
    bool auditing;
} client;

void client_begin_wave(int count)
{
    static const asking mix[] = {BY_SQL, BY_QUESTION, BY_SQL, BY_REPAIR, BY_VOTE};
    client.count = count;
    client.calm = !sim.faults;
    client.first_id = client.calm ? IDS_PER_WAVE : 0;
    for (int index = 0; index < count; index++) {
        int number = index / TENANT_COUNT;
        asking how = mix[number % (int)COUNT_OF(mix)];
        client.submissions[index] = (submission){
            .tenant = index % TENANT_COUNT,
            .source = random_below(client.calm ? SOURCE_COUNT - 1 : SOURCE_COUNT),
            .how = how,
            .label = text_format("%s %d", how == BY_REPAIR ? NEEDS_REPAIR : "easy",
                                 client.first_id + number),
            .to_be_deleted = random_below(8) == 0,
            .next_send = sim.now + random_below(client.calm ? 2000 : 20000) * MS,
        };
    }
}

static int id_of(const submission *each)
{
    return client.first_id + (int)(each - client.submissions);
}

static void send_call(const submission *each, const char *type, int id_base, json_t *fields)
{
    AUTO_MESSAGE message *sent = message_with(type, fields);
    field_set_integer(sent->head, "id", id_base + id_of(each));
    field_set_text(sent->head, "key", sim.tenants[each->tenant].key);
    network_to_broker(CLIENT_PEER, sent);
}

static void submit(const submission *each)
{
    json_t *request =
        json_pack("{sosssssi}", "db", json_sprintf("db%d%d", each->tenant, each->source),
                  each->how == BY_SQL ? "sql" : "question", each->label, "idempotency_key",
                  each->label, "candidates", each->how == BY_VOTE ? 3 : 1);
    send_call(each, "submit", 0, json_pack("{so}", "request", request));
}

static void send_about_run(const submission *each, const char *type, int id_base)
{
    send_call(each, type, id_base, json_pack("{ss}", "run", each->run));
}

static void follow_up(submission *each)
{
    if (each->run && each->to_be_deleted && !each->deleted) {
        /* A submission that came after the deletion would rightly make the run again. */
        each->deletion_sent |= !network_carries("submit", id_of(each));
        if (each->deletion_sent)
            send_about_run(each, "delete", DELETE_IDS);
    } else if (each->run && client.auditing) {
        send_about_run(each, "wait", AUDIT_IDS);
    } else if (!each->run || random_below(4) == 0) {
        submit(each);
    } else {
        send_about_run(each, fault(40) ? "cancel" : "wait", 0);
    }
}

static bool is_settled(const submission *each)
{
    if (each->refused || client.auditing)
        return each->refused || each->audited;
    return each->to_be_deleted ? each->deleted : each->final != NULL;
}

void client_step(void)
{
    for (submission *each = client.submissions; each < client.submissions + client.count; each++) {
        if (is_settled(each) || sim.now < each->next_send)
            continue;
        each->next_send = sim.now + 1500 * MS;
        follow_up(each);
    }
}

static bool is_on_last_source(const submission *each)
{
    return each->source == SOURCE_COUNT - 1;
}

static void check_answer(const submission *each, const json_t *run, const message *received)
{
    AUTO_FREE char *right = text_format("file%d%d: %s", each->tenant, each->source, each->label);
    AUTO_FREE char *astray = text_format("%s" ASTRAY, right);
    AUTO_FREE char *given =
        field(run, "answer") ? groups_answer_in(message_part(received, 0)) : NULL;
    const char *caption = field_text(field(run, "answer"), "caption");
    require(!given || text_equal(given, right) ||
                (each->how == BY_VOTE && text_equal(given, astray)),
            "run %s has a wrong answer", each->run);
    require(!caption || text_equal(caption, given), "run %s has a wrong caption", each->run);
    if (!client.calm || !field(run, "finished_at"))
        return;
    require(given && text_equal(field_text(run, "state"), "success"),
            "with no fault left, run %s did not succeed: %s", each->run,
            field_text_or(field(run, "error"), "message", ""));
    require(text_equal(given, right), "with no fault left, run %s took the minority's answer",
            each->run);
    require((each->how == BY_SQL) == !caption, "run %s lacks its caption", each->run);
    require(field_integer(field(run, "usage"), "repairs", 0) == (each->how == BY_REPAIR),
            "run %s took the wrong number of repairs", each->run);
}

static bool may_be_gone(const submission *each)
{
    return each->deletion_sent ||
           (is_on_last_source(each) && sim.tenants[each->tenant].removal_sent);
}

static void note_run(submission *each, const message *received)
{
    json_t *run = field(received->head, "run");
    if (!each->run)
        each->run = text_copy(field_text(run, "id"));
    each->refused = false;
    require(text_equal(each->run, field_text(run, "id")), "%s became two runs", each->label);
    AUTO_FREE char *key = text_format("run/%s", each->run);
    require(field(field(store_contents(), key), "record") || may_be_gone(each),
            "run %s was acknowledged before it was stored", each->run);
    check_answer(each, run, received);
    if (!field(run, "finished_at"))
        return;
    if (!each->final)
        each->final = json_incref(run);
    require(json_equal(each->final, run), "run %s has two final states", each->run);
}

static void note_refusal(submission *each, const char *kind)
{
    bool is_gone = text_equal(kind, KIND_NOT_FOUND) || text_equal(kind, KIND_CANCELLED);
    require(!is_gone || may_be_gone(each), "the acknowledged run %s was lost", each->run);
    require(is_gone || !client.calm, "with no fault left, %s was refused: %s", each->label, kind);
    if (is_gone || text_equal(kind, KIND_QUOTA_EXCEEDED))
        each->refused = !each->run;
}

void client_receive(const message *received)
{
    int id = (int)field_integer(received->head, "id", 0) - client.first_id;
    if (id < 0 || id % SUBMISSIONS_MAX >= client.count)
        return;
    submission *each = &client.submissions[id % SUBMISSIONS_MAX];
    const char *error = field_text(field(received->head, "error"), "kind");
    if (error)
        note_refusal(each, error);
    if (id >= AUDIT_IDS) {
        require(error || !each->deleted, "the deleted run %s came back", each->run);
        each->audited = true;
    }
    if (id >= DELETE_IDS && id < AUDIT_IDS)
        each->deleted = true;
    else if (!error)
        note_run(each, received);
}

void client_begin_audit(void)
{
    client.auditing = true;
}

bool client_is_done(void)
{
    for (int index = 0; index < client.count; index++)
        if (!is_settled(&client.submissions[index]))
            return false;
    return true;
}

static void check_erased(const submission *each)
{
    AUTO_FREE char *key = text_format("run/%s", each->run);
    const json_t *stored = field(store_contents(), key);
    require(json_object_size(stored) == 0, "the deleted run %s is still stored", each->run);
}

static void check_quotas(const int admitted[TENANT_COUNT])
{
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++) {
        require(admitted[tenant] > 0 && admitted[tenant] <= QUESTION_QUOTA, "%d runs were admitted",
                admitted[tenant]);
        require(sim.tenants[tenant].tokens_spent <= TOKEN_QUOTA, "%lld tokens were spent",
                (long long)sim.tenants[tenant].tokens_spent);
    }
}

/* As a question that lacked tokens is. One whose end was never seen may have. */
static bool may_be_refunded(const submission *each)
{
    const char *kind = field_text(field(each->final, "error"), "kind");
    return each->how != BY_SQL && (!each->final || text_equal(kind, KIND_QUOTA_EXCEEDED));
}

void client_end_wave(void)
{
    int admitted[TENANT_COUNT] = {0};
    for (submission *each = client.submissions; each < client.submissions + client.count; each++) {
        admitted[each->tenant] += each->run && !may_be_refunded(each);
        bool removed = is_on_last_source(each) && sim.tenants[each->tenant].removal_done;
        if (each->run && (each->deleted || removed))
            check_erased(each);
        memory_release((void *)&each->run);
        memory_release((void *)&each->label);
        json_decref(each->final);
    }
    if (!client.calm)
        check_quotas(admitted);
    memset(&client, 0, sizeof client);
}
