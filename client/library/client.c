#include "client/connection.h"
#include "client/library/run.h"
#include "client/row_text.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "proto/table_groups.h"
#include <czmq.h>
#include <pthread.h>

struct askq_client {
    connection *broker;
    zlist_t *early; /* replies to askq_send that came while another request was awaited */
};

const char *askq_version(void)
{
    return ASKQ_VERSION;
}

static void *report(char **error, const failure *why)
{
    if (error)
        *error = text_copy(why->message);
    return NULL;
}

static askq_client *client_new(connection *broker)
{
    askq_client *client = NEW(askq_client);
    client->broker = broker;
    client->early = zlist_new();
    return client;
}

askq_client *askq_open_default(char **error)
{
    static pthread_mutex_t settings_lock = PTHREAD_MUTEX_INITIALIZER;
    failure why;
    pthread_mutex_lock(&settings_lock);
    connection *broker = settings_load(FOR_CLIENT, &why) ? connection_from_settings(&why) : NULL;
    pthread_mutex_unlock(&settings_lock);
    return broker ? client_new(broker) : report(error, &why);
}

askq_client *askq_open(const char *endpoints, const char *credentials_path, const char *key,
                       char **error)
{
    failure why;
    broker_link *link = link_new(endpoints ? endpoints : "", credentials_path, &why);
    return link ? client_new(connection_new(&link, key)) : report(error, &why);
}

void askq_close(askq_client *client)
{
    if (!client)
        return;
    for (message *reply; (reply = zlist_pop(client->early));)
        message_destroy(&reply);
    zlist_destroy(&client->early);
    connection_destroy(&client->broker);
    free(client);
}

static message *await_reply(askq_client *client, int64_t ticket)
{
    for (;;) {
        message *reply = connection_receive(client->broker, -1);
        if (reply && field_integer(reply->head, "id", 0) == ticket)
            return reply;
        if (reply)
            zlist_append(client->early, reply);
    }
}

/* Adds the groups that follow the reply's own to its parts. */
static bool fetch_groups(askq_client *client, message *reply, failure *why)
{
    for (message *request = next_group_request(reply); request;) {
        AUTO_MESSAGE message *later =
            await_reply(client, connection_send(client->broker, &request));
        if (!reply_accepted(later, why))
            return false;
        message_add_part(reply, message_part(later, 0));
        request = next_group_request(later);
    }
    return true;
}

/* A run has its rows as one table. Joining them here spares the broker that work. */
static void join_groups(askq_client *client, message *reply)
{
    const json_t *answer = field(field(reply->head, "run"), "answer");
    table_cut all = {.count = field_integer(answer, "row_count", 0),
                     .truncated = field_flag(answer, "truncated")};
    failure why;
    bytes *whole = fetch_groups(client, reply, &why)
                       ? table_gather(reply->parts, reply->part_count, all, &why)
                       : NULL;
    while (reply->part_count > 0)
        bytes_release(&reply->parts[--reply->part_count]);
    if (whole)
        message_add_part(reply, whole);
    else
        json_object_set_new(reply->head, "error", failure_to_json(&why));
    bytes_release(&whole);
}

static askq_run *await_run(askq_client *client, int64_t ticket)
{
    message *reply = await_reply(client, ticket);
    if (field(reply->head, "next"))
        join_groups(client, reply);
    return run_from_reply(&reply);
}

/* An awaited run comes in groups. One for askq_receive comes whole, since that must not block. */
typedef enum { UNTIL_STORED, UNTIL_FINISHED, FOR_RECEIVE } patience;

/* Takes `request`. When that is NULL, `problem` says why it could not be made. */
static int64_t send_request(askq_client *client, json_t *request, const json_error_t *problem,
                            patience wait)
{
    if (!request) {
        failure why;
        fail(&why, KIND_INVALID_REQUEST, "the request is not valid: %s", problem->text);
        return connection_refuse(client->broker, &why);
    }
    message *submission =
        message_with("submit", json_pack("{s:o, s:b, s:b}", "request", request, "wait",
                                         wait != UNTIL_STORED, "groups", wait != FOR_RECEIVE));
    return connection_send(client->broker, &submission);
}

static int64_t send_text(askq_client *client, const char *request_json, patience wait)
{
    json_error_t problem;
    return send_request(client, json_loads(request_json, 0, &problem), &problem, wait);
}

static askq_run *run_one(askq_client *client, const char *db, const char *name, const char *text)
{
    json_error_t problem;
    json_t *request = json_pack_ex(&problem, 0, "{s:s, s:s}", "db", db, name, text);
    return await_run(client, send_request(client, request, &problem, UNTIL_FINISHED));
}

askq_run *askq_ask(askq_client *client, const char *db, const char *question)
{
    return run_one(client, db, "question", question);
}

askq_run *askq_sql(askq_client *client, const char *db, const char *query)
{
    return run_one(client, db, "sql", query);
}

askq_run *askq_request(askq_client *client, const char *request_json)
{
    return await_run(client, send_text(client, request_json, UNTIL_FINISHED));
}

askq_run *askq_submit(askq_client *client, const char *request_json)
{
    return await_run(client, send_text(client, request_json, UNTIL_STORED));
}

/* `name` is an artifact's, or NULL. */
static int64_t send_about_run(askq_client *client, const char *type, const char *run_id,
                              const char *name)
{
    message *request = message_new(type);
    field_set_text(request->head, "run", run_id);
    field_set_text(request->head, "name", name);
    field_set_flag(request->head, "groups", true);
    return connection_send(client->broker, &request);
}

askq_run *askq_get(askq_client *client, const char *run_id)
{
    return await_run(client, send_about_run(client, "get", run_id, NULL));
}

askq_run *askq_wait(askq_client *client, const char *run_id)
{
    return await_run(client, send_about_run(client, "wait", run_id, NULL));
}

askq_run *askq_cancel(askq_client *client, const char *run_id)
{
    return await_run(client, send_about_run(client, "cancel", run_id, NULL));
}

void *askq_artifact(askq_client *client, const char *run_id, const char *name, size_t *size,
                    char **error)
{
    AUTO_MESSAGE message *reply =
        await_reply(client, send_about_run(client, "artifact", run_id, name));
    failure why;
    if (!reply_accepted(reply, &why))
        return report(error, &why);
    buffer content = {0};
    *size = bytes_size(message_part(reply, 0));
    buffer_append(&content, bytes_data(message_part(reply, 0)), *size);
    return buffer_take(&content);
}

int64_t askq_send(askq_client *client, const char *request_json)
{
    return send_text(client, request_json, FOR_RECEIVE);
}

askq_run *askq_receive(askq_client *client, int timeout_ms)
{
    message *reply = zlist_pop(client->early);
    reply = reply ? reply : connection_receive(client->broker, timeout_ms);
    return reply ? run_from_reply(&reply) : NULL;
}
