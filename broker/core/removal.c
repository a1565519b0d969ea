/* Removing a source, a tenant or a person, with all that depends on it. */
#include "broker/accounts/standing.h"
#include "broker/core/state.h"
#include "broker/sources/targets.h"
#include "proto/upload_folder.h"

/* Adds its folder to `uploads`, if an upload made it. */
static void remove_source(broker *self, source *removed, json_t *uploads)
{
    if (upload_folder_is_of(removed->target, removed->tenant, removed->name))
        json_array_append_new(uploads, json_string(removed->target));
    runs_remove_source(self->runs, removed);
}

/* The client deletes those that it is told of. */
static void reply_with_unused(const broker *self, call *asked, json_t *uploads)
{
    for (size_t i = json_array_size(uploads); i-- > 0;)
        if (sources_use_path(self->sources, json_string_value(json_array_get(uploads, i))))
            json_array_remove(uploads, i);
    reply(asked, json_array_size(uploads) ? json_pack("{sO}", "unused_uploads", uploads) : NULL);
}

void on_source_remove(broker *self, call *asked)
{
    source *removed = source_requested(self->sources, asked);
    if (!removed)
        return;
    report_forget_database(self->accounts, removed->tenant, removed->name);
    json_auto_t *uploads = json_array();
    remove_source(self, removed, uploads);
    reply_with_unused(self, asked, uploads);
}

void on_tenant_remove(broker *self, call *asked)
{
    failure why;
    if (!tenant_check_removal(self->accounts, asked, &why)) {
        refuse_with(asked, &why);
        return;
    }
    AUTO_RECORDS record_list owned = sources_of(self->sources, call_text(asked, "name"));
    json_auto_t *uploads = json_array();
    for (size_t i = 0; i < owned.count; i++)
        remove_source(self, owned.items[i], uploads);
    schedules_remove_tenant(self->schedules, call_text(asked, "name"));
    shelf_remove_tenant(self->shelf, call_text(asked, "name"));
    deliveries_remove_tenant(self->deliveries, call_text(asked, "name"));
    tenant_remove(self->accounts, call_text(asked, "name"));
    reply_with_unused(self, asked, uploads);
}

/* The name is now free, and the next to take it would lend their rights to these schedules. They
 * would also share a webhook secret with the one who left. */
void on_person_leave(broker *self, call *asked)
{
    short_text tenant_name = short_format("%s", asked->who.tenant);
    const char *user = field_text_or(asked->body->head, "name", "");
    if (standing_knows_person(self->accounts, tenant_name.text, user))
        webhook_secret_discard(self->deliveries, tenant_name.text, user);
    on_person_remove(self->accounts, asked);
    schedules_stop_groundless(self->schedules, tenant_name.text);
}
