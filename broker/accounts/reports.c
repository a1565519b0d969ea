/* Each tenant's latest evaluation. */
#include "broker/accounts/state.h"
#include <stdlib.h>

typedef struct {
    accounts *owner;
    call *asked;
    document written;
} upload;

short_text report_key(const char *tenant_name)
{
    return short_join("report", '/', tenant_name);
}

static void on_stored(void *state, findings found)
{
    (void)found;
    AUTO_FREE upload *done = state;
    accounts *self = done->owner;
    const char *name = done->asked->who.tenant;
    if (tenant_find(self, name)) {
        report *latest = record_change(self->reports, name);
        document_commit(self->store, report_key(name).text, "report", &latest->stored,
                        &done->written);
        text_list_release(&latest->stale);
    } else {
        document_abandon(self->store, report_key(name).text, "report", NULL, &done->written);
    }
    reply(done->asked, NULL);
}

void on_report_put(accounts *self, call *asked)
{
    bytes *content = call_content(asked);
    if (!content)
        return;
    short_text key = report_key(asked->who.tenant);
    upload *begun = NEW(upload);
    *begun = (upload){self, asked, document_write(self->store, key.text, "report", content)};
    store_then(self->store, CHANNEL_BULK, (continuation){on_stored, begun, free});
}

void on_report_get(accounts *self, call *asked)
{
    const report *latest = record_find(self->reports, asked->who.tenant);
    if (latest && latest->stale.count > 0)
        TAILQ_INSERT_TAIL(&self->report_readers, asked, waiting);
    else if (latest)
        reply_with_document(asked, NULL, report_key(asked->who.tenant).text, "report",
                            &latest->stored);
    else
        refuse(asked, KIND_NOT_FOUND,
               "no evaluation has been stored; make one with `askq eval run`");
}

void report_remove(accounts *self, const char *tenant_name)
{
    record_remove(record_find(self->reports, tenant_name));
    store_do(self->store, CHANNEL_RECORDS, OP_DELETE, report_key(tenant_name).text, NULL);
}
