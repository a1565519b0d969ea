#include "gateway/mcp/tool_call.h"
#include "client/run_output.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/abridge.h"
#include "gateway/mcp/description.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/saved_tools.h"
#include "gateway/mcp/tools.h"
#include <stdlib.h>

enum { IMAGES_MAX = 4, IMAGE_MAX_BYTES = 1 << 20 };

typedef void continuation(tool_call *self, const message *reply);

struct tool_call {
    calls *broker;
    char *key;
    json_t *request;
    json_t *arguments;
    json_t *question; /* the saved one that it runs, or NULL */
    json_t *listed;   /* the saved ones, for a list of tools */
    tool_call_listener *tell;
    void *context;
    int64_t call;
    continuation *next;
    json_t *closed; /* the privacy of each source whose results no model may see */
    json_t *run;
    json_t *images;
    size_t next_artifact;
    description *describing;
    char *stage; /* the last that the client was told of */
    int64_t stages_told;
};

/* Each of the three finishers may destroy the call. */
static void finish(tool_call *self, json_t *content, bool is_error)
{
    json_auto_t *abridged = self->describing ? abridge_database(content) : abridge_run(content);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, abridged);
    json_t *shown =
        json_pack("[{ss so}]", "type", "text", "text", json_text(buffer_text(&text), text.size));
    json_array_extend(shown, self->images);
    json_auto_t *answer =
        rpc_result(self->request, json_pack("{so sO sb}", "content", shown, "structuredContent",
                                            content, "isError", is_error));
    self->tell(self->context, answer, true);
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

static void tell_progress(tool_call *self, const json_t *run)
{
    AUTO_FREE char *stage = text_format("%s: waiting for %s", field_text_or(run, "state", ""),
                                        field_text_or(run, "waiting_for", "the answer"));
    if (text_equal(stage, self->stage))
        return;
    free(self->stage);
    self->stage = text_copy(stage);
    json_auto_t *notification = rpc_progress(self->request, ++self->stages_told, stage);
    if (notification)
        self->tell(self->context, notification, false);
}

