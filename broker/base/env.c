#include "broker/base/env.h"
#include "broker/base/names.h"
#include "common/text.h"
#include <inttypes.h>
#include <string.h>

digest env_draw(broker_env *self)
{
    short_text input = short_format("%" PRIu64 " %s", self->draws++, self->seed);
    return digest_of(input.text, strlen(input.text));
}

void env_log(const broker_env *self, log_level level, const char *run_id, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    self->outlet.log(self->outlet.context, level, run_id, buffer_text(&text));
}

char *audit_refused_text(const char *text)
{
    enum { REFUSED_TEXT_MAX_BYTES = 4096 };
    return text ? text_format("%.*s", REFUSED_TEXT_MAX_BYTES, text) : NULL;
}

void env_audit(const broker_env *self, audit_entry entry)
{
    entry.time = self->now;
    self->outlet.audit(self->outlet.context, &entry);
}

bool env_send(const broker_env *self, const peer *to, const message *outgoing)
{
    return self->outlet.send && self->outlet.send(self->outlet.context, to, outgoing);
}
