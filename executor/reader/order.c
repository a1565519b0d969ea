#include "executor/reader/order.h"
#include "proto/catalog.h"
#include "proto/params.h"

enum { DEFAULT_TIMEOUT_MS = 30000 };

static const char *const kind_names[] = {"query", "check", "connect", "probe", "resolve", NULL};

static const shape_field query_fields[] = {
    {"id", AS_TEXT(order_query, id)},
    {"sql", AS_JSON(order_query, sql), .required = true},
};
static const shape query_shape = {SHAPE_OF(order_query, query_fields)};

static const shape_field order_fields[] = {
    {"kind", AS_CHOICE(order, kind, kind_names), .required = true,
     .expected = "a task that an executor can run"},
    {"run", AS_TEXT(order, run)},
    {"timeout_ms", AS_INTEGER(order, timeout_ms), .fallback = DEFAULT_TIMEOUT_MS},
    {"spent_ms", AS_INTEGER(order, spent_ms)},
    {"by_model", AS_FLAG(order, by_model)},
    {"mend", AS_FLAG(order, mend)},
    {"doubts", AS_FLAG(order, doubts)},
    {"asker", AS_OPTIONAL(order, asker, task_asker_shape)},
    {"basis", AS_FLAG(order, basis)},
    {"params", AS_OBJECT(order, params)},
    {"sql", AS_JSON(order, sql)},
    {"row_cap", AS_INTEGER(order, row_cap), .fallback = INT32_MAX},
    {"format", AS_FLAG(order, format)},
    {"digest", AS_FLAG(order, digest)},
    {"exact_digest", AS_FLAG(order, exact_digest)},
    {"preview", AS_INTEGER(order, preview)},
    {"in_groups", AS_FLAG(order, in_groups)},
    {"queries", AS_STRUCTS(order, queries, query_shape)},
    {"knock", AS_FLAG(order, knock)},
    {"uploader", AS_TEXT(order, uploader)},
    {"any_path", AS_FLAG(order, any_path)},
    {"folders", AS_TEXTS(order, folders), .is_stored = true},
    {"seat", AS_INTEGER(order, seat)},
    {"source", AS_OPTIONAL(order, source, source_info_shape), .is_stored = true},
    {"password", AS_TEXT(order, password)},
    {"guard", AS_JSON(order, guard)},
};
const shape order_shape = {SHAPE_OF(order, order_fields)};

static bool check_order(const order *self, failure *why)
{
    if (self->kind == ORDER_RESOLVE || !self->source || !self->source->target)
        return fail(why, KIND_INVALID_REQUEST,
                    "an executor cannot run this task, or needs a source");
    bool has_texts = self->kind != ORDER_QUERY || json_is_string(self->sql);
    for (size_t i = 0; i < self->queries.count; i++)
        has_texts &= json_is_string(self->queries.items[i].sql);
    return has_texts ? params_check(self->params, why)
                     : fail(why, KIND_INVALID_REQUEST, "\"sql\" must be text");
}

bool order_from_task(const json_t *fields, order *out, failure *why)
{
    if (shape_decode(&order_shape, fields, out, (shape_rules){0}, why) && check_order(out, why))
        return true;
    order_release(out);
    return false;
}

void order_release(order *self)
{
    shape_release(&order_shape, self);
}

enum { PRIVATE_FIELD_COUNT = 4 };

static const shape_field report_fields[] = {
    {"wants_new_jail", AS_FLAG(order_report, wants_new_jail)},
    {"group_rows", AS_INTEGER(order_report, group_rows)},
    {"target", AS_TEXT(order_report, target)},
    {"dialect", AS_TEXT(order_report, dialect)},
    {"password", AS_TEXT(order_report, password)},

    {"error", AS_FAILURE(order_report, error)},
    {"step", AS_TEXT(order_report, step)},
    {"outputs", AS_JSON(order_report, outputs)},
    {"warnings", AS_JSON(order_report, warnings)},
    {"checks", AS_JSON(order_report, checks)},
    {"preview", AS_OPTIONAL(order_report, preview, table_preview_shape)},
    {"mends", AS_STRUCTS(order_report, mends, query_mend_shape)},
    {"doubts", AS_STRUCTS(order_report, doubts, doubt_shape)},
    {"looks", AS_TEXTS(order_report, looks)},
    {"filters", AS_TEXTS(order_report, filters)},
    {"basis", AS_OBJECT(order_report, basis)},
    {"table_count", AS_INTEGER(order_report, table_count), .fallback = COUNT_UNKNOWN},
    {"by_person", AS_FLAG(order_report, by_person)},
    {"schema_changed", AS_FLAG(order_report, schema_changed)},
    {"interrupted", AS_FLAG(order_report, interrupted)},
};
const shape order_report_shape = {SHAPE_OF(order_report, report_fields)};
const shape order_result_shape = {.size = sizeof(order_report),
                                  .fields = report_fields + PRIVATE_FIELD_COUNT,
                                  .field_count = COUNT_OF(report_fields) - PRIVATE_FIELD_COUNT};

void order_report_release(order_report *self)
{
    shape_release(&order_report_shape, self);
}
