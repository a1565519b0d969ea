/* Runs that a test moves on by hand, in the place of workers. */
#pragma once
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "common/json.h"
#include "common/text.h"
#include <setjmp.h>
#include <string.h>

/* cmocka has a `fail` of its own. */
#include <cmocka.h>
#undef fail

#define AUTO_RUN __attribute__((cleanup(run_destroy)))

enum { NOW = 1000 };

static const broker_config config = {
    .row_cap = 10000,
    .max_row_cap = 50000,
    .timeout = 30 * SECOND,
    .max_timeout = 60 * SECOND,
    .deadline = 900 * SECOND,
    .repairs = 1,
    .max_repairs = 3,
    .candidates = 3,
    .max_candidates = 9,
    .max_sql_blocks = 2,
    .max_python_blocks = 2,
    .low_confidence = 0.5,
};

/* JSON with ' for its quotes. */
static inline json_t *parse(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    json_t *value = json_loads(copy, JSON_DECODE_ANY, NULL);
    assert_non_null(value);
    return value;
}

static inline void assert_json(const json_t *actual, const json_t *expected)
{
    AUTO_FREE char *got = json_dumps(actual, JSON_SORT_KEYS | JSON_ENCODE_ANY);
    AUTO_FREE char *wanted = json_dumps(expected, JSON_SORT_KEYS | JSON_ENCODE_ANY);
    assert_string_equal(got ? got : "null", wanted ? wanted : "null");
}

/* Requires that the run reads back from its record with the same view. */
static inline void assert_survives_storing(const run *stored)
{
    AUTO_BYTES bytes *record = run_to_record(stored);
    AUTO_RUN run *read = run_from_record(record, &config);
    assert_non_null(read);
    json_auto_t *before = run_view(stored, &config);
    json_auto_t *after = run_view(read, &config);
    assert_json(after, before);
}
