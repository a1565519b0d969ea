#include "common/failure.h"
#include "common/json.h"
#include "common/text.h"
#include <stdio.h>

bool fail(failure *self, const char *kind, const char *format, ...)
{
    failure made = {0};
    snprintf(made.kind, sizeof made.kind, "%s", kind);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *self = made;
    return false;
}

bool failure_is(const failure *self, const char *kind)
{
    return text_equal(self->kind, kind);
}

json_t *failure_to_json(const failure *self)
{
    json_t *error = notice_new(self->kind, "%s", self->message);
    if (self->retry_after_s > 0)
        field_set_number(error, "retry_after_s", self->retry_after_s);
    return error;
}

bool failure_from_json(failure *self, const json_t *error)
{
    fail(self, field_text_or(error, "kind", KIND_EXECUTION_FAILED), "%s",
         field_text_or(error, "message", "no reason was given"));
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

    json_t *notice = json_object();
    field_set_text(notice, "kind", kind);
    field_set_text(notice, "message", buffer_text(&text));
    return notice;
}
