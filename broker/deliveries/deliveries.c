/* The records of deliveries, and the lists that they stand in. */
#include "broker/deliveries/state.h"

/* For each tenant. The second bounds the delivered ones and the dead letters apart. */
enum { PENDING_MAX = 50000, HISTORY_MAX = 5000 };
enum { SECRET_DIGITS = 48 };

const char *const delivery_state_names[] = {"pending", "delivered", "dead", NULL};
const char *const delivery_kind_names[] = {"webhook", "email", NULL};

static const shape_field delivery_fields[] = {
    {"id", AS_CHARS(delivery, id)},
    {"tenant", AS_CHARS(delivery, tenant)},
    {"user", AS_CHARS(delivery, user)},
    {"run", AS_CHARS(delivery, run)},
    {"saved", AS_TEXT(delivery, saved)},
    {"schedule", AS_TEXT(delivery, schedule)},
    {"kind", AS_CHOICE(delivery, kind, delivery_kind_names)},
    {"to", AS_TEXT(delivery, to)},
    {"state", AS_CHOICE(delivery, state, delivery_state_names)},
    {"attempts", AS_INTEGER(delivery, attempts)},
    {"attempts_before", AS_INTEGER(delivery, attempts_before)},
    {"created", AS_INTEGER(delivery, created)},
    {"next_attempt", AS_INTEGER(delivery, next_attempt)},
    {"finished", AS_INTEGER(delivery, finished)},
    {"error", AS_FAILURE(delivery, error)},
};
static const shape delivery_shape = {SHAPE_OF(delivery, delivery_fields)};

/* Stored under TENANT:USER. */
typedef struct {
    char *secret;
} signer;

static const shape_field signer_fields[] = {{"secret", AS_TEXT(signer, secret)}};
static const shape signer_shape = {SHAPE_OF(signer, signer_fields)};

static void free_item(void **item)
{
    free(*item);
    *item = NULL;
}

deliveries *deliveries_new(runs_ground ground, runs *all_runs)
{
    deliveries *self = NEW(deliveries);
    *self = (deliveries){
        .on = ground,
        .runs = all_runs,
        .all = records_open(ground.kept, "delivery:", &delivery_shape),
        .secrets = records_open(ground.kept, "webhook:", &signer_shape),
        .histories = zhashx_new(),
        .outboxes = zhashx_new(),
        .earliest_attempt = INT64_MAX,
    };
    zhashx_set_destructor(self->histories, free_item);
    zhashx_set_destructor(self->outboxes, free_item);
    TAILQ_INIT(&self->resting.members);
    return self;
}

void deliveries_destroy(deliveries **self)
{
    zhashx_destroy(&(*self)->histories);
    zhashx_destroy(&(*self)->outboxes);
    free(*self);
    *self = NULL;
}

static tenant_history *history_of(deliveries *self, const char *tenant_name)
{
    tenant_history *history = zhashx_lookup(self->histories, tenant_name);
    if (!history) {
        history = NEW(tenant_history);
        TAILQ_INIT(&history->delivered.members);
        TAILQ_INIT(&history->dead.members);
        zhashx_insert(self->histories, tenant_name, history);
    }
    return history;
}

static bool is_ready(const delivery *self)
{
    return self->through && self->list == &self->through->ready;
}

void delivery_move_to(delivery *moved, delivery_list *list)
{
    moved->owner->ready_count -= is_ready(moved);
    if (moved->list) {
        TAILQ_REMOVE(&moved->list->members, moved, entry);
        moved->list->count--;
    }
    moved->list = list;
    if (list) {
        TAILQ_INSERT_TAIL(&list->members, moved, entry);
        list->count++;
    }
    moved->owner->ready_count += is_ready(moved);
}

void delivery_remove(delivery *removed)
{
    history_of(removed->owner, removed->tenant)->pending -= removed->state == DELIVERY_PENDING;
    delivery_move_to(removed, NULL);
    record_remove(removed);
}

void delivery_shelve(delivery *shelved)
{
    deliveries *self = shelved->owner;
    if (shelved->state == DELIVERY_PENDING) {
        delivery_move_to(shelved, &self->resting);
        if (shelved->next_attempt < self->earliest_attempt)
            self->earliest_attempt = shelved->next_attempt;
        return;
    }
    tenant_history *history = history_of(self, shelved->tenant);
    delivery_list *list = shelved->state == DELIVERY_DEAD ? &history->dead : &history->delivered;
    if (list->count == HISTORY_MAX)
        delivery_remove(TAILQ_FIRST(&list->members));
    delivery_move_to(shelved, list);
}

void delivery_set_state(delivery *changed, delivery_state state)
{
    history_of(changed->owner, changed->tenant)->pending +=
        (state == DELIVERY_PENDING) - (changed->state == DELIVERY_PENDING);
    changed->state = state;
    changed->finished = state == DELIVERY_PENDING ? 0 : changed->owner->on.env->now;
    record_touch(changed);
    delivery_shelve(changed);
}

