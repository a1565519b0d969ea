/* The records of saved questions, and who finds which. */
#include "broker/saved/state.h"
#include "common/clock.h"
#include "proto/params.h"

enum { GIVEN_FIELD_COUNT = 9 };

static const shape_field question_fields[] = {
    {"name", AS_TEXT(saved_question, name), .required = true},
    {"description", AS_TEXT(saved_question, description), .max = DESCRIPTION_MAX_BYTES},
    {"db", AS_TEXT(saved_question, db), .max = NAME_MAX_BYTES},
    {"sql", AS_TEXT(saved_question, sql)},
    {"plan", AS_OBJECT(saved_question, plan)},
    {"params", AS_STRUCTS(saved_question, params, declared_param_shape), .max = PARAMS_MAX},
    {"shared", AS_FLAG(saved_question, shared)},
    {"row_cap", AS_INTEGER(saved_question, row_cap), .min = 1},
    {"timeout", AS_SECONDS(saved_question, timeout)},

    {"id", AS_CHARS(saved_question, id)},
    {"tenant", AS_CHARS(saved_question, tenant)},
    {"user", AS_CHARS(saved_question, user)},
    {"created", AS_INTEGER(saved_question, created)},
    {"member_edits", AS_INTEGER(saved_question, member_edits)},
    {"checked", AS_CHARS(saved_question, checked.hex)},
    {"broken", AS_FAILURE(saved_question, broken)},
};
const shape question_shape = {SHAPE_OF(saved_question, question_fields)};
const shape question_given_shape = {
    .size = sizeof(saved_question), .fields = question_fields, .field_count = GIVEN_FIELD_COUNT};

static short_text stored_name(const char *tenant_name, const char *user, const char *name)
{
    return short_format("%s:%s:%s", tenant_name, user, name);
}

saved_question *question_owned(const shelf *self, const char *tenant_name, const char *user,
                               const char *name)
{
    return record_find(self->questions, stored_name(tenant_name, user, name).text);
}

saved_question *question_shared(const shelf *self, const char *tenant_name, const char *name)
{
    return zhashx_lookup(self->shared, short_join(tenant_name, ':', name).text);
}

static void list_as_shared(shelf *self, saved_question *question, bool shared)
{
    short_text name = short_join(question->tenant, ':', question->name);
    if (shared)
        zhashx_update(self->shared, name.text, question);
    else if (zhashx_lookup(self->shared, name.text) == question)
        zhashx_delete(self->shared, name.text);
}

static void adopt(shelf *self, saved_question *adopted)
{
    TAILQ_INSERT_TAIL(&self->round, adopted, entry);
    list_as_shared(self, adopted, adopted->shared);
}

void shelf_open(shelf *self)
{
    AUTO_RECORDS record_list stored = records_under(self->questions, "");
    for (size_t i = 0; i < stored.count; i++)
        adopt(self, stored.items[i]);
}

void question_share(shelf *self, saved_question *question, bool shared)
{
    question->shared = shared;
    list_as_shared(self, question, shared);
    record_touch(question);
}

void question_remove(shelf *self, saved_question *removed)
{
    list_as_shared(self, removed, false);
    TAILQ_REMOVE(&self->round, removed, entry);
    record_remove(removed);
}

saved_question *question_put(shelf *self, saved_question *made, const identity *maker)
{
    saved_question *earlier = question_owned(self, made->tenant, made->user, made->name);
    SET_CHARS(made->id, earlier ? earlier->id : env_draw(self->on.env).hex);
    made->created = self->on.env->now;
    made->member_edits = earlier ? earlier->member_edits + !maker->admin : 0;
    if (earlier)
        question_remove(self, earlier);
    saved_question *kept =
        record_change(self->questions, stored_name(made->tenant, made->user, made->name).text);
    *kept = *made;
    *made = (saved_question){0};
    adopt(self, kept);
    return kept;
}

void shelf_remove_tenant(shelf *self, const char *tenant_name)
{
    AUTO_RECORDS record_list owned =
        records_under(self->questions, short_join(tenant_name, ':', "").text);
    for (size_t i = 0; i < owned.count; i++)
        question_remove(self, owned.items[i]);
}

