#include "planner/trace/spans.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>
#include <time.h>

enum { TRACE_ID_DIGITS = 32, SPAN_ID_DIGITS = 16, SPAN_KIND_INTERNAL = 1, STATUS_ERROR = 2 };

/* Which field of a record becomes which attribute, and the privacy level that lets it out. Nothing
 * else is exported, so a field that a later version adds stays private. */
typedef struct {
    const char *field;
    const char *attribute;
    privacy_level needs;
} mapping;

static const mapping run_mappings[] = {
    {"id", "askq.run.id", PRIVACY_LEVEL_SCHEMA},
    {"db", "askq.db", PRIVACY_LEVEL_SCHEMA},
    {"state", "askq.run.state", PRIVACY_LEVEL_SCHEMA},
    {"user", "user.id", PRIVACY_LEVEL_SCHEMA},
    {"follows", "askq.run.follows", PRIVACY_LEVEL_SCHEMA},
    {"question", "langfuse.observation.input", PRIVACY_LEVEL_SCHEMA},
    {"plan", "askq.plan", PRIVACY_LEVEL_SAMPLES},
    {0},
};

static const mapping answer_mappings[] = {
    {"format", "askq.answer.format", PRIVACY_LEVEL_SCHEMA},
    {"confidence", "askq.answer.confidence", PRIVACY_LEVEL_SCHEMA},
    {"row_count", "askq.answer.row_count", PRIVACY_LEVEL_SAMPLES},
    {"caption", "langfuse.observation.output", PRIVACY_LEVEL_RESULTS},
    {0},
};

static const mapping stage_mappings[] = {
    {"provider", "gen_ai.provider.name", PRIVACY_LEVEL_SCHEMA},
    {"model", "gen_ai.request.model", PRIVACY_LEVEL_SCHEMA},
    {"temperature", "gen_ai.request.temperature", PRIVACY_LEVEL_SCHEMA},
    {"input_tokens", "gen_ai.usage.input_tokens", PRIVACY_LEVEL_SCHEMA},
    {"output_tokens", "gen_ai.usage.output_tokens", PRIVACY_LEVEL_SCHEMA},
    {"cache_hit", "askq.cache_hit", PRIVACY_LEVEL_SCHEMA},
    {"confidence", "askq.confidence", PRIVACY_LEVEL_SCHEMA},
    {"candidate", "askq.candidate", PRIVACY_LEVEL_SCHEMA},
    {"style", "askq.style", PRIVACY_LEVEL_SCHEMA},
    {"step", "askq.step", PRIVACY_LEVEL_SCHEMA},
    {"fault", "error.type", PRIVACY_LEVEL_SCHEMA},
    {"prompt", "langfuse.observation.input", PRIVACY_LEVEL_RESULTS},
    {"reply", "langfuse.observation.output", PRIVACY_LEVEL_RESULTS},
    {0},
};

static json_t *any_value_new(const json_t *value)
{
    if (json_is_boolean(value))
        return json_pack("{s:O}", "boolValue", value);
    if (json_is_real(value))
        return json_pack("{s:O}", "doubleValue", value);
    if (json_is_string(value))
        return json_pack("{s:O}", "stringValue", value);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, value);
    return json_pack("{s:s}", json_is_integer(value) ? "intValue" : "stringValue", text.data);
}

json_t *text_attribute_new(const char *key, const char *text)
{
    return json_pack("{s:s, s:{s:s}}", "key", key, "value", "stringValue", text);
}

static void add_text(json_t *span, const char *key, const char *text)
{
    json_array_append_new(field(span, "attributes"), text_attribute_new(key, text));
}

static void add_mapped(json_t *span, const json_t *record, const mapping *mappings,
                       privacy_level level)
{
    for (; mappings->field; mappings++) {
        const json_t *value = field(record, mappings->field);
        if (value && level >= mappings->needs)
            json_array_append_new(
                field(span, "attributes"),
                json_pack("{s:s, s:o}", "key", mappings->attribute, "value", any_value_new(value)));
    }
}

