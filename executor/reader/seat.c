#include "executor/reader/seat.h"
#include "common/settings.h"
#include "common/text.h"
#include <assert.h>

void seat_close(seat *self)
{
    if (self->session)
        self->engine->close(self->session);
    self->session = NULL;
}

void seat_empty(seat *self)
{
    seat_close(self);
    shape_release(&source_info_shape, &self->source);
    free(self->password);
    json_decref(self->guard);
    knowledge_release(&self->known);
    free(self->jail_gap);
    *self = (seat){0};
}

void seat_fill(seat *self, const order *from, const channel_parts *documents)
{
    assert(!self->is_jailed);
    seat_empty(self);
    shape_copy(&source_info_shape, &self->source, from->source);
    self->password = text_copy(from->password);
    self->guard = json_incref(from->guard);
    self->known = knowledge_of(documents->items[0], documents->items[1]);
    self->language = dialect_find(self->source.dialect);
    assert(self->language);
    self->engine = driver_of(self->language);
    self->config =
        (source_config){self->source.target, self->password, &self->source.options, NULL};
}

static bool enter_jail(seat *self, source_call *call, failure *why)
{
    assert(!self->is_jailed);
    if (!setting_on("file_jail")) {
        self->jail_gap = text_copy("the setting file_jail is off");
        return true;
    }
    file_jail jail = file_jail_begin();
    self->engine->allow_files(self->session, &jail);
    self->is_jailed = true;
    jail_outcome outcome = file_jail_enter(&jail, why);
    if (outcome == JAIL_UNAVAILABLE)
        self->jail_gap = text_copy(why->message);
    if (outcome == JAIL_FAILED)
        call->wants_new_jail = true;
    return outcome != JAIL_FAILED;
}

bool seat_open(seat *self, source_call *call, failure *why)
{
    assert(self->language);
    call->guard = self->guard;
    if (self->session)
        return true;
    self->session = self->engine->open(&self->config, call, why);
    return self->session && (!self->language->is_file || enter_jail(self, call, why));
}
