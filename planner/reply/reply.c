#include "planner/reply/reply.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/reply/find_json.h"
#include "planner/reply/find_query.h"
#include "planner/reply/wrapping.h"
#include "proto/plan.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { TABLES_USED_MAX = 100, EXPLANATION_MAX_BYTES = 1500 };

static const char *const answer_keys[] = {
    "blocks",    "sql",   "query", "unanswerable", "clarification", "needs_clarification",
    "arguments", "probe", NULL,
};

/* How a model declines: a key of its JSON, or a label that starts a line. */
static const struct {
    const char *word;
    const char *kind;
} refusals[] = {
    {"unanswerable", KIND_UNANSWERABLE},
    {"clarification", KIND_NEEDS_CLARIFICATION},
    {"needs_clarification", KIND_NEEDS_CLARIFICATION},
    {"clarify", KIND_NEEDS_CLARIFICATION},
};

const char *reply_after_reasoning(const char *reply)
{
    static const char *const tags[][2] = {
        {"<think>", "</think>"},
        {"<thinking>", "</thinking>"},
        {"<reasoning>", "</reasoning>"},
        {"[THINK]", "[/THINK]"},
    };
    const char *text = skip_space(reply);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        bool is_open = text_starts_with(text, tags[i][0]);
        const char *end = strstr(text, tags[i][1]);
        if (!end && is_open)
            return "";
        if (!end)
            continue;
        /* A chat template may have supplied the opening tag. A closing one in the middle of a
         * line is more likely part of a string. */
        const char *rest = end + strlen(tags[i][1]);
        if (is_open || end == text || end[-1] == '\n' || *rest == '\n')
            return skip_space(rest);
    }
    return text;
}

static bool refuse(const char *kind, const char *reason, failure *why)
{
    AUTO_BUFFER buffer shown = {0};
    excerpt_append_line(&shown, reason, EXPLANATION_MAX_BYTES);
    if (shown.size > 0)
        return fail(why, kind, "%s", shown.data);
    return fail(why, kind, "%s",
                text_equal(kind, KIND_UNANSWERABLE) ? "This database cannot answer the question."
                                                    : "The question needs to be more precise.");
}

/* These two return false when the model declines. */

static bool check_declining_keys(const json_t *answer, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const char *reason = field_text_or(answer, refusals[i].word, "");
        if (field_flag(answer, refusals[i].word))
            return refuse(refusals[i].kind,
                          field_text_or(answer, "reason", field_text_or(answer, "rationale", "")),
                          why);
        if (reason[0])
            return refuse(refusals[i].kind, reason, why);
    }
    return true;
}

static bool check_declining_label(const char *line, failure *why)
{
    line += strspn(line, "*#`- \t\r\n");
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        size_t size = strlen(refusals[i].word);
        if (strncasecmp(line, refusals[i].word, size) == 0 && strchr(":*.\n", line[size]))
            return refuse(refusals[i].kind, line + size + strspn(line + size, ":*."), why);
    }
    return true;
}

static void unfence_field(json_t *block, const char *name)
{
    const char *text = field_text(block, name);
    AUTO_FREE char *inside = text ? fence_contents(text) : NULL;
    if (inside)
        field_set_text(block, name, inside);
}

/* Supplies what the model left out, where only one thing can be meant. */
static void mend_block(json_t *block, size_t index)
{
    if (!json_is_object(block))
        return;
    const char *type = field_text(block, "type");
    if (!type || text_equal(type, "python"))
        field_set_text(block, "type", type || field(block, "code") ? "sandbox" : "sql");
    bool is_query = text_equal(field_text(block, "type"), "sql");
    AUTO_FREE char *id = text_format("%c%zu", is_query ? 'q' : 'a', index + 1);
    if (!field(block, "id"))
        field_set_text(block, "id", id);
    if (is_query && !field(block, "output_var"))
        field_set(block, "output_var", field(block, "id"));
    unfence_field(block, is_query ? "sql" : "code");
}