static int64_t read_time_us(const json_t *record, const char *name, int64_t fallback)
{
    struct tm parts = {0};
    const char *fraction = strptime(field_text_or(record, name, ""), "%Y-%m-%dT%H:%M:%S", &parts);
    if (!fraction)
        return fallback;
    return (int64_t)timegm(&parts) * 1000000 + (int64_t)(strtod(fraction, NULL) * 1e6 + 0.5);
}

/* Ids follow from the run's, so an export that is repeated adds nothing. */
static json_t *id_new(const json_t *run, size_t place, size_t digits)
{
    AUTO_FREE char *name = text_format("%s %zu %zu", field_text_or(run, "id", ""), place, digits);
    return json_stringn(digest_of(name, strlen(name)).hex, digits);
}

/* The run's own span has place 0. */
static json_t *span_new(const json_t *run, size_t place, const char *name, int64_t start_us,
                        int64_t end_us)
{
    json_t *span =
        json_pack("{s:s, s:i, s:[]}", "name", name, "kind", SPAN_KIND_INTERNAL, "attributes");
    json_object_set_new(span, "traceId", id_new(run, 0, TRACE_ID_DIGITS));
    json_object_set_new(span, "spanId", id_new(run, place, SPAN_ID_DIGITS));
    if (place > 0)
        json_object_set_new(span, "parentSpanId", id_new(run, 0, SPAN_ID_DIGITS));
    json_object_set_new(span, "startTimeUnixNano", json_sprintf("%lld000", (long long)start_us));
    json_object_set_new(span, "endTimeUnixNano", json_sprintf("%lld000", (long long)end_us));
    return span;
}

static void set_failed(json_t *span, const char *text)
{
    json_object_set_new(span, "status",
                        json_pack("{s:i, s:s?}", "code", STATUS_ERROR, "message", text));
    add_text(span, "langfuse.observation.level", "ERROR");
}

static json_t *run_span_new(const json_t *run, const char *tenant, privacy_level level,
                            int64_t start_us)
{
    const char *name = field(run, "question") ? "ask" : "run";
    json_t *span = span_new(run, 0, name, start_us, read_time_us(run, "finished_at", start_us));
    add_text(span, "langfuse.trace.name", name);
    add_text(span, "askq.tenant", tenant ? tenant : "");
    add_mapped(span, run, run_mappings, level);
    add_mapped(span, field(run, "answer"), answer_mappings, level);
    const json_t *error = field(run, "error");
    if (error) {
        add_text(span, "error.type", field_text_or(error, "kind", ""));
        set_failed(span, field_text(error, level == PRIVACY_LEVEL_RESULTS ? "message" : "kind"));
    }
    return span;
}

static const char *operation_of(const json_t *stage)
{
    if (!field(stage, "model"))
        return NULL;
    return text_equal(field_text(stage, "stage"), "embed") ? "embeddings" : "chat";
}

json_t *spans_of_run(const json_t *run, const char *tenant, privacy_level level)
{
    int64_t end_us = read_time_us(run, "created_at", clock_wall_us());
    json_t *spans = json_pack("[o]", run_span_new(run, tenant, level, end_us));
    const json_t *stages = field(run, "trace");
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const json_t *stage = json_array_get(stages, i);
        /* A stage that does not say when it began is drawn after the one before it. */
        int64_t start_us = read_time_us(stage, "started_at", end_us);
        end_us = start_us + (int64_t)(field_number(stage, "ms", 0) * 1000);
        json_t *span =
            span_new(run, i + 1, field_text_or(stage, "stage", "stage"), start_us, end_us);
        if (operation_of(stage))
            add_text(span, "gen_ai.operation.name", operation_of(stage));
        add_mapped(span, stage, stage_mappings, level);
        if (field(stage, "fault"))
            set_failed(span, field_text(stage, "fault"));
        json_array_append_new(spans, span);
    }
    return spans;
}