static void adopt(deliveries *self, delivery *adopted)
{
    adopted->owner = self;
    history_of(self, adopted->tenant)->pending += adopted->state == DELIVERY_PENDING;
    delivery_shelve(adopted);
}

static int compare_ages(const void *left, const void *right)
{
    const delivery *one = *(void *const *)left;
    const delivery *other = *(void *const *)right;
    int64_t gap = one->finished != other->finished ? one->finished - other->finished
                                                   : one->created - other->created;
    return (gap > 0) - (gap < 0);
}

void deliveries_open(deliveries *self)
{
    AUTO_RECORDS record_list stored = records_under(self->all, "");
    if (stored.count > 1)
        qsort((void *)stored.items, stored.count, sizeof *stored.items, compare_ages);
    for (size_t i = 0; i < stored.count; i++) {
        delivery *each = stored.items[i];
        if (each->to && tenant_find(self->on.payers, each->tenant))
            adopt(self, each);
        else
            record_remove(each);
    }
}

int64_t deliveries_pending(const deliveries *self, const char *tenant_name)
{
    if (tenant_name) {
        const tenant_history *history = zhashx_lookup(self->histories, tenant_name);
        return history ? history->pending : 0;
    }
    int64_t count = 0;
    for (tenant_history *at = zhashx_first(self->histories); at; at = zhashx_next(self->histories))
        count += at->pending;
    return count;
}

int64_t deliveries_dead(const deliveries *self)
{
    int64_t count = 0;
    for (tenant_history *at = zhashx_first(self->histories); at; at = zhashx_next(self->histories))
        count += at->dead.count;
    return count;
}

bool deliveries_have_room(const deliveries *self, const char *tenant_name, failure *why)
{
    if (deliveries_pending(self, tenant_name) < PENDING_MAX)
        return true;
    fail(why, KIND_OVERLOADED, "%d deliveries are waiting; `askq delivery list` says why",
         PENDING_MAX);
    why->retry_after_s = 10;
    return false;
}

bool deliveries_have_courier(const deliveries *self)
{
    return queue_can_serve(dispatcher_queue(self->on.workers), &(task){.role = ROLE_COURIER});
}

/* A scheduled run that a failover lost and made again keeps its id, and so do its deliveries. Any
 * other run may end twice: as a dead letter, and once it has been retried. */
static digest id_for(const run *ended, const char *to)
{
    AUTO_FREE char *text = text_format("%s %" PRId64 " %s", ended->id,
                                       ended->request.schedule ? 0 : ended->finished, to);
    return digest_of(text, strlen(text));
}

void delivery_add(deliveries *self, const run *ended, delivery_kind kind, const char *to)
{
    char id[DELIVERY_ID_SIZE + 1];
    SET_CHARS(id, id_for(ended, to).hex);
    short_text name = short_join(ended->tenant, ':', id);
    if (record_find(self->all, name.text))
        return;
    delivery *added = record_change(self->all, name.text);
    SET_CHARS(added->id, id);
    SET_CHARS(added->tenant, ended->tenant);
    SET_CHARS(added->user, ended->user);
    SET_CHARS(added->run, ended->id);
    added->saved = text_copy(ended->request.saved);
    added->schedule = text_copy(ended->request.schedule);
    added->kind = kind;
    added->to = text_copy(to);
    added->created = added->next_attempt = self->on.env->now;
    adopt(self, added);
}

static void trim(delivery_list *list, int64_t oldest_kept)
{
    for (delivery *first; (first = TAILQ_FIRST(&list->members)) && first->finished < oldest_kept;)
        delivery_remove(first);
}

void deliveries_trim_history(deliveries *self)
{
    const broker_env *env = self->on.env;
    if (env->config.retention == 0)
        return;
    for (tenant_history *at = zhashx_first(self->histories); at;
         at = zhashx_next(self->histories)) {
        trim(&at->delivered, env->now - env->config.retention);
        trim(&at->dead, env->now - env->config.retention);
    }
}

void deliveries_remove_tenant(deliveries *self, const char *tenant_name)
{
    short_text beginning = short_join(tenant_name, ':', "");
    AUTO_RECORDS record_list owned = records_under(self->all, beginning.text);
    for (size_t i = 0; i < owned.count; i++) {
        delivery *each = owned.items[i];
        if (each->list)
            delivery_remove(each);
        else
            each->is_withdrawn = true;
    }
    records_remove_under(self->secrets, beginning.text);
}

const char *webhook_secret(deliveries *self, const char *tenant_name, const char *user)
{
    short_text name = short_join(tenant_name, ':', user);
    signer *own = record_find(self->secrets, name.text);
    if (!own || !own->secret) {
        own = record_change(self->secrets, name.text);
        /* Receivers read it as base64, which any 48 hex digits are. */
        own->secret = text_format("whsec_%.*s", SECRET_DIGITS, env_draw(self->on.env).hex);
    }
    return own->secret;
}

void webhook_secret_discard(deliveries *self, const char *tenant_name, const char *user)
{
    record_remove(record_find(self->secrets, short_join(tenant_name, ':', user).text));
}
