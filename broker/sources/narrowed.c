/* Makes narrowed sources when they are needed, and drops them when they no longer hold. */
#include "broker/sources/narrowed.h"

enum {
    NARROWED_PER_SOURCE_MAX = 256,
    SPARE_AFTER = 600 * SECOND,
    WAITING_CALLS_MAX = 1000,
    RETRY_AFTER = SECOND,
};

static const shape_field narrowed_fields[] = {
    {"source", AS_STRUCT(narrowed, seen, source_shape)},
    {"whole", AS_CHARS(narrowed, whole_id)},
    {"grants", AS_TEXT(narrowed, grants)},
    {"sifted_notes", AS_CHARS(narrowed, sifted_notes)},
    {"sifted_catalog", AS_CHARS(narrowed, sifted_catalog)},
    {"warnings", AS_JSON(narrowed, warnings)},
};
const shape narrowed_shape = {SHAPE_OF(narrowed, narrowed_fields)};

static short_text name_of(const char *whole_id, const char *grants)
{
    size_t size = strlen(grants);
    return size <= GRANT_ID_SIZE ? short_join(whole_id, ':', grants)
                                 : short_join(whole_id, ':', digest_of(grants, size).hex);
}

static narrowed *find(const sources *self, const char *whole_id, const char *grants)
{
    return record_find(self->narrowed, name_of(whole_id, grants).text);
}

static record_list all_of(const sources *self, const char *whole_id)
{
    return records_under(self->narrowed, name_of(whole_id, "").text);
}

static void attach(sources *self, narrowed *added)
{
    added->seen.whole = source_with_id(self, added->whole_id);
    added->used = self->env->now;
    TAILQ_INIT(&added->waiting);
    zhashx_insert(self->narrowed_by_id, added->seen.id, added);
}

void narrowed_open(sources *self)
{
    AUTO_RECORDS record_list all = records_under(self->narrowed, "");
    for (size_t i = 0; i < all.count; i++) {
        narrowed *each = all.items[i];
        if (each->grants && source_with_id(self, each->whole_id))
            attach(self, each);
        else
            record_remove(each);
    }
}

void narrowed_close(sources *self)
{
    for (narrowed *each = zhashx_first(self->narrowed_by_id); each;
         each = zhashx_next(self->narrowed_by_id))
        free(each->trouble);
    zhashx_destroy(&self->narrowed_by_id);
}

/* Its calls join `orphans`. */
static void drop(sources *self, narrowed *dropped, call_list *orphans)
{
    TAILQ_CONCAT(orphans, &dropped->waiting, waiting);
    store_do(self->store, CHANNEL_RECORDS, OP_DELETE, documents_key(dropped->seen.id).text, NULL);
    zhashx_delete(self->narrowed_by_id, dropped->seen.id);
    free(dropped->trouble);
    record_remove(dropped);
}

static bool is_granted(const sources *self, const narrowed *tested)
{
    source_access borrowed = {.grants = tested->grants};
    SET_CHARS(borrowed.source_id, tested->whole_id);
    return access_stands(self, &borrowed);
}

static void drop_some(sources *self, const char *whole_id, bool keeps_granted)
{
    call_list orphans = TAILQ_HEAD_INITIALIZER(orphans);
    AUTO_RECORDS record_list all = all_of(self, whole_id);
    for (size_t i = 0; i < all.count; i++) {
        narrowed *each = all.items[i];
        /* One that calls wait for may be that of a grant that is being added. */
        if (!keeps_granted || (TAILQ_EMPTY(&each->waiting) && !is_granted(self, each)))
            drop(self, each, &orphans);
    }
    self->watcher(self->watcher_context, whole_id, NULL, NULL);
    calls_route_again(&orphans);
}

void narrowed_drop_all(sources *self, const char *whole_id)
{
    drop_some(self, whole_id, false);
}

void narrowed_drop_ungranted(sources *self, const char *whole_id)
{
    drop_some(self, whole_id, true);
}

/* Each holds a catalog, and people's groups can be combined in more ways than could be kept. */
static bool is_crowded(const sources *self, const char *whole_id)
{
    AUTO_RECORDS record_list all = all_of(self, whole_id);
    return all.count >= NARROWED_PER_SOURCE_MAX;
}

/* `extra` is a grant that the book lacks, or NULL. */
static json_t *terms_of(const grant_book *book, const char *ids, const grant *extra)
{
    grant_terms borrowed = {0};
    for (size_t at = 0; at < strlen(ids); at += GRANT_ID_SIZE) {
        const grant *each = extra ? extra : grant_with_id(book, ids + at);
        assert(each);
        *LIST_ADD(&borrowed.lists) = each->lists;
        borrowed.role = each->role;
    }
    json_t *terms = shape_to_json(&grant_terms_shape, &borrowed);
    free(borrowed.lists.items);
    return terms;
}

static narrowed *make(sources *self, const source *whole, const char *ids, const grant *extra)
{
    bool has_room = !is_crowded(self, whole->id);
    narrowed *made = record_change(self->narrowed, name_of(whole->id, ids).text);
    SET_CHARS(made->whole_id, whole->id);
    made->grants = text_copy(ids);
    source *seen = &made->seen;
    SET_CHARS(seen->id, env_draw(self->env).hex);
    SET_CHARS(seen->tenant, whole->tenant);
    SET_CHARS(seen->name, whole->name);
    seen->revision = whole->revision;
    seen->dialect = text_copy(whole->dialect);
    json_auto_t *options = fields_merged(whole->options.given, NULL);
    json_object_set_new(options, "grants", terms_of(book_of(self, whole->id), ids, extra));
    shape_release(&source_options_shape, &seen->options);
    shape_decode(&source_options_shape, options, &seen->options, (shape_rules){.lenient = true},
                 NULL);
    attach(self, made);
    if (!has_room) {
        failure why;
        fail(&why, KIND_OVERLOADED,
             "%s is in use under %d combinations of grants, which is the most", whole->name,
             NARROWED_PER_SOURCE_MAX);
        made->trouble = failure_copy(&why);
        self->any_troubled = true;
    }
    return made;
}

