/* A tenant's client, which submits more than its quota and remembers all that it is told. */
#include "tests/sim/world.h"

enum { SUBMISSIONS = QUESTION_QUOTA + 10, SET_UP_STEPS = 3, SET_UP_IDS = 1000, AUDIT_IDS = 2000 };

typedef struct {
    int64_t next_send;
    char *run;     /* once acknowledged */
    json_t *final; /* once seen finished */
    bool refused;
    bool audited;
} submission;

static struct {
    submission submissions[SUBMISSIONS];
    int set_up;
    int64_t next_set_up;
    char *key;
    bool auditing;
} client;

static void send_request(const char *type, int id, const char *key, json_t *fields)
{
    AUTO_MESSAGE message *request = message_with(type, fields);
    field_set_integer(request->head, "id", id);
    field_set_text(request->head, "key", key);
    network_to_broker(CLIENT_PEER, request);
}

static void send_set_up(void)
{
    int id = SET_UP_IDS + client.set_up;
    if (client.set_up == 0)
        send_request("tenant.set", id, "owner",
                     json_pack("{sss{sisisi}}", "name", "default", "limits", "questions",
                               QUESTION_QUOTA, "tokens", TOKEN_QUOTA, "requests_per_minute", 0));
    else if (client.set_up == 1)
        send_request("key.create", id, "owner", json_pack("{ss}", "name", "analyst"));
    else
        send_request("source.add", id, "owner",
                     json_pack("{ssss}", "name", "db", "target", "file"));
}

static char *label_of(int index)
{
    return text_format("label %d", index);
}

static void submit(int index)
{
    AUTO_FREE char *label = label_of(index);
    json_t *request = json_pack("{sssssssi}", "db", "db", index % 2 ? "sql" : "question", label,
                                "idempotency_key", label, "candidates", index % 10 ? 1 : 3);
    send_request("submit", index, client.key, json_pack("{so}", "request", request));
}

static void follow_up(int index, submission *each)
{
    if (client.auditing && each->run)
        send_request("wait", AUDIT_IDS + index, client.key, json_pack("{ss}", "run", each->run));
    else if (!each->run || random_below(4) == 0)
        submit(index);
    else
        send_request(fault(40) ? "cancel" : "wait", index, client.key,
                     json_pack("{ss}", "run", each->run));
}

void client_step(void)
{
    if (!client_is_set_up() && sim.now >= client.next_set_up) {
        client.next_set_up = sim.now + 2 * SECOND;
        send_set_up();
    }
    for (int index = 0; client_is_set_up() && index < SUBMISSIONS; index++) {
        submission *each = &client.submissions[index];
        if (each->next_send == 0)
            each->next_send = sim.now + random_below(20000) * MS;
        bool settled = client.auditing ? each->audited : each->final != NULL;
        if (settled || each->refused || sim.now < each->next_send)
            continue;
        each->next_send = sim.now + 1500 * MS;
        follow_up(index, each);
    }
}

static void note_run(int index, submission *each, const message *received)
{
    json_t *run = field(received->head, "run");
    if (!each->run)
        each->run = text_copy(field_text(run, "id"));
    each->refused = false;
    require(text_equal(each->run, field_text(run, "id")), "submission %d became two runs", index);
    if (!field(run, "finished_at"))
        return;
    if (!each->final)
        each->final = json_incref(run);
    require(json_equal(each->final, run), "run %s has two final states", each->run);
    AUTO_FREE char *label = label_of(index);
    require(!field(run, "answer") || text_equal(bytes_data(message_part(received, 0)), label),
            "run %s has a wrong answer", each->run);
}

void client_receive(const message *received)
{
    int id = (int)field_integer(received->head, "id", 0);
    const char *error = field_text(field(received->head, "error"), "kind");
    if (id >= SET_UP_IDS && id < AUDIT_IDS) {
        if (field(received->head, "key"))
            client.key = text_copy(field_text(received->head, "key"));
        client.set_up += !error;
        client.next_set_up = 0;
        return;
    }
    submission *each = &client.submissions[id % AUDIT_IDS];
    require(!text_equal(error, KIND_NOT_FOUND), "the acknowledged run %s was lost", each->run);
    if (text_equal(error, KIND_QUOTA_EXCEEDED))
        each->refused = !each->run;
    if (!error)
        note_run(id % AUDIT_IDS, each, received);
    each->audited |= id >= AUDIT_IDS && !error;
}

bool client_is_set_up(void)
{
    return client.set_up >= SET_UP_STEPS;
}

void client_begin_audit(void)
{
    client.auditing = true;
}

bool client_is_done(void)
{
    for (const submission *each = client.submissions; each < client.submissions + SUBMISSIONS;
         each++) {
        if (!each->refused && !each->audited)
            return false;
    }
    return true;
}

void client_finish(void)
{
    int admitted = 0;
    for (submission *each = client.submissions; each < client.submissions + SUBMISSIONS; each++) {
        admitted += each->run != NULL;
        memory_release((void *)&each->run);
        json_decref(each->final);
    }
    require(admitted > 0 && admitted <= QUESTION_QUOTA, "%d runs were admitted", admitted);
    require(sim.tokens_spent <= TOKEN_QUOTA, "%lld tokens were spent", (long long)sim.tokens_spent);
    memory_release((void *)&client.key);
    memset(&client, 0, sizeof client);
}
