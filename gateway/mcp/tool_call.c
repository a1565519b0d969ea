#include "gateway/mcp/tool_call.h"
#include "client/run_output.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/tools.h"
#include <stdlib.h>

enum { IMAGES_MAX = 4, IMAGE_MAX_BYTES = 1 << 20 };

typedef void continuation(tool_call *self, const message *reply);

struct tool_call {
    calls *broker;
    char *key;
    json_t *request;
    json_t *arguments;
    tool_call_done *done;
    void *context;
    int64_t call;
    continuation *next;
    json_t *run;
    json_t *images;
    size_t next_artifact;
};

/* Each of the three finishers may destroy the call. */
static void finish(tool_call *self, json_t *content, bool is_error)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, content);
    json_t *shown =
        json_pack("[{ss so}]", "type", "text", "text", json_text(buffer_text(&text), text.size));
    json_array_extend(shown, self->images);
    json_auto_t *answer =
        rpc_result(self->request, json_pack("{so sO sb}", "content", shown, "structuredContent",
                                            content, "isError", is_error));
    self->done(self->context, answer);
}

static void finish_refused(tool_call *self, const failure *why)
{
    json_auto_t *content = json_pack("{so}", "error", failure_to_json(why));
    finish(self, content, true);
}

static void finish_run(tool_call *self)
{
    finish(self, self->run, !text_equal(field_text(self->run, "state"), "success"));
}

static void receive(void *context, const message *incoming)
{
    tool_call *self = context;
    failure why;
    if (!message_is(incoming, "reply"))
        return;
    if (reply_accepted(incoming, &why))
        self->next(self, incoming);
    else if (self->run)
        finish_run(self); /* a figure that cannot be fetched does not spoil the answer */
    else
        finish_refused(self, &why);
}

/* Takes `fields`. */
static void ask_broker(tool_call *self, const char *type, json_t *fields, continuation *next)
{
    message *request = message_with(type, fields);
    self->next = next;
    self->call = calls_start(self->broker, self->key, &request, receive, self);
}

static void on_databases(tool_call *self, const message *reply)
{
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    json_t *databases = json_array();
    for (size_t i = 0; i < sources.count; i++) {
        const listed_source *source = &sources.items[i];
        json_array_append_new(databases, json_pack("{ss ss sI ss}", "name", source->name, "dialect",
                                                   source->dialect, "table_count",
                                                   (json_int_t)source->table_count, "privacy",
                                                   privacy_level_names[source->options.privacy]));
    }
    json_auto_t *content = json_pack("{so}", "databases", databases);
    finish(self, content, false);
}

static bool is_wanted(const json_t *names, const json_t *listed)
{
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach (names, index, name)
        if (json_equal(name, field(listed, "name")))
            return true;
    return json_array_size(names) == 0;
}

static bool has_table(const json_t *tables, const json_t *name)
{
    size_t index = 0;
    json_t *listed = NULL;
    json_array_foreach (tables, index, listed)
        if (json_equal(name, field(listed, "name")))
            return true;
    return false;
}

/* Left out in silence, a misspelt table would look like one that the database lacks. */
static bool check_wanted(const json_t *names, const json_t *tables, failure *why)
{
    if (names && !json_is_array(names))
        return fail(why, KIND_INVALID_REQUEST, "tables must be a list of names");
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach (names, index, name) {
        if (!json_is_string(name))
            return fail(why, KIND_INVALID_REQUEST, "tables must be a list of names");
        if (!has_table(tables, name))
            return fail(why, KIND_NOT_FOUND,
                        "there is no table named '%.100s'; leave out tables to see them all",
                        json_string_value(name));
    }
    return true;
}

static void drop_samples(json_t *listed)
{
    size_t index = 0;
    json_t *column = NULL;
    json_array_foreach (field(listed, "columns"), index, column)
        json_object_del(column, "samples");
}

static void on_schema(tool_call *self, const message *reply)
{
    failure why;
    json_auto_t *database = document_of_database(reply, &why);
    if (!database ||
        !check_wanted(field(self->arguments, "tables"), field(database, "tables"), &why)) {
        finish_refused(self, &why);
        return;
    }
    AUTO_SOURCE listed_source source = source_of_reply(reply);
    json_t *tables = json_array();
    size_t index = 0;
    json_t *listed = NULL;
    json_array_foreach (field(database, "tables"), index, listed) {
        if (source.options.privacy == PRIVACY_LEVEL_SCHEMA)
            drop_samples(listed);
        if (is_wanted(field(self->arguments, "tables"), listed))
            json_array_append(tables, listed);
    }
    json_auto_t *content = json_object();
    fields_copy(content, database,
                (const char *[]){"name", "dialect", "server_version", "timezone", NULL});
    json_object_set_new(content, "tables", tables);
    finish(self, content, false);
}