static void receive(void *context, const message *incoming)
{
    tool_call *self = context;
    failure why;
    if (!message_is(incoming, "reply"))
        tell_progress(self, field(incoming->head, "run"));
    else if (reply_accepted(incoming, &why))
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

static void step_description(void *context, const message *reply)
{
    tool_call *self = context;
    message *request = description_step(self->describing, reply);
    if (request) {
        self->call = calls_start(self->broker, self->key, &request, step_description, self);
        return;
    }
    failure why;
    json_t *content = description_result(self->describing, &why);
    if (content)
        finish(self, content, false);
    else
        finish_refused(self, &why);
}

static void describe(tool_call *self)
{
    self->describing = description_new(self->arguments);
    step_description(self, NULL);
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

/* The caller is a model, so a database's privacy setting decides whether it may see results. */
static bool may_show_source(tool_call *self, const json_t *name)
{
    const char *level =
        json_is_string(name) ? field_text(self->closed, json_string_value(name)) : NULL;
    if (!level)
        return true;
    failure why;
    fail(&why, KIND_UNAUTHORIZED,
         "the privacy of '%s' is '%s', so its results may not be shown to a model",
         json_string_value(name), level);
    finish_refused(self, &why);
    return false;
}

/* Of a request, and again of its run, which also has the sources of a run that it follows. False
 * ends the call. */
static bool may_show(tool_call *self, const json_t *asked)
{
    const json_t *others = field(asked, "also");
    const json_t *blocks = field(field(asked, "plan"), "blocks");
    bool is_open = may_show_source(self, field(asked, "db"));
    for (size_t i = 0; is_open && i < json_array_size(others); i++)
        is_open = may_show_source(self, json_array_get(others, i));
    for (size_t i = 0; is_open && i < json_array_size(blocks); i++)
        is_open = may_show_source(self, field(json_array_get(blocks, i), "db"));
    return is_open;
}

static void on_run(tool_call *self, const message *reply)
{
    failure why;
    self->run = run_to_json(reply, &why);
    if (!self->run) {
        finish_refused(self, &why);
        return;
    }
    if (!may_show(self, self->run))
        return;
    if (!text_equal(field_text(self->arguments, "mode"), "debug"))
        json_object_del(self->run, "trace"); /* it would only fill the assistant's context */
    fetch_next_image(self);
}

static void submit_if_permitted(tool_call *self, const message *reply)
{
    const json_t *subject = self->question ? self->question : self->arguments;
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    self->closed = json_object();
    for (size_t i = 0; i < sources.count; i++)
        if (sources.items[i].options.privacy != PRIVACY_LEVEL_RESULTS)
            field_set_text(self->closed, sources.items[i].name,
                           privacy_level_names[sources.items[i].options.privacy]);
    if (!may_show(self, subject))
        return;
    json_t *request = self->question ? json_pack("{sO sO}", "saved", field(self->question, "name"),
                                                 "params", self->arguments)
                                     : json_incref(self->arguments);
    /* Progress is how the run's id gets known, in case the call is cancelled. */
    ask_broker(self, "submit",
               json_pack("{so sb sb}", "request", request, "wait", true, "progress", true), on_run);
}

/* Takes `answer`, and may destroy the call. */
static void respond(tool_call *self, json_t *answer)
{
    self->tell(self->context, answer, true);
    json_decref(answer);
}

/* Takes `fields`. The handler gets a refusal too. */
static void try_broker(tool_call *self, const char *type, json_t *fields, call_handler *handler)
{
    message *request = message_with(type, fields);
    self->call = calls_start(self->broker, self->key, &request, handler, self);
}

static void on_saved_question(void *context, const message *reply)
{
    tool_call *self = context;
    self->question = json_incref(field(reply->head, "saved"));
    failure why;
    if (reply_accepted(reply, &why))
        ask_broker(self, "source.list", NULL, submit_if_permitted);
    else if (failure_is(&why, KIND_NOT_FOUND))
        respond(self, rpc_unknown_tool(self->request));
    else
        finish_refused(self, &why);
}

static void list_tools(void *context, const message *reply)
{
    tool_call *self = context;
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    json_t *tools = json_copy(tools_all());
    saved_tools_append(tools, self->listed, &sources);
    respond(self, rpc_tool_list(self->request, tools));
}

/* With no broker, or an older one, the other tools are still listed. */
static void on_saved_questions(void *context, const message *reply)
{
    tool_call *self = context;
    self->listed = json_incref(field(reply->head, "saved"));
    if (json_array_size(self->listed) > 0)
        try_broker(self, "source.list", NULL, list_tools);
    else
        list_tools(self, reply);
}

tool_call *tool_call_new(calls *broker, const char *key, json_t *request, tool_call_listener *tell,
                         void *context)
{
    json_t *given = field(field(request, "params"), "arguments");
    tool_call *self = NEW(tool_call);
    *self = (tool_call){
        .broker = broker,
        .key = text_copy(key),
        .request = json_incref(request),
        .arguments = given ? json_copy(given) : json_object(),
        .tell = tell,
        .context = context,
        .images = json_array(),
    };
    bool is_own_tool = tools_find(field_text(field(request, "params"), "name")) != NULL;
    if (is_own_tool && field(given, "db_id") && !field(given, "db")) {
        field_set(self->arguments, "db", field(given, "db_id"));
        json_object_del(self->arguments, "db_id");
    }
    return self;
}

void tool_call_start(tool_call *self)
{
    const char *name = field_text(field(self->request, "params"), "name");
    failure why;
    if (text_equal(field_text(self->request, "method"), "tools/list"))
        try_broker(self, "saved.list", NULL, on_saved_questions);
    else if (saved_tool_question(name))
        try_broker(self, "saved.show", json_pack("{ss}", "name", saved_tool_question(name)),
                   on_saved_question);
    else if (!tools_check_arguments(tools_find(name), self->arguments, &why))
        finish_refused(self, &why);
    else if (text_equal(name, "list_databases"))
        ask_broker(self, "source.list", NULL, on_databases);
    else if (text_equal(name, "describe_database"))
        describe(self);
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
    json_decref(ended->question);
    json_decref(ended->listed);
    json_decref(ended->closed);
    json_decref(ended->run);
    json_decref(ended->images);
    description_destroy(&ended->describing);
    free(ended->stage);
    free(ended->key);
    free(ended);
    *self = NULL;
}

const json_t *tool_call_request(const tool_call *self)
{
    return self->request;
}