static json_t *plan_from_blocks(json_t *blocks, const json_t *version)
{
    for (size_t i = 0; i < json_array_size(blocks); i++)
        mend_block(json_array_get(blocks, i), i);
    json_t *plan = json_pack("{s:s, s:O}", "version", "1", "blocks", blocks);
    if (version && json_number_value(version) != 1)
        field_set(plan, "version", (json_t *)version);
    return plan;
}

static json_t *plan_from_answer(json_t *answer)
{
    json_t *blocks = field(answer, "blocks");
    if (json_array_size(blocks) > 0)
        return plan_from_blocks(blocks, field(answer, "version"));
    const char *key = field(answer, "sql") ? "sql" : "query";
    unfence_field(answer, key);
    const char *query = skip_space(field_text_or(answer, key, ""));
    return query[0] ? plan_from_query(query) : NULL;
}

static void copy_explanation(step_result *result, const json_t *answer)
{
    AUTO_BUFFER buffer rationale = {0};
    excerpt_append(&rationale, field_text_or(answer, "rationale", ""), EXPLANATION_MAX_BYTES);
    if (rationale.size > 0)
        result->rationale = buffer_take(&rationale);

    const json_t *listed = field(answer, "tables_used");
    for (size_t i = 0; i < json_array_size(listed) && i < TABLES_USED_MAX; i++)
        if (json_is_string(json_array_get(listed, i)))
            text_list_add(&result->tables_used, json_string_value(json_array_get(listed, i)));

    double confidence = field_number(answer, "confidence", -1);
    if (confidence >= 0 && confidence <= 1)
        result->confidence = confidence;
}

static bool set_plan(step_result *result, json_t *plan, failure *why)
{
    if (!plan_check(plan, why))
        return false;
    result->plan = json_incref(plan);
    return true;
}

/* A model makes up its tool, and the name of the argument too. */
static json_t *plan_from_tool_call(const json_t *call, const dialect *language)
{
    json_auto_t *arguments = tool_call_arguments(call);
    json_t *plan = arguments ? plan_from_answer(arguments) : NULL;
    const char *name;
    json_t *value;
    json_object_foreach (arguments, name, value)
        if (!plan && json_is_string(value) && starts_statement(json_string_value(value), language))
            plan = plan_from_query(json_string_value(value));
    return plan;
}

/* A list of queries, or just one. Any past the most that a round may have are not run. */
static bool read_probes(const json_t *asked, step_result *result)
{
    size_t count = json_is_array(asked) ? json_array_size(asked) : 1;
    for (size_t i = 0; i < count && result->probes.count < PROBES_PER_ROUND_MAX; i++) {
        const char *query =
            json_string_value(json_is_array(asked) ? json_array_get(asked, i) : asked);
        AUTO_FREE char *unfenced = query ? fence_contents(query) : NULL;
        if (query && *skip_space(query))
            text_list_add(&result->probes, unfenced ? unfenced : query);
    }
    return result->probes.count > 0;
}

static bool read_json_answer(json_t *answer, const dialect *language, step_result *result,
                             failure *why)
{
    json_t *nested = field(answer, "plan");
    json_auto_t *plan = plan_from_answer(json_is_object(nested) ? nested : answer);
    if (!plan && read_probes(field(answer, "probe"), result))
        return true;
    if (!plan)
        plan = plan_from_tool_call(answer, language);
    if (!plan)
        return check_declining_keys(answer, why) &&
               fail(why, KIND_INVALID_PLAN, "The model's reply has neither a query nor blocks.");
    copy_explanation(result, answer);
    return set_plan(result, plan, why);
}

/* A model may fill `df` with figures of its own, and chart those. */
static bool makes_up_rows(const char *code)
{
    static const char making[] = "df = pd.DataFrame(";
    const char *line = skip_space(code);
    while (*line && (*line == '#' || !memmem(line, strcspn(line, "\n"), "df", 2)))
        line = skip_space(strchrnul(line, '\n'));
    return text_starts_with(line, making) && !text_starts_with(line + strlen(making), "df");
}

static bool reads_the_rows(const char *code)
{
    static const char *const other_sources[] = {"connect(", "read_sql", "read_csv", NULL};
    return strstr(code, "df") && !contains_any(code, other_sources) && !makes_up_rows(code);
}

