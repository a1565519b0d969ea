#include "tests/sim/world.h"

static void add_output(message *done, const char *text)
{
    /* One size for each way of keeping a result: with the record, in bulk, and not at all. */
    static const size_t sizes[] = {40 << 10, 40 << 10, 300 << 10, 300 << 10, 5 << 20};
    buffer content = {0};
    buffer_append_text(&content, text);
    size_t padding = random_below(3) ? 0 : sizes[random_below(COUNT_OF(sizes))];
    memset(buffer_reserve(&content, padding + 1), 0, padding + 1);
    content.size += padding + 1;
    AUTO_BYTES bytes *part = bytes_from_buffer(&content);
    message_add_part(done, part);
    json_object_set_new(done->head, "outputs",
                        json_pack("[{siss}]", "row_count", 1, "digest", text));
}

static void add_catalog(message *done, const json_t *source)
{
    AUTO_BYTES bytes *catalog = bytes_copy("\x80", 1);
    message_add_part(done, catalog);
    message_add_part(done, catalog);
    field_set_text(done->head, "dialect", "sqlite");
    field_set(done->head, "target", field(source, "target"));
}

/* Some questions look first, and then need the probe's rows to have survived every fault. */
static bool add_probes(message *done, const json_t *task)
{
    const json_t *found = json_array_get(field(task, "findings"), 0);
    const char *question = field_text(task, "question");
    if (found)
        require(field(found, "error") ||
                    text_equal(json_string_value(
                                   json_array_get(field(field(found, "preview"), "columns"), 0)),
                               question),
                "a planner was shown a probe without its rows");
    if (found || field_integer(task, "probes_left", 0) == 0 || question[strlen(question) - 1] % 2)
        return false;
    json_object_set_new(done->head, "probes", json_pack("[ss]", question, "another"));
    json_object_set_new(done->head, "usage", json_pack("{si}", "input_tokens", USED_TOKENS));
    return true;
}

static void add_plan(message *done, const json_t *task)
{
    const char *question = field_text(task, "question");
    bool strays = field_integer(task, "candidates", 1) > 1 && !field_integer(task, "candidate", 0);
    bool fails = strstr(question, NEEDS_REPAIR) && !field(task, "repair");
    json_t *query =
        json_pack("{sssssoss}", "type", "sql", "id", "q", "sql",
                  json_sprintf("%s%s", question, strays ? ASTRAY : ""), "output_var", "rows");
    json_t *python = json_pack("{sssssss[s]s[s]}", "type", "sandbox", "id", "p", "code",
                               fails ? "raise" : "pass", "inputs", "rows", "outputs", "result");
    json_object_set_new(done->head, "plan",
                        json_pack("{sss[oo]}", "version", "1", "blocks", query, python));
    json_object_set_new(done->head, "usage", json_pack("{si}", "input_tokens", USED_TOKENS));
}

static const char *input_of(const message *task)
{
    require(bytes_size(message_part(task, 0)) > 0, "a %s task was sent no input",
            field_text(task->head, "kind"));
    return bytes_data(message_part(task, 0));
}

/* Sources go away, some for longer than the broker's patience. */
static bool is_away(const message *task)
{
    const json_t *source = field(task->head, "source");
    if (!field(source, "target"))
        return false;
    int64_t *until = &tenant_of(task)->away_until[field_text(source, "name")[3] - '0'];
    if (fault(25))
        *until = sim.now + random_below(8000) * MS;
    return sim.now < *until;
}

static void add_outage(message *done, const json_t *source)
{
    failure_cause cause = random_below(2) ? CAUSE_UNREACHABLE : CAUSE_BUSY;
    failure why;
    fail(&why, KIND_EXECUTION_FAILED, "it is away");
    failure_explain(&why, fault(3) ? CAUSE_INTERRUPTED : cause, NULL);
    field_set(done->head, "target", field(source, "target"));
    json_object_set_new(done->head, "error", failure_to_json(&why));
}

message *result_of(int peer_index, const message *task)
{
    const char *kind = field_text(task->head, "kind");
    const json_t *source = field(task->head, "source");
    message *done = message_with("done", json_pack("{sf}", "ms", 1.0));
    bool is_of_run = text_equal(kind, "plan") || text_equal(kind, "query");
    require(!sim.is_paused || !is_of_run || field_text(source, "name")[3] != '0',
            "a paused source got a %s task", kind);
    require(!is_of_run || field_text(source, "name")[3] != '0' ||
                field(field(source, "options"), "grants"),
            "a %s task came without its grant", kind);
    if (is_away(task)) {
        add_outage(done, source);
    } else if (text_equal(kind, "connect")) {
        add_catalog(done, source);
    } else if (text_equal(kind, "plan")) {
        if (!add_probes(done, task->head))
            add_plan(done, task->head);
    } else if (fault(12) || text_equal(field_text(task->head, "code"), "raise")) {
        if (text_equal(kind, "compile"))
            field_set_text(done->head, "step", "p");
        json_object_set_new(done->head, "error", notice_new(KIND_EXECUTION_FAILED, "it failed"));
    } else if (text_equal(kind, "query")) {
        AUTO_FREE char *text =
            text_format("%s: %s", field_text(source, "target"), field_text(task->head, "sql"));
        if (field_flag(task->head, "in_groups") && random_below(2))
            groups_send(peer_index, task, text, done);
        else
            add_output(done, text);
        if (field(task->head, "preview"))
            json_object_set_new(done->head, "preview",
                                json_pack("{s[O]}", "columns", field(task->head, "sql")));
    } else if (text_equal(kind, "python")) {
        add_output(done, input_of(task));
    } else if (text_equal(kind, "caption")) {
        field_set_text(done->head, "caption", input_of(task));
    }
    return done;
}