source *question_source(const shelf *self, const saved_question *question, const char *db,
                        failure *why)
{
    identity keeper = {.admin = true};
    SET_CHARS(keeper.tenant, question->tenant);
    return source_named(self->on.known, &keeper, db, why);
}

static bool may_use_sources(const shelf *self, const saved_question *question, const identity *who)
{
    failure why;
    size_t index;
    json_t *block;
    json_array_foreach (field(question->plan, "blocks"), index, block)
        if (!source_named(self->on.known, who, field_text_or(block, "db", question->db), &why))
            return false;
    return source_named(self->on.known, who, question->db, &why) != NULL;
}

/* Its maker and the admins still find one whose source is gone, to mend it or remove it. */
bool question_is_for(const shelf *self, const saved_question *question, const identity *who)
{
    return text_equal(question->user, who->user) ||
           (question->shared && (who->admin || may_use_sources(self, question, who)));
}

saved_question *saved_find(const shelf *self, const identity *who, const char *name, failure *why)
{
    if (!name_check(name, "saved question", why))
        return NULL;
    saved_question *found = question_owned(self, who->tenant, who->user, name);
    if (!found)
        found = question_shared(self, who->tenant, name);
    if (found && question_is_for(self, found, who))
        return found;
    fail(why, KIND_NOT_FOUND, "there is no saved question named %s; `askq saved list` shows them",
         name);
    return NULL;
}

const char *saved_timezone(const shelf *self, const saved_question *question)
{
    failure why;
    const source *subject = question_source(self, question, question->db, &why);
    return subject ? subject->options.timezone : NULL;
}

int64_t shelf_local_time(shelf *self, const char *zone_name, int64_t instant)
{
    failure why;
    zone *where = zones_find(self->zones, zone_name, &why);
    return instant / SECOND + (where ? zone_offset(where, instant / SECOND) : 0);
}

bool saved_fill_request(shelf *self, const saved_question *question, const char *zone_name,
                        int64_t instant, json_t *request, failure *why)
{
    if (!zones_find(self->zones, zone_name, why))
        return false;
    json_auto_t *values = declared_values(&question->params, field(request, "params"),
                                          shelf_local_time(self, zone_name, instant), why);
    if (!values)
        return false;
    field_set(request, "params", json_object_size(values) > 0 ? values : NULL);
    field_set_text(request, "saved", question->name);
    field_set_text(request, "saved_description", question->description);
    field_set_text(request, "db", question->db);
    field_set_text(request, "sql", question->sql);
    field_set(request, "plan", question->plan);
    if (question->row_cap && !field(request, "row_cap"))
        field_set_integer(request, "row_cap", question->row_cap);
    if (question->timeout > 0 && !field(request, "timeout"))
        field_set_number(request, "timeout", question->timeout);
    return true;
}

/* The check had an admin's rights, so its words may name a column or a database that is hidden
 * from others. A failure's `name` is always from the query itself. */
static json_t *breakage_view(const failure *broken, const identity *who)
{
    failure told = *broken;
    if (!who->admin && failure_is(broken, KIND_NOT_FOUND))
        failure_reword(&told, told.kind, "a database that it reads has been removed");
    else if (!who->admin)
        failure_reword(&told, told.kind, "its query no longer fits the database%s%s",
                       broken->name[0] ? ", at " : "", broken->name);
    return failure_to_json(&told);
}

json_t *question_view(const saved_question *shown, const identity *who, bool whole)
{
    json_t *view = shape_to_json(&question_given_shape, shown);
    if (!whole) {
        json_object_del(view, "sql");
        json_object_del(view, "plan");
    }
    if (!field(view, "params"))
        json_object_set_new(view, "params", json_array());
    field_set_text(view, "description", shown->description);
    field_set_flag(view, "shared", shown->shared);
    field_set_text(view, "user", shown->user);
    field_set_text(view, "created_at", clock_format(shown->created).text);
    json_object_set_new(view, "broken",
                        shown->broken ? breakage_view(shown->broken, who) : json_null());
    return view;
}
