#include "common/failure.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <stdio.h>
#include <string.h>

static const char *const cause_names[] = {
    [CAUSE_NONE] = "",
    [CAUSE_SYNTAX] = "syntax",
    [CAUSE_UNKNOWN_TABLE] = "unknown_table",
    [CAUSE_UNKNOWN_COLUMN] = "unknown_column",
    [CAUSE_UNKNOWN_FUNCTION] = "unknown_function",
    [CAUSE_AMBIGUOUS_NAME] = "ambiguous_name",
    [CAUSE_NOT_ALLOWED] = "not_allowed",
    [CAUSE_GROUPING] = "grouping",
    [CAUSE_TYPE_MISMATCH] = "type_mismatch",
    [CAUSE_INVALID_VALUE] = "invalid_value",
    [CAUSE_DIVISION_BY_ZERO] = "division_by_zero",
    [CAUSE_OUT_OF_RANGE] = "out_of_range",
    [CAUSE_TOO_MANY_ROWS] = "too_many_rows",
    [CAUSE_PERMISSION] = "permission",
    [CAUSE_AUTHENTICATION] = "authentication",
    [CAUSE_TOO_LARGE] = "too_large",
    [CAUSE_LOCKED] = "locked",
    [CAUSE_BUSY] = "busy",
    [CAUSE_UNREACHABLE] = "unreachable",
    [CAUSE_UNKNOWN_FIELD] = "unknown_field",
    [CAUSE_INVALID_FIELD] = "invalid_field",
    [CAUSE_INTERRUPTED] = "interrupted",
};

/* `base` is a copy, since the arguments may point into *self. */
__attribute__((format(printf, 4, 0))) static void
word(failure *self, failure *base, const char *kind, const char *format, va_list arguments)
{
    snprintf(base->kind, sizeof base->kind, "%s", kind);
    vsnprintf(base->message, sizeof base->message, format, arguments);
    *self = *base;
}

bool fail(failure *self, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    word(self, &(failure){0}, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool failure_is(const failure *self, const char *kind)
{
    return text_equal(self->kind, kind);
}

bool failure_explain(failure *self, failure_cause cause, const char *name)
{
    self->cause = cause;
    bool fits = name && strlen(name) < sizeof self->name;
    snprintf(self->name, sizeof self->name, "%s", fits ? name : "");
    return false;
}

bool failure_locate(failure *self, size_t offset)
{
    self->has_offset = true;
    self->offset = offset;
    return false;
}

bool failure_reword(failure *self, const char *kind, const char *format, ...)
{
    failure known = *self;
    va_list arguments;
    va_start(arguments, format);
    word(self, &known, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool failure_waiting_helps(const failure *self)
{
    return self->retry_after_s > 0 || self->cause == CAUSE_LOCKED || self->cause == CAUSE_BUSY ||
           self->cause == CAUSE_UNREACHABLE;
}

bool failure_is_outage(const failure *self)
{
    /* A request that was throttled may itself be too large, so it is for its sender to repeat. */
    return self->cause == CAUSE_UNREACHABLE ||
           (self->cause == CAUSE_BUSY && !failure_is(self, KIND_OVERLOADED));
}

const char *failure_cause_name(failure_cause cause)
{
    return cause_names[cause];
}

static failure_cause cause_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(cause_names); i++)
        if (text_equal(cause_names[i], name))
            return (failure_cause)i;
    return CAUSE_NONE;
}

failure *failure_copy(const failure *self)
{
    return self ? memcpy(NEW(failure), self, sizeof *self) : NULL;
}

json_t *failure_to_json(const failure *self)
{
    json_t *error = notice_new(self->kind, "%s", self->message);
    if (self->cause != CAUSE_NONE)
        field_set_text(error, "cause", cause_names[self->cause]);
    if (self->name[0])
        field_set_text(error, "name", self->name);
    if (self->has_offset)
        field_set_integer(error, "offset", (int64_t)self->offset);
    if (self->retry_after_s > 0)
        field_set_number(error, "retry_after_s", self->retry_after_s);
    return error;
}

bool failure_from_json(failure *self, const json_t *error)
{
    fail(self, field_text_or(error, "kind", KIND_EXECUTION_FAILED), "%s",
         field_text_or(error, "message", "no reason was given"));
    failure_explain(self, cause_named(field_text(error, "cause")), field_text(error, "name"));
    /* An older executor says only this much of a cause. */
    if (field_flag(error, "unreachable"))
        self->cause = CAUSE_UNREACHABLE;
    int64_t offset = field_integer(error, "offset", -1);
    if (offset >= 0)
        failure_locate(self, (size_t)offset);
    self->retry_after_s = field_number(error, "retry_after_s", 0);
    return false;
}

json_t *notice_new(const char *kind, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    json_t *notice = memory_require(json_object());
    field_set_text(notice, "kind", kind);
    field_set_text(notice, "message", buffer_text(&text));
    return notice;
}
