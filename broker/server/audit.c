#include "broker/server/audit.h"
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

void audit_add(audit *self, const audit_entry *entry)
{
    if (!self->path)
        return;
    buffer *out = &self->lines;
    json_append_text(out, "{\"time\": ", clock_format(entry->time).text);
    json_append_text(out, ", \"tenant\": ", entry->tenant);
    json_append_text(out, ", \"user\": ", entry->user);
    json_append_text(out, ", \"run\": ", entry->run);
    json_append_text(out, ", \"db\": ", entry->db);
    buffer_append_text(out, entry->by_model ? ", \"by_model\": true" : ", \"by_model\": false");
    json_append_text(out, ", \"sql\": ", entry->sql);
    if (entry->params) {
        buffer_append_text(out, ", \"params\": ");
        json_append(out, entry->params);
    }
    buffer_append_text(out, "}\n");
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