static void fetch_next_image(tool_call *self);

static void on_image(tool_call *self, const message *reply)
{
    const bytes *image = message_part(reply, 0);
    json_array_append_new(self->images,
                          json_pack("{ss ss so}", "type", "image", "mimeType", "image/png", "data",
                                    document_of_base64(bytes_data(image), bytes_size(image))));
    fetch_next_image(self);
}

static void fetch_next_image(tool_call *self)
{
    const json_t *artifacts = field(self->run, "artifacts");
    while (self->next_artifact < json_array_size(artifacts) &&
           json_array_size(self->images) < IMAGES_MAX) {
        const json_t *artifact = json_array_get(artifacts, self->next_artifact++);
        if (text_equal(field_text(artifact, "media_type"), "image/png") &&
            field_integer(artifact, "bytes", 0) <= IMAGE_MAX_BYTES) {
            ask_broker(self, "artifact",
                       json_pack("{sO sO}", "run", field(self->run, "id"), "name",
                                 field(artifact, "name")),
                       on_image);
            return;
        }
    }
    finish_run(self);
}

static void on_run(tool_call *self, const message *reply)
{
    failure why;
    self->run = run_to_json(reply, &why);
    if (!self->run) {
        finish_refused(self, &why);
        return;
    }
    if (!text_equal(field_text(self->arguments, "mode"), "debug"))
        json_object_del(self->run, "trace"); /* it would only fill the assistant's context */
    fetch_next_image(self);
}

/* The caller is a model, so a database's privacy setting decides whether it may see results. */
static void submit_if_permitted(tool_call *self, const message *reply)
{
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    for (size_t i = 0; i < sources.count; i++) {
        const listed_source *source = &sources.items[i];
        if (text_equal(source->name, field_text(self->arguments, "db")) &&
            source->options.privacy != PRIVACY_LEVEL_RESULTS) {
            failure why;
            fail(&why, KIND_UNAUTHORIZED,
                 "the privacy of '%s' is '%s', so its results may not be shown to a model",
                 source->name, privacy_level_names[source->options.privacy]);
            finish_refused(self, &why);
            return;
        }
    }
    /* Progress is how the run's id gets known, in case the call is cancelled. */
    ask_broker(self, "submit",
               json_pack("{sO sb sb}", "request", self->arguments, "wait", true, "progress", true),
               on_run);
}

tool_call *tool_call_new(calls *broker, const char *key, json_t *request, tool_call_done *done,
                         void *context)
{
    json_t *given = field(field(request, "params"), "arguments");
    tool_call *self = NEW(tool_call);
    *self = (tool_call){
        .broker = broker,
        .key = text_copy(key),
        .request = json_incref(request),
        .arguments = given ? json_copy(given) : json_object(),
        .done = done,
        .context = context,
        .images = json_array(),
    };
    if (field(given, "db_id") && !field(given, "db")) {
        field_set(self->arguments, "db", field(given, "db_id"));
        json_object_del(self->arguments, "db_id");
    }
    return self;
}

void tool_call_start(tool_call *self)
{
    const char *name = field_text(field(self->request, "params"), "name");
    failure why;
    if (!tools_check_arguments(tools_find(name), self->arguments, &why))
        finish_refused(self, &why);
    else if (text_equal(name, "list_databases"))
        ask_broker(self, "source.list", NULL, on_databases);
    else if (text_equal(name, "describe_database"))
        ask_broker(self, "source.show", json_pack("{sO}", "name", field(self->arguments, "db")),
                   on_schema);
    else
        ask_broker(self, "source.list", NULL, submit_if_permitted);
}

void tool_call_cancel(tool_call *self)
{
    calls_abandon(self->broker, self->call);
    self->call = 0;
}

void tool_call_destroy(tool_call **self)
{
    tool_call *ended = *self;
    if (!ended)
        return;
    calls_forget(ended->broker, ended->call);
    json_decref(ended->request);
    json_decref(ended->arguments);
    json_decref(ended->run);
    json_decref(ended->images);
    free(ended->key);
    free(ended);
    *self = NULL;
}

const json_t *tool_call_request(const tool_call *self)
{
    return self->request;
}