static narrowed *use(sources *self, const source *whole, const char *ids, const grant *extra)
{
    narrowed *found = find(self, whole->id, ids);
    if (!found)
        found = make(self, whole, ids, extra);
    found->used = self->env->now;
    narrowed_advance(self, found);
    return found;
}

const source *source_prepare(sources *self, const source_access *used)
{
    const source *whole = source_with_id(self, used->source_id);
    if (!used->grants)
        return whole;
    /* A pause keeps every run from the database, and so the reading that one would start. */
    const narrowed *found = whole->is_paused ? find(self, whole->id, used->grants)
                                             : use(self, whole, used->grants, NULL);
    if (!found)
        return NULL;
    return narrowed_is_current(found) ? &found->seen : NULL;
}

const source *source_under(const sources *self, const source_access *used)
{
    if (!used->grants)
        return source_with_id(self, used->source_id);
    const narrowed *found = find(self, used->source_id, used->grants);
    return found && found->sifted_catalog[0] ? &found->seen : NULL;
}

const source *source_if_ready(const sources *self, const identity *who, const source *whole)
{
    AUTO_ACCESS source_access held;
    failure ignored;
    return access_of(self, who, whole, &held, &ignored) ? source_under(self, &held) : NULL;
}

static const narrowed *ready_or_awaited(narrowed *wanted, call *asked)
{
    if (narrowed_is_current(wanted))
        return wanted;
    size_t count = 0;
    const call *each;
    TAILQ_FOREACH (each, &wanted->waiting, waiting)
        count++;
    if (count < WAITING_CALLS_MAX)
        TAILQ_INSERT_TAIL(&wanted->waiting, asked, waiting);
    else
        refuse(asked, KIND_OVERLOADED, "too many requests wait for the schema of %s to be read",
               wanted->seen.name);
    return NULL;
}

const source *source_seen(sources *self, call *asked)
{
    return source_seen_named(self, asked, call_text(asked, "name"));
}

const source *source_seen_named(sources *self, call *asked, const char *name)
{
    failure why;
    const source *whole = source_named(self, &asked->who, name, &why);
    AUTO_ACCESS source_access held = {0};
    if (!whole || !access_of(self, &asked->who, whole, &held, &why)) {
        refuse_with(asked, &why);
        return NULL;
    }
    if (!held.grants)
        return whole;
    const narrowed *found = ready_or_awaited(use(self, whole, held.grants, NULL), asked);
    return found ? &found->seen : NULL;
}

const narrowed *narrowed_try(sources *self, const source *whole, const grant *wanted, call *asked)
{
    return ready_or_awaited(use(self, whole, wanted->id, wanted), asked);
}

static void drop_spare(sources *self, const char *whole_id, call_list *orphans)
{
    AUTO_RECORDS record_list all = all_of(self, whole_id);
    for (size_t i = 0; all.count >= NARROWED_PER_SOURCE_MAX && i < all.count; i++)
        if (self->env->now - ((const narrowed *)all.items[i])->used > SPARE_AFTER)
            drop(self, all.items[i], orphans);
}

static void pass_on_trouble(sources *self, narrowed *troubled)
{
    AUTO_FREE failure *trouble = troubled->trouble;
    troubled->trouble = NULL;
    for (call *first; (first = TAILQ_FIRST(&troubled->waiting));) {
        TAILQ_REMOVE(&troubled->waiting, first, waiting);
        refuse_with(first, trouble);
    }
    const source *whole = troubled->seen.whole;
    AUTO_FREE char *grants = text_copy(troubled->grants);
    call_list orphans = TAILQ_HEAD_INITIALIZER(orphans);
    if (!troubled->seen.catalog.version[0])
        drop(self, troubled, &orphans);
    drop_spare(self, whole->id, &orphans);
    self->watcher(self->watcher_context, whole->id, grants, trouble);
    calls_route_again(&orphans);
}

void narrowed_on_tick(sources *self)
{
    if (!self->any_troubled || self->env->now < self->next_retry)
        return;
    self->any_troubled = false;
    AUTO_TEXTS text_list ids = {0};
    for (const narrowed *each = zhashx_first(self->narrowed_by_id); each;
         each = zhashx_next(self->narrowed_by_id))
        if (each->trouble)
            text_list_add(&ids, each->seen.id);
    for (size_t i = 0; i < ids.count; i++) {
        narrowed *troubled = narrowed_with_id(self, ids.items[i]);
        if (troubled)
            pass_on_trouble(self, troubled);
    }
    /* The runs that still wait have just tried again. */
    self->next_retry = self->env->now + RETRY_AFTER;
}

const source *source_of_task(const sources *self, const char *id)
{
    const narrowed *found = narrowed_with_id(self, id);
    return found ? &found->seen : source_with_id(self, id);
}

void sources_watch(sources *self, source_watcher *watcher, void *context)
{
    self->watcher = watcher;
    self->watcher_context = context;
}
