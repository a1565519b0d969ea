/* The shelf's life, and the calls about the questions that are on it. */
#include "broker/saved/state.h"

shelf *shelf_new(runs_ground ground, runs *all_runs, zones *known_zones)
{
    shelf *self = NEW(shelf);
    *self = (shelf){.on = ground,
                    .runs = all_runs,
                    .zones = known_zones,
                    .questions = records_open(ground.kept, "saved:", &question_shape),
                    .shared = zhashx_new()};
    TAILQ_INIT(&self->round);
    TAILQ_INIT(&self->additions);
    return self;
}

void shelf_destroy(shelf **self)
{
    additions_abandon(*self);
    zhashx_destroy(&(*self)->shared);
    free(*self);
    *self = NULL;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(saved_question *const *)left)->name, (*(saved_question *const *)right)->name);
}

void on_saved_list(shelf *self, call *asked)
{
    const identity *who = &asked->who;
    AUTO_RECORDS record_list all =
        records_under(self->questions, short_join(who->tenant, ':', "").text);
    if (all.count > 1)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_names);
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++) {
        const saved_question *each = all.items[i];
        failure why;
        if (saved_find(self, who, each->name, &why) == each &&
            (!call_field(asked, "db") || text_equal(call_text(asked, "db"), each->db)))
            json_array_append_new(views, question_view(each, who, false));
    }
    reply(asked, json_pack("{so}", "saved", views));
}

/* NULL after refusing the call. */
static saved_question *requested(shelf *self, call *asked, bool to_change)
{
    const identity *who = &asked->who;
    failure why;
    saved_question *found = saved_find(self, who, call_text(asked, "name"), &why);
    if (!found)
        refuse_with(asked, &why);
    else if (to_change && !who->admin && !text_equal(who->user, found->user))
        refuse(asked, KIND_UNAUTHORIZED, "only %s or an admin may change %s", found->user,
               found->name);
    else
        return found;
    return NULL;
}

void on_saved_show(shelf *self, call *asked)
{
    const saved_question *found = requested(self, asked, false);
    if (found)
        reply(asked, json_pack("{so}", "saved", question_view(found, &asked->who, true)));
}

void on_saved_set(shelf *self, call *asked)
{
    saved_question *found = requested(self, asked, true);
    if (!found)
        return;
    const saved_question *namesake = question_shared(self, found->tenant, found->name);
    if (!json_is_boolean(call_field(asked, "shared"))) {
        refuse(asked, KIND_INVALID_REQUEST, "\"shared\" must be true or false");
    } else if (call_flag(asked, "shared") && namesake && namesake != found) {
        refuse(asked, KIND_INVALID_REQUEST, "a question named %s is shared already", found->name);
    } else {
        question_share(self, found, call_flag(asked, "shared"));
        reply(asked, json_pack("{so}", "saved", question_view(found, &asked->who, true)));
    }
}

void on_saved_remove(shelf *self, call *asked)
{
    saved_question *found = requested(self, asked, true);
    if (!found)
        return;
    question_remove(self, found);
    reply(asked, NULL);
}