bool reply_has_stray_python(const char *reply)
{
    AUTO_FREE char *code = find_python(reply_after_reasoning(reply));
    return code && !reads_the_rows(code);
}

bool reply_assigns_result(const char *code)
{
    for (const char *at = code; (at = strstr(at, "result")); at++) {
        const char *after = at + strlen("result");
        after += strspn(after, " ");
        if ((at == code || strchr(" \t\n;", at[-1])) && after[0] == '=' && after[1] != '=')
            return true;
    }
    return false;
}

/* Whether the last line is a bare name or expression, whose value the sandbox takes as the answer.
 */
static bool ends_in_expression(const char *code)
{
    bool is_expression = false;
    int depth = 0;
    for (const char *at = code; *at; at++) {
        if (depth == 0 && (at == code || at[-1] == '\n') && !strchr("#\r\n", *at))
            is_expression = !isspace((unsigned char)*at) && !strstr(at, "inplace");
        if (*at == '#')
            at = strchrnul(at, '\n') - 1;
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        bool compares = at[1] == '=' || (at > code && strchr("=!<>", at[-1]));
        is_expression &= depth > 0 || *at != '=' || compares;
    }
    return is_expression;
}

bool reply_has_mute_python(const char *reply)
{
    static const char *const showing[] = {"print(", "plt.", "plot", NULL};
    AUTO_FREE char *code = find_python(reply_after_reasoning(reply));
    return code && !reply_assigns_result(code) && !contains_any(code, showing) &&
           !ends_in_expression(code);
}

/* Python that reads `df` and comes after the query is the plan's second block. */
static json_t *plan_from_text(const char *query, const char *code)
{
    if (!code || !reads_the_rows(code))
        return plan_from_query(query);
    json_t *outputs = reply_assigns_result(code) ? json_pack("[s]", "result") : json_array();
    return json_pack("{s:s, s:[{s:s, s:s, s:o, s:s}, {s:s, s:s, s:[s], s:o, s:o}]}", "version", "1",
                     "blocks", "type", "sql", "id", "q1", "sql", json_text(query, strlen(query)),
                     "output_var", "df", "type", "sandbox", "id", "a1", "inputs", "df", "outputs",
                     outputs, "code", json_text(code, strlen(code)));
}

static bool read_text_answer(const char *text, const dialect *language, step_result *result,
                             failure *why)
{
    AUTO_FREE char *query = find_query(text, language);
    if (query) {
        if (!check_declining_label(query, why))
            return false;
        bool drops_earlier = drops_a_query(text, language);
        if (drops_earlier || drops_a_later_query(text, query, language))
            doubt_add(&result->doubts, DOUBT_PART_DROPPED,
                      "The model wrote more than one query and only the %s was run, so this may "
                      "answer only a part of the question. One query has to give all the parts.",
                      drops_earlier ? "last" : "first");
        AUTO_FREE char *code = split_off_python(query, language);
        if (!code)
            code = find_python(text);
        json_auto_t *plan = plan_from_text(query, code);
        return set_plan(result, plan, why);
    }
    for (const char *line = text; line; line = *line ? strchr(line + 1, '\n') : NULL)
        if (!check_declining_label(line, why))
            return false;
    AUTO_BUFFER buffer start = {0};
    excerpt_append_line(&start, text, 200);
    if (start.size == 0)
        return fail(why, KIND_INVALID_PLAN, "The model's reply is empty.");
    return fail(why, KIND_INVALID_PLAN, "The model's reply holds no query or plan: %s", start.data);
}

bool reply_read_plan(const char *reply, const dialect *language, step_result *result, failure *why)
{
    const char *text = reply_after_reasoning(reply);
    if (!check_declining_label(text, why))
        return false;
    json_auto_t *answer = NULL;
    if (!starts_statement(text, language) && !find_json(text, answer_keys, &answer, why))
        return false;
    if (answer)
        return read_json_answer(answer, language, result, why);
    return read_text_answer(text, language, result, why);
}
