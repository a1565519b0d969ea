#include "broker/server/audit.h"
#include "broker/server/audit_search.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

struct audit {
    char *path; /* NULL when it is off */
    buffer lines;
};

audit *audit_new(void)
{
    audit *self = NEW(audit);
    const char *path = setting_text("audit_log");
    if (!text_equal(path, "off"))
        self->path = path ? text_copy(path) : settings_home_path("audit.log");
    return self;
}

void audit_destroy(audit **self)
{
    if (!*self)
        return;
    audit_flush(*self);
    free((*self)->path);
    free(*self);
    *self = NULL;
}

/* Refused is what askq or the database would not do, and failed what went wrong in the doing. */
static const char *outcome_of(const failure *error)
{
    static const char *const refusals[] = {
        KIND_INVALID_SQL,     KIND_INVALID_PLAN, KIND_INVALID_REQUEST,
        KIND_UNAUTHORIZED,    KIND_NOT_FOUND,    KIND_QUOTA_EXCEEDED,
        KIND_BUDGET_EXCEEDED, KIND_RATE_LIMITED, NULL};
    if (!error)
        return "success";
    return text_in(error->kind, refusals) || error->cause == CAUSE_PERMISSION ? "refused"
                                                                              : "failed";
}

static void append_or_null(buffer *out, const char *before, const char *text)
{
    if (text) {
        json_append_text(out, before, text);
    } else {
        buffer_append_text(out, before);
        buffer_append_text(out, "null");
    }
}

static void append_if_any(buffer *out, const char *before, const json_t *value)
{
    if (json_object_size(value) == 0)
        return;
    buffer_append_text(out, before);
    json_append(out, value);
}

void audit_add(audit *self, const audit_entry *entry)
{
    if (!self->path)
        return;
    buffer *out = &self->lines;
    json_append_text(out, "{\"time\": ", clock_format(entry->time).text);
    append_or_null(out, ", \"tenant\": ", entry->tenant);
    append_or_null(out, ", \"user\": ", entry->user);
    append_or_null(out, ", \"run\": ", entry->run);
    append_or_null(out, ", \"db\": ", entry->db);
    buffer_append_text(out, entry->by_model ? ", \"by_model\": true" : ", \"by_model\": false");
    append_or_null(out, ", \"sql\": ", entry->sql);
    json_append_text(out, ", \"event\": ", entry->event);
    json_append_text(out, ", \"outcome\": ", outcome_of(entry->error));
    append_or_null(out, ", \"error\": ", entry->error ? entry->error->kind : NULL);
    if (entry->error && entry->error->cause != CAUSE_NONE)
        json_append_text(out, ", \"cause\": ", failure_cause_name(entry->error->cause));
    if (entry->has_rows && entry->rows >= 0)
        buffer_printf(out, ", \"rows\": %lld", (long long)entry->rows);
    if (entry->question)
        json_append_text(out, ", \"question\": ", entry->question);
    append_if_any(out, ", \"params\": ", entry->params);
    append_if_any(out, ", \"details\": ", entry->details);
    buffer_append_text(out, "}\n");
}

bool audit_read(audit *self, const audit_filter *wanted, audit_page *out, failure *why)
{
    if (!self->path)
        return fail(why, KIND_NOT_FOUND, "the audit log is off (ASKQ_AUDIT_LOG)");
    audit_flush(self);
    return audit_search(self->path, wanted, out, why);
}

void audit_flush(audit *self)
{
    if (self->lines.size == 0)
        return;
    AUTO_CLOSE int fd = open(self->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_all(fd, self->lines.data, self->lines.size))
        log_write(LEVEL_ERROR, NULL, "cannot write the audit log %s: %s", self->path,
                  strerror(errno));
    buffer_release(&self->lines);
}
