/* Begins a run, and answers its steps. */
#pragma once
#include "tests/unit/broker/run_support.h"

#define QUESTION(more) "{'db': 'd', 'question': 'How many?'" more "}"
#define QUERY(id, sql) "{'type': 'sql', 'id': '" id "', 'sql': '" sql "', 'output_var': '" id "'}"
#define PYTHON(code, inputs)                                                                       \
    "{'type': 'sandbox', 'id': 'p', 'code': '" code "', 'inputs': [" inputs "], 'outputs': ['r']}"
#define PLAN(blocks) "'plan': {'version': '1', 'blocks': [" blocks "]}"
#define PLANNED(blocks) "{" PLAN(blocks) "}"
#define ROWS(count, digest)                                                                        \
    "{'ms': 1, 'outputs': [{'row_count': " #count ", 'digest': '" digest "', 'blob': '" digest     \
    "'}]}"
#define ERROR(kind) "{'ms': 1, 'error': {'kind': '" kind "', 'message': 'because of " kind "'}}"
#define TWO_QUERIES_AND_PYTHON QUERY("a", "A") "," QUERY("b", "B") "," PYTHON("x", "'a', 'b'")

static inline run *begin(const char *text)
{
    json_auto_t *given = parse(text);
    json_auto_t *warnings = json_array();
    run_request request;
    failure why;
    assert_true(request_decode(given, &request, warnings, &why));
    run *begun = run_new(&request, warnings, &config, NOW);
    run_advance(begun, NOW);
    return begun;
}

/* `expected` has the kinds of the open steps, each followed by a space. */
static inline void assert_open(const run *self, const char *expected)
{
    AUTO_BUFFER buffer kinds = {0};
    for (size_t i = 0; i < self->steps.count; i++)
        if (step_is_open(&self->steps.items[i]))
            buffer_printf(&kinds, "%s ", step_kind_names[self->steps.items[i].kind]);
    assert_string_equal(buffer_text(&kinds), expected);
}

/* Ends the first open step of this kind. */
static inline void answer(run *self, step_kind kind, const char *result)
{
    int64_t number = 0;
    while (run_step(self, number)->kind != kind || !step_is_open(run_step(self, number)))
        number++;
    json_auto_t *fields = parse(result);
    step_move(self, run_step(self, number), STEP_RUNNING, NULL);
    run_take_result(self, number, step_result_decode(fields), &config);
    run_advance(self, NOW);
    assert_survives_storing(self);
}

static inline void pass_checks(run *self)
{
    answer(self, STEP_CHECK, "{}");
    answer(self, STEP_COMPILE, "{}");
}

static inline void stop(run *self, const char *kind)
{
    failure why;
    fail(&why, kind, "stopped");
    run_stop(self, &why);
    run_advance(self, NOW);
}

/* `path` is like "answer.sql" or "steps.0.state". */
static inline void assert_view(const run *self, const char *path, const char *expected)
{
    json_auto_t *view = run_view(self, &config);
    const json_t *value = view;
    AUTO_FREE char *names = text_copy(path);
    for (char *rest = names, *name; (name = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(name, NULL, 10))
                                     : field(value, name);
    json_auto_t *wanted = parse(expected);
    assert_json(value, wanted);
}
